"""The dialogue of `esir screen`: one record, one decision."""

from dataclasses import asdict
from functools import partial
from pathlib import Path

import click

from esir.cli.asking import ask_until
from esir.cli.output import say, say_reasons
from esir.cli.screen_duplicates import check_duplicates, show_copies, split_copies
from esir.cli.screen_views import LISTS, as_table, record_text, width, wrapped
from esir.errors import InputError
from esir.formats.decisions import ABSTRACT, DECISIONS, FULL_TEXT
from esir.formats.files import expand_home
from esir.records import Document
from esir.records.table import counted, printable
from esir.review.marking import Outcome
from esir.review.stopping import Advice, StoppingRule
from esir.screening import Screening
from esir.screening.curves import text_chart

_HELP = """\
  i, e, m          include, exclude or maybe (y and n work too)
  1, 2, 3...       exclude for that reason; reasons lists them
  r                the full text was not retrieved
  e: wrong species a decision with a note
  note TEXT        a note on this record; note alone removes it
  u                undo your last decision
  why              the words that put this record here
  maybes           go through the maybes again; skip passes one over
  conflicts        adjudicate where reviewers disagree
  find WORDS       look for records by their titles
  open RECORD      decide on the record with this DOI, title or id
  duplicates       check the possible duplicates, side by side
  copies           the references that were merged into this record
  split N          make a record of copy N; split alone, of each
  merge RECORD     merge that record into this one
  stage STAGE      read each abstract, or each full-text
  criteria TEXT    change the criteria; criteria alone shows them
  status           the recall curve, and whether you can stop
  sources          the files that the references came from
  add FILE         add references
  export FILE      write the decisions: RIS, CSV, TSV or XLSX
  q                quit; every decision is saved already"""
_DECISIONS = {
    **dict.fromkeys(("i", "include", "y", "yes"), "included"),
    **dict.fromkeys(("e", "exclude", "n", "no"), "excluded"),
    **dict.fromkeys(("m", "maybe"), "maybe"),
    "r": "not_retrieved",
}
_CHOICES = {
    ABSTRACT: "[i]nclude, [e]xclude, [m]aybe, [u]ndo, [q]uit, ? for more",
    FULL_TEXT: "[i]nclude, a number to exclude, [m]aybe, not [r]etrieved, [u]ndo, [q]uit, ?",
}
_ADVISE_EVERY = 25
_SLOW_TO_PREPARE = 10_000  # records


class ScreeningDialogue:
    """Screening at the terminal, with advice by `rule` on when to stop."""

    def __init__(self, screening: Screening, rule: StoppingRule, stage: str = ABSTRACT) -> None:
        self._screening, self._rule, self._stage = screening, rule, stage
        self._revisit: list[str] = []  # records that come up before the ranking's next
        self._to_adjudicate: set[str] = set()
        self._opened: set[str] = set()  # looked up by hand, and so no evidence for stopping
        self._served: str | None = None  # the record that the ranking gave last
        self._verdict_shown: str | None = None
        self._last_advice: Advice | None = None

    def run(self) -> None:
        """Go on until the person quits or the input ends."""
        counts = self._screening.prisma()
        if self._screening.protocol.mode == "dual" and not self._screening.reviewer:
            raise InputError("each record of this review is read by two people. Say who you are with --reviewer NAME.")
        if counts.records >= _SLOW_TO_PREPARE:
            say(f"Preparing {counts.records:,} records...")
        if counts.possible_duplicates:
            say(f"Type duplicates to check {counted(counts.possible_duplicates, 'doubtful pair')}.")
        try:
            while self._take_answers(self._show_next()):
                pass
        except KeyboardInterrupt:
            say("")
        finally:
            self._screening.review.end_lease()

    def _show_next(self) -> Document | None:
        self._revisit = self._screening.review.corpus().existing(self._revisit)
        if self._revisit:
            document = self._screening.index.get(self._revisit[0])
        else:
            document = self._screening.next(self._stage, prefer=self._served)
            self._served = document.id if document else None
            self._opened.discard(self._served or "")
        if document is None:
            say(f"\nNo record is left for you to screen.{self._still_open()}")
            return None
        self._verdict_shown = self._own(document.id).verdict
        say(click.style(f"\n── {self._heading(document)} ──", dim=True))
        say(record_text(self._screening, document, self._stage))
        if self._stage == FULL_TEXT:
            say(click.style(wrapped(self._screening.protocol.numbered_reasons), dim=True))
        return document

    def _heading(self, document: Document) -> str:
        place = "Adjudicating, left" if document.id in self._to_adjudicate else "Left to revisit"
        place = f"{place}: {len(self._revisit):,}" if self._revisit else ""
        if self._stage == FULL_TEXT:
            counts = self._screening.prisma()
            return f"{place or 'Full text'} · {counts.studies:,} included · {counts.unassessed:,} to assess"
        if self._should_show_advice(advice := self._advice()):
            say(click.style(f"\n{wrapped(advice.message)}", fg="green" if advice.stop else "cyan", bold=advice.stop))
            self._last_advice = advice
        place = place or f"Record {advice.screened + 1:,}"
        return f"{place} · {advice.found:,} included · {advice.remaining:,} unscreened"

    def _still_open(self) -> str:
        screening, stage = self._screening, self._stage
        waiting = {"maybes": screening.maybes(stage), "conflicts": screening.conflicts(stage)}
        hints = [f" Type {verb} to decide on the {len(ids):,}." for verb, ids in waiting.items() if ids]
        if stage == ABSTRACT and screening.prisma().unassessed:
            hints.append(f" Type stage {FULL_TEXT} to go on to the full texts.")
        return "".join(hints)

    def _should_show_advice(self, advice: Advice) -> bool:
        if self._last_advice is None:
            return advice.found > 0
        changed = advice.stop != self._last_advice.stop or (advice.more == 0) != (self._last_advice.more == 0)
        return changed or advice.screened >= self._last_advice.screened + _ADVISE_EVERY

    def _take_answers(self, document: Document | None) -> bool:
        """Ask until another record is due. False means quit."""
        return ask_until(_CHOICES[self._stage] if document else "[u]ndo, [q]uit, ?", partial(self._act, document))

    def _act(self, document: Document | None, verb: str, rest: str) -> bool:
        """Carry out one answer, and tell whether another record is now due."""
        screening = self._screening
        match verb:
            case "u" | "undo":
                return self._undo()
            case "maybes" | "conflicts":
                return self._go_through(verb)
            case "open" if rest:
                self._revisit.insert(0, screening.find(rest))
                self._opened.update({self._revisit[0]} - {self._served})
            case "skip" if self._revisit:
                del self._revisit[0]
            case "stage" if rest:
                screening.standings(rest.lower())  # refuses an unknown stage
                self._stage, self._revisit, self._to_adjudicate, self._served = rest.lower(), [], set(), None
            case "criteria" if rest:
                screening.configure(criteria=rest)
                self._served = None
            case "duplicates":
                check_duplicates(screening)
            case "add" if rest:
                say(str(screening.add(_path(rest))))
                self._last_advice = None
                return document is None
            case _ if document and document.id not in screening.index:
                say("Someone has merged or removed this record meanwhile.")
            case _ if document:
                return self._act_on(document.id, verb, rest)
            case _:
                self._inform(verb, rest)
                return False
        return True

    def _act_on(self, id: str, verb: str, rest: str) -> bool:
        """The same for the answers that are about the record on show."""
        screening, number = self._screening, verb.removesuffix(":")
        match verb:
            case _ if verb in _DECISIONS or number.isdecimal():
                self._decide(id, _DECISIONS.get(verb, "excluded"), number if number.isdecimal() else "", rest)
                return True
            case "split":
                self._revisit[:1] = [split_copies(screening, id, rest)]
                return True
            case "merge" if rest:
                self._revisit[:1] = [screening.join(id, screening.find(rest))]
                return True
            case "copies":
                show_copies(screening, id)
            case "note":
                screening.review.note(id, rest)
            case "w" | "why":
                say_reasons(screening.review.why(id))
            case _:
                self._inform(verb, rest)
        return False

    def _inform(self, verb: str, rest: str) -> None:
        """Carry out an answer that changes nothing in the review."""
        screening = self._screening
        match verb:
            case "s" | "status":
                if (curve := screening.curve())[-1][1]:
                    say(text_chart(curve, width=max(width() - 32, 10)))
                say(f"{screening.prisma()}\n{wrapped(self._advice().message)}")
            case "find" if rest:
                found = [(it, screening.standing(it.id, self._stage)) for it in screening.search(rest)]
                say(as_table([{"id": it.id, "decision": standing.status, "title": it.title} for it, standing in found]))
            case "sources":
                say(as_table(LISTS["sources"](screening)))
            case "reasons":
                say(wrapped(screening.protocol.numbered_reasons))
            case "criteria":
                say("\n".join(map(wrapped, screening.protocol.criteria.splitlines())) or "No criteria are set.")
            case "export" if rest:
                say(f"Wrote {screening.export(_path(rest)):,} to {printable(rest)}.")
            case "?" | "h" | "help" | "add" | "export" | "open" | "find" | "merge" | "stage":
                say(_HELP)
            case _:
                say("That is not one of the choices. Type ? for what you can type.")

    def _decide(self, id: str, decision: str, reason: str, note: str) -> None:
        screening, stage = self._screening, self._stage
        change = partial(screening.change, stage=stage, final=self._adjudicates(id), opened=id in self._opened)
        if change(
            id, decision, was=self._verdict_shown, reason=reason, note=note or None, note_was=self._own(id).note
        ).conflict:
            say(f"Someone decided otherwise meanwhile, and that stands. To decide again, type open {printable(id)}")
        elif screening.protocol.mode == "shared" and screening.standing(id, stage).status == "conflict":
            say("A colleague decided otherwise, so this record is in conflict. Type conflicts to settle it.")
        self._to_adjudicate.discard(id)
        del self._revisit[:1]

    def _adjudicates(self, id: str) -> bool:
        """Only another adjudication can change one."""
        return id in self._to_adjudicate or self._screening.standing(id, self._stage).ruling is not None

    def _own(self, id: str) -> Outcome:
        return self._screening.review.standing(id, stage=self._stage, final=self._adjudicates(id))

    def _go_through(self, which: str) -> bool:
        screening, stage = self._screening, self._stage
        self._revisit = screening.maybes(stage) if which == "maybes" else screening.conflicts(stage)
        self._to_adjudicate = set(self._revisit)
        if which == "maybes":
            # Of two readings, one's own maybe is corrected, and a colleague's can only be overruled.
            marks = ((id, screening.standing(id, stage).readings) for id in self._revisit)
            own = ("maybe", screening.reviewer)
            self._to_adjudicate = {
                id for id, it in marks if len(it) > 1 and own not in [(m.verdict, m.reviewer) for m in it]
            }
        if not self._revisit:
            say("No record is marked maybe." if which == "maybes" else "No record is in conflict.")
        return bool(self._revisit)

    def _undo(self) -> bool:
        undone = self._screening.undo()
        if undone is None:
            say("There is nothing to undo.")
            return False
        say(f"Took back: {DECISIONS.get(undone.verdict, undone.verdict).replace('_', ' ')}.")
        if undone.stage != self._stage:
            self._stage, self._revisit, self._to_adjudicate = undone.stage, [], set()
        if undone.final:
            self._to_adjudicate.add(undone.id)
        # A correction leaves the earlier decision standing, and such a record does not come up by itself.
        if not (self._revisit or undone.id in self._opened or self._screening.standing(undone.id, self._stage).marks):
            self._served = undone.id
        else:
            self._revisit = [undone.id, *(id for id in self._revisit if id != undone.id)]
        return True

    def _advice(self) -> Advice:
        return self._screening.advice(**asdict(self._rule))


def _path(typed: str) -> Path:
    """A file that is dropped on a terminal comes in quotes."""
    return expand_home(typed.strip("'\""))
