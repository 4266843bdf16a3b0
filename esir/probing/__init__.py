"""Probes word vectors for a property, and measures how much of it comes from evidence in the corpus."""

from esir.probing.classifier import Scores, probe
from esir.probing.evidence import COLOURS, Evidence, Removal, put_back, remove_evidence
from esir.probing.experiment import run_experiment
from esir.probing.lists import Coverage, Lists, read_lists
from esir.probing.planted import planted_corpus
from esir.probing.report import save_report
from esir.probing.results import Results
from esir.probing.sentences import Sentences, split_sentences
from esir.probing.sources import read_texts
from esir.probing.training import Word2Vec, train_vectors
from esir.probing.vectors import encode_words, read_vectors

__all__ = [
    "COLOURS",
    "Coverage",
    "Evidence",
    "Lists",
    "Removal",
    "Results",
    "Scores",
    "Sentences",
    "Word2Vec",
    "encode_words",
    "planted_corpus",
    "probe",
    "put_back",
    "read_lists",
    "read_texts",
    "read_vectors",
    "remove_evidence",
    "run_experiment",
    "save_report",
    "split_sentences",
    "train_vectors",
]
