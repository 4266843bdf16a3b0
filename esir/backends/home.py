"""Where esir keeps what belongs to a cluster's index and cannot live in it."""

import os
from hashlib import sha256
from pathlib import Path


def journal_path(identity: str) -> Path:
    """The journal of the index with this identity, in `ESIR_HOME` or the user's data folder."""
    from platformdirs import user_data_path

    home = Path(os.path.expanduser(os.environ.get("ESIR_HOME") or user_data_path("esir", appauthor=False)))  # noqa: PTH111
    return home.absolute() / "journals" / f"{sha256(identity.encode()).hexdigest()[:32]}.sqlite"


def remove_journal(path: Path) -> None:
    """Delete a journal, with the files that are kept beside it."""
    for suffix in ("", "-wal", "-shm", "-new", "-lock"):
        path.with_name(path.name + suffix).unlink(missing_ok=True)
