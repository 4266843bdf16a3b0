"""Search by example as topics: each relevant document in turn stands for the query."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from esir.corpus import Corpus
from esir.errors import InputError
from esir.evaluation.truth import GroundTruth
from esir.records import Scope, Topic

T = TypeVar("T")
LEAST_RELEVANT = 3
MOST_EXAMPLES = 5


def by_example(corpus: Corpus, truth: GroundTruth) -> GroundTruth:
    """A topic for each example, named `topic:document`, to which the other relevant documents are equally relevant."""
    relevant = frozenset(id for grades in truth.qrels.values() for id, grade in grades.items() if grade >= 1)
    position = {id: at for at, id in enumerate(corpus.within(Scope(among=relevant)).ids())}
    topics, qrels, parents, examples, few = [], {}, {}, {}, []
    for topic in truth.topics:
        grades = {id: min(grade, 1) for id, grade in truth.qrels[topic.id].items()}
        held = sorted((id for id, grade in grades.items() if grade == 1 and id in position), key=position.__getitem__)
        if len(held) < LEAST_RELEVANT:
            few.append(topic.id)
            continue
        chosen = evenly_spaced(held, MOST_EXAMPLES)
        documents = corpus.documents(chosen)
        for id in chosen:
            name = f"{topic.id}:{id}"
            topics.append(Topic(name, documents[id].content, topic.label))
            qrels[name] = {other: grade for other, grade in grades.items() if other != id}
            parents[name], examples[name] = topic.id, id
    if not topics:
        raise InputError(f"no topic has {LEAST_RELEVANT} relevant documents in the index, so there are no examples.")
    note = f"Topics left out because fewer than {LEAST_RELEVANT} of their relevant documents are indexed: {len(few):,}."
    notes = [*truth.notes, *([note] if few else [])]
    left_out = [*truth.left_out, *few]
    return replace(
        truth, topics=topics, qrels=qrels, left_out=left_out, notes=notes, query_documents=examples, parents=parents
    )


def evenly_spaced(items: Sequence[T], count: int) -> list[T]:
    """At most `count` items, evenly spaced from the first to the last."""
    return [items[round(at)] for at in np.linspace(0, len(items) - 1, min(count, len(items)))]
