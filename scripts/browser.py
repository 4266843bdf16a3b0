"""Finds Chromium, or installs it, for the browser tests and benchmarks.

`python -m scripts.browser` prints its path. `ESIR_CHROMIUM` names a browser that is not on PATH.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from playwright.sync_api import Browser, Playwright, sync_playwright

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_OFFLINE = ("--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic")


class NoBrowserError(RuntimeError):
    """There is no Chromium, and none could be installed."""


def find(playwright: Playwright) -> str | None:
    """The path of a Chromium that is already here."""
    if named := os.environ.get("ESIR_CHROMIUM"):
        if not shutil.which(named):
            raise NoBrowserError(f"ESIR_CHROMIUM is {named}, which is not a program.")
        return shutil.which(named)
    return next(filter(None, map(shutil.which, (*_NAMES, playwright.chromium.executable_path))), None)


def install() -> None:
    """Install the system's package where we may, as it brings the libraries and fonts too; else Playwright's build."""
    if shutil.which("apt-get") and os.geteuid() == 0:
        packages = ["chromium", "fonts-dejavu-core"]
        commands = [["apt-get", "update"], ["apt-get", "install", "-y", "--no-install-recommends", *packages]]
    else:
        commands = [[sys.executable, "-m", "playwright", "install", "chromium"]]
    for command in commands:
        done = subprocess.run(
            command, capture_output=True, text=True, env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        )
        if done.returncode:
            raise NoBrowserError(
                f"`{' '.join(command)}` failed. Install Chromium, or set ESIR_CHROMIUM.\n{done.stderr[-2000:]}"
            )


def ensure(playwright: Playwright) -> str:
    """The path of a Chromium, installed first if need be. Parallel test workers install it once."""
    if path := find(playwright):
        return path
    with FileLock(Path(tempfile.gettempdir()) / "esir-chromium.lock"):
        if not find(playwright):
            install()
    if path := find(playwright):
        return path
    raise NoBrowserError("Chromium was installed but is not on PATH. Set ESIR_CHROMIUM.")


@contextmanager
def chromium() -> Iterator[Browser]:
    """A headless Chromium that makes no request of its own."""
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=ensure(playwright), args=_OFFLINE) as browser,
    ):
        yield browser


def main() -> None:
    """Print the browser's path."""
    with sync_playwright() as playwright:
        try:
            print(ensure(playwright))
        except NoBrowserError as error:
            sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
