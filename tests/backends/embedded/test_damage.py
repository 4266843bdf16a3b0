"""Damage is reported, changes no result, and can be left behind with the reviews kept."""

import errno
import json
import os
import random
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest

import esir
from esir import Document
from esir.backends.embedded import arrays

VERSION_1 = Path(__file__).parents[2] / "stored" / "embedded-1"
WORDS = ["salt", "pepper", "mace", "clove", "cumin", "sage", "dill"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs file modes and limits")


def spices():
    rng = random.Random(0)
    texts = (" ".join(rng.choices(WORDS, k=6)) for _ in range(40))
    return [Document(f"d{n}", text, "Jar", {"shelf": n % 3}, vector=[1, n]) for n, text in enumerate(texts)]


@pytest.fixture
def folder(tmp_path):
    with esir.create(tmp_path / "index", analyzer="plain") as index:
        index.add(spices())
        index.forget(documents="d1")
        index.delete("d2")
        index.review("salt", name="mine", strategy="rocchio").judge("d3", True)
    return tmp_path / "index"


USES = [
    lambda index: list(index.search("salt sage")),
    lambda index: list(index.search("dill", scheme="bm25", where={"shelf": 1})),
    lambda index: list(index.search(esir.Query({}, mode="dense", vector=(0.6, 0.8)))),
    lambda index: index.expand("mace", relevant="d5").terms,
    lambda index: index.get("d39"),
]


@pytest.mark.parametrize("pattern", ["*.segment", "*.vectors", "esir.json"])
def test_a_flipped_bit_is_reported_and_changes_no_result(monkeypatch, request, pattern):
    monkeypatch.setattr(arrays, "_BLOCK_BYTES", 64)  # so that each array is checked apart from its neighbours
    folder = request.getfixturevalue("folder")
    expected = [use(esir.open(folder)) for use in USES]
    (path,) = folder.glob(pattern)
    whole, rng = path.read_bytes(), random.Random(1)
    for place in range(0, len(whole), len(whole) // 150 + 1):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 1 << rng.randrange(8)]) + whole[place + 1 :])
        for use, result in zip(USES, expected, strict=True):
            try:
                assert use(esir.open(folder)) == result
            except (esir.StorageError, esir.FormatVersionError):
                continue
        with pytest.raises((esir.StorageError, esir.FormatVersionError)):
            esir.open(folder).info()


def test_a_merge_does_not_give_damaged_text_a_new_checksum(tmp_path):
    index = esir.create(tmp_path)
    index.add(Document("a", "salt " * 20_000))
    (path,) = tmp_path.glob("*.segment")
    path.write_bytes(path.read_bytes().replace(b"salt", b"silt", 1))
    with pytest.raises(esir.StorageError, match="damaged"):
        esir.open(tmp_path).add(Document("b", "pepper"))


@pytest.mark.parametrize("version", [1, 2])
def test_a_wrong_name_in_the_manifest_deletes_nothing(folder, tmp_path, version):
    folder = folder if version == 2 else shutil.copytree(VERSION_1, tmp_path / "old")
    manifest, segments = folder / "esir.json", set(folder.glob("*.segment"))
    manifest.write_text(manifest.read_text().replace(min(segments).name, "0" * 32 + ".segment"))
    for write in (lambda it: it.delete("d3"), lambda it: it.forget(documents="d3"), lambda it: it.upgrade()):
        with pytest.raises(esir.StorageError, match="damaged"):
            write(esir.open(folder))
    assert set(folder.glob("*.segment")) == segments


DAMAGE = {"emptied": lambda path: path.write_bytes(b""), "removed": Path.unlink}


@pytest.mark.parametrize("pattern", ["*.segment", "esir.json"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_is_rebuilt_with_its_reviews_and_tombstones(folder, run_cli, pattern, damage):
    DAMAGE[damage](next(folder.glob(pattern)))
    assert "esir drop --keep-reviews" in run_cli("search", folder, "salt").err
    assert run_cli("drop", folder, "--keep-reviews").code == 0
    index = esir.create(folder, exist_ok=True)
    assert (index.add(spices()).forgotten, index.analyzer.name) == (("d1",), "plain")
    assert index.review(name="mine").judgments().relevant == ["d3"]


def test_version_1_keeps_the_tombstones_that_its_damaged_manifest_still_shows(tmp_path):
    folder = shutil.copytree(VERSION_1, tmp_path / "old")
    (folder / "esir.json").write_text((folder / "esir.json").read_text().replace('"entries":[', '"entries":'))
    index = esir.open(folder)
    index.drop(keep_reviews=True)
    assert index.add(Document("gone", "tea")).forgotten == ("gone",) and len(index.reviews()) == 3


@posix
@pytest.mark.parametrize("option", ["--keep-reviews", "--yes"])
def test_dropping_a_damaged_index_needs_no_free_space(folder, option):
    for name in ("esir.json", "journal.sqlite")[: 1 + (option == "--yes")]:
        (folder / name).write_bytes(b"")
    script = "import resource as r, esir.cli; r.setrlimit(r.RLIMIT_FSIZE, (0, 0)); esir.cli.main()"
    subprocess.run([sys.executable, "-B", "-c", script, "drop", folder, option], check=True, capture_output=True)
    assert not folder.exists() if option == "--yes" else len(esir.open(folder)) == 0


def test_version_1_is_emptied_where_no_new_file_can_be_written(tmp_path, monkeypatch):
    def full(_descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    index = esir.open(shutil.copytree(VERSION_1, tmp_path / "old"))
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        index.drop(keep_reviews=True)
    assert len(index) == 0 and index.add(Document("gone", "tea")).forgotten == ("gone",)


def test_another_programs_file_is_not_a_damaged_index(tmp_path, run_cli):
    (tmp_path / "esir.json").write_text(json.dumps({"theme": "dark"}))
    assert "no index" in run_cli("drop", tmp_path, "--yes").err and (tmp_path / "esir.json").exists()


def test_a_commit_waits_while_a_reader_keeps_windows_from_renaming(folder, monkeypatch):
    refusals, rename = [PermissionError(13, "Access is denied")] * 2, os.replace

    def as_on_windows(source, target):
        if refusals:
            raise refusals.pop()
        rename(source, target)

    monkeypatch.setattr(os, "replace", as_on_windows)
    assert esir.open(folder).delete("d3") == ["d3"] and not refusals and "d3" not in esir.open(folder)


def modes(folder):
    return {stat.S_IMODE(path.stat().st_mode) for path in [folder, *folder.iterdir()]}


@posix
def test_an_index_is_private_until_its_owner_shares_it(folder):
    assert modes(folder) == {0o700, 0o600}
    for path in folder.iterdir():
        path.chmod(0o640)
    esir.open(folder).add(spices()[:5])
    assert modes(folder) == {0o700, 0o640}


@posix
def test_version_1_becomes_private_at_its_first_write(tmp_path):
    folder = shutil.copytree(VERSION_1, tmp_path / "old")
    subprocess.run(["chmod", "-R", "go+rX", folder], check=True)
    esir.open(folder).delete("d1")
    assert modes(folder) == {0o700, 0o600}
