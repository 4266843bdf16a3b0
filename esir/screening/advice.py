"""The stopping rule, and what else must hold before a team can stop."""

from collections import Counter
from dataclasses import replace

from esir.formats.decisions import ABSTRACT, DECISIONS
from esir.records.table import counted
from esir.review.standing import Standing
from esir.review.stopping import Advice, StoppingRule
from esir.screening.policy import ReviewState

_VERDICTS = {decision: verdict for verdict, decision in DECISIONS.items()}


def advise(state: ReviewState, rule: StoppingRule, reviewer: str) -> Advice:
    """Advice for one reviewer, from the records in the order of their first reading.

    Only those that the ranking showed are evidence about what is left. Whatever is not a settled exclusion breaks a
    run of exclusions.
    """
    # A colleague's first reading must not show through the advice, so such a record counts as unread.
    standings = {id: it for id, it in state.at(ABSTRACT).items() if it.seen_by(reviewer).marks}
    arrived = state.inventory.arrived
    served = {id: it for id, it in standings.items() if not (it.marks[0].given or state.was_opened(id))}
    # Reading says nothing about records that were not there to be read. So the evidence starts when the newest
    # unread record came, and is about the records that were there by then.
    unread = state.inventory.batches - Counter(map(arrived.__getitem__, standings))
    start = max(unread, default=0.0)
    evidence = [it for id, it in served.items() if arrived[id] <= start <= it.marks[0].time.timestamp()]
    found = sum(outcome(it) == "relevant" for it in standings.values())
    advice = rule.advise([outcome(it) != "nonrelevant" for it in evidence], found, unread.total(), len(standings))

    if advice.stop and (unsettled := _unsettled(state)):
        reached = "The stopping rule is met" if unread else "Every record has been read"
        return replace(advice, stop=False, message=f"{reached}, but the review is not done. Still open: {unsettled}.")
    first_reading = next((it.marks[0].time.timestamp() for it in served.values()), start)
    if not advice.stop and start > first_reading:
        late = counted(sum(count for moment, count in unread.items() if moment > first_reading), "added record")
        because = (
            " The count started afresh because records were added after the reading began. "
            f"The earlier reading counts again when you have screened the {late}."
        )
        return replace(advice, message=advice.message + because)
    return advice


def outcome(standing: Standing) -> str:
    """The verdict so far, in which a first reading stands in until the second is made."""
    if standing.status == "waiting":
        return standing.marks[0].verdict
    return _VERDICTS.get(standing.status, standing.status)


def _unsettled(state: ReviewState) -> str:
    statuses = [standing.status for standing in state.at(ABSTRACT).values()]
    nouns = {"maybe": "maybe", "conflict": "conflict", "waiting": "second reading"}
    return ", ".join(counted(statuses.count(status), noun) for status, noun in nouns.items() if status in statuses)
