"""An index's journal and the files beside it. Those of a cluster's index live in `ESIR_HOME`."""

import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path


def journal_path(identity: str) -> Path:
    """The journal of the index with this identity, in `ESIR_HOME` or the user's data folder."""
    from platformdirs import user_data_path

    home = Path(os.path.expanduser(os.environ.get("ESIR_HOME") or user_data_path("esir", appauthor=False)))  # noqa: PTH111
    return home.absolute() / "journals" / f"{sha256(identity.encode()).hexdigest()[:32]}.sqlite"


def make_folder(folder: Path) -> None:
    """Make a journal's folder, and the one above it, for their owner alone."""
    for path in (folder.parent, folder):
        path.mkdir(mode=0o700, parents=True, exist_ok=True)


def derived_path(journal: Path, name: str) -> Path:
    """Where to keep something that was derived from the documents of this journal's index."""
    return journal.with_name(f"{journal.name}-derived-{name}")


def derived_files(journal: Path) -> list[Path]:
    """Every `derived_path` that exists."""
    return list(journal.parent.glob(derived_path(journal, "*").name))


def remove_derived(journal: Path) -> bool:
    """Delete the derived files, and tell whether all are gone."""
    for _ in range(2):  # another process may rename its draft between the listing and the deleting
        for path in derived_files(journal):
            with suppress(OSError):
                path.unlink()
    return not derived_files(journal)


def remove_journal(path: Path) -> None:
    """Delete a journal, with the files that are kept beside it."""
    remove_derived(path)
    for suffix in ("", "-wal", "-shm", "-new", "-lock"):
        path.with_name(path.name + suffix).unlink(missing_ok=True)
