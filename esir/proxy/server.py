"""The proxy's HTTP: searches that hold a clause are rewritten, and all else is streamed through."""

import asyncio
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import unquote, urlsplit

import aiohttp
import orjson
from aiohttp import web
from multidict import CIMultiDict, MultiMapping
from yarl import URL

from esir import limits
from esir.backends.cluster.address import is_loopback
from esir.backends.cluster.connection import Connection, ResponseError
from esir.backends.cluster.url_wire import HOP_BY_HOP, tls_context
from esir.errors import EsirError, InputError, LimitError, ServerError
from esir.proxy import bodies
from esir.proxy.callers import Callers
from esir.proxy.searches import FEEDBACK, MLT, Rewriter

_SEARCH = re.compile(r"(?:/(?P<index>[^/]+))?/_(?P<endpoint>search|msearch|count)/?")
_THREADS = 16
_CONNECT_SECONDS = 5


def run(engine: str, host: str, port: int, replace_mlt: bool) -> None:
    """Serve until interrupted, and say where on standard error."""
    if "@" in engine:
        raise InputError("the proxy uses each caller's own credentials. Give the engine's URL with no login in it.")
    with suppress(KeyboardInterrupt):
        asyncio.run(_serve(Connection.from_url(engine), host, port, replace_mlt))


async def _serve(engine: Connection, host: str, port: int, replace_mlt: bool) -> None:
    session = aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, ssl=tls_context() if engine.url.startswith("https") else True),
        cookie_jar=aiohttp.DummyCookieJar(),  # a real one would send one caller's session with the next one's request
        skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
        timeout=aiohttp.ClientTimeout(sock_connect=_CONNECT_SECONDS),
        auto_decompress=False,
    )
    proxy = Proxy(engine, session, replace_mlt, local_only=is_loopback(host))
    # The log would hold queries. A caller who hangs up cancels their search, as on the engine itself.
    runner = web.ServerRunner(
        web.Server(proxy.answer, access_log=None, auto_decompress=False, handler_cancellation=True)
    )
    async with session:
        await runner.setup()
        try:
            await web.TCPSite(runner, host, port).start()
        except (OSError, UnicodeError) as error:
            raise EsirError(
                f"cannot listen on {host!r}, port {port}: {error}. Choose another --port or --host."
            ) from None
        try:
            address = URL.build(scheme="http", host=host, port=runner.addresses[0][1])
            print(f"Proxy for {engine.url} at {address}. Ctrl-C stops it.", file=sys.stderr, flush=True)
            await asyncio.Event().wait()
        finally:
            await runner.cleanup()


class Proxy:
    """Talks to one engine, always with the headers of the caller whom it serves."""

    def __init__(self, engine: Connection, session: aiohttp.ClientSession, replace_mlt: bool, local_only: bool) -> None:
        self._url, self._session = engine.url, session
        self._callers = Callers(engine)
        self._replace_mlt, self._local_only = replace_mlt, local_only
        self._clause_names = [name.encode() for name in ((FEEDBACK, MLT) if replace_mlt else (FEEDBACK,))]
        self._threads = ThreadPoolExecutor(_THREADS)

    async def answer(self, request: web.BaseRequest) -> web.StreamResponse:
        """The engine's answer, or an error in its shape."""
        try:
            # A web page could otherwise reach the engine by pointing a name of its own at 127.0.0.1.
            if self._local_only and not is_loopback(_host_of(request)):
                raise InputError("this proxy answers only to localhost. To serve other names, start it with --host.")
            if request.headers.get("Expect", "").lower() == "100-continue":
                await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
            headers = _end_to_end(request.headers)
            if request.body_exists and (path := _SEARCH.fullmatch(request.rel_url.raw_path)):
                return await self._search(request, headers, path["index"] and unquote(path["index"]), path["endpoint"])
            return await self._forward(request, headers, request.content if request.body_exists else None)
        except EsirError as error:
            body = bodies.error_body(error)
            return web.Response(body=orjson.dumps(body), status=body["status"], content_type="application/json")

    async def _search(
        self, request: web.BaseRequest, headers: CIMultiDict[str], index: str | None, endpoint: str
    ) -> web.StreamResponse:
        data = await _whole(request.content)
        plain = bodies.decompressed(data, headers.get("Content-Encoding", ""))
        if not any(name in plain for name in self._clause_names):
            return await self._forward(request, headers, data)
        caller = {name.lower(): ", ".join(headers.getall(name)) for name in headers}
        by_score = request.query.get("sort", "_score").startswith("_score")
        rewriter = Rewriter(partial(self._callers.attached, caller), self._replace_mlt and by_score, request.query)
        rewrite = bodies.of_searches if endpoint == "msearch" else bodies.of_search
        try:
            body = await asyncio.get_running_loop().run_in_executor(self._threads, rewrite, plain, index, rewriter)
        except RecursionError:
            raise LimitError("the search is nested too deeply.") from None
        except ResponseError as error:
            if error.status != 401:
                raise
            return await self._forward(request, headers, data)  # only the engine can say how to log in
        # The answer must come uncompressed if errors are to be put into it.
        for name in ("Content-Length", "Content-Encoding", *(["Accept-Encoding"] if body.errors else [])):
            headers.popall(name, None)
        warning = f'299 esir "examples not found: {len(rewriter.missing)}"' if rewriter.missing else None
        return await self._forward(request, headers, body.data, body.errors, warning)

    async def _forward(
        self,
        request: web.BaseRequest,
        headers: CIMultiDict[str],
        data: bytes | aiohttp.StreamReader | None,
        errors: dict[int, dict[str, Any]] | None = None,
        warning: str | None = None,
    ) -> web.StreamResponse:
        target = URL(f"{self._url}/{request.rel_url.raw_path_qs.removeprefix('/')}", encoded=True)
        try:
            answer = await self._session.request(
                request.method, target, headers=headers, data=data, allow_redirects=False
            )
        except aiohttp.ClientError as error:
            raise ServerError(f"no answer from the engine: {getattr(error, 'strerror', None) or error}") from None
        async with answer:
            back = _end_to_end(answer.headers)
            if warning:
                back.add("Warning", warning)
            if errors and answer.ok:
                back.popall("Content-Length", None)
                return web.Response(body=bodies.with_errors(await answer.read(), errors), headers=back)
            if answer.content.is_eof() and request.method != "HEAD":  # all of it has come, so it goes in one write
                return web.Response(body=await answer.read(), status=answer.status, reason=answer.reason, headers=back)
            response = web.StreamResponse(status=answer.status, reason=answer.reason, headers=back)
            await response.prepare(request)
            async for chunk in answer.content.iter_any():
                await response.write(chunk)
            return response


async def _whole(content: aiohttp.StreamReader) -> bytes:
    data = bytearray()
    async for chunk in content.iter_any():
        data += chunk
        if len(data) > limits.SEARCH_BYTES:
            raise LimitError(f"the search is over {limits.SEARCH_BYTES:,} bytes.")
    return bytes(data)


def _end_to_end(headers: MultiMapping[str]) -> CIMultiDict[str]:
    return CIMultiDict((name, value) for name, value in headers.items() if name.lower() not in HOP_BY_HOP)


def _host_of(request: web.BaseRequest) -> str:
    with suppress(ValueError):
        return urlsplit(f"//{request.headers.get('Host', 'localhost')}").hostname or ""
    return ""
