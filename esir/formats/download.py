"""Fetching the 20 Newsgroups archive, once."""

import hashlib
import http.client
import urllib.request
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path
from tqdm import tqdm

from esir.errors import EsirError, StorageError
from esir.formats.files import atomic_write

TIMEOUT_SECONDS = 30


class DownloadError(EsirError):
    """A file could not be fetched, or was not the one expected."""


@dataclass(frozen=True, slots=True)
class RemoteFile:
    """Where a file is published, and exactly what it holds."""

    url: str
    size: int
    sha256: str


# The original 19,997 posts, collected by Ken Lang. The checksum, not the connection, vouches for them.
NEWSGROUPS = RemoteFile(
    "http://qwone.com/~jason/20Newsgroups/20news-19997.tar.gz",
    17_332_201,
    "ab7bbf82b7831f7dbb1a09d9312f66fa78565c8de25526999b0d66f69d37e414",
)


def download_newsgroups() -> Path:
    """The 20 Newsgroups archive in the user's cache folder. It is fetched unless a sound copy is there."""
    return download(NEWSGROUPS, user_cache_path("esir", appauthor=False))


def download(remote: RemoteFile, folder: Path) -> Path:
    """Fetch a file into a folder. It gets its name only once its checksum is right."""
    target = folder / remote.url.rpartition("/")[2]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if target.is_file() and hashlib.sha256(target.read_bytes()).hexdigest() == remote.sha256:
            return target
    except OSError as error:
        raise StorageError(f"cannot use the cache folder {folder}: {error.strerror}.") from error
    advice = "Fetch the archive another way, and give its path."
    try:
        data = _fetch(remote, target.name)
    except (OSError, http.client.HTTPException) as error:
        raise DownloadError(f"cannot download {remote.url}: {getattr(error, 'reason', error)}. {advice}") from error
    if hashlib.sha256(data).hexdigest() != remote.sha256:
        raise DownloadError(f"{remote.url} came cut short or changed: its checksum is wrong. {advice}")
    with atomic_write(target, "wb") as file:
        file.write(data)
    return target


def _fetch(remote: RemoteFile, label: str) -> bytearray:
    data = bytearray()
    with (
        urllib.request.urlopen(remote.url, timeout=TIMEOUT_SECONDS) as response,
        tqdm(total=remote.size, desc=label, unit="B", unit_scale=True, disable=None, leave=False) as bar,
    ):
        while len(data) <= remote.size and (block := response.read(1 << 16)):
            data += block
            bar.update(len(block))
    return data
