"""The parts of `esir demo`: an index that is safe to use, topics where none are given, and one round to watch."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from tempfile import TemporaryDirectory

from esir import opening
from esir.errors import EsirError, IndexExistsError, IndexNotFoundError
from esir.evaluation.metrics import Graded
from esir.evaluation.report import Report
from esir.index import Index
from esir.records import Document, Hits, Topic, filter_values

Add = Callable[[Index, Iterable[Document]], object]

_MOST_TOPICS = 20
_DOCUMENTS_PER_LABEL = 200
_QUERY_WORDS = 3
_SHOWN_WORDS = 15
_ASSUMED_RELEVANT = 3


@contextmanager
def loaded_index(
    location: str | None, documents: Iterable[Document], add: Add = Index.add
) -> Iterator[tuple[Index, bool]]:
    """An index of exactly these documents, and whether it was there already. With no location, a temporary one.

    An index that exists is never written to, so nothing depends on knowing who made it.
    """
    with ExitStack() as stack:
        place = location or f"{stack.enter_context(TemporaryDirectory(prefix='esir-demo-'))}/index"
        try:
            index, reused = stack.enter_context(opening.open(place)), True
        except IndexNotFoundError:
            index, reused = stack.enter_context(opening.create(place)), False
        if reused:
            _require_same(index, documents)
        else:
            _fill(index, documents, add)
        yield index, reused


def _fill(index: Index, documents: Iterable[Document], add: Add) -> None:
    try:
        add(index, documents)
    except BaseException:
        # Half an index would be in the way of the next run.
        with suppress(EsirError):
            index.drop()
        raise


def _require_same(index: Index, documents: Iterable[Document]) -> None:
    def fingerprints(some: Iterable[Document]) -> dict[str, int]:
        return {each.id: hash((each.title, each.text, filter_values(each.metadata.get("label")))) for each in some}

    wanted = fingerprints(documents)
    if len(wanted) != len(index) or wanted != fingerprints(index.corpus().scan()):
        raise IndexExistsError(
            f"{index.location} holds other documents than this corpus, and was left alone. "
            "Name a new index, or remove that one with `esir drop`."
        )


def topics_from_labels(index: Index) -> list[Topic]:
    """A topic for each of the commonest labels, asking for the words that best set its documents' titles apart."""
    corpus = index.corpus()
    titles, counts = {}, {}
    for label in sorted(index.values("label", _MOST_TOPICS)):
        ids = index.corpus({"label": label}).ids()
        found = corpus.documents(ids[:: len(ids) // _DOCUMENTS_PER_LABEL + 1])
        titles[label] = [found[id].title or found[id].text[:200] for id in sorted(found)]
        # Replies repeat a title, and should not count again.
        counts[label] = Counter(word for title in {*titles[label]} for word in {*_words(index, title)})
    everywhere = sum(counts.values(), Counter())
    topics: list[Topic] = []
    for label, own in counts.items():
        if best := sorted(own, key=lambda word: (-(own[word] ** 2) / everywhere[word], word))[:_QUERY_WORDS]:
            topics.append(Topic(f"t{len(topics) + 1}", " ".join(best), label))
    return topics


def any_query(index: Index) -> str | None:
    """The opening words of one of the documents, for a corpus that offers nothing better."""
    corpus = index.corpus()
    found = corpus.documents(corpus.ids()[:100])
    openings = (" ".join(islice(_words(index, found[id].content[:1000]), _QUERY_WORDS)) for id in sorted(found))
    return next(filter(None, openings), None)


def _words(index: Index, text: str) -> Iterator[str]:
    """The words that the analyzer keeps, as they are spelled."""
    spelled = (text[token.start : token.end].lower() for token in index.analyzer.tokens(text))
    return (word for word in spelled if word.isalpha() and (len(word) > 2 or not word.isascii()))


@dataclass(frozen=True, slots=True)
class ResultRow:
    """A line of results. `relevant` is None where nobody knows."""

    id: str
    score: float
    title: str
    relevant: bool | None


@dataclass(frozen=True, slots=True)
class Walkthrough:
    """One round of Rocchio: the first page, the words that its judgments add, and the next page without and with."""

    query: str
    first_page: Sequence[ResultRow]
    added_words: Mapping[str, float]
    next_page_without_feedback: Sequence[ResultRow]
    next_page: Sequence[ResultRow]


def clearest_topic(report: Report) -> str:
    """The topic whose second page feedback improves most, preferring those with a good first page.

    With only one or two relevant documents, the added words are particular to those and make a poor example.
    """
    before, after = report.at(round=0).topics, report.at(round=min(1, report.plan.rounds)).topics

    def found(topic: str, run: Sequence[str]) -> int:
        return Graded.of(run, report.truth.qrels[topic]).found(2 * report.plan.page)

    def merit(topic: str) -> tuple[bool, bool, int]:
        gain = found(topic, after[topic].run) - found(topic, before[topic].run)
        return gain > 0, before[topic].scores["P@10"] >= 0.5, gain

    return max(before, key=merit)


def walk_through(index: Index, query: str, grades: Mapping[str, int] | None, page: int) -> Walkthrough:
    """Judge the first page by the grades or, with none, take its first few results as relevant."""

    def results(hits: Hits) -> list[ResultRow]:
        return [
            ResultRow(
                hit.id,
                hit.score,
                hit.document.title or hit.document.text[:200],
                None if grades is None else grades.get(hit.id, 0) >= 1,
            )
            for hit in hits
        ]

    review = index.review(query, strategy="rocchio")
    unaided = results(review.ranking(2 * page))
    first = unaided[:page]
    judged = first if grades else first[:_ASSUMED_RELEVANT]
    review.judge_many({result.id: result.relevant is not False for result in judged})
    for result in first[len(judged) :]:
        review.skip(result.id)
    expanded = review.expansion()
    added = ((expanded.word(term), weight) for term, weight in expanded.strongest() if term not in review.query.terms)
    after = results(review.ranking(page, unjudged=True))
    return Walkthrough(query, first, dict(islice(added, _SHOWN_WORDS)), unaided[page:], after)
