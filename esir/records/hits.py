"""Ranked results."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, overload

import orjson

from esir.records.document import Document
from esir.records.query import Query
from esir.records.table import html_table, printable, text_table

Loader = Callable[[Sequence[str]], Mapping[str, Document]]
_COLUMNS = ("rank", "id", "score", "title", "text")
_HEADER = ("rank", "score", "id", "title")


@dataclass(frozen=True, slots=True)
class Hit:
    """One result."""

    id: str
    score: float
    document: Document


class Hits(Sequence[Hit]):
    """Results, best first. Prints as a table.

    `exact` is False when the scores are an engine's or an approximation's. `query` is what was searched for,
    and `personal` holds the words that a user's history added to it, with their weights. `missing` holds the
    examples of `similar` that the index does not have.
    """

    def __init__(self, hits: Iterable[Hit] = (), *, exact: bool = True) -> None:
        listed = list(hits)
        self.ids: list[str] = [hit.id for hit in listed]
        self.scores: list[float] = [hit.score for hit in listed]
        self.exact = exact
        self.query: Query | None = None
        self.personal: Mapping[str, float] = {}
        self._hits: list[Hit] | None = listed
        self.missing: tuple[str, ...] = ()
        self._load: Loader | None = None

    @classmethod
    def deferred(cls, ids: Iterable[str], scores: Iterable[float], load: Loader, *, exact: bool = True) -> "Hits":
        """Hits that fetch their documents, all at once, only when a `Hit` is asked for. `ids` and `scores` are free."""
        hits = cls(exact=exact)
        hits.ids, hits.scores, hits._load, hits._hits = list(ids), list(scores), load, None
        return hits

    def take(self, positions: Sequence[int]) -> "Hits":
        """The hits at these positions, without fetching any document."""
        ids, scores = [self.ids[at] for at in positions], [self.scores[at] for at in positions]
        taken = Hits()
        hits = None if self._hits is None else [self._hits[at] for at in positions]
        vars(taken).update(vars(self), ids=ids, scores=scores, _hits=hits)
        return taken

    def loaded(self) -> "Hits":
        """These hits with their documents fetched. One that was deleted meanwhile drops out."""
        self._all()
        return self

    def to_dicts(self) -> list[dict[str, Any]]:
        """Each hit as plain data: its rank from 1, id, score, title, text and metadata."""
        return [
            {
                "rank": rank,
                "id": hit.id,
                "score": hit.score,
                "title": hit.document.title,
                "text": hit.document.text,
                "metadata": dict(hit.document.metadata),
            }
            for rank, hit in enumerate(self, 1)
        ]

    def to_json(self) -> str:
        """`to_dicts` as JSON."""
        return orjson.dumps(self.to_dicts(), str, orjson.OPT_SERIALIZE_NUMPY).decode()

    def to_pandas(self) -> Any:
        """A flat DataFrame with a column for each metadata key. A key such as `score` becomes `metadata.score`."""
        import pandas

        rows = self.to_dicts()
        for row in rows:
            row |= {f"metadata.{key}" if key in _COLUMNS else key: it for key, it in row.pop("metadata").items()}
        return pandas.json_normalize(rows) if rows else pandas.DataFrame(columns=_COLUMNS)

    def __getstate__(self) -> dict[str, Any]:
        # The loader holds the index, which cannot go to another process.
        return vars(self.loaded()) | {"_load": None}

    def _all(self) -> list[Hit]:
        if self._hits is None:
            found = self._load(self.ids) if self._load and self.ids else {}
            hits = [Hit(id, score, found[id]) for id, score in zip(self.ids, self.scores, strict=True) if id in found]
            if len(hits) < len(self.ids):
                self.ids, self.scores = [hit.id for hit in hits], [hit.score for hit in hits]
            self._hits = hits
        return self._hits

    @overload
    def __getitem__(self, at: int) -> Hit: ...
    @overload
    def __getitem__(self, at: slice) -> "Hits": ...
    def __getitem__(self, at: int | slice) -> "Hit | Hits":
        return self.take(range(len(self))[at]) if isinstance(at, slice) else self._all()[at]

    def __iter__(self) -> Iterator[Hit]:
        return iter(self._all())

    def __len__(self) -> int:
        return len(self.ids)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, (Hits, list, tuple)) and list(self) == list(other)

    def __repr__(self) -> str:
        return text_table(_HEADER, self._rows()) if self else "No hits."

    def _repr_html_(self) -> str:
        return html_table(_HEADER, self._rows())

    def _rows(self) -> list[tuple[str, ...]]:
        return [
            (str(rank), f"{hit.score:.4f}", hit.id, printable(hit.document.title or hit.document.text[:300], 70))
            for rank, hit in enumerate(self, 1)
        ]
