"""Ways of ranking in the light of judgments, and their names."""

import json
from dataclasses import asdict, is_dataclass
from importlib import import_module

from esir.errors import InputError
from esir.strategies.protocol import Expanding, Explaining, Reason, Strategy

__all__ = ["STRATEGIES", "Expanding", "Explaining", "Reason", "Strategy", "get_strategy", "name_of", "settings_of"]

STRATEGIES = {"auto": "auto.Auto", "rocchio": "rocchio.Rocchio", "cal": "cal.Cal", "fastread": "cal.Fastread"}


def get_strategy(strategy: str | Strategy, settings: str = "{}") -> Strategy:
    """One of ours by name, with settings as `settings_of` gives them, or the caller's own object."""
    if not isinstance(strategy, str):
        if isinstance(strategy, type) or not isinstance(strategy, Strategy):
            raise InputError(f"a strategy is a name, or an object with rank(corpus, query, judgments, k): {strategy!r}")
        return strategy
    if strategy.lower() not in STRATEGIES:
        raise InputError(f"unknown strategy {strategy!r}. Choose from {', '.join(STRATEGIES)}.")
    module, _, name = STRATEGIES[strategy.lower()].partition(".")
    made: Strategy = getattr(import_module(f"{__name__}.{module}"), name)(**json.loads(settings))
    return made


def name_of(strategy: Strategy) -> str:
    """The name that tables and saved reviews show."""
    return str(getattr(strategy, "name", type(strategy).__name__))


def settings_of(strategy: Strategy) -> str | None:
    """The JSON that rebuilds one of our strategies. None for a user's own, which only its owner can rebuild."""
    if type(strategy).__module__.startswith(f"{__name__}.") and is_dataclass(strategy):
        return json.dumps(asdict(strategy), sort_keys=True)
    return None
