"""`esir search`."""

from collections.abc import Iterable
from typing import Any

import click

from esir.cli import options
from esir.cli.output import print_json, say
from esir.index import Index
from esir.records import Hit
from esir.records.table import printable


@click.command("search")
@options.index_argument
@click.argument("words", metavar="[QUERY]", nargs=-1)
@options.query_dsl_option
@click.option("-k", type=int, default=10, show_default=True, help="How many results.")
@options.scheme_option
@options.mode_option
@options.where_option
@options.pseudo_option
@options.user_option
@click.option("--diversity", type=click.FloatRange(0, 1), default=0.0, help="From 0 (off) to 1: prefer unlike results.")
@click.option("--explain", is_flag=True, help="Take each score apart by term.")
@options.json_option
def command(
    index: Index,
    words: tuple[str, ...],
    query_dsl: dict[str, Any] | None,
    explain: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Search INDEX for the words of QUERY."""
    text = options.query_of(words, query_dsl)
    hits = index.search(text, **settings)
    if hits.personal:
        say(f"Added from your history: {printable(', '.join(hits.personal))}")
    explanations = {id: index.explain(hits.query or " ".join(words), id) for id in hits.ids if explain}
    if as_json:
        print_json([hit_json(hit) | ({"explain": explanations[hit.id].matched} if explain else {}) for hit in hits])
    elif hits:
        click.echo("\n\n".join(map(str, [hits, *explanations.values()])))
    else:
        say(f"No hits.{_cause(index, text, settings['where'] or ())}")


def _cause(index: Index, text: str | dict[str, Any], filtered_on: Iterable[str]) -> str:
    """Why nothing was found, where it is not simply that no document matches."""
    if unknown := [key for key in filtered_on if not index.values(key, 1)]:
        return f" No document has the metadata key {unknown[0]!r}."
    if isinstance(text, str) and not index.analyzer.terms(text):
        return " The query has only stop words or punctuation, which are not searched."
    return ""


def hit_json(hit: Hit) -> dict[str, Any]:
    """A hit as `--json` prints it."""
    return {"id": hit.id, "score": hit.score, "title": hit.document.title, "metadata": hit.document.metadata}
