"""The one handle that users hold."""

from esir.index.handle import Index

__all__ = ["Index"]
