"""A clone, a split or a restored snapshot shares its original's journal, which must go only with the last of them."""

import logging
from contextlib import suppress
from pathlib import Path

from esir.backends import home
from esir.backends.cluster.remote import RemoteIndex
from esir.errors import ServerError

_IDENTITIES = "metadata.indices.*.mappings.*._meta.esir.identity"


class SharedJournal:
    """The cluster knows its own copies. Those on other clusters leave a note beside the journal."""

    def __init__(self, remote: RemoteIndex, index_uuid: str) -> None:
        # Not by name: judgments and history must follow an index that is split, shrunk or restored under another.
        self.path = home.journal_path(remote.layout.identity)
        self._remote = remote
        self._note = self.path.with_name(f"{self.path.name}-of-{index_uuid}")
        self._noted = not index_uuid

    def note_use(self) -> None:
        """Once there is a journal, record that this index uses it."""
        if not self._noted and self.path.exists():
            self._noted = True
            with suppress(OSError):  # where nothing can be written, the journal cannot be deleted either
                self._note.touch(0o600)
                self._note.write_text(self._remote.connection.url, "utf-8")

    def release(self) -> None:
        """After the index was dropped, delete the journal unless a copy may still need it."""
        self._noted = True
        self._note.unlink(missing_ok=True)
        if self.path.exists() and (reason := self._reason_to_keep()):
            logging.getLogger("esir").warning("reviews and history were kept in %s, because %s.", self.path, reason)
            return
        home.remove_journal(self.path)
        for note in self._notes():
            note.unlink(missing_ok=True)

    def _reason_to_keep(self) -> str | None:
        connection = self._remote.connection
        try:
            # Unlike a pattern, the cluster's state lists closed and hidden indexes, and those outside a user's role.
            state = connection.request("GET", "/_cluster/state/metadata", params={"filter_path": _IDENTITIES})
        except ServerError as error:
            return f"esir could not look for copies of the index ({error})"
        for name, about in state.get("metadata", {}).get("indices", {}).items():
            if self._remote.layout.identity in (it["_meta"]["esir"]["identity"] for it in about["mappings"].values()):
                return f"its copy {name} shares them"
        elsewhere = {note.read_text("utf-8") for note in self._notes()} - {connection.url}
        return f"a copy of the index at {min(elsewhere)} shares them" if elsewhere else None

    def _notes(self) -> list[Path]:
        return list(self.path.parent.glob(f"{self.path.name}-of-*"))
