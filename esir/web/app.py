"""Puts the page together: its files, its routes, its errors and its guard."""

import importlib
import mimetypes

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.types import ASGIApp

from esir.errors import EsirError, InputError, ServerError, StorageError
from esir.index import Index
from esir.review.stopping import StoppingRule
from esir.web import feedback, files, history, marks, records, reviews, screening, search
from esir.web.access import Access
from esir.web.guard import STATIC, Guard, refusal
from esir.web.requests import REQUEST_BYTES
from esir.web.state import ReviewGoneError, ServerState

# The page keeps a judgment and sends it again after a 502 or 503.
_STATUSES = ((ReviewGoneError, 404), (InputError, 400), (ServerError, 502), (StorageError, 503), (EsirError, 500))


def create_app(
    index: Index, access: Access, review: str | None = None, rule: StoppingRule | None = None, reviewer: str = ""
) -> ASGIApp:
    """The ASGI application for one index. Its JSON routes are the page's own, and may change with it."""
    state = ServerState(index, review, rule or StoppingRule(), reviewer)
    # Threads that import these packages at the same moment can each meet the other's half-made modules.
    importlib.import_module("sklearn.manifold")
    # Windows' registry often calls scripts text/plain, and browsers refuse a module of that type.
    mimetypes.add_type("text/javascript", ".js")

    app = FastAPI(openapi_url=None, max_body_size=REQUEST_BYTES)
    app.state.server = state
    for routes in (search, history, reviews, marks, feedback, screening, records, files):
        app.include_router(routes.router, prefix="/api")
    app.mount("/static", StaticFiles(directory=STATIC))
    app.add_api_route("/", _page)
    for kind in (EsirError, RequestValidationError, Exception):
        app.add_exception_handler(kind, _explain)
    return Guard(app, access, state.identity)


def _page() -> Response:
    return FileResponse(STATIC / "index.html")


def _explain(_request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return refusal(400, f"The request's {first['loc'][-1]} is not valid: {first['msg']}.")
    for kind, status in _STATUSES:
        if isinstance(error, kind):
            message = str(error)
            first_word = message.partition(" ")[0]
            # A file's name keeps its case.
            return refusal(status, message[0].upper() + message[1:] if first_word.isalpha() else message)
    return refusal(500, "Something went wrong in esir. The terminal that runs it has the details.")
