"""A paragraph for a review's methods, from what was really done."""

from collections import Counter
from collections.abc import Iterable

from esir.formats.decisions import ABSTRACT, FULL_TEXT
from esir.records.table import counted
from esir.review.stopping import StoppingRule
from esir.screening.advice import advise
from esir.screening.policy import ReviewState
from esir.screening.prisma import Prisma, labelled_sources
from esir.strategies import Strategy, name_of


def methods(state: ReviewState, counts: Prisma, strategy: Strategy, rule: StoppingRule) -> str:
    """The counts and settings as they stand, with whatever is unfinished said as such."""
    sentences = [
        *_identification(state, counts),
        *_order(state, strategy),
        *_readings(state, ABSTRACT, "Titles and abstracts", counts.kappa),
        *_stop(state, counts, rule),
        f"Of the {counted(counts.screened, 'record')} screened, "
        + _listing(
            [
                f"{_were(counts.excluded)} excluded",
                f"{_were(counts.included)} sought for retrieval",
                *([f"{_were(counts.maybe + counts.conflicts)} undecided"] if counts.maybe or counts.conflicts else []),
            ]
        )
        + ".",
        *_readings(state, FULL_TEXT, "Full texts", counts.full_text_kappa),
        *(_full_texts(counts) if state.at(FULL_TEXT) else []),
    ]
    return " ".join(sentences)


def _identification(state: ReviewState, counts: Prisma) -> Iterable[str]:
    from esir import __version__

    searches: Counter[tuple[str, str]] = Counter()
    for label, source in labelled_sources(state.inventory.sources).items():
        searches[source.database or label, source.date] += source.references
    parts = [f"{name} (n = {n:,}{day and f', searched {day}'})" for (name, day), n in sorted(searches.items())]
    yield f"We identified {counted(counts.identified, 'record')}{' from ' if parts else ''}{_listing(parts)}."
    yield (
        f"With esir {__version__} we removed {counted(counts.duplicates, 'duplicate')}, matched by identifier, title, "
        f"authors and place of publication, which left {counted(counts.records, 'record')}."
    )
    if counts.possible_duplicates:
        yield f"We did not check {counted(counts.possible_duplicates, 'possible duplicate')}."


def _order(state: ReviewState, strategy: Strategy) -> Iterable[str]:
    standings = state.at(ABSTRACT).values()
    given = sum(standing.marks[0].given for standing in standings)
    if given:
        yield f"Decisions on {counted(given, 'record')} were made beforehand and imported."
    if given < len(standings):
        seed = f", seed {strategy.seed}" if hasattr(strategy, "seed") else ""
        prior = " and from an earlier review" if getattr(strategy, "prior", None) else ""
        yield (
            f"Records were read in the order of a ranking that learned from each decision{prior} "
            f"(strategy {name_of(strategy)}{seed})."
        )


def _readings(state: ReviewState, stage: str, subject: str, kappa: float | None) -> Iterable[str]:
    standings = [it for it in state.at(stage).values() if it.status not in ("waiting", "not_retrieved")]
    if not standings:
        return
    people = counted(len({mark.reviewer for it in standings for mark in it.readings}) or 1, "reviewer")
    twice = [it for it in standings if len(it.readings) > 1]
    # How decisions were made before they were imported is not known.
    blind = state.protocol.mode == "dual" and not any(mark.given for it in twice for mark in it.readings[1:])
    if not twice:
        yield f"{subject} were screened by {people}, each once."
        return
    share = "each was" if len(twice) == len(standings) else f"{len(twice):,} of {len(standings):,} were"
    agreement = "" if kappa is None else f" (Cohen's kappa {kappa:.2f})"
    yield f"{subject} were screened by {people}, and {share} read twice{agreement}."
    if blind:
        yield "The reviewers worked independently, blind to each other's decisions."
    disputed = [it for it in twice if len({mark.verdict for mark in it.readings}) > 1]
    if disputed:
        settled = sum(it.ruling is not None for it in disputed)
        yield f"They differed on {counted(len(disputed), 'record')}, of which {_were(settled)} adjudicated."


def _stop(state: ReviewState, counts: Prisma, rule: StoppingRule) -> Iterable[str]:
    if not counts.unscreened:
        return
    if advise(state, rule, "").stop:
        yield rule.method
        yield f"This left {counted(counts.unscreened, 'record')} unscreened."
    else:
        yield f"Screening is unfinished: {_were(counts.unscreened, 'record')} not screened, and no stop was advised."


def _full_texts(counts: Prisma) -> Iterable[str]:
    reasons = _listing([f"{reason} (n = {count:,})" for reason, count in counts.reasons.items()])
    waiting = [f"{_were(counts.unassessed)} still to be assessed"] if counts.unassessed else []
    parts = [f"{_were(counts.not_retrieved)} not retrieved", f"{_were(counts.assessed)} assessed", *waiting]
    yield f"Of the {counted(counts.sought, 'report')} sought, {_listing(parts)}."
    yield f"We excluded {counted(counts.assessed - counts.studies, 'report')}{reasons and f': {reasons}'}."
    yield f"The review includes {counts.studies:,} {'study' if counts.studies == 1 else 'studies'}."


def _were(count: int, noun: str = "") -> str:
    return f"{counted(count, noun) if noun else f'{count:,}'} {'was' if count == 1 else 'were'}"


def _listing(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
