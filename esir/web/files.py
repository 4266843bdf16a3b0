"""The routes that take reference files in, and give a review out as a file."""

import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from logging.handlers import BufferingHandler
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from threading import get_ident
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from esir import limits
from esir.errors import InputError
from esir.formats import write_references, write_table
from esir.review import Review
from esir.screening import Screening
from esir.screening.export import GROUPS
from esir.threads import ForkSafeLock
from esir.web import cards
from esir.web.requests import ForReview, Json
from esir.web.screening import ForScreening, RecallTarget
from esir.web.state import State

router = APIRouter()
Format = Literal["ris", "csv", "tsv", "xlsx"]
_SELECTIONS = {
    "all": GROUPS,
    "screened": tuple(group for group in GROUPS if group != "unscreened"),
    "included": ("included",),
    "included-and-maybe": ("included", "maybe"),
    "full-text-included": ("full-text-included",),
}
_MARK_COLUMNS = ("id", "title", "text", "verdict", "round", "note")
_WARNINGS_SHOWN = 5
_DRAWING = ForkSafeLock()  # matplotlib is not safe across threads


class Upload(ForScreening):
    """A file's name, where it is from, and how to read it."""

    name: str
    database: str | None = None
    date: str | None = None
    title_column: str | None = None
    text_column: str | None = None
    labels: str | None = None
    format: str | None = None
    encoding: str | None = None


class RecordsExport(ForScreening):
    """Which of a screening's records to write."""

    format: Format
    only: Literal["all", "screened", "included", "included-and-maybe", "full-text-included"] = "all"


class MarksExport(ForReview):
    """Which of a feedback review's documents to write."""

    format: Format
    only: Literal["judged", "relevant"] = "judged"


class Figure(ForScreening):
    """Which figure to draw."""

    figure: Literal["curve", "diagram"]
    format: Literal["png", "svg", "pdf"]


@router.post("/screening/upload", max_body_size=limits.UPLOAD_BYTES)
async def upload(state: State, request: Request, sent: Annotated[Upload, Query()]) -> Json:
    """Add one file, which is the request's body. It is streamed to disk, and cut off at the limit."""
    screening = await run_in_threadpool(sent.screening, state)
    with _scratch() as folder:
        # Screening records a file's name as the source of its records. Any folder in the name is dropped.
        path = folder / PureWindowsPath(sent.name).name
        try:
            with path.open("xb") as file:
                async for chunk in request.stream():
                    file.write(chunk)
        except (OSError, ValueError, ClientDisconnect) as error:
            cause = getattr(error, "strerror", None) or str(error) or "the upload was broken off"
            raise InputError(f"cannot take the file {sent.name[:100]!r}: {cause}.") from error
        options = sent.model_dump(exclude={*ForScreening.model_fields, "name"}, exclude_none=True)
        return {"message": await run_in_threadpool(_add, screening, path, options)}


@router.get("/screening/export")
def export_records(state: State, asked: Annotated[RecordsExport, Query()]) -> Response:
    """Records with their decisions."""
    return _download(asked.format, lambda path: asked.screening(state).export(path, only=_SELECTIONS[asked.only]))


@router.get("/screening/figure")
def figure(state: State, asked: Annotated[Figure, Query()]) -> Response:
    """The recall curve or the PRISMA flow diagram."""
    screening = asked.screening(state)
    with _DRAWING:
        return _download(asked.format, screening.plot if asked.figure == "curve" else screening.diagram)


@router.get("/screening/methods")
def methods(state: State, asked: Annotated[RecallTarget, Query()]) -> Json:
    """A paragraph for a paper's methods section."""
    return {"text": asked.screening(state).methods(recall=asked.recall, confidence=state.rule.confidence)}


@router.get("/feedback/export")
def export_marks(state: State, asked: Annotated[MarksExport, Query()]) -> Response:
    """The marked documents."""
    return _download(asked.format, lambda path: _write_marks(state.review(asked.review), asked.only, path))


def _write_marks(review: Review, only: str, path: Path) -> None:
    marks = {mark.id: mark for mark in review.marks() if only in ("judged", mark.verdict)}
    found = review.corpus().documents(list(marks))
    documents = [found[id] for id in marks if id in found]
    added = {id: {"verdict": it.verdict, "round": it.round, "note": it.note} for id, it in marks.items()}
    if path.suffix == ".ris":
        write_references(path, documents, added)
        return
    fields = list(dict.fromkeys(key for document in documents for key in cards.fields_of(document)))
    header = [*_MARK_COLUMNS, *(f"{key} (original)" if key in _MARK_COLUMNS else key for key in fields)]
    rows = ([it.id, it.title, it.text, *added[it.id].values(), *map(it.metadata.get, fields)] for it in documents)
    write_table(path, header, rows)


def _add(screening: Screening, path: Path, options: Json) -> str:
    with _warnings(path.parent) as warnings:
        added = screening.add(path, **options)
    return " ".join([_without(path.parent, str(added)), *warnings])


def _download(suffix: str, write: Callable[[Path], object]) -> Response:
    with _scratch() as folder, _warnings(folder) as warnings:
        write(path := folder / f"export.{suffix}")
        content = path.read_bytes()
    headers = {"Content-Disposition": f'attachment; filename="{path.name}"', "Esir-Warning": quote(" ".join(warnings))}
    return Response(content, media_type="application/octet-stream", headers=headers)


@contextmanager
def _warnings(folder: Path) -> Iterator[list[str]]:
    """Gathers the warnings that this thread logs, since the person may never see the server's terminal."""
    log, handler, thread = logging.getLogger("esir"), BufferingHandler(sys.maxsize), get_ident()
    handler.addFilter(lambda record: record.thread == thread and record.levelno >= logging.WARNING)
    log.addHandler(handler)
    messages: list[str] = []
    try:
        yield messages
    finally:
        log.removeHandler(handler)
    messages += [_without(folder, record.getMessage()) for record in handler.buffer[:_WARNINGS_SHOWN]]


@contextmanager
def _scratch() -> Iterator[Path]:
    """A temporary folder, whose name is kept out of messages: people know their file by its own name."""
    with TemporaryDirectory(prefix="esir-") as folder:
        try:
            yield Path(folder)
        except InputError as error:
            raise InputError(_without(Path(folder), str(error))) from error


def _without(folder: Path, message: str) -> str:
    return message.replace(f"{folder}{os.sep}", "")
