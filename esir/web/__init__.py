"""The web page: a thin layer over `Index`, `Review` and `Screening`. Importing this needs no extra; serving does."""

from esir.web.server import serve

__all__ = ["serve"]
