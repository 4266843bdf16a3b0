"""Install and run real OpenSearch and Elasticsearch servers on loopback: `python -m scripts.servers --help`."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any

import click

from scripts.distributions import VERSIONS, SetupError, install
from scripts.nodes import Node, cluster

__all__ = ["DEFAULT_ENGINES", "VERSIONS", "Node", "SetupError", "cluster", "install", "running"]

DEFAULT_ENGINES = ("opensearch3", "elasticsearch9")
_ENGINE = click.Choice(["opensearch", "elasticsearch", *VERSIONS])


@contextmanager
def running(engines: Sequence[str], **options: Any) -> Iterator[list[Node]]:
    """One node of each engine, started side by side with `Node`'s options."""
    with ExitStack() as stack:
        nodes = [stack.enter_context(closing(Node(engine, **options))) for engine in engines]
        for node in nodes:
            node.launch()
        for node in nodes:
            node.wait()
        yield nodes


@click.group()
def main() -> None:
    """Real search servers for tests, benchmarks and trying esir. With no engine named, both newest ones."""


@main.command("install")
@click.argument("engines", nargs=-1, type=_ENGINE)
def install_command(engines: tuple[str, ...]) -> None:
    """Download the servers into the cache folder."""
    for engine in engines or DEFAULT_ENGINES:
        click.echo(install(engine).home)


@main.command("start")
@click.argument("engines", nargs=-1, type=_ENGINE)
@click.option("--port", type=click.IntRange(1024, 65535), help="The port of a lone engine. By default, a free one.")
@click.option("--heap", default="1g", show_default=True, help="Java's heap, for each server.")
def start_command(engines: tuple[str, ...], port: int | None, heap: str) -> None:
    """Run the servers until Ctrl-C, and then remove their data."""
    if port and len(engines) != 1:
        raise click.UsageError("--port needs exactly one engine.")
    with running(engines or DEFAULT_ENGINES, heap=heap, port=port) as nodes:
        for node in nodes:
            click.echo(f"{node.engine} is at {node.url} (process {node.pid}, data in {node.data})", err=True)
        for name, value in _variables(nodes).items():
            click.echo(f"export {name}={value}")
        with suppress(KeyboardInterrupt):
            signal.pause()


@main.command("run", context_settings={"allow_interspersed_args": False})
@click.option("--engine", "engines", multiple=True, type=_ENGINE, help="Repeat it for several.")
@click.argument("command", nargs=-1, required=True)
def run_command(engines: tuple[str, ...], command: tuple[str, ...]) -> None:
    """Run a command with ESIR_TEST_URL set to fresh servers."""
    with running(engines or DEFAULT_ENGINES, heap="1g") as nodes:
        sys.exit(subprocess.call(command, env=os.environ | _variables(nodes)))


def _variables(nodes: Sequence[Node]) -> dict[str, str]:
    return {
        "ESIR_TEST_URL": ",".join(node.url for node in nodes),
        "ESIR_TEST_DATA": ",".join(str(node.data) for node in nodes),
    }


if __name__ == "__main__":
    # The nodes are in process groups of their own, so leave through the `with` blocks that end them.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    try:
        main()
    except SetupError as error:
        sys.exit(f"error: {error}")
