"""Every error that a user can cause or meet. A message is one line: what, where, and what to do."""

import importlib
from types import ModuleType


class EsirError(Exception):
    """The base of all esir's errors."""


class InputError(EsirError, ValueError):
    """A bad argument or file. The command line exits with 2 for these, and with 1 for the rest."""


class LimitError(InputError):
    """Input past one of the limits in `esir.limits`."""


class IndexNotFoundError(InputError):
    """There is no index at that location."""


class IndexExistsError(InputError):
    """Something is already at that location, and it was left alone."""


class UnknownDocumentError(InputError):
    """The index holds no document with that id."""


class UnsupportedError(InputError):
    """This kind of index, strategy or installation cannot do that."""


class FormatVersionError(EsirError):
    """A newer esir stored this. It was left untouched."""


class StorageError(EsirError):
    """A local file could not be read or written."""


class ServerError(EsirError):
    """The cluster is out of reach, refused a request, or answered only in part."""


def require_extra(module: str, extra: str) -> ModuleType:
    """Import a module that only an optional extra installs."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise UnsupportedError(
            f"this needs the '{extra}' extra ({error.name} is missing). In esir's folder, run: pip install '.[{extra}]'"
        ) from error


def require_version(what: str, found: object, known: int) -> None:
    """Refuse a stored format that this release cannot read."""
    if not isinstance(found, int) or found > known:
        raise FormatVersionError(
            f"{what} has format version {found}, and this esir reads up to {known}. Upgrade esir; nothing was changed."
        )
