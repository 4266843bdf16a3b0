"""`esir screen`."""

import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click
from rapidfuzz.distance import OSA

from esir import opening
from esir.cli import options
from esir.cli.output import print_json, progress, say
from esir.cli.screen_dialogue import ScreeningDialogue
from esir.cli.screen_views import LISTS, as_table
from esir.cli.seats import seated
from esir.errors import InputError
from esir.formats import read
from esir.formats.decisions import STAGES
from esir.formats.files import FIGURE_SUFFIXES, atomic_write, check_target
from esir.index import Index
from esir.records.table import printable
from esir.review.stopping import StoppingRule
from esir.screening import EXPORT_SUFFIXES, REVIEW_NAME, Screening, simulate
from esir.screening.export import GROUPS, STUDIES, groups
from esir.screening.policy import MODES
from esir.screening.reference_files import read_files
from esir.strategies import Strategy, get_strategy, name_of
from esir.strategies.cal import TRANSFERS, Cal, Fastread, Prior

_FOLDER_SUFFIX = ".esir"
_WITHOUT_FILES = Path("screening.esir")
_IN_A_SIMULATION = {
    *("files", "query", "criteria", "strategy", "seed", "presumptive", "prior", "prior_name", "prior_labels"),
    *("transfer", "recall", "confidence", "plot", "simulate", "as_json"),
    *("id_column", "title_column", "text_column", "format", "encoding"),
}
_FOR_FILES = ("labels", "database", "date")
_NEEDS = {
    "only": "export",
    "duplicates": "export",
    "host": "web",
    "port": "web",
    "open_browser": "web",
    "prior_labels": "prior",
    "prior_name": "prior",
}
_OUTPUTS = {"export": EXPORT_SUFFIXES, "plot": FIGURE_SUFFIXES, "diagram": FIGURE_SUFFIXES, "methods": (".txt", ".md")}
_NUMBERED = re.compile(r"\d|[\W_]\w$")  # "roofs2" beside "roofs1", or "roofs-b" beside "roofs-a", is not a typo
_SHARE = click.FloatRange(0, 1, min_open=True)
_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("screen")
@click.argument("files", metavar="FILE...", nargs=-1, type=click.Path(path_type=Path))
@click.option("--index", "location", metavar="INDEX", help="Keep the review here.  [default: the first FILE + .esir]")
@click.option("--name", default=REVIEW_NAME, show_default=True, help="The review's name in the index.")
@click.option("--new", is_flag=True, help="Start the review if it is not there, whatever its name and with no FILE.")
@click.option("--reviewer", default="", metavar="NAME", help="Who is deciding.")
@click.option(
    "--mode", type=click.Choice(MODES, case_sensitive=False), help="Read each record once, or twice and blind."
)
@click.option("--stage", type=click.Choice(STAGES, case_sensitive=False), default=STAGES[0], help="What to read.")
@click.option(
    "--reason", "reasons", multiple=True, metavar="TEXT", help="A reason for exclusion. Repeat it for a list."
)
@click.option("--database", default="", metavar="NAME", help="The database that the FILEs are from.")
@click.option("--date", default="", metavar="YYYY-MM-DD", help="The day on which it was searched.")
@click.option("--remove", multiple=True, metavar="SOURCE", help="Take out the references of this file.")
@click.option("-q", "--query", help="Start from these words.")
@click.option("--criteria", type=_FILE, help="Start from the inclusion criteria in this text file.")
@click.option("--include", multiple=True, metavar="RECORD", help="A known relevant record's DOI, PMID, title or id.")
@click.option("--exclude", multiple=True, metavar="RECORD", help="A record known not to be relevant.")
@click.option("--labels", metavar="COLUMN", help="Take the decisions in this column as made.")
@click.option(
    "--strategy",
    type=click.Choice([Cal.name, Fastread.name], case_sensitive=False),
    help="How to rank.  [default: cal]",
)
@click.option("--seed", type=click.IntRange(0), help="For all random draws.  [default: 0]")
@click.option("--presumptive", type=click.IntRange(0), help="Unread records trained on as negatives.  [default: 100]")
@click.option("--prior", metavar="REVIEW", help="Learn from an earlier review: its folder, URL or export.")
@click.option("--prior-name", default=REVIEW_NAME, show_default=True, help="The earlier review's name in its index.")
@click.option("--prior-labels", metavar="COLUMN", help="The column of decisions, if --prior is another file.")
@click.option(
    "--transfer",
    type=click.Choice(TRANSFERS, case_sensitive=False),
    help="How --prior is used.  [default: update-reuse]",
)
@click.option("--recall", type=_SHARE, default=0.95, show_default=True, help="The recall to stop at.")
@click.option("--confidence", type=_SHARE, default=0.95, show_default=True, help="How sure of it to be.")
@click.option("--status", is_flag=True, help="Ask nothing: only add, report and export.")
@click.option("--list", "listing", type=click.Choice(LISTS, case_sensitive=False), help="Ask nothing, and print these.")
@click.option("--export", type=_FILE, help="At the end, write the decisions: RIS, CSV, TSV or XLSX.")
@click.option("--only", multiple=True, metavar="GROUP", help=f"Export only these: {', '.join([*GROUPS, STUDIES])}.")
@click.option("--duplicates", is_flag=True, help="Export each merged duplicate as a row of its own.")
@click.option("--plot", type=_FILE, help="At the end, draw the recall curve: PNG, SVG or PDF.")
@click.option("--diagram", type=_FILE, help="At the end, draw the PRISMA flow diagram: SVG, PNG or PDF.")
@click.option("--methods", type=_FILE, help="At the end, write a paragraph for the paper's methods, as text.")
@click.option("--web", is_flag=True, help="Screen in the browser. With no FILE, drop the files on the page.")
@click.option("--open", "open_browser", is_flag=True, help="With --web, open the page.")
@click.option("--host", default="127.0.0.1", show_default=True, help="With --web, the address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), help="With --web, the port.")
@click.option("--simulate", metavar="COLUMN", help="Replay a finished review from the answers in this column.")
@options.column_options
@options.json_option
def command(files: tuple[Path, ...], **given: Any) -> None:
    """Screen exported references, likeliest first, until it is safe to stop. Run it again to resume.

    A FILE is a database's or a reference manager's export, or a table. Name more files at any time to add them.
    """
    rule = StoppingRule(given["recall"], given["confidence"])
    _check_options(files, given)
    given["only"] = groups(given["only"] or GROUPS)
    named = [*files, given["prior"], given["criteria"]]
    for option, suffixes in _OUTPUTS.items():
        if given[option]:
            check_target(given[option], suffixes, others=named)
            named.append(given[option])
    query = _query(given["query"], given["criteria"])
    changes = _strategy_changes(given)
    if given["simulate"] is None:
        _screen(files, query, changes, rule, given)
    else:
        _simulate(files, query, changes, given)


def _check_options(files: Sequence[Path], given: dict[str, Any]) -> None:
    """Refuse an option that would have no effect."""
    for name, flag in options.given_options().items():
        if name not in _IN_A_SIMULATION and given["simulate"] is not None:
            raise click.UsageError(f"{flag} does not go with --simulate, which keeps no review.")
        if name in _NEEDS and not given[_NEEDS[name]]:
            raise click.UsageError(f"{flag} goes with --{_NEEDS[name]}.")
        if name in _FOR_FILES and all(map(_is_review, files)):
            raise click.UsageError(f"{flag} is about the files that are added, so name a FILE.")
        if name in ("status", "listing", "stage") and given["web"]:
            raise click.UsageError(f"{flag} is for the terminal, and does not go with --web.")


def _screen(
    files: Sequence[Path], query: str | None, changes: dict[str, Any], rule: StoppingRule, given: dict[str, Any]
) -> None:
    sources = [file for file in files if not _is_review(file)]
    # Files are read first, so that a bad one leaves no folder behind.
    references = read_files(sources, **{name: given[name] for name in _FOR_FILES}, **given["columns"])
    may_be_empty = given["new"] or (given["web"] and not files)
    location = given["location"] or (_WITHOUT_FILES if may_be_empty and not files else _folder(files))
    with opening.create(location, exist_ok=True) if references or may_be_empty else opening.open(location) as index:
        starts = (references, query, given["include"], given["exclude"], given["prior"])
        _check_name(index, given["name"], forced=given["new"], has_start=any(starts))
        screening = Screening(index, given["name"], reviewer=given["reviewer"])
        saved = screening.review.strategy
        if (strategy := _strategy(saved, given["strategy"], changes)) is not saved:
            screening = Screening(index, given["name"], strategy=strategy, reviewer=given["reviewer"])
        if (criteria := screening.protocol.criteria) and query not in (None, criteria):
            say(f"The criteria are changed. They were: {printable(criteria, 500)}")
        screening.configure(mode=given["mode"], criteria=query, reasons=given["reasons"] or None)
        for source in given["remove"]:
            say(str(removed := screening.remove_source(source)))
            references = [reference for reference in references if reference.source.id != removed.source.id]
        if references:
            say(str(screening.merge(references)))
        screening.know(include=given["include"], exclude=given["exclude"])
        if given["export"]:
            screening.check_export(given["export"])

        try:
            _interact(screening, rule, given)
        except (SystemExit, OSError):
            # The process was told to end, or its terminal is gone. The files that were asked for are still written.
            _write_files(screening, rule, given)
            raise
        for written in _write_files(screening, rule, given):
            say(f"Wrote {written}.")
        _report(screening, rule, given)


def _interact(screening: Screening, rule: StoppingRule, given: dict[str, Any]) -> None:
    if given["web"]:
        from esir.web import serve

        page = {name: given[name] for name in ("host", "port", "open_browser", "reviewer")}
        serve(screening.index, review=given["name"], **page, **asdict(rule))
    elif not (given["status"] or given["listing"]):
        with seated(screening) as own:
            ScreeningDialogue(own, rule, given["stage"]).run()
        say(f"\nSaved in {screening.index.location}. Run the same command to go on.")


def _check_name(index: Index, name: str, *, forced: bool, has_start: bool) -> None:
    """Someone who means to resume, and mistypes the name or gives only a later file, must see that."""
    names = [summary.name for summary in index.reviews()]
    if name in names:
        return
    if not names:
        say(f"Starting a new review in {index.location}.")
        return
    allowed = 0 if len(name) < 5 or _NUMBERED.search(name) else 1
    near_misses = [it for it in names if OSA.distance(it.lower(), name.lower()) <= allowed]
    saved = printable(", ".join(map(repr, near_misses or names)), 300)
    if not forced and (near_misses or not has_start):
        raise InputError(f"{index.location} has no review named {name!r}. It has {saved}. To start one, add --new.")
    say(f"Starting a new review named {name!r} in {index.location}, beside {saved}.")


def _write_files(screening: Screening, rule: StoppingRule, given: dict[str, Any]) -> list[str]:
    written = []
    if given["export"]:
        rows = screening.export(given["export"], only=given["only"], duplicates=given["duplicates"])
        written.append(f"{rows:,} to {given['export']}")
    for option, draw in (("plot", screening.plot), ("diagram", screening.diagram)):
        if given[option]:
            written.append(str(draw(given[option])))
    if given["methods"]:
        with atomic_write(given["methods"]) as file:
            file.write(f"{screening.methods(**asdict(rule))}\n")
        written.append(str(given["methods"]))
    return written


def _report(screening: Screening, rule: StoppingRule, given: dict[str, Any]) -> None:
    if given["listing"]:
        listed = LISTS[given["listing"]](screening)
        if given["as_json"]:
            print_json(listed)
        else:
            click.echo(as_table(listed))
        return
    prisma, advice = screening.prisma(), screening.advice(**asdict(rule))
    if given["as_json"]:
        print_json({"index": screening.index.location, **asdict(prisma), "advice": advice, "curve": screening.curve()})
    else:
        click.echo(f"{prisma}\n\n{advice}")


def _simulate(files: Sequence[Path], query: str | None, changes: dict[str, Any], given: dict[str, Any]) -> None:
    if not files:
        raise click.UsageError("name the FILE to simulate.")
    with progress(None, "Screening") as bar:
        result = simulate(
            files,
            given["simulate"],
            seed=changes.get("seed", 0),
            strategy=_strategy(Cal(), given["strategy"], changes),
            query=query,
            recall=given["recall"],
            confidence=given["confidence"],
            progress=bar.update,
            **given["columns"],
        )
    if given["plot"]:
        say(f"Wrote {result.plot(given['plot'])}.")
    if given["as_json"]:
        # The time is left out, so that one seed always prints the same.
        print_json({name: value for name, value in asdict(result).items() if name != "seconds_per_label"})
    else:
        click.echo(str(result))


def _query(words: str | None, criteria: Path | None) -> str | None:
    if criteria is None:
        return words
    return "\n".join(filter(None, [words, *(document.text for document in read(criteria, format="text"))]))


def _strategy_changes(given: dict[str, Any]) -> dict[str, Any]:
    changes = {name: given[name] for name in ("seed", "presumptive", "transfer") if given[name] is not None}
    if (prior := given["prior"]) is not None:
        changes["prior"] = Prior(prior, given["prior_name"], given["prior_labels"]).checked()
    return changes


def _strategy(saved: Strategy, name: str | None, changes: dict[str, Any]) -> Strategy:
    """The saved strategy, with what the options change."""
    chosen = saved if name in (None, name_of(saved)) else get_strategy(str(name))
    if not changes:
        return chosen
    if not isinstance(chosen, (Cal, Fastread)):
        raise InputError(f"--{min(changes)} needs --strategy cal or fastread; this review uses {name_of(chosen)}.")
    return replace(chosen, **changes)


def _is_review(path: Path) -> bool:
    return path.suffix == _FOLDER_SUFFIX


def _folder(files: Sequence[Path]) -> Path:
    """The review that one of the files has started, in whatever order they are named, or else a new one."""
    if not files:
        raise click.UsageError(
            "name a FILE of references, or an index with --index. Or start empty, with --web --open."
        )
    folders = [file if _is_review(file) else Path(f"{file.resolve()}{_FOLDER_SUFFIX}") for file in files]
    named = [file for file in files if _is_review(file)]
    started = list(dict.fromkeys(named or filter(Path.is_dir, folders)))
    if len(started) > 1:
        raise InputError(f"{started[0]} and {started[1]} both hold a review. Choose one with --index.")
    return started[0] if started else folders[0]
