"""`esir history`."""

import click

from esir.cli.options import index_argument, json_option
from esir.cli.output import print_json, say
from esir.index import Index
from esir.records.table import text_table


@click.command("history")
@index_argument
@click.argument("user")
@click.option("--erase", is_flag=True, help="Erase the history instead of listing it.")
@json_option
def command(index: Index, user: str, erase: bool, as_json: bool) -> None:
    """List what USER searched for and found relevant in INDEX, newest first."""
    if erase:
        erased = index.clear_history(user)
        print_json({"erased": erased}) if as_json else click.echo(f"Erased {erased:,} entries.")
    elif as_json:
        print_json(index.history(user))
    elif entries := index.history(user):
        rows = [(f"{it.time.astimezone():%Y-%m-%d %H:%M}", it.query or "", it.document or "") for it in entries]
        click.echo(text_table(("time", "query", "relevant document"), rows))
    else:
        say("No history.")
