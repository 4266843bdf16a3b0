"""`esir proxy` in a process of its own, as a user starts it."""

import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def running_proxy(engine: str, *options: str) -> Iterator[str]:
    """The proxy's URL."""
    command = [sys.executable, "-m", "esir", "proxy", engine, "--port", "0", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = process.stderr.readline()
            if not (found := re.search(r" at (http://\S+)\.", said)):
                raise RuntimeError(f"the proxy did not start: {said}{process.stderr.read()}")
            yield found[1]
        finally:
            process.terminate()
        if complaints := process.stderr.read():
            raise RuntimeError(f"the proxy complained: {complaints}")
