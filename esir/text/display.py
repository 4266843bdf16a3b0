"""Shows people why a text matched: its words in place of terms, and the matches marked."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice

from esir.text.protocol import Analyzer, Token

Pieces = list[tuple[str, bool]]
"""A text in pieces, each with whether it is a match."""

# A snippet is taken from the first so many matches, so that a very long document stays cheap.
_MOST_MATCHES = 500
_ELLIPSIS = "…"
_DIGIT = re.compile(r"\d")


def highlight(analyzer: Analyzer, text: str, terms: Collection[str]) -> Pieces:
    """The whole text, with the words that give one of the terms marked. The pieces join to the text exactly."""
    return _pieces(text, _matches(analyzer, text, terms, None))


def snippet(analyzer: Analyzer, text: str, terms: Collection[str], width: int = 240) -> Pieces:
    """The passage that holds most of the terms, on one line of at most `width` characters, ellipses included.

    Where `terms` maps terms to weights, heavier terms count for more. With no match it is the start of the text.
    """
    line = " ".join(text.split())
    matches = _matches(analyzer, line, terms, _MOST_MATCHES)
    if len(line) <= width:
        return _pieces(line, matches)
    room = width - 2 * len(_ELLIPSIS)
    if room < 1:
        return _pieces(line[: max(width, 0)], [])
    start, end = _widen(line, *_best_span(matches, terms, room), room)
    before, after = _ELLIPSIS * (start > 0), _ELLIPSIS * (end < len(line))
    shift = len(before) - start
    shown = [
        Token(match.term, max(match.start, start) + shift, min(match.end, end) + shift)
        for match in matches
        if match.start < end and match.end > start
    ]
    return _pieces(before + line[start:end] + after, shown)


def surface_words(analyzer: Analyzer, texts: Iterable[str], terms: Iterable[str]) -> dict[str, str]:
    """For each term, the first word of the texts that gives it, in lower case; failing that, the term itself.

    No more texts are read once every term has a word.
    """
    words = {term: term for term in terms}
    missing = set(words)
    if not missing:
        return words
    for text in texts:
        for term, start, end in analyzer.tokens(text):
            if term in missing:
                word = text[start:end].lower()
                # In version 1 of english, "nine" is only one of the terms of "1993", and says more by itself.
                whole = word[:1].isalpha() or analyzer.name != "english" or analyzer.version > 1
                if word and (whole or term.endswith(word)) and len(word) <= 2 * len(term) + 20:
                    words[term] = word
                missing.remove(term)
                if not missing:
                    return words
    return words


def typed_numbers(analyzer: Analyzer, text: str) -> dict[str, str]:
    """The text's numbers as they were typed, by their terms, where the two differ: "2" for "two"."""
    if analyzer.name != "english" or analyzer.version < 2 or not _DIGIT.search(text):
        return {}
    typed = ((term, text[start:end]) for term, start, end in analyzer.tokens(text))
    return {term: word for term, word in typed if word != term and not word[0].isalpha()}


def _matches(analyzer: Analyzer, text: str, terms: Collection[str], limit: int | None) -> list[Token]:
    wanted = set(terms)
    if not wanted or not text:
        return []
    return list(islice((token for token in analyzer.tokens(text) if token.term in wanted), limit))


def _pieces(text: str, matches: Iterable[Token]) -> Pieces:
    pieces: Pieces = []
    done = 0
    for _, start, end in matches:
        if start > done:
            pieces.append((text[done:start], False))
        if end > max(start, done):  # spans repeat where one word gives several terms
            pieces.append((text[max(start, done) : end], True))
        done = max(done, end)
    if done < len(text):
        pieces.append((text[done:], False))
    return pieces


def _best_span(matches: Sequence[Token], terms: Collection[str], room: int) -> tuple[int, int]:
    """The first run of matches that fits and whose distinct terms weigh most."""
    weights = terms if isinstance(terms, Mapping) else dict.fromkeys(terms, 1.0)
    held: Counter[str] = Counter()
    best, span, first = float("-inf"), (0, 0), 0
    for last, match in enumerate(matches):
        held[match.term] += 1
        while first < last and match.end - matches[first].start > room:
            dropped = matches[first].term
            held[dropped] -= 1
            if not held[dropped]:
                del held[dropped]
            first += 1
        weight = sum(map(weights.__getitem__, held))
        if weight > best + 1e-9:
            best, span = weight, (matches[first].start, match.end)
    return span


def _widen(line: str, first: int, last: int, room: int) -> tuple[int, int]:
    """Fill the room around a span, with a third of it before, and cut at spaces where there are any."""
    last = min(last, first + room)
    start = max(0, min(first - (room - (last - first)) // 3, len(line) - room))
    if last <= room:
        start = 0
    end = start + room
    if start and (space := line.find(" ", start - 1, first)) >= 0:
        start = space + 1
    if end < len(line) and (space := line.rfind(" ", max(last, start + 1), end + 1)) >= 0:
        end = space
    return start, end
