import json
import shutil
from pathlib import Path

import pytest

import esir
from benchmarks.harness import ROOT
from esir.formats import read_references

QUERY = ("--query", "green roofs and stormwater runoff")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    for name in ("refs.ris", "more.csv"):
        shutil.copy(ROOT / "docs/examples" / name, tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def screen(run_cli):
    def run(*arguments, input=None):
        ran = run_cli("screen", *arguments, "--json", input=input)
        assert ran.code == 0, ran.err
        return json.loads(ran.out)

    return run


def saved(folder="refs.ris.esir"):
    return esir.open(folder).review(name="screening")


def verdicts():
    return [(mark.verdict, mark.note) for mark in saved().marks()]


def test_from_files_to_an_exported_list(screen):
    answers = "i\nE: wrong animal\nnote ask again\nm\nyes\nu\nno\nq\ni\n"
    counts = screen("refs.ris", "more.csv", *QUERY, "--export", "out.ris", input=answers)
    assert verdicts() == [
        ("relevant", ""),
        ("nonrelevant", "wrong animal"),
        ("maybe", "ask again"),
        ("nonrelevant", ""),
    ]
    assert [counts[name] for name in ("identified", "duplicates", "screened", "unscreened")] == [24, 2, 4, 18]
    exported = list(read_references("out.ris"))
    assert [it.metadata.get("esir_decision") for it in exported[:5]] == [
        "included",
        "maybe",
        "excluded",
        "excluded",
        None,
    ]
    assert "runoff" in exported[0].content


def test_a_resumed_review_goes_on_as_if_it_had_never_stopped(screen):
    screen("refs.ris", "more.csv", *QUERY, "--seed", 4, "--index", "whole", input="i\ne\ni\ne\ne\n")
    screen("refs.ris", "more.csv", *QUERY, "--seed", 4, input="i\ne\n")
    screen("more.csv", "refs.ris", input="i\ni\n")
    assert screen("refs.ris.esir", input="u\ne\ne\n")["identified"] == 24
    assert [mark.id for mark in saved().marks()] == [mark.id for mark in saved("whole").marks()]


def test_maybes_can_be_decided_and_undone(screen):
    screen("refs.ris", *QUERY, input="m\nm\ne\nmaybes\ni\ni\nu\ne\ni\n")
    assert [verdict for verdict, _ in verdicts()] == ["relevant", "nonrelevant", "nonrelevant", "relevant"]


def test_the_last_decision_can_still_be_undone_and_files_added(run_cli):
    ran = run_cli("screen", "refs.ris", input="e\n" * 14 + "i\nu\ni\nadd more.csv\ni\n")
    assert "No record is left" in ran.err and "8 new, 2 duplicates merged" in ran.err
    assert [verdict for verdict, _ in verdicts()[12:]] == ["nonrelevant", "relevant", "relevant"]


def test_slips_decide_nothing(run_cli):
    answers = "\nx\n?\nu\nmaybes\nwhy\nstatus\nadd nowhere.ris\nexport refs.ris\nexport out.doc\nexport out.csv\n"
    ran = run_cli("screen", "refs.ris", *QUERY, input=answers)
    for said in (
        "not one of the choices",
        "nothing to undo",
        "has “runoff”",
        "nowhere.ris",
        "being screened",
        "Wrote 14",
    ):
        assert said in ran.err
    assert (ran.code, verdicts()) == (0, [])


def test_a_record_cannot_steer_the_terminal(run_cli):
    Path("odd.csv").write_text('title,abstract,authors\n"A\x1b]0;x\x07","B\x1b]52;c\x07\x9b2J",C\x1b]0;x\n')
    ran = run_cli("screen", "odd.csv")
    assert "]52;c" in ran.err and not set("\x1b\x07\x9b").intersection(ran.err)


def test_criteria_known_records_and_labels_start_a_review(screen):
    Path("criteria.txt").write_text("Studies of wild bees.")
    counts = screen("refs.ris", "more.csv", "--criteria", "criteria.txt", "--exclude", "10.5555/roofs.4", "--status")
    assert (counts["excluded"], saved().next(1)[0].document.title[:4]) == (1, "Bees")
    assert (
        screen("refs.ris", "more.csv", "--labels", "included", "--include", "10.5555/roofs.2", "--status")["included"]
        == 5
    )


def test_options_change_only_their_part_of_the_saved_strategy(screen):
    screen("more.csv", "--labels", "included", "--status")
    screen("refs.ris", "--strategy", "fastread", "--prior", "more.csv.esir", "--status")
    screen("refs.ris", "--transfer", "update", "--status")
    strategy = saved().strategy
    assert (strategy.name, strategy.transfer, Path(strategy.prior.location).name) == (
        "fastread",
        "update",
        "more.csv.esir",
    )
    assert "runoff" in saved().next(1)[0].document.content


def test_a_simulation_prints_the_same_for_a_seed_and_keeps_nothing(screen):
    first = screen("more.csv", "--simulate", "included", "--seed", 1, "--plot", "curve.png")
    assert first == screen("more.csv", "--simulate", "included", "--seed", 1)
    assert (first["records"], first["included"], first["wss95"]) == (10, 4, (10 - first["x95"]) / 10 - 0.05)
    assert sorted(path.name for path in Path().iterdir()) == ["curve.png", "more.csv", "refs.ris"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "name a FILE"),
        ("refs.ris missing.csv", "missing.csv"),
        ("missing.esir", "missing.esir"),
        ("refs.ris --export refs.ris", "named twice"),
        ("refs.ris --only included", "--only goes with --export"),
        ("refs.ris --prior-name old", "--prior-name goes with --prior"),
        ("refs.ris --port 8000", "--port goes with --web"),
        ("refs.ris --export out.doc", "which format"),
        ("refs.ris --plot nowhere/curve.png", "no folder"),
        ("refs.ris --recall 95", "--recall"),
        ("refs.ris --prior missing.esir", "missing.esir"),
        ("more.csv --labels keep", "no decisions in a column 'keep'"),
        ("more.csv --simulate included --labels included", "--labels does not go with"),
    ],
)
def test_bad_usage_is_refused_before_anything_is_made(run_cli, arguments, message):
    ran = run_cli("screen", *arguments.split())
    assert (ran.code, ran.out) == (2, "")
    assert message in ran.err
    assert len(list(Path().iterdir())) == 2


def test_an_export_never_replaces_a_file_of_an_earlier_run(screen, run_cli):
    screen("refs.ris", "--status")
    before = Path("refs.ris").read_bytes()
    assert run_cli("screen", "refs.ris.esir", "--status", "--export", "refs.ris", "--only", "included").code == 2
    assert Path("refs.ris").read_bytes() == before


def test_a_changed_mind_outlasts_the_same_command(screen):
    screen("refs.ris", "--include", "10.5555/roofs.2", input="open 10.5555/roofs.2\ne\n")
    counts = screen("refs.ris", "--include", "10.5555/roofs.2", "--status")
    assert (counts["included"], counts["excluded"]) == (0, 1)


def test_naming_only_a_later_file_says_that_a_new_review_starts(run_cli):
    assert "new review in" in run_cli("screen", "refs.ris", "more.csv", "--status").err
    assert "new review in" not in run_cli("screen", "refs.ris", "--status").err
    assert "more.csv.esir" in run_cli("screen", "more.csv", "--status").err
