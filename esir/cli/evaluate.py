"""`esir evaluate`."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import quote

import click

from esir.cli import options
from esir.cli.output import print_json, progress, say
from esir.cli.targets import check_target
from esir.errors import InputError
from esir.evaluation import evaluate
from esir.evaluation.report import check_report_name
from esir.evaluation.simulation import PROTOCOLS
from esir.formats.files import expand_home
from esir.index import Index
from esir.strategies.rocchio import Rocchio


def _listed(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> list[str]:
    return list(dict.fromkeys(name.strip().lower() for value in values for name in value.split(",")))


@click.command("evaluate")
@options.index_argument
@click.option("--topics", metavar="FILE", required=True, help="A table of id, query and label; or BEIR or TREC topics.")
@options.qrels_option
@click.option("--label", metavar="KEY", default="label", show_default=True, help="The metadata key that holds labels.")
@click.option(
    "--strategy",
    "strategies",
    metavar="NAME",
    multiple=True,
    default=("rocchio", "auto"),
    show_default=True,
    callback=_listed,
    help="Repeat it to compare strategies.",
)
@options.rocchio_options
@options.rounds_option
@options.page_option
@click.option("--protocol", type=click.Choice(PROTOCOLS, case_sensitive=False), default="frozen", show_default=True)
@options.scheme_option
@options.mode_option
@click.option("--depth", default=1000, show_default=True, help="How many results of each topic are scored.")
@click.option(
    "--cutoff", type=int, help="The k of P@k, R@k, F1@k and the confusion matrix.  [default: (rounds + 1) × page]"
)
@click.option("--measure", "measures", metavar="NAME", multiple=True, callback=_listed, help="One more, as nDCG@10.")
@click.option("--report", "page_path", metavar="FILE", help="Write the HTML report.")
@click.option("--maps", default=6, show_default=True, help="How many topics get t-SNE plots in the report.")
@click.option("--run", metavar="PATH", help="Write the last round as a TREC run; to a FOLDER/, every round with qrels.")
@options.json_option
def command(
    index: Index,
    topics: str,
    qrels: str | None,
    strategies: list[str],
    rocchio: Rocchio,
    page_path: str | None,
    maps: int,
    run: str | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Measure feedback on INDEX, with a simulated user who judges by qrels or by labels."""
    if rocchio != Rocchio() and "rocchio" not in strategies:
        raise click.UsageError("--alpha, --beta, --gamma and --terms go with --strategy rocchio.")
    run_files = _run_files(run, strategies)
    for path in run_files.values():
        check_target(path, others=[topics, qrels])
    if page_path:
        check_report_name(page_path)
        check_target(page_path, others=[topics, qrels, *run_files.values()])
    qrels = qrels or (topics if (expand_home(topics) / "qrels").is_dir() else None)
    report = evaluate(
        index,
        topics,
        qrels,
        strategies={name: rocchio if name == "rocchio" else name for name in strategies},
        maps=maps if page_path else 0,
        progress=lambda jobs: progress(jobs, "Evaluating", len(jobs)),
        **settings,
    )
    if as_json:
        print_json(report.to_dict())
    else:
        click.echo(report)
    for name, path in run_files.items():
        say(f"Wrote the {name} run to {report.save_run(path, strategy=name)}.")
    if run and not run_files:
        say(f"Wrote {len(report.save_runs(run))} run and qrels files to {run}")
    if page_path:
        say(f"Wrote the report to {report.save(page_path)}.")


def _run_files(run: str | None, strategies: list[str]) -> dict[str, Path]:
    """The first strategy's run goes to the file that is named, and the others beside it. A folder gets none here."""
    if not run or expand_home(run).is_dir():
        return {}
    if run.endswith(("/", os.sep)):
        if expand_home(run).exists():
            raise InputError(f"{run} cannot be a folder, because a file has that name.")
        return {}
    first, *others = strategies
    path = Path(run)
    return {first: path} | {name: path.with_stem(f"{path.stem}.{quote(name, safe='')}") for name in others}
