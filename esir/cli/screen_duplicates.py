"""The dialogue about possible duplicates, and a record's copies."""

from functools import partial

import click

from esir.cli.asking import ask_until
from esir.cli.output import say
from esir.cli.screen_views import side_by_side, wrapped
from esir.errors import InputError
from esir.screening import Pair, Screening, describe


def check_duplicates(screening: Screening) -> None:
    """Show each doubtful pair, until none is left or the person has had enough."""
    seen: set[tuple[str, str]] = set()
    while pairs := [it for it in screening.possible_duplicates() if (it.one.id, it.other.id) not in seen]:
        pair = pairs[0]
        seen.add((pair.one.id, pair.other.id))
        say(click.style(f"\n── Possible duplicates left: {len(pairs):,} ──", dim=True))
        say(f"{wrapped(f'These have {pair.why}.')}\n\n{side_by_side(pair.one, pair.other)}\n")
        if not ask_until("[s]ame paper, [d]ifferent, skip, [q]uit to the records", partial(_settle, screening, pair)):
            return
    say("No other pair is in doubt." if seen else "No pair is in doubt.")


def show_copies(screening: Screening, id: str) -> None:
    """List the references that were merged into a record."""
    for number, copy in enumerate(screening.record(id).copies, 1):
        fields = [text for name, text in describe(copy.document).items() if text and name != "abstract"]
        say(wrapped(f"{number}. From {copy.source.name}: {' · '.join(fields)}"))


def split_copies(screening: Screening, id: str, number: str) -> str:
    """Split off the copy with this number, or all. Returns the id that keeps the decisions."""
    keys = {str(at): copy.key for at, copy in enumerate(screening.record(id).copies, 1)}
    if number and number not in keys:
        raise InputError(f"this record has no copy {number[:20]!r}. Type copies to see them.")
    ids = screening.split(id, keys.get(number))
    say(f"Split into {len(ids)} records. Any decision stays with the first copy.")
    return ids[0]


def _settle(screening: Screening, pair: Pair, verb: str, _rest: str) -> bool:
    if verb in ("s", "same", "y", "yes"):
        screening.join(pair.one.id, pair.other.id)
    elif verb in ("d", "different", "n", "no"):
        screening.keep_apart(pair.one.id, pair.other.id)
    elif verb != "skip":
        say("That is not one of the choices.")
        return False
    return True
