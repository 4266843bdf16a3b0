"""`esir demo`."""

import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from esir import formats
from esir.cli.options import column_options, json_option, qrels_option
from esir.cli.output import print_json, progress, progress_of, say
from esir.errors import InputError
from esir.evaluation import Report, demonstration, evaluate, sample, tables
from esir.evaluation.demonstration import ResultRow, Walkthrough
from esir.evaluation.report import check_report_name
from esir.evaluation.simulation import Plan
from esir.formats.download import download_newsgroups
from esir.formats.files import check_target, expand_home
from esir.index import Index
from esir.records import Document, Qrels, Topic
from esir.records.table import counted, printable, text_table

_WIDTH = 100


@click.command("demo")
@click.argument("corpus", required=False)
@click.option("--url", metavar="URL", help="Index into a cluster, such as http://localhost:9200/news.")
@click.option("--keep", metavar="FOLDER", help="Keep the embedded index here. Otherwise it is temporary.")
@click.option("--download", is_flag=True, help="Fetch 20 Newsgroups (17 MB) and use it as the corpus.")
@click.option("--topics", metavar="FILE", help="Queries to evaluate. Without them, some are made from the labels.")
@qrels_option
@click.option("--show", metavar="ID", help="The topic to walk through.  [default: a clear example]")
@click.option("--rounds", default=3, show_default=True, help="Rounds of feedback.")
@click.option("--page", default=10, show_default=True, help="Results judged in each round.")
@click.option(
    "--report", "report_path", metavar="FILE", default="esir-report.html", show_default=True, help="The report."
)
@column_options
@json_option
def command(
    corpus: str | Path | None,
    url: str | None,
    keep: str | None,
    download: bool,
    topics: str | Path | None,
    qrels: str | Path | None,
    show: str | None,
    rounds: int,
    page: int,
    report_path: str,
    columns: dict[str, Any],
    as_json: bool,
) -> None:
    """Index CORPUS, search it, give feedback, measure the gain and write a report.

    With no CORPUS, it uses a small bundled sample. An index that exists is never changed: it is used again if it holds
    the same documents, and refused if not.
    """
    if (download and corpus) or (url and keep):
        raise click.UsageError(f"Give {'--url or --keep' if url and keep else 'a CORPUS or --download'}, not both.")
    if url is not None and not url.lower().startswith(("http://", "https://")):
        raise click.UsageError("--url starts with http:// or https:// and ends in a name: http://localhost:9200/news")
    plan = Plan(rounds=rounds, page=page)
    check_report_name(report_path)
    check_target(report_path, others=[corpus, topics, qrels])
    is_sample = not (corpus or download)
    source = expand_home(corpus or (download_newsgroups() if download else sample.POSTS))
    if is_sample:
        say("No corpus was named, so this is the bundled sample of model-written posts. --download gets real ones.")
        if not topics:
            topics, show = sample.TOPICS, show or sample.EXAMPLE_TOPIC
    elif Path(source, "queries.jsonl").is_file() and Path(source, "qrels").is_dir():  # a BEIR folder
        topics, qrels = topics or source, qrels or source
    if qrels and not topics:
        raise click.UsageError("--qrels needs --topics.")
    asked = formats.read_topics(topics) if topics else []
    judged = formats.read_qrels(qrels) if qrels else None

    documents = formats.read(source, **columns)
    with demonstration.loaded_index(url or keep, documents, _add) as (index, reused):
        place = index.location if url or keep else "a temporary embedded index"
        say(f"{'Found the same' if reused else 'Loaded'} {counted(len(index), 'document')} in {place}.")
        result: dict[str, Any] = {"documents": len(index), "sample": is_sample, "report": None}
        reports = _measure(index, asked, judged, plan)
        walk = _walk(index, reports, show, page)

    if not as_json:
        click.echo("\n\n".join([*_walkthrough_text(walk), *(_figures(*reports) if reports else [])]))
    if reports:
        beside = None if report_path.lower().endswith(".json") else reports[1]
        result["report"] = str(reports[0].save(report_path, beside=beside))
        say(f"\nWrote the report to {report_path}.")
    if as_json:
        print_json(result | {"search": walk} | {report.protocol: report.to_dict() for report in reports})


def _add(index: Index, documents: Iterable[Document]) -> None:
    with progress_of("Sending") as sent, progress(documents, "Indexing") as watched:
        index.add(watched, progress=sent)


def _measure(index: Index, topics: list[Topic], qrels: Qrels | None, plan: Plan) -> list[Report]:
    """Rocchio under frozen ranks and under the classic protocol, or nothing where relevance is unknown."""
    if not topics:
        if not (topics := demonstration.topics_from_labels(index)):
            say("With no --topics and no labels there is nothing to measure against, so there is no report.")
            return []
        say("With no --topics, each label gets a query made of its documents' own words, which flatters round 0.")

    def under(protocol: str, maps: int) -> Report:
        return evaluate(
            index,
            topics,
            qrels,
            strategies="rocchio",
            rounds=plan.rounds,
            page=plan.page,
            protocol=protocol,
            maps=maps,
            progress=lambda jobs: progress(jobs, f"Feedback, {protocol}"),
        )

    return [under("frozen", 6), under("classic", 0)]


def _walk(index: Index, reports: Sequence[Report], show: str | None, page: int) -> Walkthrough:
    if not reports:
        if show is not None:
            raise InputError("--show names a topic, and there are none. Give --topics.")
        if (query := demonstration.any_query(index)) is None:
            raise InputError("the corpus has no words to search for.")
        return demonstration.walk_through(index, query, None, page)
    truth = reports[0].truth
    if show is None:
        show = demonstration.clearest_topic(reports[0])
        say(f"Walking through topic {printable(show)}, picked as a clear example. --show ID picks another.")
    for topic in truth.topics:
        if topic.id == show:
            return demonstration.walk_through(index, str(topic.query), truth.qrels[topic.id], page)
    raise InputError(f"--show: no scored topic has the id {show!r}. The first has {truth.topics[0].id!r}.")


def _walkthrough_text(walk: Walkthrough) -> list[str]:
    search = f'1. Search for "{printable(walk.query, 200)}".'
    if not walk.first_page:
        return [f"{search} It finds nothing."]
    words = ", ".join(f"{printable(word, 30)}:{weight:.2f}" for word, weight in walk.added_words.items())
    if walk.first_page[0].relevant is None:
        first, judge, after = "", "Take the first few as relevant.", ""
    else:
        first, judge = f" Relevant: {_share(walk.first_page)}.", "Mark them, as a user would."
        after = (
            f" Relevant: {_share(walk.next_page)}, against {_share(walk.next_page_without_feedback)} with no feedback."
        )
    return [
        f"{search}{first}\n\n{_table(walk.first_page, 1)}",
        f"2. {judge} The strongest words that Rocchio adds:\n\n{textwrap.fill(words or 'None.', _WIDTH)}",
        f"3. The next page, from the new query.{after}\n\n{_table(walk.next_page, len(walk.first_page) + 1)}",
    ]


def _share(results: Sequence[ResultRow]) -> str:
    return f"{sum(bool(result.relevant) for result in results)} of {len(results)}"


def _table(results: Sequence[ResultRow], start: int) -> str:
    marks = {True: "yes", False: "no", None: "?"}
    rows = [
        (str(rank), marks[result.relevant], f"{result.score:.4f}", result.id, printable(result.title, 50))
        for rank, result in enumerate(results, start)
    ]
    return text_table(("rank", "relevant", "score", "id", "title"), rows) if rows else "No more hits."


def _figures(frozen: Report, classic: Report) -> list[str]:
    heading = (
        f"4. Every topic ({len(frozen.truth.topics):,}), "
        f"with {counted(frozen.plan.page, 'judgment')} a round. Round 0 has no feedback."
    )
    return [
        heading,
        text_table(*tables.side_by_side(frozen, classic)),
        *(textwrap.fill(printable(text), _WIDTH) for text in (tables.WHY_PROTOCOLS_DIFFER, *frozen.notes)),
    ]
