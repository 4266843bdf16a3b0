"""`esir proxy`."""

import click

from esir import proxy


@click.command("proxy")
@click.argument("engine", metavar="URL")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=proxy.DEFAULT_PORT, show_default=True)
@click.option("--replace-mlt", is_flag=True, help="Rewrite more_like_this clauses too.")
def command(engine: str, host: str, port: int, replace_mlt: bool) -> None:
    """Stand in front of the engine at URL, and give its clients the relevance_feedback clause."""
    if not host.strip():
        raise click.UsageError("the host is blank. Use 127.0.0.1 for this machine alone, or 0.0.0.0 for the network.")
    proxy.serve(engine, host=host, port=port, replace_mlt=replace_mlt)
