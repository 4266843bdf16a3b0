"""Questions at the terminal. Answers are lines, typed or piped."""

import sys
from collections.abc import Callable

import click

from esir.cli.output import say
from esir.errors import InputError, StorageError
from esir.records.table import printable


def ask(question: str) -> str | None:
    """A line from the person, or None when there is no more input."""
    click.echo(f"{question}: ", nl=False, err=True)
    line = sys.stdin.readline()
    if not (line and sys.stdin.isatty()):
        say(printable(line))
    return line.strip() if line else None


def ask_number(question: str, default: int, most: int) -> int:
    """A whole number from 1 to `most`."""
    while answer := ask(f"{question} [{default}]"):
        if answer.isdecimal() and len(answer) < 9 and 1 <= int(answer) <= most:
            return int(answer)
        say(f"Type a whole number from 1 to {most:,}.")
    return default


def ask_until(question: str, act: Callable[[str, str], bool]) -> bool:
    """Give `act` each answer's first word and its rest, until it returns True. False means that the person quit."""
    while (answer := ask(question)) is not None:
        verb, _, rest = answer.partition(" ")
        if ":" in verb and verb.partition(":")[0].isalpha():
            verb, _, rest = answer.partition(":")
        if verb.lower() in ("q", "quit", "exit"):
            break
        try:
            if act(verb.lower(), rest.strip()):
                return True
        except (InputError, StorageError) as error:
            if isinstance(error, StorageError) and not sys.stdin.isatty():
                raise  # A person can try again, but the next piped answer is meant for the next question.
            say(printable(str(error)))
    return False
