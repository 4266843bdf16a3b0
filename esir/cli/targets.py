"""Checks on the files that a command will write, made before any work goes into them."""

from collections.abc import Iterable, Sequence

from esir.errors import InputError
from esir.formats.files import FilePath, expand_home


def check_target(name: FilePath, suffixes: Sequence[str] = (), *, others: Iterable[FilePath | None] = ()) -> None:
    """Refuse a file that has none of the `suffixes`, cannot be written, or is one of the command's other files."""
    path = expand_home(name)
    if suffixes and path.suffix.lower() not in suffixes:
        raise InputError(f"cannot tell which format to write from the name {name}. Use {', '.join(suffixes)}.")
    for other in map(expand_home, filter(None, others)):
        if path.samefile(other) if path.exists() and other.exists() else path.resolve() == other.resolve():
            raise InputError(f"{name} is named twice, and writing it would lose the other. Choose another name.")
    if path.is_dir():
        raise InputError(f"{name} is a folder. Name a file.")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {name}: there is no folder {path.parent}.")
