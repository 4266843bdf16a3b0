"""The `esir` command: it finds the subcommand, and turns errors into one line and an exit code."""

import atexit
import gc
import io
import re
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import click

from esir import __version__
from esir.errors import EsirError, InputError
from esir.records.table import printable

COMMANDS = {
    "demo": "Index a corpus, search it, run feedback rounds and write a report.",
    "index": "Make an index, or add documents to one.",
    "search": "Search an index.",
    "similar": "Find documents like some examples.",
    "expand": "Show a query after feedback.",
    "review": "Mark results round by round, and find the rest.",
    "evaluate": "Score feedback against labels or qrels.",
    "screen": "Screen exported references for a systematic review.",
    "serve": "Open the web page.",
    "proxy": "Give any client of the engine a relevance_feedback clause.",
    "probe": "Test what word embeddings learn from evidence in a corpus.",
    "info": "Describe an index and list its reviews.",
    "history": "List or erase a user's search history.",
    "delete": "Remove documents.",
    "forget": "Erase documents or users for good.",
    "upgrade": "Move an index on to the current analyzer and format.",
    "drop": "Remove an index.",
}


def _without_logins(message: str) -> str:
    """A URL typed in the wrong place is echoed like any other bad argument, and it may hold a password."""
    return re.sub(r"(?i)(https?:/+)\S*@", r"\1", message)


class _Commands(click.Group):
    """Imports only the command that runs."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"esir.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            raise click.UsageError(_without_logins(error.format_message()), error.ctx) from None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="esir")
def esir() -> None:
    """Search, mark a few results, and find the rest.

    An INDEX is a folder, or a URL that ends in the index's name, such as http://localhost:9200/news.
    """


@contextmanager
def _exiting_on_signals() -> Iterator[None]:
    """A closed terminal or a `kill` ends the command through its `finally` blocks, which save marks and tidy up."""
    endings = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    if threading.current_thread() is not threading.main_thread():
        endings = []
    # Under nohup a signal is ignored, and stays so.
    endings = [ending for ending in endings if signal.getsignal(ending) == signal.SIG_DFL]

    def handle_with(handler: Any) -> None:
        for ending in endings:
            signal.signal(ending, handler)

    def leave(number: int, _frame: object) -> None:
        handle_with(signal.SIG_IGN)  # a closing terminal sends several, and the next must not cut the saving short
        sys.exit(128 + number)

    handle_with(leave)
    try:
        yield
    finally:
        handle_with(signal.SIG_DFL)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command, and exit with 0 for success, 2 for bad usage or input, and 1 for any other failure."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal may lack a title's letters
    if arguments is None:  # this is the process's own command line
        # By default, garbage collection takes up to a third of the time to add files to a large screening.
        # The last collection, at exit, takes a tenth of a search's time, and freezing skips it.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
    try:
        with _exiting_on_signals():
            esir.main(arguments, prog_name="esir")
    except (EsirError, OSError) as error:
        click.echo(f"error: {printable(_without_logins(str(error)))}", err=True)
        sys.exit(2 if isinstance(error, InputError) else 1)
