"""`esir evaluate`."""

import os
import pkgutil
import runpy
import sys
from pathlib import Path
from typing import Any
from urllib.parse import quote

import click

from esir.cli import options
from esir.cli.output import print_json, progress, say
from esir.errors import InputError
from esir.evaluation import evaluate
from esir.evaluation.experiment import BUDGET, MAPS
from esir.evaluation.report import check_report_name
from esir.evaluation.simulation import PROTOCOLS
from esir.formats.files import check_target, expand_home
from esir.index import Index
from esir.strategies.rocchio import Rocchio


def _listed(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> list[str]:
    return list(dict.fromkeys(name.strip().lower() for value in values for name in value.split(",")))


def _function(name: str, option: str) -> Any:
    """The function that `module:name` or `file.py:name` means."""
    source, _, attribute = name.rpartition(":")
    if not (source and attribute):
        raise InputError(f"{option} takes a function as FILE.py:NAME or MODULE:NAME, not {name!r}.")
    is_file = source.endswith(".py")
    sys.path.insert(0, str(expand_home(source).absolute().parent if is_file else Path.cwd()))  # as Python itself does
    try:
        found = runpy.run_path(str(expand_home(source))).get(attribute) if is_file else pkgutil.resolve_name(name)
    except Exception as error:
        raise InputError(f"{option}: cannot load {name}: {type(error).__name__}: {error}") from error
    if not callable(found):
        raise InputError(f"{option}: {source} has no function named {attribute!r}.")
    return found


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
    callback=_listed,
    help="Repeat it to compare strategies.  [default: rocchio, auto; with --judge, auto]",
)
@options.rocchio_options
@click.option("--rounds", type=int, help="Rounds of feedback.  [default: 3]")
@click.option("--page", type=int, help="Results judged in each round.  [default: 10]")
@click.option(
    "--protocol",
    type=click.Choice(PROTOCOLS, case_sensitive=False),
    help="What is scored. similar scores search by example.  [default: frozen]",
)
@click.option("--judge", metavar="FILE.py:NAME", help="Let this function give the feedback, in place of the qrels.")
@click.option("--budget", type=int, help=f"How many documents the judge sees for each topic.  [default: {BUDGET}]")
@click.option(
    "--baseline",
    metavar="FILE",
    help='What to compare with: a TREC run, query DSL in a .json with "{{query}}" for the text, or FILE.py:NAME.',
)
@options.scheme_option
@options.mode_option
@click.option("--depth", default=1000, show_default=True, help="How many results of each topic are scored.")
@click.option(
    "--cutoff", type=int, help="The k of P@k, R@k, F1@k and the confusion matrix.  [default: (rounds + 1) × page]"
)
@click.option("--measure", "measures", metavar="NAME", multiple=True, callback=_listed, help="One more, as nDCG@10.")
@click.option("--report", "report_path", metavar="FILE", help="Write the HTML report.")
@click.option("--maps", type=int, help=f"How many topics get t-SNE plots in the report.  [default: {MAPS}]")
@click.option("--run", metavar="PATH", help="Write the last round as a TREC run; to a FOLDER/, every round with qrels.")
@options.json_option
def command(
    index: Index,
    topics: str,
    qrels: str | None,
    strategies: list[str],
    rocchio: Rocchio,
    report_path: str | None,
    maps: int | None,
    judge: str | None,
    baseline: str | None,
    run: str | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Measure feedback on INDEX. A simulated user judges by qrels or by labels, or a model does with --judge."""
    by_example = settings["protocol"] == "similar"
    names = strategies or (["similar"] if by_example else ["auto"] if judge else ["rocchio", "auto"])
    if rocchio != Rocchio() and "rocchio" not in names:
        raise click.UsageError("--alpha, --beta, --gamma and --terms go with --strategy rocchio.")
    if maps and not report_path:
        raise click.UsageError("--maps goes with --report.")
    run_files = _run_files(run, names)
    for path in run_files.values():
        check_target(path, others=[topics, qrels, baseline])
    if report_path:
        check_report_name(report_path)
        check_target(report_path, others=[topics, qrels, baseline, *run_files.values()])
    is_function = baseline and ":" in baseline and not expand_home(baseline).exists()
    qrels = qrels or (topics if (expand_home(topics) / "qrels").is_dir() else None)
    report = evaluate(
        index,
        topics,
        qrels,
        strategies=None if by_example and not strategies else {it: rocchio if it == "rocchio" else it for it in names},
        judge=_function(judge, "--judge") if judge else None,
        baseline=_function(baseline, "--baseline") if baseline and is_function else baseline,
        maps=maps if report_path else 0,
        progress=lambda jobs: progress(jobs, "Evaluating"),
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
    if report_path:
        say(f"Wrote the report to {report.save(report_path)}.")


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
