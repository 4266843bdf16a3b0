"""The dialogue of `esir screen`: one record, one decision."""

import shutil
import textwrap
from functools import partial
from pathlib import Path

import click

from esir.cli.asking import ask_until
from esir.cli.output import say
from esir.formats.decisions import DECISIONS
from esir.formats.files import expand_home
from esir.records import Document
from esir.records.table import printable
from esir.review.stopping import Advice, StoppingRule
from esir.screening import Screening, citation
from esir.screening.curves import text_chart

_HELP = """\
  i, e, m          include, exclude or maybe (y and n work too)
  e: wrong species a decision with a note
  note TEXT        a note on this record; note alone removes it
  u                undo the last decision
  why              the words that put this record here
  maybes           go through the maybes again
  open RECORD      decide again on the record with this DOI, title or id
  status           the recall curve, and whether you can stop
  add FILE         add references
  export FILE      write the decisions: RIS, CSV, TSV or XLSX
  q                quit; every decision is saved already"""
_VERDICTS = {
    **dict.fromkeys(("i", "include", "y", "yes"), "relevant"),
    **dict.fromkeys(("e", "exclude", "n", "no"), "nonrelevant"),
    **dict.fromkeys(("m", "maybe"), "maybe"),
}
_WIDEST = 100
_ADVISE_EVERY = 25
_SLOW_TO_PREPARE = 10_000  # records


class Sitting:
    """Screening at the terminal, with advice by `rule` on when to stop."""

    def __init__(self, screening: Screening, rule: StoppingRule) -> None:
        self._screening = screening
        self._review = screening.review
        self._rule = rule
        self._revisit: list[str] = []
        self._told: Advice | None = None

    def run(self) -> None:
        """Go on until the person quits or the input ends."""
        if (records := self._screening.prisma().records) >= _SLOW_TO_PREPARE:
            say(f"Preparing {records:,} records...")
        try:
            while self._take_answers(self._show_next()):
                pass
        except KeyboardInterrupt:
            say("")

    def _show_next(self) -> Document | None:
        if self._revisit:
            document = self._screening.index.get(self._revisit[0])
        else:
            document = next((hit.document for hit in self._review.next(1)), None)
        advice = self._advice()
        if document is None:
            maybes = self._screening.prisma().maybe
            say("\nNo record is left to screen." + (f" Type maybes to decide on the {maybes:,}." if maybes else ""))
            return None
        if self._worth_telling(advice):
            say(click.style(f"\n{_wrapped(advice.message)}", fg="green" if advice.stop else "cyan", bold=advice.stop))
            self._told = advice
        place = f"Left to revisit: {len(self._revisit):,}" if self._revisit else f"Record {advice.screened + 1:,}"
        say(click.style(f"\n── {place} · {advice.found:,} included · {advice.remaining:,} unscreened ──", dim=True))
        say(click.style(_wrapped(document.title) or "(no title)", bold=True))
        if source := citation(document):
            say(click.style(_wrapped(source), dim=True))
        say("\n" + ("\n".join(map(_wrapped, document.text.strip().splitlines())) or "(no abstract)") + "\n")
        if note := self._review.notes().get(document.id):
            say(_wrapped(f"Note: {note}"))
        return document

    def _worth_telling(self, advice: Advice) -> bool:
        if self._told is None:
            return advice.found > 0
        return advice.stop != self._told.stop or advice.screened >= self._told.screened + _ADVISE_EVERY

    def _take_answers(self, document: Document | None) -> bool:
        """Ask until another record is due. False means quit."""
        choices = "[i]nclude, [e]xclude, [m]aybe, [u]ndo, [q]uit, ? for more" if document else "[u]ndo, [q]uit, ?"
        return ask_until(choices, partial(self._act, document))

    def _act(self, document: Document | None, verb: str, rest: str) -> bool:
        """Carry out one answer, and tell whether another record is now due."""
        match verb:
            case "u" | "undo":
                return self._undo()
            case "maybes":
                self._revisit = [mark.id for mark in self._review.marks() if mark.verdict == "maybe"]
                if not self._revisit:
                    say("No record is marked maybe.")
                return bool(self._revisit)
            case "open" if rest:
                self._revisit.insert(0, self._screening.find(rest))
                return True
            case "s" | "status":
                if (curve := self._screening.curve())[-1][1]:
                    say(text_chart(curve, width=max(_width() - 32, 10)))
                say(f"{self._screening.prisma()}\n{_wrapped(self._advice().message)}")
            case "add" if rest:
                say(str(self._screening.add(_path(rest))))
                return document is None
            case "export" if rest:
                say(f"Wrote {self._screening.export(_path(rest)):,} to {printable(rest)}.")
            case "note" if document:
                self._review.note(document.id, rest)
            case "w" | "why" if document:
                for reason in self._review.why(document.id):
                    say(f"  {reason.weight:+.3f}  {printable(reason.text)}")
            case _ if document and verb in _VERDICTS:
                self._review.mark(document.id, _VERDICTS[verb], rest or None)
                del self._revisit[:1]
                return True
            case "?" | "h" | "help" | "add" | "export" | "open":
                say(_HELP)
            case _:
                say("That is no answer here. Type ? for what you can type.")
        return False

    def _undo(self) -> bool:
        undone = self._review.undo()
        if undone is None:
            say("There is nothing to undo.")
            return False
        say(f"Took back: {DECISIONS.get(undone.verdict, undone.verdict)}.")
        # A decision on a maybe leaves the maybe standing, and such a record does not come up by itself.
        if self._revisit or any(mark.id == undone.id for mark in self._review.marks()):
            self._revisit = [undone.id, *(id for id in self._revisit if id != undone.id)]
        return True

    def _advice(self) -> Advice:
        return self._screening.advice(recall=self._rule.recall, confidence=self._rule.confidence)


def _path(typed: str) -> Path:
    """A file that is dropped on a terminal comes in quotes."""
    return expand_home(typed.strip("'\""))


def _width() -> int:
    return min(shutil.get_terminal_size().columns - 1, _WIDEST)


def _wrapped(text: str) -> str:
    return textwrap.fill(printable(text), max(_width(), 20))
