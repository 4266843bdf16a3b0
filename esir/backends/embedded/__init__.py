"""An index in a folder: immutable, memory-mapped segments, and a manifest that names the live ones."""

from esir.backends.embedded.backend import EmbeddedBackend

__all__ = ["EmbeddedBackend"]
