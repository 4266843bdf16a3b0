"""Sorting references into papers, in a time that grows with their number and not with its square."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product

from rapidfuzz import fuzz

from esir.references.matching import Match, Relation, compare
from esir.references.traits import Traits

_WINDOW = 20  # sorted neighbourhood: within a block, each reference is compared with the next so many by title
_TITLE_END = 20  # letters
_TITLE_CUTOFF = 70  # the likeness of two titles, of 100


@dataclass(frozen=True, slots=True)
class Grouping:
    """References by their positions."""

    papers: list[list[int]]
    doubts: dict[tuple[int, int], str]
    """Pairs in different papers that may be one, each with the reason."""


def group(
    traits: Sequence[Traits],
    joined: Iterable[tuple[int, int]] = (),
    may_join: Callable[[list[int], list[int]], bool] = lambda _one, _other: True,
) -> Grouping:
    """Find the papers. `joined` pairs are one whatever they look like, and `may_join` can keep two groups apart.

    Groups are never joined while two of their references are different or in doubt, so a copy without a year does
    not tie two years' surveys together.
    """
    members = {at: [at] for at in range(len(traits))}
    paper_of = list(members)

    @cache
    def match(one: int, other: int) -> Match:
        return compare(traits[one], traits[other])

    def unite(one: int, other: int) -> None:
        if paper_of[one] != paper_of[other]:
            smaller, larger = sorted((paper_of[one], paper_of[other]), key=lambda at: len(members[at]))
            for at in members[smaller]:
                paper_of[at] = larger
            members[larger] += members.pop(smaller)

    def consistent(ours: list[int], theirs: list[int]) -> bool:
        pairs = product(ours[:_WINDOW], theirs[:_WINDOW])
        return all(match(*sorted(pair)).relation in (Relation.SAME, Relation.UNRELATED) for pair in pairs)

    for pair in joined:
        unite(*pair)
    doubts = {}
    for one, other in _candidates(traits):
        if paper_of[one] == paper_of[other]:
            continue
        relation, why = match(one, other)
        if relation is Relation.DOUBTFUL:
            doubts[one, other] = why
        elif relation is Relation.SAME:
            ours, theirs = members[paper_of[one]], members[paper_of[other]]
            if not consistent(ours, theirs):
                doubts[one, other] = "one copy of each agrees, and another does not"
            elif may_join(ours, theirs):
                unite(one, other)
            else:
                doubts[one, other] = "they look like one paper"
    apart = {pair: why for pair, why in doubts.items() if paper_of[pair[0]] != paper_of[pair[1]]}
    return Grouping([sorted(paper) for paper in members.values()], apart)


def _candidates(traits: Sequence[Traits]) -> Iterator[tuple[int, int]]:
    """The pairs that share a blocking key, the surest key first. The references' order changes nothing."""
    order = sorted(range(len(traits)), key=lambda at: _sort_key(traits[at]))
    seen = set()
    for key_of, alike_titles_only in _BLOCKING_KEYS:
        blocks: defaultdict[Hashable, list[int]] = defaultdict(list)
        for at in order:
            if all(key := key_of(traits[at])):
                blocks[key].append(at)
        for block in blocks.values():
            for place, one in enumerate(block[:-1], 1):
                for other in block[place : place + _WINDOW]:
                    if alike_titles_only and not _alike(traits[one].title, traits[other].title):
                        continue
                    if (pair := (min(one, other), max(one, other))) not in seen:
                        seen.add(pair)
                        yield pair


def _alike(one: str, other: str) -> bool:
    return one in other or other in one or bool(fuzz.ratio(one, other, score_cutoff=_TITLE_CUTOFF))


def _sort_key(it: Traits) -> tuple[object, ...]:
    return it.title, it.year or 0, it.volume, it.issue, it.page, it.doi, it.pmid, it.first_family


# Each key, and whether two references that share it must also have similar titles to be compared.
_BLOCKING_KEYS: list[tuple[Callable[[Traits], tuple[object, ...]], bool]] = [
    (lambda it: (it.pmid,), False),
    (lambda it: (it.doi,), False),
    (lambda it: (it.volume, it.page, it.first_family), False),
    (lambda it: (it.volume, it.page), True),
    (lambda it: (it.title,), False),
    (lambda it: (it.generic and it.abstract,), False),
    (lambda it: (it.first_family, it.year), True),
    (lambda it: (it.first_family,), True),
    (lambda it: (it.year, it.title[:_TITLE_END]), True),
    (lambda it: (it.year, it.title[-_TITLE_END:]), True),
]
