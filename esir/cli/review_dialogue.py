"""The dialogue of `esir review`: show a page, take its marks, and show how the query changed."""

import re
from functools import partial

import click

from esir.cli.asking import ask_until
from esir.cli.output import say, say_reasons
from esir.errors import InputError
from esir.records import Hits
from esir.records.table import printable
from esir.review import Review
from esir.text.display import snippet

_HELP = """\
  1 3 5-7         these are relevant, and the rest of the page is not
  none, all       no result is relevant, or every one is
  skip 2 4        leave these undecided (skip alone: the whole page)
  read 2, why 2   the whole document, or why it ranks here
  pin WORD, ban WORD, weight WORD 0.5, release WORD
                  steer the query, now and in later rounds
  query           show the whole query
  undo            take back the last page's marks
  quit"""
_SHOWN_TERMS = 12
_RANGE = re.compile(r"(\d{1,6})(?:-(\d{1,6}))?")


class ReviewDialogue:
    """Rounds of feedback on one review, with `k` results a page."""

    def __init__(self, review: Review, k: int) -> None:
        self._review = review
        self._k = k
        self._pages: set[int] = set()
        self._undone = False
        self._query = review.query_in_force()

    def run(self, rounds: int) -> None:
        """Go on until the rounds are done, the results run out, or the person quits."""
        while hits := self._review.next(self._k, fresh=self._undone):
            self._undone = False
            if len(self._pages) >= rounds:
                self._show(hits, "The best results that you have not marked")
                return
            self._show(hits, f"Round {self._review.round} (page {len(self._pages) + 1} of {rounds})")
            if not ask_until("Which are relevant? (numbers, none, help, quit)", partial(self._act, hits)):
                return
            self._show_change()
        say("No more results." if self._review.marks() else "No document matches.")

    def _act(self, hits: Hits, verb: str, rest: str) -> bool:
        """Carry out one answer, and tell whether the page is now outdated."""
        review = self._review
        match verb:
            case "" | "?" | "h" | "help":
                say(_HELP)
            case "query":
                say(str(self._query))
            case "read":
                for hit in hits.take(_positions(rest, len(hits))):
                    say("\n".join(map(printable, hit.document.content.splitlines())))
            case "why":
                for id in hits.take(_positions(rest, len(hits))).ids:
                    say_reasons(review.why(id))
            case "skip":
                for id in (hits.take(_positions(rest, len(hits))) if rest else hits).ids:
                    review.skip(id)
                return not self._unmarked(hits) and self._finish()
            case "pin" | "ban" | "release":
                getattr(review, verb)(rest)
                if verb == "pin":
                    self._warn_if_unknown(rest)
                return True
            case "weight":
                word, _, weight = rest.rpartition(" ")
                review.reweight(word, _number(weight))
                self._warn_if_unknown(word)
                return True
            case "undo":
                self._undo_last_round()
                return True
            case _:
                everything = {"all": range(len(hits)), "none": (), "n": (), "0": ()}
                chosen = (
                    everything[verb] if verb in everything and not rest else _positions(f"{verb} {rest}", len(hits))
                )
                relevant = [hits.ids[at] for at in chosen]
                review.judge_many(dict.fromkeys(self._unmarked(hits), False) | dict.fromkeys(relevant, True))
                return self._finish()
        return False

    def _warn_if_unknown(self, word: str) -> None:
        corpus = self._review.corpus()
        if not corpus.held(corpus.analyzer.terms(word)):
            say(f"No document holds {printable(word)!r}, so it changes nothing.")

    def _finish(self) -> bool:
        self._pages.add(self._review.round)
        return True

    def _undo_last_round(self) -> None:
        """Take back the marks of this page if it has any, and otherwise those of the page before."""
        if (last := self._review.undo()) is None:
            raise InputError("Nothing has been marked yet.")
        while (earlier := self._review.last()) and earlier.round == last.round:
            self._review.undo()
        self._undone = True
        self._pages.discard(last.round)

    def _unmarked(self, hits: Hits) -> list[str]:
        marked = {mark.id for mark in self._review.marks()}
        return [id for id in hits.ids if id not in marked]

    def _show(self, hits: Hits, heading: str) -> None:
        say(click.style(f"\n{heading}", bold=True))
        analyzer, terms = self._review.corpus().analyzer, dict(self._query.strongest(_SHOWN_TERMS))
        for rank, hit in enumerate(hits, 1):
            title = click.style(printable(hit.document.title, 80) or "(no title)", bold=True)
            say(f"{rank:>3}. {title}  " + click.style(f"{printable(hit.id)}  {hit.score:.3f}", dim=True))
            pieces = snippet(analyzer, hit.document.text, terms, width=180)
            # `printable` strips a piece's outer spaces, so bars stand around it meanwhile.
            shown = [
                click.style(printable(f"|{it}|")[1:-1], fg="yellow" if matches else None) for it, matches in pieces
            ]
            say("     " + "".join(shown))

    def _show_change(self) -> None:
        before, self._query = self._query, self._review.query_in_force()
        after, strongest = self._query, self._query.strongest(_SHOWN_TERMS)
        if after.terms == before.terms:
            return
        shown = [f"{'' if term in before.terms else '+'}{after.word(term)} {weight:.2f}" for term, weight in strongest]
        say(f"\nThe query now has {len(after.terms)} terms (+ is new): {printable(', '.join(shown))}")
        if dropped := [before.word(term) for term, _ in before.strongest() if term not in after.terms]:
            say(f"Dropped {len(dropped)}: {printable(', '.join(dropped), 150)}")


def _positions(answer: str, size: int) -> list[int]:
    positions: list[int] = []
    for item in answer.replace(",", " ").split() or [""]:
        if not (span := _RANGE.fullmatch(item)):
            raise InputError(f"{item!r} is not a result's number. Type help for what you can type.")
        first, last = int(span[1]), int(span[2] or span[1])
        if not 1 <= first <= last <= size:
            raise InputError(f"{item} is not on this page, which runs from 1 to {size}.")
        positions += range(first - 1, last)
    return positions


def _number(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise InputError("Type a word and then its weight, as in: weight orbit 0.5") from None
