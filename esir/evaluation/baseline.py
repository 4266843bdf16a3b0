"""What the user runs today, as one ranking for each topic."""

import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from esir import limits
from esir.errors import EsirError, InputError
from esir.evaluation.truth import GroundTruth
from esir.formats.files import FilePath, printable_path
from esir.formats.frames import is_frame
from esir.formats.runs import Ranking, ranked, read_run
from esir.formats.templates import read_query_template
from esir.index import Index
from esir.records import Hits, Query, Run, Topic
from esir.records.dsl import is_dsl

if TYPE_CHECKING:
    from pandas import DataFrame

NAME = "baseline"

Search = Callable[[str], Any]
"""From a topic's text to query DSL, or to a ranking."""
Baseline = FilePath | Mapping[str, Ranking] | Search


def baseline_run(baseline: "Baseline | DataFrame", index: Index, truth: GroundTruth, depth: int) -> tuple[Run, bool]:
    """Each topic's ranking, and whether every one was searched for to that depth rather than given."""
    if isinstance(baseline, (str, os.PathLike)) and os.fspath(baseline).lower().endswith(".json"):
        baseline = read_query_template(baseline)
    if callable(baseline):
        found = {topic.id: _searched(baseline, index, topic, min(depth + 1, limits.K)) for topic in truth.topics}
        run, whole = {id: ids for id, (ids, _) in found.items()}, all(whole for _, whole in found.values())
    else:
        run, whole = _given(baseline, truth), False
    return {topic: [id for id in ids if id != truth.query_documents.get(topic)] for topic, ids in run.items()}, whole


def _given(baseline: Any, truth: GroundTruth) -> Run:
    name = "the baseline"
    if isinstance(baseline, (str, os.PathLike)) or is_frame(baseline):
        name, baseline = name if is_frame(baseline) else printable_path(baseline), read_run(baseline)
    if not isinstance(baseline, Mapping):
        raise InputError(f"baseline must be a run or a function from text to query DSL, not {baseline!r:.60}.")
    if not any(topic.id in baseline for topic in truth.topics):
        theirs = next(map(repr, baseline), "none")
        raise InputError(f"{name} ranks none of the topics: they have the id {truth.topics[0].id!r}, it {theirs}.")
    return {topic.id: ranked(topic.id, baseline.get(topic.id, [])) for topic in truth.topics}


def _searched(search: Search, index: Index, topic: Topic, k: int) -> tuple[list[str], bool]:
    if not isinstance(topic.query, str):
        raise InputError(f"topic {topic.id!r} is query DSL, and a baseline function takes text. Give a run instead.")
    try:
        answer = search(topic.query)
    except EsirError:
        raise
    except Exception as error:
        raise InputError(f"the baseline failed on topic {topic.id!r}: {error!r:.200}") from error
    if isinstance(answer, Hits):
        return list(answer.ids), False
    if isinstance(answer, (list, tuple)):
        return ranked(topic.id, answer), False
    if not (isinstance(answer, (str, Query)) or is_dsl(answer)):
        raise InputError(f"the baseline must return query DSL or a list of ids, and returned {answer!r:.60}.")
    return list(index.search(answer, k=k).ids), True
