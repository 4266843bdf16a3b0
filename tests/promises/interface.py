"""What a program relies on beyond the examples. Each function runs under the release and under today's code."""

import inspect
import io
import json
import os
import shlex
import sys
from contextlib import redirect_stdout, suppress
from importlib import import_module
from unittest.mock import patch

import esir
from esir.cli import main
from esir.cli.main import COMMANDS
from esir.evaluation import sample

# The commands of the released manual's tables and `sh` blocks, each with what is typed into it.
SCRIPT = {
    "demo --keep news --rounds 1 --report demo.json": "",
    f"index mine {shlex.quote(str(sample.POSTS))} --analyzer stem:english": "",
    "search news shuttle -k 2 --explain --scheme bm25 --where label=sci.space": "",
    "search news shuttle --pseudo --diversity 0.5 --user u1": "",
    "expand news shuttle --relevant sci.space/60101 --nonrelevant rec.autos/101503 --terms 3": "",
    "review news shuttle --name shuttle --strategy rocchio --rounds 2 -k 3 --export marks.csv": (
        "read 2\nwhy 2\nquery\npin orbit\nban wind\nweight launch 0.5\nrelease wind\nskip 2\n1\nundo\nall\nquit\n"
    ),
    "evaluate news --topics topics.tsv --strategy rocchio --alpha 1 --beta 0.75 --gamma 0.15 --rounds 1": "",
    "screen refs.ris more.csv --query 'green roofs' --include 10.5555/roofs.2 --export out.csv --duplicates": (
        "why\ni\nnote ask\nm\ne: wrong species\nu\nn\nmaybes\ny\nopen 10.5555/roofs.4\ne\nstatus\nexport out.ris\nq\n"
    ),
    "screen refs.ris.esir --status --export some.xlsx --only excluded --only unscreened": "",
    "screen more.csv --simulate included --seed 1": "",
    "probe --vectors vectors.txt --train is_black.csv --seeds 1": "",
    "info news": "",
    "history news u1": "",
    "history news u1 --erase": "",
    "delete news sci.space/60101": "",
    "delete news --review shuttle": "",
    "forget news sci.space/60102": "",
    "drop mine --yes": "",
}

_NOT_CONSTRUCTED = ("Corpus", "Review")  # a program gets these from an index


def options():
    """Each command's options."""
    return [
        f"{name} {flag}"
        for name in COMMANDS
        for option in import_module(f"esir.cli.{name}").command.params
        for flag in (*option.opts, *option.secondary_opts)
        if flag.startswith("-")
    ]


def _paths(value, path):
    if value is not None:
        yield f"{path}: {'number' if type(value) in (int, float) else type(value).__name__}"
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _paths(item, f"{path}.{'WORD' if path.endswith('added_words') else key}")
    elif isinstance(value, list):
        for item in value:
            yield from _paths(item, f"{path}[]")


def outputs(folder):
    """Runs `SCRIPT`, and gives the path and type of every value that `--json` prints."""
    os.chdir(folder)
    found = set()
    for number, (command, typed) in enumerate(SCRIPT.items()):
        out = io.TextIOWrapper(io.BytesIO(), "utf-8")
        with redirect_stdout(out), patch("sys.stdin", io.StringIO(typed)):
            try:
                main([*shlex.split(command), "--json"])
            except SystemExit as ended:
                assert not ended.code, command
        out.seek(0)
        found.update(_paths(json.load(out), f"{number} {command.split()[0]} "))
    return sorted(found)


def _members(label, thing):
    for name in dir(thing):
        if not name.startswith("_"):
            yield [label, name]
            if label == "esir" and name in _NOT_CONSTRUCTED:
                continue
            with suppress(TypeError, ValueError):
                static = inspect.getattr_static(thing, name, None)
                member = static if isinstance(static, property) else getattr(thing, name)
                yield from ([label, name, parameter] for parameter in inspect.signature(member).parameters)


def names(folder):
    """The attributes of the modules and objects that the manual hands to a program, and their parameters."""
    os.chdir(folder)
    modules = ("formats", "probing", "screening", "text", "web")
    with esir.create("names") as index, esir.Screening.open("names.esir") as screening:
        added, review = index.add(esir.read(sample.POSTS)), index.review("shuttle")
        hits = index.search("shuttle")
        report = esir.evaluate(index, "topics.tsv", strategies="rocchio", rounds=1, maps=0)
        things = {
            "esir": esir,
            **{name: import_module(f"esir.{name}") for name in modules},
            "index": index,
            "added": added,
            "corpus": index.corpus(),
            "hits": hits,
            "hit": hits[0],
            "document": hits[0].document,
            "query": hits.query,
            "explanation": index.explain("shuttle", hits[0].id),
            "review": review,
            "reason": review.why(hits[0].id)[0],
            "progress": review.progress(),
            "judgments": review.judgments(),
            "report": report,
            "round": report.at(),
            "comparison": report.comparisons[0],
            "receipt": index.forget(documents=["sci.med/58001"]),
            "review of references": screening,
            "references added": screening.add("refs.ris"),
            "advice": screening.advice(),
            "prisma": screening.prisma(),
        }
        return [member for label, thing in things.items() for member in _members(label, thing)]


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
