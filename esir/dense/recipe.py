"""How a model wants its input, and how its output becomes one vector."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from esir.errors import InputError, UnsupportedError
from esir.records.counts import Floats

_DEFAULT_TOKENS = 256

# Each takes the token vectors of texts of one length, as texts × tokens × dimensions.
_POOLINGS: dict[str, Callable[[Floats], Floats]] = {
    "mean": lambda tokens: tokens.mean(axis=1),
    "cls": lambda tokens: tokens[:, 0],
    "max": lambda tokens: tokens.max(axis=1),
    "lasttoken": lambda tokens: tokens[:, -1],
    "weightedmean": lambda tokens: np.average(tokens, axis=1, weights=np.arange(1, tokens.shape[1] + 1)),
}
# Dividing by the root of the length, and not the length, makes no difference to a unit vector.
_POOLINGS["mean_sqrt_len"] = _POOLINGS["mean"]


@dataclass(frozen=True, slots=True)
class Recipe:
    """What a model's sentence-transformers files state. Without them: mean pooling, no prefixes, 256 tokens."""

    poolings: tuple[str, ...]
    max_tokens: int
    query_prefix: str
    document_prefix: str
    pools_prefix: bool
    later_layers: bool
    """Whether trained layers follow the pooling, so that token vectors alone cannot give the model's own output."""

    @classmethod
    def read(cls, folder: Path) -> "Recipe":
        """The recipe of the model in this folder."""
        try:
            pooling = _settings(folder / "1_Pooling/config.json")
            prompts = _settings(folder / "config_sentence_transformers.json").get("prompts") or {}
            longest = _settings(folder / "tokenizer_config.json").get("model_max_length") or _DEFAULT_TOKENS
            stated = _settings(folder / "sentence_bert_config.json").get("max_seq_length")
            return cls(
                _poolings(pooling, folder),
                int(stated or min(longest, _DEFAULT_TOKENS)),
                str(prompts.get("query") or ""),
                str(prompts.get("document") or prompts.get("passage") or prompts.get("corpus") or ""),
                bool(pooling.get("include_prompt", True)),
                any(module["type"].endswith(".Dense") for module in _settings(folder / "modules.json")),
            )
        except InputError:
            raise
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"the settings in {folder} are not those of a sentence model: {error!r}.") from error

    def pool(self, tokens: Floats) -> Floats:
        """One vector for each text, from the vectors of its tokens."""
        return np.concatenate([_POOLINGS[name](tokens) for name in self.poolings], axis=1)


def _poolings(settings: dict[str, Any], folder: Path) -> tuple[str, ...]:
    stated = settings.get("pooling_mode") or [
        key.removeprefix("pooling_mode_").removesuffix("_tokens").removesuffix("_token")
        for key, chosen in settings.items()
        if key.startswith("pooling_mode_") and chosen
    ]
    names = (stated.removesuffix("_tokens"),) if isinstance(stated, str) else tuple(stated) or ("mean",)
    for name in names:
        if name not in _POOLINGS:
            raise UnsupportedError(f"the model in {folder} pools by {name!r}; esir knows {', '.join(_POOLINGS)}.")
    return names


def _settings(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes()) if path.exists() else {}
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {error}") from error
