"""A file as lines of text."""

import codecs
import io
import string
from collections.abc import Iterator
from itertools import chain

from more_itertools import peekable

from esir import limits
from esir.errors import InputError, LimitError
from esir.formats.sources import BLOCK_BYTES, SourceFile, log

RECORD_CHARACTERS = 8 * limits.DOCUMENT_CHARACTERS  # room for JSON's escapes and for metadata

# Telling legacy encodings apart is guesswork, so only the Western ones are considered.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252", "iso8859-1")


class NotTextError(InputError):
    """The bytes are not text, or not in the encoding that was taken."""


def _checked(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise InputError(f"unknown encoding {encoding!r}. Examples: utf-8, utf-16, cp1250, shift_jis.") from None
    return encoding


def _encoding_of(block: bytes) -> str:
    import chardet

    block = block.lstrip(string.ascii_letters.encode())  # chardet takes text that starts with OTTO for a font
    found = chardet.detect(
        block, max_bytes=len(block), include_encodings=_ENCODINGS, prefer_superset=True, compat_names=False
    )
    return found["encoding"] or "cp1252"


class TextFile:
    """A text file, read once and a block at a time. Every line end becomes a newline."""

    def __init__(self, entry: SourceFile, encoding: str | None = None) -> None:
        self.name = entry.name
        first = next(entry.blocks, b"")
        self.guessed = False  # whether Windows-1252 was assumed; the first block that is not ASCII decides
        self.small = len(first) < BLOCK_BYTES  # all of it is in `head`, so it can be read again
        self._line = 1
        self._record_line = self._record_characters = 0
        self._rest = self._decode(peekable(chain([first], entry.blocks)), encoding and _checked(encoding))
        self.head = next(self._rest).lstrip("\ufeff")  # the first block, from which the format is detected
        if "\0" in self.head[:200] and self.head.count("\0", 0, 200) > 1:
            raise NotTextError(
                f"{self.name} is not a text file. If it is UTF-16 with no byte-order mark, pass --encoding utf-16-le."
            )

    def _decode(self, blocks: "peekable[bytes]", encoding: str | None) -> Iterator[str]:
        newlines = io.IncrementalNewlineDecoder(None, translate=True)
        decoder = codecs.getincrementaldecoder(encoding or "ascii")()
        try:
            for block in blocks:
                if not encoding and not block.isascii():
                    encoding = _encoding_of(block + blocks.peek(b"")[:3])  # a block may end inside a character
                    decoder, self.guessed = codecs.getincrementaldecoder(encoding)(), not encoding.startswith("utf")
                yield newlines.decode(decoder.decode(block))
            yield newlines.decode(decoder.decode(b"", final=True), final=True)
        except UnicodeError as error:
            before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
            line = self._line + before.count(b"\n")
            raise NotTextError(
                f"{self.name}, line {line}: this is not {encoding} text. Name the encoding with --encoding."
            ) from error

    def start_record(self, line: int) -> None:
        """A parser says where each record starts, so that one that never ends is refused before it fills memory."""
        self._record_line, self._record_characters = line, -BLOCK_BYTES  # the current block may hold other records

    def pieces(self, *, warn: bool = True) -> Iterator[str]:
        """The text, in parts of any length. `warn` says so if the encoding had to be guessed."""
        for piece in chain([self.head], self._rest):
            if self.guessed and warn:
                warn_of_guess(self.name)
                warn = False
            yield piece
            self._line += piece.count("\n")
            self._record_characters += len(piece)
            if self._record_line and self._record_characters > RECORD_CHARACTERS:
                raise LimitError(
                    f"{self.name}, line {self._record_line}: "
                    f"the record is longer than the limit of {RECORD_CHARACTERS:,} characters."
                )

    def lines(self) -> Iterator[str]:
        """Each line, without its end."""
        unfinished = ""
        for piece in self.pieces():
            *finished, unfinished = (unfinished + piece).split("\n")
            if len(unfinished) > RECORD_CHARACTERS:
                raise LimitError(
                    f"{self.name}, line {self._line}: longer than the limit of {RECORD_CHARACTERS:,} characters."
                )
            yield from finished
        if unfinished := unfinished.removesuffix("\x1a"):  # DOS's end-of-file mark
            yield unfinished

    def whole(self, limit: int = limits.DOCUMENT_CHARACTERS, *, warn: bool = True) -> str:
        """All the text."""
        text = ""
        for piece in self.pieces(warn=warn):
            text += piece
            if len(text) > limit:
                raise LimitError(f"{self.name} is longer than the limit of {limit:,} characters. Split it.")
        return text


def warn_of_guess(name: str) -> None:
    """One legacy encoding cannot be told from another with certainty, so say which was taken."""
    log.warning("%s: not UTF-8, so read as Windows-1252. If letters look wrong, pass --encoding.", name)
