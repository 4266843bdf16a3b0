import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest

import esir
from esir.cli.main import COMMANDS
from esir.errors import StorageError
from esir.evaluation import sample
from esir.journal import ReviewLog
from tests.corpora import documents_of


@pytest.fixture
def news(tmp_path, sample_posts):
    esir.create(tmp_path / "news").add(sample_posts)
    return tmp_path / "news"


def test_an_index_from_making_to_dropping(run_cli, location):
    def result(*arguments):
        ran = run_cli(*arguments, "--json")
        assert ran.code == 0, ran.err
        return json.loads(ran.out)

    assert (
        result("index", location, sample.POSTS)["documents"] == result("index", location, sample.POSTS)["added"] == 100
    )
    hits = result("search", location, "space shuttle", "-k", 3, "--where", "label=sci.space", "--explain")
    assert [hit["id"] for hit in hits] == esir.open(location).search(
        "space shuttle", k=3, where={"label": "sci.space"}
    ).ids
    assert sum(term["score"] for term in hits[0]["explain"]) == pytest.approx(hits[0]["score"])
    assert len(result("expand", location, "shuttle", "--relevant", hits[0]["id"], "--terms", 4)["terms"]) == 5
    assert result("search", location, "zzqx") == []
    assert result("delete", location, hits[0]["id"], "nothing") == {
        "deleted": [hits[0]["id"]],
        "not_found": ["nothing"],
    }
    assert result("forget", location, hits[1]["id"])["removed"] == [hits[1]["id"]]
    assert result("index", location, sample.POSTS)["forgotten"] == [hits[1]["id"]]
    assert result("info", location)["documents"] == 99
    result("drop", location)
    assert run_cli("info", location).code == 2


def test_history_is_listed_and_erased(run_cli, news):
    run_cli("search", news, "hockey", "--user", "u1")
    assert "Added from your history: hockey" in run_cli("search", news, "goal", "--user", "u1").err
    assert [entry["query"] for entry in json.loads(run_cli("history", news, "u1", "--json").out)] == ["goal", "hockey"]
    assert run_cli("history", news, "u1", "--erase").out == "Erased 2 entries.\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["search", "missing", "salt"], "there is no index at missing"),
        (["index", "new", "missing.csv"], "missing.csv"),
        (["index", "localhost:9200/news", sample.POSTS], "http://"),
        (["index", "new", sample.POSTS, "--analyzer", "klingon"], "klingon"),
        (["search", "news", "salt", "-k", "0"], "1 or more"),
        (["search", "news", "salt", "--mode", "dense"], "--dense"),
        (["expand", "news", "salt", "--relevant", "nothing"], "'nothing'"),
        (["expand", "news", "salt", "--dsl"], "cluster"),
    ],
)
def test_bad_input_gives_one_line_and_makes_nothing(run_cli, news, monkeypatch, arguments, cause):
    monkeypatch.chdir(news.parent)
    ran = run_cli(*arguments)
    assert (ran.code, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert ran.err.startswith("error: ") and cause in ran.err
    assert [path.name for path in news.parent.iterdir()] == ["news"]


def test_review_asks_for_rounds_and_results_and_shows_the_change(run_cli, news, tmp_path):
    answers = "two\n2\n3\n9\nwhy 1\nread 2\n1-2\nskip 3\nnone\n"
    ran = run_cli("review", news, "space shuttle", "--export", tmp_path / "marks.csv", "--json", input=answers)
    for shown in (
        "How many rounds",
        "How many top results",
        "9 is not on this page",
        "(+ is new)",
        "Round 1 (page 2 of 2)",
    ):
        assert shown in ran.err
    verdicts = ["relevant", "relevant", "nonrelevant", "skipped", "nonrelevant", "nonrelevant"]
    assert [mark["verdict"] for mark in json.loads(ran.out)] == verdicts
    with (tmp_path / "marks.csv").open(encoding="utf-8-sig") as file:
        assert [row["verdict"] for row in csv.DictReader(file)] == verdicts


def test_review_steers_undoes_and_resumes(run_cli, news):
    options = ("--name", "mine", "--rounds", 5, "-k", 2)
    run_cli("review", news, "shuttle", *options, input="1\nban launch\npin orbit\nweight crew 0,5\nall\nundo\nquit\n")
    review = esir.open(news).review(name="mine")
    assert (review.steering(), review.progress().judged) == ({"launch": 0, "orbit": None, "crew": 0.5}, 2)
    assert run_cli("review", news, *options, input="all\n").code == 0
    assert review.progress().relevant == 3
    assert run_cli("drop", news).code == 2
    assert run_cli("delete", news, "--review", "mine").code == run_cli("drop", news).code == 0


def test_a_documents_text_cannot_steer_the_terminal(run_cli, tmp_path):
    esir.create(tmp_path).add(documents_of("salt \x1b]0;title\x07 \x9b2J marsh"))
    ran = run_cli("review", tmp_path, "salt", "--rounds", 1, "-k", 1, input="read 1\n1\n")
    shown = ran.out + ran.err + run_cli("search", tmp_path, "salt", "--explain").out
    assert "marsh" in shown and not set("\x1b\x07\x9b") & set(shown)


def test_a_search_imports_no_heavy_library(news):
    command = [sys.executable, "-X", "importtime", "-m", "esir", "search", news, "space shuttle"]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "sci.space/" in ran.stdout and "numpy" in imported
    assert not imported & {"scipy", "sklearn", "nltk", "num2words", "sqlite3", "urllib3", "tqdm"}


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help_and_is_in_the_manual(run_cli, name):
    assert run_cli(name, "--help").out.startswith(f"Usage: esir {name} ")
    assert f"`esir {name}" in (Path(__file__).parents[2] / "docs" / "commands.md").read_text(encoding="utf-8")


def test_review_undoes_a_skip_before_a_page_and_never_overwrites_unsaved_marks(run_cli, news, tmp_path):
    arguments = ("review", news, "shuttle", "--rounds", 3, "-k", 2, "--export", tmp_path / "marks.csv", "--json")
    marks = json.loads(run_cli(*arguments, input="1\nskip 2\nundo\nquit\n").out)
    assert [mark["verdict"] for mark in marks] == ["relevant", "nonrelevant"]
    before = (tmp_path / "marks.csv").read_bytes()
    assert run_cli(*arguments, input="quit\n").code == 2
    assert (tmp_path / "marks.csv").read_bytes() == before


@pytest.mark.parametrize("before", [("index", "new"), ("info", "news"), ()])
def test_a_url_in_the_wrong_place_does_not_show_its_password(run_cli, tmp_path, monkeypatch, before):
    monkeypatch.chdir(tmp_path)
    ran = run_cli(*before, "http://bob:hunter2@localhost:9200/news")
    assert ran.code == 2 and "localhost:9200" in ran.err and "hunter2" not in ran.err


def test_a_search_for_stop_words_says_why_it_finds_nothing(run_cli, news):
    assert "only stop words" in run_cli("search", news, "to be or not").err
    assert run_cli("search", news, "zzqx").err == "No hits.\n"


@pytest.mark.parametrize(
    ("options", "cause"), [(["--where", "year"], "write KEY=VALUE"), (["--title-field", "name"], "--text-field")]
)
def test_options_that_cannot_work_are_refused(run_cli, news, options, cause):
    ran = run_cli("search", news, "shuttle", *options)
    assert ran.code == 2 and cause in ran.err


def test_evaluate_takes_rocchios_weights(run_cli, news):
    options = ("--topics", sample.TOPICS, "--rounds", 1, "--alpha", 1, "--beta", 0, "--gamma", 0, "--json")
    before, after = json.loads(run_cli("evaluate", news, "--strategy", "rocchio", *options).out)["strategies"][
        "rocchio"
    ]
    assert after["MAP"] == pytest.approx(before["MAP"])
    assert "--strategy rocchio" in run_cli("evaluate", news, "--strategy", "auto", *options).err


def test_review_takes_no_marks_from_a_range_with_a_colon(run_cli, news):
    ran = run_cli("review", news, "shuttle", "--rounds", 1, "-k", 3, "--json", input="1:3\nquit\n")
    assert "'1:3' is not" in ran.err and json.loads(ran.out) == []


def test_piped_answers_stop_when_a_mark_cannot_be_saved(run_cli, news, monkeypatch):
    def full(*_):
        raise StorageError("the disk is full.")

    monkeypatch.setattr(ReviewLog, "mark", full)
    ran = run_cli("review", news, "shuttle", "--rounds", 2, "-k", 3, input="1\n2\n")
    assert ran.code == 1 and ran.err.count("the disk is full") == 1


def test_review_exports_its_marks_though_nobody_reads_its_output(news, tmp_path):
    options = ["--rounds", "1", "-k", "2", "--strategy", "rocchio", "--export", tmp_path / "marks.csv"]
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-m", "esir", "review", news, "shuttle", *options], **pipes) as process:
        process.stdout.close()
        process.stdin.write(b"1\n")
    with (tmp_path / "marks.csv").open(encoding="utf-8-sig") as file:
        assert [row["verdict"] for row in csv.DictReader(file)] == ["relevant", "nonrelevant"]
