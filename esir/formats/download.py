"""Fetching the 20 Newsgroups archive, once."""

import sys
from pathlib import Path

from platformdirs import user_cache_path

from esir.errors import EsirError

# The original 19,997 posts, collected by Ken Lang. The checksum, not the connection, vouches for them.
URL = "http://qwone.com/~jason/20Newsgroups/20news-19997.tar.gz"
SHA256 = "ab7bbf82b7831f7dbb1a09d9312f66fa78565c8de25526999b0d66f69d37e414"


def download_newsgroups() -> Path:
    """The 20 Newsgroups archive in the user's cache folder. It is fetched unless a sound copy is there."""
    import pooch

    folder = user_cache_path("esir", appauthor=False)
    try:
        return Path(pooch.retrieve(URL, SHA256, Path(URL).name, folder, progressbar=sys.stderr.isatty()))
    except (OSError, ValueError) as error:  # pooch raises ValueError for a wrong checksum
        cause = str(error).partition(". ")[0]
        raise EsirError(f"cannot download {URL}: {cause}. Fetch it another way, and give its path.") from error
