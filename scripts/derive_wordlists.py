"""Derive the lemma table and the stop lists in esir/text/data from NLTK: python -m scripts.derive_wordlists"""

from itertools import groupby
from pathlib import Path

from esir.text import languages
from esir.text.wordlists import DATA
from scripts.nltk_corpora import use_corpora


def lemma_table() -> str:
    """Every word of ASCII letters and digits that the lemmatiser changes, with its lemma; a paragraph an initial."""
    from nltk.corpus import wordnet
    from nltk.stem import WordNetLemmatizer

    # The lemmatiser applies one rule or one exception, so running those backwards finds all that it can change.
    rules = wordnet.MORPHOLOGICAL_SUBSTITUTIONS[wordnet.NOUN]
    forms = {
        noun.removesuffix(singular) + plural
        for noun in wordnet.all_lemma_names(wordnet.NOUN)
        for plural, singular in rules
        if noun.endswith(singular)
    }
    forms.update(line.split()[0] for line in wordnet.raw("noun.exc").splitlines())
    lemmatize = WordNetLemmatizer().lemmatize
    words = sorted(form for form in forms if form.isalnum() and form[0].isalpha())
    lines = [f"{word} {lemma}" for word in words if (lemma := lemmatize(word)) != word]
    return "\n\n".join("\n".join(paragraph) for _, paragraph in groupby(lines, key=lambda line: line[0])) + "\n"


def derive() -> dict[Path, str]:
    """The text of each derived file, by its path within the data folder."""
    use_corpora()
    from nltk.corpus import stopwords, wordnet

    files = {
        Path("lemmas.txt"): lemma_table(),
        Path("lemmas.LICENSE"): wordnet.license(),
        Path("stopwords", "README"): stopwords.readme(),
    }
    for language in set(languages()) & set(stopwords.fileids()):
        words = sorted({word.strip() for word in stopwords.words(language)})
        files[Path("stopwords", f"{language}.txt")] = "".join(f"{word}\n" for word in words)
    return files


def main() -> None:
    """Write the files."""
    for name, text in derive().items():
        (DATA / name).parent.mkdir(parents=True, exist_ok=True)
        (DATA / name).write_text(text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
