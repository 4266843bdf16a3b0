import signal
import subprocess
import sys
from pathlib import Path

import pytest

import esir
from esir.cli.seats import seated
from tests.cli.test_screen import screen as screen

MOSS = "Moss growth on wet stone walls"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("refs.csv").write_text("title\nIvy\nFern\nOak\n")
    Path("twins.csv").write_text(f"title,year\n{MOSS},2019\n{MOSS},2020\n")


def test_two_reviewers_go_from_abstracts_to_the_diagram(screen, run_cli):
    screen("refs.csv", "--mode", "dual", "--reviewer", "ann", input="i: pivotal\ni\n4\n")
    assert "--reviewer NAME" in run_cli("screen", "refs.csv").err
    shown = run_cli("screen", "refs.csv", "--reviewer", "bob", input="i\ne\ne\n").err
    assert "pivotal" not in shown and "Type conflicts" in shown
    counts = screen("refs.csv", "--status")
    assert (counts["conflicts"], counts["kappa"], counts["advice"]["stop"]) == (1, pytest.approx(0.4), False)
    assert screen("refs.csv", "--list", "conflicts")[0]["decisions"] == {"ann": "included", "bob": "excluded"}
    screen("refs.csv", "--reviewer", "ann", input="conflicts\ne\nu\ni\nstage full-text\ne\n5\ni\n")
    outputs = ("--diagram", "flow.svg", "--methods", "methods.txt")
    counts = screen("refs.csv", "--reviewer", "bob", "--stage", "full-text", *outputs, input="2: rats\ni\n")
    assert (counts["included"], counts["studies"], counts["reasons"]) == (2, 1, {"Wrong intervention": 1})
    assert "Wrong intervention" in Path("flow.svg").read_text()
    assert "kappa 0.40" in Path("methods.txt").read_text()


def test_doubtful_pairs_are_shown_side_by_side_joined_and_split_again(screen, run_cli):
    assert screen("twins.csv", "--status")["possible_duplicates"] == 1
    shown = run_cli("screen", "twins.csv", input="duplicates\ns\ncopies\n").err
    assert "≠ year" in shown and "2. From twins.csv" in shown
    counts = screen("twins.csv", input="split 2\ni\n")
    assert (counts["records"], counts["included"], counts["possible_duplicates"]) == (2, 1, 0)


def test_sources_are_named_listed_and_removed(screen):
    screen("refs.csv", "--database", "Scopus", "--date", "2024-03-31", "--status")
    assert screen("refs.csv.esir", "twins.csv", "--status")["databases"] == {"Scopus": 3, "twins.csv": 2}
    (source,) = screen("refs.csv", "twins.csv", "--remove", "twins.csv", "--list", "sources")
    assert (source["name"], source["date"]) == ("refs.csv", "2024-03-31")


def test_the_same_command_does_not_overwrite_a_filled_in_export(screen, run_cli):
    command = ("refs.csv", "--status", "--export", "dec.csv")
    screen(*command)
    Path("dec.csv").write_text(filled := Path("dec.csv").read_text().replace("Ivy,,", "Ivy,,yes"))
    assert (run_cli("screen", *command).code, Path("dec.csv").read_text()) == (2, filled)
    assert screen("refs.csv", "dec.csv", "--status")["included"] == screen(*command)["included"] == 1


@pytest.mark.parametrize("arguments", ["refs.csv.esir --name bees", "refs.csv --name rofs.x", "refs.csv"])
def test_a_mistyped_name_never_starts_a_review_in_silence(screen, run_cli, arguments):
    screen("refs.csv", "--name", "roofs.x", "--status")
    assert "'roofs.x'" in run_cli("screen", *arguments.split(), "--status").err


def test_a_name_that_is_one_slip_away_takes_new(screen, run_cli):
    screen("refs.csv", "--status")
    assert run_cli("screen", "refs.csv", "--name", "screenign", "--status").code == 2
    assert [review.name for review in esir.open("refs.csv.esir").reviews()] == ["screening"]
    assert screen("refs.csv", "--name", "screenign", "--new", "--status")["records"] == 3


def test_a_review_can_start_empty_and_change_its_criteria(screen, run_cli):
    assert not screen("--new", "--query", "ivy", "--status")["advice"]["stop"]
    shown = run_cli("screen", "screening.esir", "refs.csv", "--query", "oak", input="find fer\n").err
    assert "They were: ivy" in shown and shown.index("Oak") < shown.index("unscreened  Fern")


@pytest.fixture
def sitting():
    """A real process that has shown its first record, and waits for an answer."""
    command = [sys.executable, "-m", "esir", "screen", "refs.csv", "--query", "ivy", "--export", "dec.csv"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as child:
        assert any("Record 1" in line for line in child.stderr)
        yield child


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM])
def test_a_signal_loses_no_decision_and_still_writes_the_export(sitting, number):
    print("i", file=sitting.stdin, flush=True)
    assert any("Record 2" in line for line in sitting.stderr)
    sitting.send_signal(number)
    assert sitting.wait() == 128 + number
    assert "Ivy,,included" in Path("dec.csv").read_text()
    assert sorted(path.name for path in Path().iterdir()) == ["dec.csv", "refs.csv", "refs.csv.esir", "twins.csv"]


def test_a_decision_that_was_made_meanwhile_is_not_replaced_unseen(sitting):
    with esir.Screening.open("refs.csv.esir") as other:
        other.decide(id := other.find("Ivy"), "included")
        assert "decided otherwise meanwhile" in sitting.communicate("e\n")[1]
        assert other.standing(id).status == "included"


def test_the_page_starts_an_empty_review_when_no_file_is_named():
    command = [sys.executable, "-m", "esir", "screen", "--web", "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as child:
        assert any("http://127.0.0.1" in line for line in child.stderr)
        child.terminate()
    assert [review.name for review in esir.open("screening.esir").reviews()] == ["screening"]


def test_a_known_record_starts_a_review_under_a_new_name(screen):
    with esir.create("news") as index:
        index.add([esir.Document("a", "moss"), esir.Document("b", "ivy")])
        index.review("moss", name="first").mark("a", "relevant")
    for name, option, count in (("walls", "--include", "included"), ("ferns", "--exclude", "excluded")):
        assert screen("--index", "news", "--name", name, option, "a", "--status")[count] == 1
    assert screen("--index", "news", "--name", "later", "--prior", "news", "--prior-name", "first", "--status")


def test_two_terminals_without_names_get_their_own_records_and_undo(screen):
    screen("refs.csv", "--status")
    with esir.Screening.open("refs.csv.esir") as screening:
        with seated(screening) as first, seated(screening) as second:
            record = first.next()
            assert second.next().id != record.id
            first.decide(record.id, "included")
            assert second.undo() is None
        with seated(screening) as later:
            assert later.undo().id == record.id
