"""Measuring feedback with a simulated user: metrics, protocols and the report."""

from esir.evaluation.experiment import evaluate
from esir.evaluation.report import Report

__all__ = ["Report", "evaluate"]
