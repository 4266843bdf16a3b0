"""What the search box understands beyond plain words: "a phrase" and -word."""

import re
from dataclasses import dataclass

from esir import limits
from esir.corpus import Corpus
from esir.errors import InputError
from esir.index import Index
from esir.records import Scope
from esir.review import Review

_PART = re.compile(r'(?P<minus>(?<!\S)-(?=[^\W\d]|["“„]))?(?:["“„](?P<quoted>[^"“”]*)["“”]|(?P<word>[^\s"“”„]+))')
_WORD = re.compile(r"[^\W_]+")
_UNSPACED_SCRIPTS = "\u2e80"  # Chinese and Japanese, from here on, put no spaces around a word.
_SUGGESTED_WORDS = 5


@dataclass(frozen=True, slots=True)
class TypedQuery:
    """The `words` to rank by, the `phrases` that a result must hold, and the words or phrases that it must not."""

    words: str
    phrases: tuple[str, ...]
    unwanted: tuple[str, ...]

    @classmethod
    def parse(cls, text: str) -> "TypedQuery":
        """A quote that is never closed and a minus inside a word or before a number are plain text."""
        limits.check_whole("the query's length", len(text), 0, limits.QUERY_CHARACTERS)
        words, phrases, unwanted = [], [], []
        for part in _PART.finditer(text):
            said = (part["word"] or part["quoted"] or "").strip()
            if part["minus"]:
                unwanted.append(said)
            else:
                words.append(said)
                if part["quoted"]:
                    phrases.append(said)
        if unwanted and not words:
            raise InputError("a minus only leaves results out. Add a word to search for.")
        return cls(" ".join(words), tuple(filter(_WORD.search, phrases)), tuple(filter(_WORD.search, unwanted)))

    @classmethod
    def of(cls, review: Review) -> "TypedQuery":
        """A review's query with the quotes and minuses of the search box, unless a program has changed it since."""
        typed, words = cls.parse(review.settings().get("typed", "")), review.query.text
        return typed if typed.words == words else cls(words, (), ())

    @property
    def rules(self) -> list[str]:
        """The phrases and minuses, in words."""
        return [*(f"with “{said}”" for said in self.phrases), *(f"without “{said}”" for said in self.unwanted)]

    def narrow(self, corpus: Corpus) -> tuple[Corpus, bool]:
        """The corpus within the phrases and minuses, and whether the text of every candidate was checked."""
        if not self.rules:
            return corpus, True
        scope, complete = corpus.memo(self, lambda: self._scope(corpus))
        return corpus.within(scope), complete

    def _scope(self, corpus: Corpus) -> tuple[Scope, bool]:
        """The index finds the documents that hold the words. Their form and order are checked on the text."""
        terms = corpus.analyzer.terms
        unwanted_terms = {said: terms(said) for said in self.unwanted if len(_WORD.findall(said)) == 1}
        # The index alone can leave out a word that is one term. A stop word is none, and a Chinese word is several.
        forbidden = {said: found[0] for said, found in unwanted_terms.items() if len(found) == 1}
        scope = corpus.scope & Scope(
            required=frozenset(term for phrase in self.phrases for term in terms(phrase)),
            forbidden=frozenset(forbidden.values()),
        )
        complete = True
        for phrase in [*self.phrases, *(said for said in self.unwanted if said not in forbidden)]:
            holding_words = corpus.within(scope & Scope(required=frozenset(terms(phrase))))
            candidates = holding_words.search(corpus.query(f"{self.words} {phrase}", "bm25"), limits.K)
            pattern = _pattern(phrase)
            ids = frozenset(hit.id for hit in candidates if pattern.search(hit.document.content))
            scope &= Scope(among=ids) if phrase in self.phrases else Scope(excluded=ids)
            complete &= len(candidates) < limits.K
        return scope, complete


def recheck_phrases(index: Index, review: Review) -> None:
    """A review's filter lists the documents that hold a phrase, and the index may have changed since."""
    typed, saved = TypedQuery.of(review), review.corpus().scope
    if typed.rules:
        corpus, _ = typed.narrow(index.corpus().within(Scope(saved.conditions, saved.dsl)))
        if corpus.scope != saved:
            review.revise(where=corpus.scope)


def unknown_words(corpus: Corpus, text: str) -> list[str]:
    """The words of a text that no document holds."""
    tokens = list(corpus.analyzer.tokens(text))
    held = set(corpus.held(token.term for token in tokens))
    known = {(start, end) for term, start, end in tokens if term in held}
    return list(dict.fromkeys(text[start:end] for _, start, end in tokens if (start, end) not in known))


def respell(corpus: Corpus, text: str, unknown: list[str]) -> str | None:
    """The text with its unknown words spelt as the index spells them, or None when nothing is near."""
    spellings = {word: found for word in unknown[:_SUGGESTED_WORDS] if (found := corpus.suggest(word))}
    respelt = _WORD.sub(lambda word: spellings.get(word[0], word[0]), text)
    return respelt if respelt != text else None


def _pattern(phrase: str) -> re.Pattern[str]:
    """The phrase's words as they were typed, in any case, with only spaces and punctuation between them."""
    words = _WORD.findall(phrase)
    start, end = r"(?<![^\W_])" * (words[0][0] < _UNSPACED_SCRIPTS), r"(?![^\W_])" * (words[-1][-1] < _UNSPACED_SCRIPTS)
    return re.compile(start + r"[\W_]+".join(words) + end, re.IGNORECASE)
