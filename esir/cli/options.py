"""Options that several commands share."""

import json
import re
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from esir.records import MODES, SCHEMES
from esir.records.dsl import checked_dsl

Command = Callable[..., Any]
_OPERATORS = {"=": "in", "!=": "not", ">": "gt", ">=": "gte", "<": "lt", "<=": "lte"}


def _filters(_context: click.Context, _option: click.Parameter, tests: tuple[str, ...]) -> dict[str, Any] | None:
    where: dict[str, dict[str, Any]] = {}
    for test in tests:
        if not (found := re.fullmatch(r"(.+?)(!=|>=|<=|=|>|<)(.*)", test, re.DOTALL)):
            raise click.BadParameter(
                f"write KEY=VALUE, as in label=sci.space, or use !=, <, <=, > or >=, not {test!r}."
            )
        key, operator, value = found[1], _OPERATORS[found[2]], found[3]
        wanted = where.setdefault(key, {})
        if operator in ("in", "not"):
            wanted.setdefault(operator, []).append(value)
        elif wanted.setdefault(operator, value) != value:
            raise click.BadParameter(f"{key}{found[2]} is given twice.")
    return {key: wanted["in"] if wanted.keys() == {"in"} else wanted for key, wanted in where.items()} or None


def given_options() -> dict[str, str]:
    """The flags of the running command's options that were given, by their names."""
    context = click.get_current_context()
    given = (it for it in context.command.params if context.get_parameter_source(it.name) != ParameterSource.DEFAULT)
    return {it.name: "/".join([*it.opts, *it.secondary_opts]) for it in given}


def query_of(words: Sequence[str], dsl: dict[str, Any] | None) -> str | dict[str, Any]:
    """The words of QUERY, or the value of --query-dsl."""
    if bool(words) == (dsl is not None):
        raise click.UsageError("give either the words of QUERY or --query-dsl.")
    return " ".join(words) if dsl is None else dsl


def parsed_dsl(_context: click.Context, _option: click.Parameter, text: str | None) -> dict[str, Any] | None:
    """An option's query DSL: JSON, or the name of a file that holds it."""
    if text is None:
        return None
    try:
        return checked_dsl(json.loads(text if text.lstrip().startswith("{") else Path(text).expanduser().read_bytes()))
    except (OSError, ValueError) as error:
        raise click.BadParameter(f"cannot read query DSL from {text[:60]!r}: {error}") from None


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
    "--where",
    multiple=True,
    metavar="KEY=VALUE",
    callback=_filters,
    help="Filter on metadata, also with !=, <, <=, > and >=. Repeat KEY=VALUE for 'or'.",
)
query_dsl_option = click.option(
    "--query-dsl", metavar="JSON", callback=parsed_dsl, help="Your own query for the engine, or a file that holds it."
)
pseudo_option = click.option("--pseudo", is_flag=True, help="Expand the query from its own best results.")
user_option = click.option("--user", help="Personalise by this user's history, and add to it.")
qrels_option = click.option("--qrels", metavar="FILE", help="TREC or BEIR judgments. Without them, labels judge.")


def index_argument(command: Command) -> Command:
    """INDEX and the options that attach to it, passed on as an open `index`."""

    @click.argument("location", metavar="INDEX")
    @click.option(
        "--text-field",
        "text_fields",
        multiple=True,
        metavar="FIELD",
        help="Attach, read-only, to an index that esir did not make, and search this field. Repeatable.",
    )
    @click.option("--title-field", metavar="FIELD", help="With --text-field, the field to show as the title.")
    @click.option("--vector-field", metavar="FIELD", help="With --text-field, the field that holds your embeddings.")
    @click.option("--encoder", metavar="MODEL", help="With --vector-field, the model that made them.")
    @click.option(
        "--source-field",
        "source_fields",
        multiple=True,
        metavar="FIELD",
        help="With --text-field, a field that hits carry. Repeatable.  [default: all]",
    )
    @wraps(command)
    def with_index(location: str, text_fields: tuple[str, ...], **options: Any) -> Any:
        from esir import opening

        names = ("title_field", "vector_field", "encoder", "source_fields")
        attaching = {name: value for name in names if (value := options.pop(name)) not in (None, ())}
        if fields := [field.strip() for listed in text_fields for field in listed.split(",")]:
            index = opening.attach(location, text_fields=fields, **attaching)
        elif attaching:
            raise click.UsageError(f"--{min(attaching).replace('_', '-').removesuffix('s')} goes with --text-field.")
        else:
            index = opening.open(location)
        with index:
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


def rocchio_options(command: Command) -> Command:
    """Rocchio's settings, passed on as the strategy `rocchio`."""
    from esir.strategies.rocchio import Rocchio

    usual = Rocchio()

    @click.option("--alpha", type=float, default=usual.alpha, show_default=True, help="Rocchio's weight of the query.")
    @click.option("--beta", type=float, default=usual.beta, show_default=True, help="Its weight of the relevant.")
    @click.option("--gamma", type=float, default=usual.gamma, show_default=True, help="Its weight of the others.")
    @click.option("--terms", type=int, default=usual.terms, show_default=True, help="The most terms that it adds.")
    @wraps(command)
    def with_rocchio(alpha: float, beta: float, gamma: float, terms: int, **options: Any) -> Any:
        return command(rocchio=Rocchio(alpha=alpha, beta=beta, gamma=gamma, terms=terms), **options)

    return with_rocchio
