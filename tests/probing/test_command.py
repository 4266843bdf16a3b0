import csv
import json
import os
from dataclasses import replace

import pytest

import esir
from esir.probing import read_texts, save_report

QUICK = ("--train", "train.csv", "--dimensions", "8", "--epochs", "1", "--seeds", "1")


def test_one_command_writes_the_table_and_the_report(small_files, run_cli):
    done = run_cli(
        "probe", "corpus.txt", "--group", "colours", "--test", "test.csv", "--shares", "50%,1", *QUICK, "--json"
    )
    assert done.code == 0, done.err
    printed = json.loads(done.out)
    assert printed["removals"]["count"] == 12 * 20
    with (small_files / "probe/results.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["share"] for row in rows[::3]] == ["", "0", "0.5", "1"]
    assert [row["predictor"] for row in rows[:3]] == ["probe", "shuffled labels", "always yes"]
    assert [float(row["f1"]) for row in rows] == [row["f1"] for row in printed["results"]]
    assert "Removals put back" in (small_files / "probe/report.html").read_text()


def test_only_the_owner_can_read_what_is_stored(small_files, run_cli):
    previous = os.umask(0o022)
    try:
        assert run_cli("probe", "corpus.txt", "--attribute", "black", "--shares", "0", *QUICK).code == 0
    finally:
        os.umask(previous)
    stored = [small_files / "probe", *(small_files / "probe").rglob("*")]
    assert len(stored) > 10
    assert [path.name for path in stored if path.stat().st_mode & 0o077] == []


def test_an_option_that_does_not_apply_to_a_source_is_reported(tmp_path, caplog):
    with esir.create(tmp_path / "index") as index:
        index.add(esir.Document("a", "black crow"))
        assert len(list(read_texts(index, text_column="body"))) == 1
    assert "text_column has no effect on an index" in caplog.text


def test_existing_vectors_need_no_corpus(small_files, small, run_cli):
    lines = [f"{word} 1 {2 * label - 1}\n" for word, label in small[1].labels.items()]
    (small_files / "glove.txt").write_text("".join(lines))
    done = run_cli("probe", "--vectors", "glove.txt", "--train", "train.csv", "--seeds", "1")
    assert done.code == 0, done.err
    assert done.out.splitlines()[1].split()[:4] == ["glove.txt", "1.00", "1.00", "1.00"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "name a CORPUS"),
        (("corpus.txt",), "--attribute"),
        (("missing.txt", "--attribute", "black"), "missing.txt: no such file"),
        (("corpus.txt", "--attribute", "black", "--shares", "0,50"), "from 0 to 1"),
        (("corpus.txt", "--attribute", "black", "--shares", "half"), "0,0.5,1"),
        (("corpus.txt", "--attribute", "black", "--min-count", "99"), "too few words are known"),
        (("corpus.txt", "--attribute", "black", "--out", "test.csv"), "a file is in the way"),
        ((".", "--attribute", "black"), "inside the corpus folder"),
        (("corpus.txt", "--attribute", "black", "--vectors", "probe/results.csv"), "would replace"),
        (("corpus.txt", "--attribute", "black", "--vectors", "missing.vec"), "missing.vec"),
        (("--dense",), "--dimensions needs a CORPUS"),
    ],
)
def test_mistakes_get_a_message_and_no_report(small_files, run_cli, arguments, message):
    done = run_cli("probe", *arguments, *QUICK)
    assert (done.code, done.out) == (2, "")
    assert message in done.err
    assert not (small_files / "probe/report.html").exists()


def test_the_report_shows_the_scores_in_a_browser_and_names_stay_text(planted_results, page, tmp_path):
    name = "<img src=x> $a_$"
    other = replace(planted_results.conditions[0], name=name)
    results = replace(planted_results, conditions=[*planted_results.conditions, other])
    page.goto(save_report(results, tmp_path / "report.html").as_uri())
    cells = page.locator("#scores tbody td:nth-child(4)").all_inner_texts()
    assert cells == [str(condition.scores.probe.spread()) for condition in results.conditions]
    assert page.locator("#scores tbody td:first-child").last.inner_text() == name
    assert page.locator("img").count() == 0
    assert page.get_by_role("img", name="F1 against the share").is_visible()
    assert set(page.locator("#examples del").all_inner_texts()) == {"black"}
