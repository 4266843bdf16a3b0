"""A cache on disk for the experiment's steps, keyed by each step's inputs and settings."""

import hashlib
import json
import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Protocol, TypeVar

from esir.errors import require_version
from esir.formats.files import atomic_write
from esir.limits import check_whole

FORMAT_VERSION = 1

T = TypeVar("T")


class StepProgress(Protocol):
    """Passes items through while it shows how far a step is."""

    def __call__(self, items: Iterable[T], label: str, total: int | None = None, /) -> Iterable[T]: ...


def no_progress(items: Iterable[T], label: str, total: int | None = None, /) -> Iterable[T]:
    """Progress that shows nothing."""
    return items


@dataclass(frozen=True, slots=True)
class StepResult:
    """A finished step: its file, that file's SHA-256, and what the step counted on the way."""

    path: Path
    digest: str
    facts: Mapping[str, Any]


def run_step(
    folder: Path, name: str, inputs: Mapping[str, object], write: Callable[[IO[bytes]], Mapping[str, Any]]
) -> StepResult:
    """Have `write` fill a file, unless these very inputs have already given one that is still whole."""
    key = hashlib.sha256(json.dumps(inputs, sort_keys=True, default=operator.index).encode()).hexdigest()[:16]
    path = (folder / name).with_stem(f"{Path(name).stem}-{key}")
    record = path.with_suffix(".json")
    earlier = _read_record(record)
    if earlier.get("inputs") == inputs and path.is_file() and earlier.get("sha256") == _digest(path):
        return StepResult(path, earlier["sha256"], earlier["facts"])
    with atomic_write(path, "wb") as file:
        facts = write(file)
    stored = StepResult(path, _digest(path), facts)
    with atomic_write(record, "wb") as file:
        content = {"version": FORMAT_VERSION, "inputs": inputs, "sha256": stored.digest, "facts": facts}
        file.write(json.dumps(content, indent=1, default=operator.index).encode())
    return stored


def check_seed(seed: int) -> None:
    """Refuse a seed that numpy, gensim or scikit-learn would not take."""
    check_whole("a seed", seed, 0, 2**32 - 1)


def _read_record(path: Path) -> dict[str, Any]:
    try:
        record = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):  # a step can always be done again
        return {}
    if not isinstance(record, dict) or "version" not in record:
        return {}
    require_version(str(path), record["version"], FORMAT_VERSION)
    return record if "facts" in record else {}


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
