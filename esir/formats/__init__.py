"""Readers and writers of documents, references, topics, judgments and runs."""

from esir.formats.detection import FORMATS
from esir.formats.export import write_references
from esir.formats.qrels import read_qrels, write_qrels
from esir.formats.reading import Reading, read, read_references
from esir.formats.runs import read_run, write_run
from esir.formats.tables import read_table, write_table
from esir.formats.topics import read_topics

__all__ = [
    "FORMATS",
    "Reading",
    "read",
    "read_qrels",
    "read_references",
    "read_run",
    "read_table",
    "read_topics",
    "write_qrels",
    "write_references",
    "write_run",
    "write_table",
]
