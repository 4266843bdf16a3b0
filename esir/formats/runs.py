"""TREC run files."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from numbers import Real
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

from esir.errors import InputError
from esir.formats.cells import Row
from esir.formats.columns import listing
from esir.formats.decoding import TextFile
from esir.formats.files import FilePath, atomic_write
from esir.formats.frames import NAME, frame_table, is_frame
from esir.formats.sources import single_file
from esir.formats.tables import Table
from esir.records import Run, as_ids

if TYPE_CHECKING:
    from pandas import DataFrame

TOPIC_COLUMN = ("queryid", "qid", "topicid", "topic", "query")
DOCUMENT_COLUMN = ("corpusid", "docno", "docid", "documentid", "document", "doc", "pid", "id")

Ranking = Sequence[str] | Mapping[str, float]
"""Document ids, best first; or each id with its score."""

_UNSAFE = re.compile(r"[\s\x00-\x1f\ufeff]|^#")


def _escaped(name: str) -> str:
    """White space separates fields, so an id that has any is percent-encoded. Other ids stay as qrels spell them."""
    if not name:
        raise InputError("a run file cannot hold an empty id or name.")
    if not _UNSAFE.search(name):
        return name
    return _UNSAFE.sub(lambda match: quote(match[0]), name.replace("%", "%25"))


def encode_ids(topic: str, document: str, plain: str) -> str:
    """The first three fields of a line of a run or of qrels.

    An id may hold "%20" of its own, as a URL does. So the second field, which trec_eval ignores, says what is encoded.
    """
    first, third = _escaped(topic), _escaped(document)
    flag = (first != topic) + 2 * (third != document)
    return f"{first} {f'Q{flag}' if flag else plain} {third}"


def decode_ids(topic: str, flag: str, document: str) -> tuple[str, str]:
    """Undo `encode_ids`."""
    return unquote(topic) if flag in ("Q1", "Q3") else topic, unquote(document) if flag in ("Q2", "Q3") else document


def trec_rows(text: TextFile) -> Iterator[Row]:
    """The fields of each line that is neither blank nor a comment."""
    for number, line in enumerate(text.lines(), 1):
        if (fields := line.split()) and not fields[0].startswith("#"):
            yield number, fields


def ranked(topic: str, ranking: Ranking) -> list[str]:
    """A topic's ids, best first. Scores are ordered as trec_eval does: by falling score, then by falling id."""
    if isinstance(ranking, Mapping):
        for document, score in ranking.items():
            if not isinstance(score, (float, Real)) or math.isnan(score):
                raise InputError(f"topic {topic!r}: the score of {document!r} must be a number, not {score!r:.40}.")
        ids = sorted(ranking, key=lambda document: (ranking[document], str(document)), reverse=True)
    elif isinstance(ranking, (str, Set)) or not isinstance(ranking, Iterable):
        raise InputError(f"topic {topic!r}: a ranking is a list of ids, or ids with scores, not {ranking!r:.40}.")
    else:
        ids = list(ranking)
    if len(as_ids(ids)) < len(ids):
        raise InputError(f"topic {topic!r} lists the document {Counter(ids).most_common(1)[0][0]!r} twice.")
    return ids


def write_run(path: FilePath, run: Mapping[str, Ranking], name: str = "esir") -> None:
    """Write rankings for trec_eval. It sorts by score, so the scores count down with the rank."""
    tag = _escaped(name)
    with atomic_write(path) as file:
        for topic, ranking in run.items():
            for rank, document in enumerate(ranked(topic, ranking), 1):
                file.write(f"{encode_ids(topic, document, 'Q0')} {rank} {len(ranking) - rank + 1} {tag}\n")


def read_run(path: "FilePath | DataFrame", *, encoding: str | None = None) -> Run:
    """Read rankings as trec_eval does: by falling score, then by falling id. The rank column is ignored."""
    if is_frame(path):
        name, rows = NAME, _table_rows(frame_table(path, encoding))
    else:
        text = TextFile(single_file(path), encoding)
        name, rows = text.name, trec_rows(text)
    scores: dict[str, dict[str, float]] = {}
    for line, fields in rows:
        try:
            topic, flag, document, _, spelled, _ = fields[:6]
            score = float(spelled)
        except ValueError:
            score = math.nan
        if math.isnan(score):
            raise InputError(
                f"{name}, line {line}: expected 'topic Q0 document rank score name', not {' '.join(fields)[:80]!r}."
            )
        topic, document = decode_ids(topic, flag, document)
        scored = scores.setdefault(topic, {})
        if document in scored:
            raise InputError(f"{name}, line {line}: topic {topic!r} lists the document {document!r} twice.")
        scored[document] = score
    if not scores:
        raise InputError(f"{name} holds no results.")
    return {topic: ranked(topic, scored) for topic, scored in scores.items()}


def _table_rows(table: Table) -> Iterator[Row]:
    topic, document, score = (table.column(*names) for names in (TOPIC_COLUMN, DOCUMENT_COLUMN, ["score"]))
    if topic is None or document is None or score is None:
        raise InputError(f"{NAME}: a run needs the columns qid, docno and score (found: {listing(table.header)}).")
    return ((line, [cells[topic], "Q0", cells[document], "0", cells[score], "-"]) for line, cells in table.rows)
