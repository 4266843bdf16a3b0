"""Installed away from the checkout, the package has all its files and the demo runs."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGED = ("esir", "mappings")


def run(*command, **options):
    ran = subprocess.run(command, capture_output=True, text=True, **options)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran


def files(folder):
    return {it.relative_to(folder) for it in folder.rglob("*") if it.is_file() and "__pycache__" not in it.parts}


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_from_an_installed_package(tmp_path, source):
    copy, site = tmp_path / "source", tmp_path / "site"
    for name in PACKAGED:
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    if source == "wheel":
        run(sys.executable, "-m", "build", "--no-isolation", cwd=copy)  # by way of the source distribution
        (requirement,) = copy.glob("dist/*.whl")
    else:
        for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
            run("git", "-c", "user.name=test", "-c", "user.email=test@example.org", *step, cwd=copy)
        requirement = f"git+{copy.as_uri()}"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--target", site, requirement)

    assert files(site / "esir") == files(ROOT / "esir") | {"mappings" / it for it in files(ROOT / "mappings")}
    # With -S the editable install is out of sight, and only the dependencies are lent.
    path = os.pathsep.join([str(site), sysconfig.get_path("purelib")])
    ran = run(sys.executable, "-S", site / "bin" / "esir", "demo", cwd=tmp_path, env=os.environ | {"PYTHONPATH": path})
    assert "model-written" in ran.stdout + ran.stderr and "MAP" in ran.stdout
    assert list(tmp_path.glob("*.html"))


def test_a_package_needs_no_import_of_its_own():
    code = "import esir; print(esir.formats.read_run.__name__, hasattr(esir, 'nothing'), hasattr(esir, '__main__'))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "read_run False False\n"
