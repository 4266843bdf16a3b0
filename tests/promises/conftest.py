"""The released commit, taken from the repository's history."""

import json
import os
import subprocess
import sys
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import pytest

from tests.servers import unavailable

RELEASE = "5ae220e"
ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    """A folder with the released manual and package."""
    command = ["git", "archive", "--format=zip", RELEASE, "README.md", "docs", "esir", "mappings"]
    archive = subprocess.run(command, cwd=ROOT, capture_output=True)
    if archive.returncode:
        unavailable(f"the history lacks {RELEASE}; run `git fetch --unshallow`. {archive.stderr.decode()}")
    folder = tmp_path_factory.mktemp("release")
    ZipFile(BytesIO(archive.stdout)).extractall(folder)
    # Installing the package puts the mappings inside it.
    (folder / "mappings").rename(folder / "esir" / "mappings")
    return folder


@pytest.fixture(scope="session")
def released_python(release):
    """Makes the arguments of a Python process that imports the released package."""

    def arguments(*words):
        env = {**os.environ, "PYTHONPATH": os.pathsep.join([str(release), str(ROOT)])}
        return {"args": [sys.executable, "-P", *map(str, words)], "env": env, "text": True}

    found = subprocess.check_output(**arguments("-c", "import esir; print(esir.__file__)"))
    assert Path(found.strip()).is_relative_to(release)
    return arguments


@pytest.fixture(scope="session")
def released(released_python):
    """Calls a function of `programs` under the released package, and returns its result through JSON."""

    def call(function, *arguments):
        words = ("-m", function.__module__, function.__name__, *arguments)
        ran = subprocess.run(**released_python(*words), capture_output=True)
        assert ran.returncode == 0, ran.stderr
        return json.loads(ran.stdout)

    return call
