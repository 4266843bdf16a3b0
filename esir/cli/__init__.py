"""The command line: each command parses, calls the library and prints."""

from esir.cli.main import main

__all__ = ["main"]
