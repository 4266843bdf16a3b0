"""The released options, JSON keys and documented Python names are all still there."""

import re
import shutil

import numpy as np
import pytest

from esir.evaluation import sample
from tests.promises import interface


@pytest.fixture
def folders(release, tmp_path, monkeypatch):
    """Two folders with the released manual's example files: one for the release, and one for today's code."""
    monkeypatch.chdir(tmp_path)
    then = shutil.copytree(release / "docs" / "examples", tmp_path / "then")
    shutil.copy(sample.TOPICS, then / "topics.tsv")
    words = [line.partition(",")[0].replace(" ", "_") for line in (then / "is_black.csv").read_text().splitlines()]
    vectors = np.random.default_rng(0).random((len(words), 3))
    (then / "vectors.txt").write_text(
        "".join(f"{it} {x} {y} {z}\n" for it, (x, y, z) in zip(words, vectors, strict=True))
    )
    return then, shutil.copytree(then, tmp_path / "now")


def test_no_option_is_lost(released):
    assert set(released(interface.options)) - set(interface.options()) == set()


def test_the_commands_run_and_their_json_keeps_its_keys_and_types(released, folders):
    then, now = folders
    assert sorted(set(released(interface.outputs, then)) - set(interface.outputs(now))) == []


def test_no_documented_name_or_parameter_is_lost(release, released, folders):
    then, now = folders
    manual = "\n".join(page.read_text("utf-8") for page in [release / "README.md", *release.glob("docs/*.md")])
    code = re.findall(r"```.*?```|`[^`]+`", manual, re.DOTALL)
    documented = set(re.findall(r"\w+", " ".join(code)))
    promised = [name for name in released(interface.names, then) if documented.issuperset(name[1:])]
    assert ["review", "judge", "note"] in promised
    kept = interface.names(now)
    assert [name for name in promised if name not in kept] == []
