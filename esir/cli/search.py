"""`esir search`."""

from typing import Any

import click

from esir.cli import options
from esir.cli.output import hit_json, print_json, say
from esir.index import Index
from esir.records.table import printable


@click.command("search")
@options.index_argument
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@click.option("-k", type=int, default=10, show_default=True, help="How many results.")
@options.scheme_option
@options.mode_option
@options.where_option
@options.pseudo_option
@options.user_option
@click.option("--diversity", type=click.FloatRange(0, 1), default=0.0, help="From 0 (off) to 1: prefer unlike results.")
@click.option("--explain", is_flag=True, help="Take each score apart by term.")
@options.json_option
def command(index: Index, words: tuple[str, ...], explain: bool, as_json: bool, **settings: Any) -> None:
    """Search INDEX for the words of QUERY."""
    text = " ".join(words)
    hits = index.search(text, **settings)
    if hits.personal:
        say(f"Added from your history: {printable(', '.join(hits.personal))}")
    explanations = {id: index.explain(hits.query or text, id) for id in hits.ids if explain}
    if as_json:
        print_json([hit_json(hit) | ({"explain": explanations[hit.id].matched} if explain else {}) for hit in hits])
    elif hits:
        click.echo("\n\n".join(map(str, [hits, *explanations.values()])))
    else:
        unknown = [key for key in settings["where"] or () if not index.values(key, 1)]
        say(f"No hits. No document has the metadata key {unknown[0]!r}." if unknown else "No hits.")
