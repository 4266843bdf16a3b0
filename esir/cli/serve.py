"""`esir serve`."""

from typing import Any

import click

from esir.cli.options import index_argument
from esir.index import Index
from esir.web import serve


@click.command("serve")
@index_argument
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), help="By default 8765, or a free one when that is busy.")
@click.option("--review", metavar="NAME", help="Open the page on this saved review.")
@click.option("--reviewer", metavar="NAME", default="", help="In screening, the name to decide under.")
@click.option("--allow-host", "allow_hosts", metavar="NAME", multiple=True, help="Another name for this machine.")
@click.option("--open", "open_browser", is_flag=True, help="Open the page in a browser.")
@click.option("--recall", default=0.95, show_default=True, help="In screening, the recall to stop at.")
@click.option("--confidence", default=0.95, show_default=True, help="How sure of it to be.")
def command(index: Index, **settings: Any) -> None:
    """Search, judge and screen INDEX in a web page."""
    serve(index, **settings)
