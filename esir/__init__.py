"""Relevance feedback for Elasticsearch and OpenSearch: search, mark a few results, and find the rest."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from esir.corpus import Corpus as Corpus
    from esir.corpus import Explanation as Explanation
    from esir.errors import EsirError as EsirError
    from esir.errors import FormatVersionError as FormatVersionError
    from esir.errors import IndexExistsError as IndexExistsError
    from esir.errors import IndexNotFoundError as IndexNotFoundError
    from esir.errors import InputError as InputError
    from esir.errors import LimitError as LimitError
    from esir.errors import ServerError as ServerError
    from esir.errors import StorageError as StorageError
    from esir.errors import UnknownDocumentError as UnknownDocumentError
    from esir.errors import UnsupportedError as UnsupportedError
    from esir.evaluation import Report as Report
    from esir.evaluation import evaluate as evaluate
    from esir.formats import read as read
    from esir.formats import read_qrels as read_qrels
    from esir.formats import read_topics as read_topics
    from esir.index import Index as Index
    from esir.index.erasure import Receipt as Receipt
    from esir.index.sources import ClashError as ClashError
    from esir.opening import attach as attach
    from esir.opening import create as create
    from esir.opening import open as open
    from esir.records import Document as Document
    from esir.records import Hit as Hit
    from esir.records import Hits as Hits
    from esir.records import Judgments as Judgments
    from esir.records import Query as Query
    from esir.records import Topic as Topic
    from esir.review import JudgeError as JudgeError
    from esir.review import Review as Review
    from esir.screening import Screening as Screening
    from esir.strategies import Strategy as Strategy
    from esir.strategies.auto import Auto as Auto
    from esir.strategies.cal import Cal as Cal
    from esir.strategies.cal import Fastread as Fastread
    from esir.strategies.rocchio import Rocchio as Rocchio

__version__ = "0.2.0"

# Imported on first use, so that a command pays only for what it needs.
_NAMES = {
    "corpus": ("Corpus", "Explanation"),
    "errors": (
        "EsirError",
        "FormatVersionError",
        "IndexExistsError",
        "IndexNotFoundError",
        "InputError",
        "LimitError",
        "ServerError",
        "StorageError",
        "UnknownDocumentError",
        "UnsupportedError",
    ),
    "evaluation": ("Report", "evaluate"),
    "formats": ("read", "read_qrels", "read_topics"),
    "index": ("Index",),
    "index.erasure": ("Receipt",),
    "index.sources": ("ClashError",),
    "opening": ("attach", "create", "open"),
    "records": ("Document", "Hit", "Hits", "Judgments", "Query", "Topic"),
    "review": ("JudgeError", "Review"),
    "screening": ("Screening",),
    "strategies": ("Strategy",),
    "strategies.auto": ("Auto",),
    "strategies.cal": ("Cal", "Fastread"),
    "strategies.rocchio": ("Rocchio",),
}
_MODULE_OF = {name: module for module, names in _NAMES.items() for name in names}
__all__ = list(_MODULE_OF)

if not TYPE_CHECKING:

    def __getattr__(name):
        if name in _MODULE_OF:
            globals()[name] = value = getattr(import_module(f"esir.{_MODULE_OF[name]}"), name)
            return value
        if name.isalpha() and find_spec(f"esir.{name}"):
            return import_module(f"esir.{name}")
        raise AttributeError(f"module 'esir' has no attribute {name!r}")

    def __dir__():
        return __all__
