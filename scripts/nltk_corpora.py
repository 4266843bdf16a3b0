"""Get the NLTK corpora behind the word lists and the benchmarks: python -m scripts.nltk_corpora"""

import asyncio
import shutil
import sys
import tempfile
from pathlib import Path, PurePosixPath

from filelock import FileLock
from platformdirs import user_cache_path

VERSION = "2022.05.27"
_CORPORA = ("wordnet", "stopwords", "brown", "gutenberg", "reuters", "rte", "senseval")
_ROOT = PurePosixPath("lib/nltk_data/corpora")


def fetch_corpora() -> Path:
    """An NLTK data folder, taken from conda-forge's nltk_data unless the cache has it."""
    folder = user_cache_path("esir", ensure_exists=True) / f"nltk_data-{VERSION}"
    with FileLock(f"{folder}.lock"):
        if not all((folder / "corpora" / corpus).exists() for corpus in _CORPORA):
            print(f"Downloading NLTK's data (500 MB, once) to keep a part in {folder}", file=sys.stderr)
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                asyncio.run(_download(Path(scratch, "data")))
                shutil.rmtree(folder, ignore_errors=True)
                Path(scratch, "data").rename(folder)
    return folder


def use_corpora() -> None:
    """Make NLTK read that folder and no other."""
    import nltk

    nltk.data.path[:] = [str(fetch_corpora())]


async def _download(folder: Path) -> None:
    import rattler
    from rattler.package_streaming import PackageArchive

    # The package holds only data, though it was built for this one platform.
    found = await rattler.Gateway().query(["conda-forge"], ["linux-64"], [f"nltk_data={VERSION}"], recursive=False)
    record = found[0][0]
    archive = await PackageArchive.from_url(rattler.Client(), record.url)
    # Installing it would unpack 3.5 GB, as hard links, which NLTK does not read.
    async for entry in archive.stream():
        name = PurePosixPath(entry.name)
        if entry.is_file and any(name.is_relative_to(_ROOT / corpus) for corpus in _CORPORA):
            _write_private(folder, name.relative_to(_ROOT.parent), await entry.read())


def _write_private(folder: Path, name: PurePosixPath, content: bytes) -> None:
    """NLTK reads only what no other account can write."""
    for level in reversed(name.parents):
        (folder / level).mkdir(mode=0o700, exist_ok=True)
    (folder / name).touch(mode=0o600)
    (folder / name).write_bytes(content)


if __name__ == "__main__":
    print(fetch_corpora())
