"""The routes that take reference files in, and give a review out as a file."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from logging.handlers import BufferingHandler
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from threading import Lock, get_ident
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from esir import limits
from esir.errors import InputError
from esir.screening import Screening
from esir.screening.curves import CHART_SUFFIXES
from esir.screening.export import GROUPS
from esir.web.desk import Json, TheDesk
from esir.web.reviews import Named

router = APIRouter()
Format = Literal["ris", "csv", "tsv", "xlsx", "png", "svg", "pdf"]
Selection = Literal["all", "judged", "relevant"]
_SELECTIONS = {"all": GROUPS, "judged": ("included", "maybe", "excluded"), "relevant": ("included",)}
_WARNINGS_SHOWN = 5
_DRAWING = Lock()  # matplotlib is not safe across threads


class Upload(Named):
    """A file's name, and how to read it."""

    name: str
    title_column: str | None = None
    text_column: str | None = None
    labels: str | None = None
    format: str | None = None
    encoding: str | None = None


@router.post("/screening/upload", max_body_size=limits.UPLOAD_BYTES)
async def upload(desk: TheDesk, request: Request, sent: Annotated[Upload, Query()]) -> Json:
    """Add one file, which is the request's body. It is streamed to disk, and cut off at the limit."""
    shared = await run_in_threadpool(desk.review, sent.review)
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
        options = sent.model_dump(exclude={"review", "name"}, exclude_none=True)
        return {"message": await run_in_threadpool(_add, shared.screening, path, options)}


def _add(screening: Screening, path: Path, options: Json) -> str:
    """What became of a file, with the readers' warnings: whoever sent it may never see the server's terminal."""
    log, warnings, thread = logging.getLogger("esir.formats"), BufferingHandler(sys.maxsize), get_ident()
    warnings.addFilter(lambda record: record.thread == thread)
    log.addHandler(warnings)
    try:
        added = screening.add(path, **options)
    finally:
        log.removeHandler(warnings)
    told = [str(added), *(record.getMessage() for record in warnings.buffer[:_WARNINGS_SHOWN])]
    return _without(path.parent, " ".join(told))


@router.get("/export")
def export(desk: TheDesk, review: str, format: Format, only: Selection = "all") -> Response:
    """Records with their decisions, or the recall curve."""
    screening = desk.review(review).screening
    with _scratch() as folder:
        path = folder / f"review.{format}"
        if path.suffix in CHART_SUFFIXES:
            with _DRAWING:
                screening.plot(path)
        else:
            screening.export(path, only=_SELECTIONS[only])
        content = path.read_bytes()
    headers = {"Content-Disposition": f'attachment; filename="{path.name}"'}
    return Response(content, media_type="application/octet-stream", headers=headers)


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
