"""An attached index's own analyzers, run by its server."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any

from more_itertools import chunked, constrained_batches

from esir.backends.cluster.attached.layout import FieldLayout, TextField
from esir.backends.cluster.attached.target import Target
from esir.backends.cluster.connection import ResponseError, quote
from esir.errors import ServerError
from esir.records.counts import TermCounts
from esir.text.protocol import Token

# `_analyze` gives at most 10,000 tokens, which this much prose stays under.
_REQUEST_CHARACTERS = 30_000
_REMEMBERED_CHARACTERS = 10_000
_REMEMBERED_TEXTS = 256
_KEPT = "tokens.token,tokens.start_offset,tokens.end_offset,error"


class ServerAnalyzer:
    """Gives each text's terms under every analyzer of the text fields. Safe to share between threads."""

    version = 1

    def __init__(self, target: Target, layout: FieldLayout) -> None:
        self._target = target
        self._may_analyze = True
        self.follow(layout)

    def follow(self, layout: FieldLayout) -> None:
        """Analyse as this layout does from now on, as when an alias has moved."""
        self._layout = layout
        self._remembered = lru_cache(_REMEMBERED_TEXTS)(self._tokens)

    @property
    def name(self) -> str:
        """The engine's names for the analyzers, marked so that its `english` is not taken for ours."""
        return "engine:" + "+".join(group.fields[0].analyzer for group in self._layout.groups)

    def terms(self, text: str) -> list[str]:
        """The terms of a query, by the fields' search analyzers."""
        return [token.term for token in self._recalled(text, True)]

    def has_alternatives(self, text: str, terms: Set[str]) -> bool:
        """Whether a query's text gives these terms, and some stand in for others, as synonyms do."""
        tokens = self._recalled(text, True)
        if {token.term for token in tokens} != terms:
            return False
        in_groups = ([it for it in tokens if it.term.startswith(group.prefix)] for group in self._layout.groups)
        return any(after.start < token.end for some in in_groups for token, after in pairwise(some))

    def tokens(self, text: str) -> Iterator[Token]:
        """The terms of a document's text, with their places."""
        return iter(self._recalled(text, False))

    def count(self, texts: Sequence[str]) -> TermCounts:
        """One row of counts for each text."""
        parts = []
        for some in chunked(texts, 500):
            rows: list[Counter[str]] = [Counter() for _ in some]
            for group in self._layout.groups:
                for row, tokens in zip(rows, self.analyze(group.fields[0], some), strict=True):
                    row.update(group.prefix + token.term for token in tokens)
            parts.append(TermCounts.from_rows(rows))
        return TermCounts.stack(parts)

    def analyze(self, field: TextField, texts: Sequence[str], *, query: bool = False) -> list[list[Token]]:
        """Each text's tokens in one field, with offsets in UTF-16 units as the engine counts them."""
        analyzer = field.search_analyzer if query else field.analyzer
        found: list[list[Token]] = []
        whole = (text.encode(errors="replace").decode() for text in texts)
        for batch in constrained_batches(whole, _REQUEST_CHARACTERS, strict=False):
            found += self._batch(field, analyzer, batch)
        return found

    def _recalled(self, text: str, query: bool) -> list[Token]:
        return (self._remembered if len(text) <= _REMEMBERED_CHARACTERS else self._tokens)(text, query)

    def _tokens(self, text: str, query: bool) -> list[Token]:
        if not text.strip():
            return []
        tokens = [
            Token(group.prefix + term, start, end)
            for group in self._layout.groups
            for term, start, end in self.analyze(group.fields[0], [text], query=query)[0]
        ]
        if _units(text) != len(text):
            # Java counts an emoji as two characters, and Python as one.
            ends = list(accumulate(1 + (character > "\uffff") for character in text))
            tokens = [Token(term, bisect_right(ends, start), bisect_right(ends, end)) for term, start, end in tokens]
        return sorted(tokens, key=lambda token: token.start)

    def _batch(self, field: TextField, analyzer: str, texts: Sequence[str]) -> list[list[Token]]:
        if not self._may_analyze:
            return self._as_documents(field, analyzer, texts)
        if len(texts[0]) > _REQUEST_CHARACTERS:
            return self._in_halves(field, analyzer, texts)
        try:
            return self._by_analyze(field, analyzer, texts)
        except ResponseError as error:
            if error.status == 403:
                self._may_analyze = False
                return self._as_documents(field, analyzer, texts)
            if "max_token_count" in error.reason and sum(map(len, texts)) > 1:
                return self._in_halves(field, analyzer, texts)
            raise

    def _in_halves(self, field: TextField, analyzer: str, texts: Sequence[str]) -> list[list[Token]]:
        if middle := len(texts) // 2:
            return self._batch(field, analyzer, texts[:middle]) + self._batch(field, analyzer, texts[middle:])
        (text,) = texts
        half = len(text) // 2
        cut = max(text.rfind(" ", half // 2, half + 1), text.rfind("\n", half // 2, half + 1))
        head, tail = (text[:cut], text[cut:]) if cut > 0 else (text[:half], text[half:])
        (first,), (second,) = self._batch(field, analyzer, [head]), self._batch(field, analyzer, [tail])
        shift = _units(head)
        return [first + [Token(term, start + shift, end + shift) for term, start, end in second]]

    def _by_analyze(self, field: TextField, analyzer: str, texts: Sequence[str]) -> list[list[Token]]:
        path = f"/{quote(self._layout.address(field.index))}/_analyze"
        body = {"analyzer": analyzer, "text": texts}
        answer = self._target.connection.request("POST", path, params={"filter_path": _KEPT}, body=body)
        # The offsets run on from text to text, with a gap of one.
        starts = [0, *accumulate(_units(text) + 1 for text in texts)]
        found: list[list[Token]] = [[] for _ in texts]
        for token in answer.get("tokens", ()):
            at = bisect_right(starts, token["start_offset"]) - 1
            found[at].append(
                Token(token["token"], token["start_offset"] - starts[at], token["end_offset"] - starts[at])
            )
        return found

    def _as_documents(self, field: TextField, analyzer: str, texts: Sequence[str]) -> list[list[Token]]:
        """`_analyze` needs the right to manage an index; term vectors of artificial documents, only to read it."""
        carrier = next((text for text in (field, *self._layout.fields) if text.field.nested is None), field)
        if carrier.field.nested:
            raise ServerError(f"the nested fields of {self._layout.name} need the right indices:admin/analyze.")
        docs = [self._layout.artificial_field(field.index, carrier, text, analyzer, "0") for text in texts]
        answers = self._target.term_vectors(self._layout.address(field.index), docs, field_statistics=False)
        return [_placed((vectors or {}).get(carrier.field.name, {}).get("terms", {})) for vectors in answers]


def _placed(terms: dict[str, Any]) -> list[Token]:
    places = [(place, term) for term, about in terms.items() for place in about["tokens"]]
    places.sort(key=lambda pair: pair[0]["position"])
    return [Token(term, place["start_offset"], place["end_offset"]) for place, term in places]


def _units(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2
