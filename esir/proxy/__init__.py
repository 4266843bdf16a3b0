"""`esir proxy`: stands in front of an engine, and gives every client one more query clause."""

from esir.errors import require_extra

DEFAULT_PORT = 9201


def serve(engine: str, *, host: str = "127.0.0.1", port: int = DEFAULT_PORT, replace_mlt: bool = False) -> None:
    """Serve until interrupted. With `replace_mlt`, `more_like_this` clauses are rewritten too."""
    require_extra("aiohttp", "web")
    from esir.proxy import server

    server.run(engine, host, port, replace_mlt)
