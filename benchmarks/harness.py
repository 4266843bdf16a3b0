"""What the benchmarks share: data, a server, interleaved timing and tables."""

import os
import statistics
import tarfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("ESIR_DATA") or ROOT.parent / "shared" / "data")
CACHE = ROOT / ".cache"


def unpacked(name: str) -> Path:
    """The one folder that `DATA/name.tar.gz` holds, unpacked once."""
    if not (CACHE / name).exists():
        CACHE.mkdir(exist_ok=True)
        draft = Path(mkdtemp(dir=CACHE))
        with tarfile.open(DATA / f"{name}.tar.gz") as archive:
            archive.extractall(draft, filter="data")
        if not (CACHE / name).exists():  # another process may have been quicker
            next(draft.iterdir()).rename(CACHE / name)
    return CACHE / name


def interleaved(work: Mapping[str, Callable[[], object]], repeats: int) -> dict[str, float]:
    """The median seconds of each piece of work. They take turns, so that all meet the same state of the machine."""
    times: dict[str, list[float]] = {name: [] for name in work}
    for repeat in range(repeats):
        for name in reversed(list(work)) if repeat % 2 else work:
            start = time.perf_counter()
            work[name]()
            times[name].append(time.perf_counter() - start)
    return {name: statistics.median(seconds) for name, seconds in times.items()}


def duration(seconds: float) -> str:
    """A time in the unit that suits it."""
    return f"{seconds:.1f} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A Markdown table."""
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in (header, ["---"] * len(header), *rows))


@contextmanager
def server(engine: str = "opensearch") -> Iterator[str]:
    """The URL of a running server: the one of that engine in `ESIR_TEST_URL`, or a local node started for this."""
    from esir.backends.cluster.connection import Connection
    from scripts.servers import Node

    for url in filter(None, os.environ.get("ESIR_TEST_URL", "").split(",")):
        if engine.startswith(Connection.from_url(url).engine.name):
            yield url
            return
    with Node(engine, heap="2g") as node:
        yield node.url
