"""Options that several commands share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from esir.records import MODES, SCHEMES

Command = Callable[..., Any]


def _filters(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, list[str]] | None:
    where: dict[str, list[str]] = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not (key and equals):
            raise click.BadParameter(f"write KEY=VALUE, as in label=sci.space, not {pair!r}.")
        where.setdefault(key, []).append(value)
    return where or None


json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
scheme_option = click.option(
    "--scheme",
    type=click.Choice(SCHEMES, case_sensitive=False),
    help="Term weighting.  [default: ltc.lnn; bm25 with --pseudo or --text-field]",
)
mode_option = click.option(
    "--mode", type=click.Choice(MODES, case_sensitive=False), help="Match by terms (the default), meaning, or both."
)
where_option = click.option(
    "--where", multiple=True, metavar="KEY=VALUE", callback=_filters, help="Filter on metadata. Repeat a key for 'or'."
)
pseudo_option = click.option("--pseudo", is_flag=True, help="Expand the query from its own best results.")
user_option = click.option("--user", help="Personalise by this user's history, and add to it.")


def index_argument(command: Command) -> Command:
    """INDEX and --text-field, passed on as an open `index`."""

    @click.argument("location", metavar="INDEX")
    @click.option(
        "--text-field",
        "text_fields",
        multiple=True,
        metavar="FIELD",
        help="Attach, read-only, to an index that esir did not make, and search this field. Repeatable.",
    )
    @wraps(command)
    def with_index(location: str, text_fields: tuple[str, ...], **options: Any) -> Any:
        from esir import opening

        fields = [field.strip() for listed in text_fields for field in listed.split(",")]
        with opening.attach(location, text_fields=fields) if fields else opening.open(location) as index:
            return command(index=index, **options)

    return with_index


def column_options(command: Command) -> Command:
    """How to read a source, passed on as `columns`: the keywords for `read` that were given."""

    @click.option("--id-column", metavar="NAME", help="The column or key that holds ids.")
    @click.option("--title-column", metavar="NAME", help="The column or key that holds titles.")
    @click.option("--text-column", metavar="NAME", help="The column or key that holds the text.")
    @click.option("--format", metavar="NAME", help="The files' format, where their names do not tell it.")
    @click.option("--encoding", metavar="NAME", help="The files' encoding, such as cp1251.")
    @wraps(command)
    def with_columns(**options: Any) -> Any:
        given = {name: options.pop(name) for name in ("id_column", "title_column", "text_column", "format", "encoding")}
        return command(columns={name: value for name, value in given.items() if value is not None}, **options)

    return with_columns
