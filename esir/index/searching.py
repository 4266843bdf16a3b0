"""From what a user asks `Index.search` or `Index.expand` to the query that is searched."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from esir import limits
from esir.corpus import Corpus
from esir.errors import InputError, UnsupportedError
from esir.records import Hits, Judgments, Query
from esir.records.dsl import Dsl

# A process that only searches imports neither.
if TYPE_CHECKING:
    from esir.review.profile import UserProfile
    from esir.strategies import Strategy


class SearchRequest(NamedTuple):
    """A query, and all that changes it before any judgment does."""

    query: str | Query | Dsl
    scheme: str | None
    mode: str | None
    pseudo: bool | int
    profile: "UserProfile | None"

    def run(self, corpus: Corpus, k: int, diversity: float) -> tuple[Hits, Corpus, Query]:
        """The hits, the corpus that they are from, and the query as it was asked."""
        asked, searched, personal = self._prepared(corpus)
        if diversity:
            from esir.strategies.diversity import diversify

            hits = diversify(corpus, searched, k, diversity)
        else:
            hits = corpus.search(searched, k)
        hits.query, hits.personal = searched, personal
        return hits, corpus, asked

    def expand(
        self, corpus: Corpus, relevant: Sequence[str], nonrelevant: Sequence[str], strategy: "str | Strategy | None"
    ) -> tuple[Query, Query]:
        """The query after feedback, and as it was asked."""
        from esir.strategies import Expanding, get_strategy, name_of

        if self.pseudo and strategy is not None:
            raise InputError("pseudo feedback has weights of its own, so it takes no strategy. Give one or the other.")
        if both := set(relevant).intersection(nonrelevant):
            raise InputError(f"{min(both)!r} is given as both relevant and not relevant.")
        if self.pseudo and (relevant or nonrelevant):
            raise InputError("pseudo feedback takes the place of judgments. Give one or the other.")
        chosen = get_strategy(strategy or "rocchio")
        if not isinstance(chosen, Expanding):
            raise UnsupportedError(f"the {name_of(chosen)} strategy does not work by terms. Use rocchio or auto.")
        asked, expanded, _ = self._prepared(corpus)
        if not self.pseudo:
            labels = dict.fromkeys(relevant, True) | dict.fromkeys(nonrelevant, False)
            expanded = chosen.expand(corpus, expanded, Judgments(labels))
        # Finding the words costs more than the expansion, and lemmas can be read as they are.
        readable = corpus.analyzer.name in ("english", "plain")
        return expanded if readable else corpus.worded(expanded, ids=relevant), asked

    def _prepared(self, corpus: Corpus) -> tuple[Query, Query, dict[str, float]]:
        asked = as_query(corpus, self.query, self.scheme, self.mode, bool(self.pseudo))
        searched, personal = self.profile.personalised(corpus, asked) if self.profile else (asked, {})
        return asked, _expanded_blindly(corpus, searched, self.pseudo) if self.pseudo else searched, personal


def as_query(
    corpus: Corpus, query: str | Query | Dsl, scheme: str | None, mode: str | None = None, pseudo: bool = False
) -> Query:
    """Words or DSL as a `Query`. One that is made already keeps its scheme."""
    if not isinstance(query, Query):
        return corpus.query(query, scheme or ("bm25" if pseudo else None), mode or "terms")
    if scheme not in (None, query.scheme):
        raise InputError(
            f"this Query is weighted for {query.scheme}, not {scheme}. Search its text for another scheme."
        )
    return query if mode in (None, query.mode) else replace(query, mode=str(mode))


def _expanded_blindly(corpus: Corpus, query: Query, pseudo: bool | int) -> Query:
    from esir.strategies.pseudo import expand_blindly

    if pseudo is not True:
        limits.check_k(pseudo, "pseudo")
    return expand_blindly(corpus, query, None if pseudo is True else pseudo)
