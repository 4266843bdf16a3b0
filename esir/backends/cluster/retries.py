"""When to send a request, or a part of one, again."""

from collections.abc import Callable, Sequence
from itertools import chain
from time import sleep
from typing import Any, TypeVar

from more_itertools import repeatfunc

from esir.backends.cluster.responses import describe_error

T = TypeVar("T")

RETRY_STATUSES = frozenset({429, 502, 503, 504})
RETRY_SECONDS: Sequence[float] = (0.05, 0.2, 0.5, 1, 2, 4)
_LONGEST_PAUSE = 10
# The parts of `_mtermvectors` have no status, only a kind.
_BUSY = ("rejected_execution_exception", "circuit_breaking_exception", "no_shard_available_action_exception")


def retried(attempt: Callable[[], T], again: Callable[[T], bool], asked_pause: Callable[[T], float] = lambda _: 0) -> T:
    """The first outcome that needs no other try, or else the last. Pauses grow, and are spread between clients."""
    if not again(first := attempt()):
        return first
    # Most processes never get here, and tenacity takes longer to import than a search takes.
    from tenacity import Retrying, retry_if_result, stop_after_attempt, wait_random

    def outcome(state: Any) -> T:
        result: T = state.outcome.result()
        return result

    def pause(state: Any) -> float:
        seconds = RETRY_SECONDS[min(state.attempt_number, len(RETRY_SECONDS)) - 1]
        return max(wait_random(0.75 * seconds, seconds)(state), min(asked_pause(outcome(state)), _LONGEST_PAUSE))

    outcomes = chain([first], repeatfunc(attempt))
    stop = stop_after_attempt(len(RETRY_SECONDS) + 1)
    return Retrying(sleep, stop, pause, retry_if_result(again), retry_error_callback=outcome)(lambda: next(outcomes))


def is_busy(status: int | None, kind: str) -> bool:
    """Whether a failure is one that passes. A full disk is a 429 too, and waiting does not empty it."""
    if status == 429:
        return kind != "cluster_block_exception"
    return status in RETRY_STATUSES or (status in (None, 500) and kind.endswith(_BUSY))


def all_answered(parts: Sequence[T], send: Callable[[list[T]], Sequence[Any]]) -> list[Any]:
    """One answer a part, for a request that answers 200 while its parts fail: `_bulk`, `_msearch`, `_mtermvectors`.

    Parts that a busy server turned away are sent again, for as long as it makes headway. Any other failed part, and
    one that stayed turned away, keeps its `error`.
    """
    answers: list[Any] = [None] * len(parts)
    pending = list(range(len(parts)))

    def stalls() -> bool:
        sent = pending.copy()
        for at, answer in zip(sent, send([parts[at] for at in sent]), strict=True):
            answers[at] = answer
        pending[:] = [at for at in sent if is_rejected(answers[at])]
        return len(pending) == len(sent)

    while pending and not retried(stalls, bool):
        pass
    return answers


def is_rejected(answer: Any) -> bool:
    """Whether a part failed only because the server was busy."""
    return "error" in answer and is_busy(answer.get("status"), describe_error(answer["error"])[0])
