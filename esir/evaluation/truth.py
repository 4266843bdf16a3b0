"""Topics and what is relevant to each, checked against the index before any time is spent."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import TYPE_CHECKING, Any

from more_itertools import chunked

from esir.corpus import Corpus
from esir.errors import InputError
from esir.formats import read_qrels, read_topics
from esir.formats.files import FilePath
from esir.formats.frames import is_frame
from esir.formats.messages import first_few
from esir.records import Scope, Topic
from esir.records.dsl import Dsl, checked_dsl, is_dsl
from esir.records.table import printable

if TYPE_CHECKING:
    from pandas import DataFrame

Grades = Mapping[str, Mapping[str, int]]
TopicsLike = FilePath | Iterable[Topic] | Mapping[str, str | Dsl]
QrelsLike = FilePath | Grades

_CHUNK = 500


@dataclass(frozen=True, slots=True)
class GroundTruth:
    """The topics that can be scored, their grades, and what a reader should know of the rest."""

    topics: Sequence[Topic]
    qrels: Grades
    left_out: Sequence[str]
    notes: Sequence[str]
    query_documents: Mapping[str, str] = field(default_factory=dict)
    """For a topic whose query is a document of the index, that document, which it must not find."""
    parents: Mapping[str, str] = field(default_factory=dict)
    """For a topic that is one example, the topic that it was drawn from."""


def query_text(topic: Topic, width: int) -> str:
    """A topic's query on one line, for people."""
    return printable(
        topic.query if isinstance(topic.query, str) else json.dumps(topic.query, ensure_ascii=False), width
    )


def as_topics(topics: "TopicsLike | DataFrame") -> list[Topic]:
    """Topics from a file or a DataFrame, from `Topic` objects, or from a mapping of id to query."""
    if isinstance(topics, (str, os.PathLike)) or is_frame(topics):
        listed = read_topics(topics)
    elif isinstance(topics, Mapping):
        listed = [Topic(id, query) for id, query in topics.items()]
    else:
        given: Any = topics
        listed = list(given) if isinstance(given, Iterable) else [given]
    for topic in listed:
        if not (isinstance(topic, Topic) and isinstance(topic.id, str) and _is_query(topic.query)):
            raise InputError(f"a topic must be an esir.Topic of a string id and text or query DSL, not {topic!r:.80}.")
    if not listed:
        raise InputError("there are no topics to evaluate.")
    [(id, times)] = Counter(topic.id for topic in listed).most_common(1)
    if times > 1:
        raise InputError(f"{times} topics have the id {id!r}. Give each its own.")
    return [topic if isinstance(topic.query, str) else _with_plain_dsl(topic) for topic in listed]


def _is_query(query: object) -> bool:
    return isinstance(query, str) or is_dsl(query)


def _with_plain_dsl(topic: Topic) -> Topic:
    try:
        return replace(topic, query=checked_dsl(topic.query))
    except InputError as error:
        raise InputError(f"topic {topic.id!r}: {error}") from error


def ground_truth(
    corpus: Corpus, topics: Sequence[Topic], qrels: "QrelsLike | DataFrame | None", label: str
) -> GroundTruth:
    """Relevance from the qrels or, with none, from the documents whose `label` field is the topic's label."""
    if len(corpus) == 0:
        raise InputError("the index holds no documents. Add some with `esir index`.")
    notes: list[str] = []
    if qrels is None:
        grades, why = _from_labels(corpus, topics, label), f"no document has their {label}"
    else:
        (grades, notes), why = _from_qrels(corpus, topics, qrels), "the qrels judge nothing for them"
    left_out = [topic.id for topic in topics if topic.id not in grades]
    if left_out:
        notes.insert(0, f"Topics left out because {why} ({len(left_out):,}): {first_few(left_out)}.")
    scored = [topic for topic in topics if topic.id in grades]
    if own := _query_documents(corpus, scored, grades):
        notes.append(f"Queries that are also documents, and were kept from finding themselves: {len(own):,}.")
    return GroundTruth(scored, grades, left_out, notes, own)


def _query_documents(corpus: Corpus, topics: Sequence[Topic], grades: Grades) -> dict[str, str]:
    """The topics whose query is a document. The text must agree too, as many collections count both from 1."""
    texts = {it.id: it.query for it in topics if isinstance(it.query, str) and grades[it.id].get(it.id, 0) < 1}
    documents = (it for ids in chunked(texts, _CHUNK) for it in corpus.documents(ids).values())
    return {
        it.id: it.id for it in documents if any(_alike(texts[it.id], own) for own in (it.content, it.text, it.title))
    }


def _alike(one: str, other: str) -> bool:
    ours, theirs = (set(re.findall(r"\w+", text.casefold())) for text in (one, other))
    return len(ours & theirs) > 0.8 * len(ours | theirs)


def _from_labels(corpus: Corpus, topics: Sequence[Topic], key: str) -> Grades:
    labels = list(dict.fromkeys(topic.label for topic in topics if topic.label is not None))
    if not labels:
        raise InputError("nothing says what is relevant: give qrels (--qrels), or give the topics a 'label' column.")
    members = {label: dict.fromkeys(corpus.within(Scope.of({key: label})).ids(), 1) for label in labels}
    grades = {topic.id: members[topic.label] for topic in topics if topic.label is not None and members[topic.label]}
    if not grades:
        held = list(corpus.values(key, 4))
        instead = (
            f"the documents have {first_few(held)}" if held else "no document has that field (--label names another)"
        )
        raise InputError(f"no document's {key!r} is a topic's label: the topics have {labels[0]!r}, and {instead}.")
    return grades


def _from_qrels(corpus: Corpus, topics: Sequence[Topic], given: "QrelsLike | DataFrame") -> tuple[Grades, list[str]]:
    qrels = read_qrels(given) if isinstance(given, (str, os.PathLike)) or is_frame(given) else _checked(given)
    grades = {topic.id: dict(qrels[topic.id]) for topic in topics if qrels.get(topic.id)}
    if not grades:
        theirs = next((repr(id) for id in qrels if qrels[id]), "none")
        raise InputError(f"the qrels judge none of the topics: the topics have the id {topics[0].id!r}, they {theirs}.")
    relevant = list(dict.fromkeys(id for judged in grades.values() for id, grade in judged.items() if grade >= 1))
    if not relevant:
        raise InputError("the qrels mark no document as relevant to these topics. That takes a grade of 1 or more.")

    held = {id for ids in chunked(relevant, _CHUNK) for id in corpus.existing(ids)}
    missing = [id for id in relevant if id not in held]
    if len(missing) == len(relevant):
        raise InputError(
            f"no relevant document of the qrels is in the index: the qrels have ids such as {relevant[0]!r}, "
            f"and the index has ids such as {next(iter(corpus.scan())).id!r}."
        )

    notes = []
    if missing:
        notes.append(
            f"Relevant documents that the index lacks, which count as missed ({len(missing):,} of {len(relevant):,}): "
            f"{first_few(missing)}."
        )
    if unasked := [id for id in qrels if qrels[id] and id not in grades]:
        notes.append(
            f"Topics of the qrels that have no query, and were not run ({len(unasked):,}): {first_few(unasked)}."
        )
    return grades, notes


def _checked(qrels: Grades) -> Grades:
    if not isinstance(qrels, Mapping) or not all(
        isinstance(judged, Mapping) and all(isinstance(id, str) and isinstance(g, Real) for id, g in judged.items())
        for judged in qrels.values()
    ):
        raise InputError("qrels must be a path, or a mapping such as {'topic id': {'document id': 1}}.")
    return qrels
