"""`esir review`."""

import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import Any

import click

from esir import limits
from esir.cli import options
from esir.cli.asking import ask, ask_number
from esir.cli.output import print_json, say
from esir.cli.review_dialogue import ReviewDialogue
from esir.errors import EsirError, StorageError
from esir.formats import write_table
from esir.formats.files import check_target, expand_home
from esir.formats.tables import TABLE_SUFFIXES
from esir.index import Index
from esir.records import Document
from esir.records.dsl import Dsl
from esir.records.table import printable, text_table
from esir.review import Review
from esir.strategies import STRATEGIES, name_of
from esir.web.syntax import recheck_phrases

_HEADER = ("id", "verdict", "round", "title", "note")


@click.command("review")
@options.index_argument
@click.argument("words", metavar="[QUERY]", nargs=-1)
@click.option("--rounds", type=click.IntRange(1), help="How many pages to mark. Asked for if not given.")
@click.option("-k", type=click.IntRange(1, limits.K), help="Results a page. Asked for if not given.")
@click.option("--strategy", type=click.Choice(list(STRATEGIES), case_sensitive=False), help="[default: auto]")
@click.option("--name", help="Save the review under this name, or resume it.")
@options.query_dsl_option
@options.scheme_option
@options.mode_option
@options.where_option
@options.user_option
@click.option("--export", type=click.Path(dir_okay=False, path_type=Path), help="Write the marks: CSV, TSV or XLSX.")
@options.json_option
def command(
    index: Index,
    words: tuple[str, ...],
    query_dsl: dict[str, Any] | None,
    rounds: int | None,
    k: int | None,
    export: Path | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Search INDEX, mark each page of results, and get a better page. Prints the marks at the end."""
    if export:
        export = expand_home(export)
        check_target(export, TABLE_SUFFIXES)  # A refusal at the end would come too late.
    if export and export.exists() and not settings["name"]:
        raise click.BadParameter(f"{export} exists, and may be the only copy of earlier marks.", param_hint="--export")
    text = options.query_of(words, query_dsl) if words or query_dsl else None
    if text is None and settings["name"] not in {review.name for review in index.reviews()}:
        text = ask("Search for") or None
    review = index.review(text, **settings)
    recheck_phrases(index, review)  # one that was begun on the page may have a phrase in quotes
    try:
        try:
            with suppress(KeyboardInterrupt):
                rounds = rounds or ask_number("How many rounds", 3, limits.K)
                k = k or ask_number("How many top results a round", 10, limits.K)
                if index.kind == "attached" and name_of(review.strategy) in ("cal", "fastread"):
                    say("This strategy first reads every document from the cluster. --strategy auto is quicker.")
                ReviewDialogue(review, k).run(rounds)
        finally:
            _even_if_interrupted(partial(_print_and_export, review, export, as_json))
    except (SystemExit, OSError, StorageError):
        if not (review.name or (export and export.exists())):
            _even_if_interrupted(partial(_save_under_a_name, index, review, text, settings))
        raise
    say(f"{review.progress()}.")
    if review.name:
        say(f"Saved. Go on with --name {printable(review.name)!r}.")


def _even_if_interrupted(save: Callable[[], None]) -> None:
    """Run `save`, and again if a signal cuts it short. A hang-up can follow the end of input, but only once."""
    try:
        save()
    except SystemExit:
        save()
        raise


def _save_under_a_name(index: Index, review: Review, text: str | Dsl | None, settings: dict[str, Any]) -> None:
    """Save a review under a name when its marks may have reached neither a person nor a file."""
    if verdicts := {mark.id: mark.verdict for mark in review.marks()}:
        named: dict[str, Any] = {**settings, "name": f"interrupted-{review.id[-6:]}"}
        saved = index.review(text, **named)
        saved.mark_many({id: verdicts[id] for id in saved.corpus().existing(list(verdicts))})
        for word, weight in review.steering().items():
            saved.pin(word) if weight is None else saved.reweight(word, weight)
        with suppress(OSError):
            say(f"Saved. Go on with --name {saved.name}.")


def _print_and_export(review: Review, export: Path | None, as_json: bool) -> None:
    """Print and export the marks. A review with no name has no other copy, so this needs no server."""
    marks = review.marks()
    found: dict[str, Document] = {}
    with suppress(EsirError):
        found = review.corpus().documents([mark.id for mark in marks])
    rows = [(it.id, it.verdict, it.round, found[it.id].title if it.id in found else "", it.note) for it in marks]
    try:
        if export and (rows or not export.exists()):
            _export(review, export, rows)
    finally:  # Either may fail, and the other must still be done.
        if as_json:
            print_json([dict(zip(_HEADER, row, strict=True)) for row in rows])
        elif rows:
            click.echo(
                text_table(_HEADER[:4], [(id, it, str(at), printable(title, 70)) for id, it, at, title, _ in rows])
            )


def _export(review: Review, path: Path, rows: Sequence[Sequence[object]]) -> None:
    """Write the marks. A file that is not as this review wrote it may hold someone's work, so it is kept."""
    written, kept = review.settings().get("exports", []), None
    if path.exists() and sha256(path.read_bytes()).hexdigest() not in written:
        kept = next(it for n in count(1) if not (it := path.with_stem(f"{path.stem}.{n}")).exists())
        shutil.copy2(path, kept)
    write_table(path, _HEADER, rows)
    review.configure(exports=[*written, sha256(path.read_bytes()).hexdigest()])
    say(f"Wrote {path}." + (f" What it held before is in {kept.name}." if kept else ""))
