"""Feedback on an index that esir did not make. Nothing in this package writes to the cluster."""

from esir.backends.cluster.attached.backend import DEPTH, AttachedBackend
from esir.backends.cluster.attached.layout import Choice

__all__ = ["DEPTH", "AttachedBackend", "Choice"]
