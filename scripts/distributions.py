"""Install OpenSearch and Elasticsearch into a cache folder, on a machine that has only Python."""

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from platformdirs import site_cache_path, user_cache_path

VERSIONS = {
    "opensearch3": "3.5.0",
    "opensearch2": "2.19.1",
    "elasticsearch9": "9.2.0",
    "elasticsearch8": "8.19.21",
}
_NEWEST = {"opensearch": "opensearch3", "elasticsearch": "elasticsearch9"}
# The one Java that all four run on: Elasticsearch 9 needs 21, and OpenSearch 2 needs the security manager that 24 lost.
_JAVA = "openjdk=21"
_ELASTICSEARCH = "org.elasticsearch.distribution.integ-test-zip:elasticsearch"
# Maven Central has no security plugin for OpenSearch 3.5.
PLUGINS = {"opensearch3": ("knn",), "opensearch2": ("knn", "security")}
_COPY = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy"


class SetupError(Exception):
    """A server could not be installed or started."""


@dataclass(frozen=True, slots=True)
class Distribution:
    """An installed server."""

    product: str
    """opensearch or elasticsearch."""
    home: Path
    java_home: Path


def engine_name(name: str) -> str:
    """One of the keys of `VERSIONS`. A product's name alone means its newest version."""
    engine = _NEWEST.get(name, name)
    if engine not in VERSIONS:
        raise SetupError(f"unknown engine {name!r}. Choose from {', '.join([*_NEWEST, *VERSIONS])}.")
    return engine


def cache_folder() -> Path:
    """Where servers are installed. Root runs them as `nobody`, who cannot read root's home."""
    default = site_cache_path("esir") if os.geteuid() == 0 else user_cache_path("esir")
    return Path(os.environ.get("ESIR_SERVERS") or default / "servers").resolve()


def install(name: str) -> Distribution:
    """The engine's files, downloaded now unless the cache has them."""
    engine = engine_name(name)
    product, version = engine.rstrip("0123456789"), VERSIONS[engine]
    if product == "opensearch":
        plugins = PLUGINS[engine]
        prefix = _once("-".join([product, version, *plugins]), lambda it: _install_opensearch(it, version, plugins))
        return Distribution(product, prefix / "libexec" / "opensearch", prefix / "lib" / "jvm")
    java = _once("java-21", lambda folder: _install_conda(folder, _JAVA))
    folder = _once(f"elasticsearch-{version}", lambda folder: _install_elasticsearch(folder, version))
    return Distribution(product, folder / f"elasticsearch-{version}", java / "lib" / "jvm")


def _once(name: str, fill: Callable[[Path], None]) -> Path:
    """Fill a folder of the cache. Conda packages cannot be moved, so a marker says that the folder is whole."""
    folder = cache_folder() / name
    whole = folder / ".installed"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.parent / f"{name}.lock"):
        if not whole.exists():
            print(f"Installing {name} into {folder.parent}", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
            whole.touch()
    return folder


def _install_conda(prefix: Path, *specs: str) -> None:
    import rattler

    async def solve_and_link() -> None:
        records = await rattler.solve(["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(records, prefix, cache_dir=cache_folder() / "packages", show_progress=False)

    try:
        asyncio.run(solve_and_link())
    except Exception as error:  # rattler's errors have no base class of their own
        raise SetupError(f"could not install {' and '.join(specs)} from conda-forge: {error}") from error


def _install_opensearch(prefix: Path, version: str, plugins: Sequence[str]) -> None:
    _install_conda(prefix, f"opensearch={version}", _JAVA)
    home = prefix / "libexec" / "opensearch"
    for name in (f"opensearch-{plugin}" for plugin in plugins):
        _unpack_from_maven(f"org.opensearch.plugin:{name}:{version}.0", home / "plugins" / name)
        if (config := home / "plugins" / name / "config").is_dir():
            config.rename(home / "config" / name)


def _install_elasticsearch(folder: Path, version: str) -> None:
    _unpack_from_maven(f"{_ELASTICSEARCH}:{version}", folder)
    home = folder / f"elasticsearch-{version}"
    for program in (home / "bin").iterdir():
        program.chmod(0o755)
    for needed in ("logs", "modules", "plugins"):
        (home / needed).mkdir(exist_ok=True)


def _unpack_from_maven(artifact: str, folder: Path) -> None:
    maven, environment = shutil.which("mvn"), dict(os.environ)
    if maven is None:
        prefix = _once("maven", lambda prefix: _install_conda(prefix, "maven", _JAVA))
        maven, environment["JAVA_HOME"] = str(prefix / "bin" / "mvn"), str(prefix / "lib" / "jvm")
    with tempfile.TemporaryDirectory() as scratch:
        options = [f"-Dartifact={artifact}:zip", f"-DoutputDirectory={scratch}"]
        command = [maven, "--batch-mode", "--quiet", _COPY, *options]
        done = subprocess.run(command, cwd=scratch, env=environment, capture_output=True, text=True)
        if done.returncode:
            raise SetupError(f"Maven could not get {artifact}:\n{done.stdout}{done.stderr}")
        shutil.unpack_archive(next(Path(scratch).glob("*.zip")), folder)
