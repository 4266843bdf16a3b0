"""`esir serve`: the web page."""

from typing import TYPE_CHECKING

import click

from esir.cli.options import index_argument

if TYPE_CHECKING:
    from esir.index import Index


@click.command("serve")
@index_argument
@click.option("--host", default="127.0.0.1", show_default=True, help="Any address but loopback demands a token.")
@click.option("--port", type=click.IntRange(0, 65535), help="By default 8765, or a free one when that is busy.")
@click.option("--review", metavar="NAME", help="Open the page on this saved review.")
@click.option("--allow-host", "allow_hosts", metavar="NAME", multiple=True, help="Another name for this machine.")
@click.option("--open", "open_browser", is_flag=True, help="Open the page in a browser.")
def command(
    index: "Index", host: str, port: int | None, review: str | None, allow_hosts: tuple[str, ...], open_browser: bool
) -> None:
    """Search, judge and screen INDEX in a web page."""
    from esir.web import serve

    serve(index, review=review, host=host, port=port, allow_hosts=allow_hosts, open_browser=open_browser)
