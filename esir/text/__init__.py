"""Analyzers: they turn text into the terms that are indexed and searched."""

from esir.text.analyzers import get_analyzer, languages
from esir.text.protocol import Analyzer, OwnAnalyzer, Token

__all__ = ["Analyzer", "OwnAnalyzer", "Token", "get_analyzer", "languages"]
