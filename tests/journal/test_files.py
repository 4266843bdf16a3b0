"""The journal's file when things go wrong around it."""

import os
import random
import signal
import stat
import subprocess
import sys

import pytest

import esir
from esir.backends.home import journal_path
from esir.journal import History, Journal
from tests.corpora import documents_of


@pytest.fixture
def folder(tmp_path):
    with esir.create(tmp_path / "index", analyzer="plain") as index:
        index.add(documents_of("tea oolong", "tea cup", "tea pot", "wall"))
        review = index.review("tea", name="tea", strategy="rocchio", user="u1")
        review.judge("d1", True, note="green")
        review.judge("d2", False)
        review.ban("cup")
    return tmp_path / "index"


def contents(folder):
    with esir.open(folder) as index:
        review = index.review(name="tea")
        return index.reviews(), review.marks(), review.steering(), review.query, index.history("u1")


def test_a_flipped_bit_is_reported_or_changes_nothing(folder):
    path, expected = folder / "journal.sqlite", contents(folder)
    whole, chance, reported = path.read_bytes(), random.Random(0), 0
    used = [at for at, byte in enumerate(whole) if byte]
    for at in chance.sample(used, 100) + chance.sample([at for at in used if at > 8192], 100):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << chance.randrange(8)]) + whole[at + 1 :])
        try:
            assert contents(folder) == expected
        except (esir.StorageError, esir.FormatVersionError):
            reported += 1
    assert reported > 150


@pytest.mark.parametrize("size", [0, 50, 8192])
def test_a_cut_journal_is_reported_and_left_alone_but_can_be_dropped(folder, size):
    os.truncate(folder / "journal.sqlite", size)
    index = esir.open(folder)
    for use in (index.reviews, lambda: index.review("wall", name="new")):
        with pytest.raises(esir.StorageError, match="sqlite is damaged"):
            use()
    assert (folder / "journal.sqlite").stat().st_size == size and index.search("wall").ids == ["d4"]
    index.drop()
    assert not folder.exists()


@pytest.mark.skipif(os.name == "nt", reason="modes are POSIX's")
def test_only_the_owner_can_read_a_journal_or_list_its_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("ESIR_HOME", str(tmp_path / "home"))
    journal = Journal(journal_path("an index"))
    History(journal).record("u1", query="private")
    made = [tmp_path / "home", *(tmp_path / "home").rglob("*")]
    assert {"-wal", "-shm"} <= {path.name[-4:] for path in made}
    assert not [path for path in made if stat.S_IMODE(path.stat().st_mode) & 0o077]


def test_a_journal_that_cannot_be_written_is_read_without_touching_its_folder(folder, monkeypatch):
    expected = contents(folder)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    monkeypatch.setattr(os, "access", lambda *_: False)  # Modes do not stop root, under which tests may run.
    index = esir.open(folder)
    assert (index.reviews(), index.history("u1")) == (expected[0], expected[-1])
    with pytest.raises(esir.StorageError, match="readonly"):
        index.clear_history("u1")
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


_FORKING = """
import os, signal, sys, threading, esir
index = esir.open(sys.argv[1])
reviews, stop = [index.review(name="tea", user="u1"), index.review("tea", user="u1")], threading.Event()
def judge(review):
    while not stop.wait(0.001):
        review.judge("d3", True), review.undo()
threads = [threading.Thread(target=judge, args=[review]) for review in reviews]
[thread.start() for thread in threads]
codes = []
for _ in range(8):
    stop.wait(0.01)
    if not (child := os.fork()):
        signal.alarm(20)
        [review.judge("d4", True) for review in reviews]
        os._exit(0)
    codes.append(os.waitpid(child, 0)[1])
stop.set()
sys.exit(any(codes))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_forked_while_other_threads_judge_can_judge(folder):
    subprocess.run([sys.executable, "-c", _FORKING, folder], check=True, timeout=120)
    assert esir.open(folder).review(name="tea").judgments().labels["d4"]


@pytest.mark.skipif(os.name == "nt", reason="signals are POSIX's")
@pytest.mark.parametrize(("ending", "export"), [("SIGTERM", True), ("SIGHUP", True), ("SIGHUP", False)])
def test_a_signal_does_not_lose_an_unnamed_review(folder, tmp_path, ending, export):
    options = ["--rounds", "3", "-k", "2", "--strategy", "rocchio", *(["--export", tmp_path / "marks.csv"] * export)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-m", "esir", "review", folder, "tea", *options], **pipes) as process:
        process.stdin.write(b"1\n")
        process.stdin.flush()
        assert any(b"Round 1" in line for line in process.stderr)
        process.stdout.close()
        process.send_signal(getattr(signal, ending))
        process.wait(60)
    saved = [(it.judged, it.relevant) for it in esir.open(folder).reviews() if it.name != "tea"]
    if export:
        assert (saved, (tmp_path / "marks.csv").read_text(encoding="utf-8").count("relevant")) == ([], 2)
    else:
        assert saved == [(2, 1)]


def test_an_export_that_was_edited_is_kept(folder, tmp_path, run_cli):
    def export():
        run_cli("review", folder, "--name", "tea", "--export", tmp_path / "marks.csv", input="1\n1\nquit\n")
        return sorted(path.name for path in tmp_path.glob("marks*"))

    assert export() == export() == ["marks.csv"]
    (tmp_path / "marks.csv").write_text("my own notes", encoding="utf-8")
    assert export() == ["marks.1.csv", "marks.csv"]
    assert (tmp_path / "marks.1.csv").read_text(encoding="utf-8") == "my own notes"
