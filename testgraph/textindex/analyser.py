"""Text to terms, the same for stored text and for queries."""

import threading
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import regex
import Stemmer

MAX_TERM_LENGTH = 60
MAX_QUERY_TERMS = 256

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー々\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]][[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]*"
_TOKEN = regex.compile(
    rf"(?P<run>[{_UNSPACED}]+)|(?P<word>{_WORD}(?:[._:'\-]{_WORD})*(?:\+\+|#)?)|\p{{Extended_Pictographic}}", regex.V1
)
_JOINERS = regex.compile(r"[._:\-]")
_LATIN_ACCENTS = regex.compile(r"(?<=\p{Latin})\p{Mn}+")
_LONE_IDEOGRAPH = regex.compile(r"(?<!\p{Han})\p{Han}(?!\p{Han})")
_NOT_NAME = regex.compile(r"[^\p{L}\p{N}\p{M}\p{So}\s]+")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "’": "'"})
_STOP_WORDS = regex.compile(
    r"a|about|an|and|any|are|as|at|be|by|can|could|did|do|does|for|from|had|has|have|how|i|if|in|is|it|me|my|of|on|or|"
    r"should|so|that|the|there|this|to|was|we|were|what|when|where|which|who|why|will|with|would|you|your"
)
_stemmer, _stemmer_lock = Stemmer.Stemmer("english", 0), threading.Lock()


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFD", unicodedata.normalize("NFKC", text).casefold())
    return unicodedata.normalize("NFC", _LATIN_ACCENTS.sub("", decomposed)).translate(_PLAIN_LETTERS)


def text_terms(text: str) -> list[str]:
    terms: list[str] = []
    for match in _TOKEN.finditer(fold(text)):
        if run := match["run"]:
            terms += [*run, *_grams(run, 2)]
        else:
            terms += _word_terms(match[0][: MAX_TERM_LENGTH * 4])
    return terms


def query_terms(query: str) -> dict[str, bool]:
    """Each term, with whether it can make a match alone. Single characters of a longer word only add to a score."""
    terms: dict[str, bool] = {}
    stop_words: dict[str, bool] = {}
    for match in _TOKEN.finditer(fold(query)):
        if run := match["run"]:
            terms = dict.fromkeys(run, False) | terms
            terms |= dict.fromkeys([*_grams(run, 2), *_LONE_IDEOGRAPH.findall(run)] or run, True)
        else:
            kept = stop_words if _STOP_WORDS.fullmatch(match[0]) else terms
            kept |= dict.fromkeys(_word_terms(match[0][: MAX_TERM_LENGTH * 4]), True)
        if len(terms) >= MAX_QUERY_TERMS:
            break
    return dict(sorted((terms or stop_words).items(), key=lambda item: not item[1])[:MAX_QUERY_TERMS])


def name_terms(name: str) -> list[str]:
    """Character trigrams of a name's words. Punctuation is dropped, so that KX-TS108W meets KXTS108W."""
    terms: list[str] = []
    for word in _NOT_NAME.sub("", fold(name)).split():
        for match in _TOKEN.finditer(word):
            terms += _grams(f"_{match[0]}_", 2 if match["run"] else 3)
    return list(dict.fromkeys(terms))


def skeleton(name: str) -> str:
    """A name without its accents, case, punctuation and spacing."""
    return "".join(_NOT_NAME.sub("", fold(name)).split())


def snippet(text: str, terms: set[str], length: int) -> str:
    """The stretch of the text, unchanged, that starts at the sentence holding most of the terms."""
    if len(text) <= length:
        return text
    sentences = regex.finditer(rf"[^.!?。！？\n]{{1,{length // 2}}}", text) if terms else ()
    best = max(sentences, key=lambda sentence: len(terms.intersection(text_terms(sentence[0]))), default=None)
    start = min(best.start(), len(text) - length) if best else 0
    return ("…" if start else "") + text[start : start + length].strip() + ("…" if start + length < len(text) else "")


def _grams(text: str, size: int) -> Iterator[str]:
    return (text[start : start + size] for start in range(len(text) - size + 1))


@lru_cache(maxsize=50_000)
def _word_terms(word: str) -> tuple[str, ...]:
    """`config.py` is found whole and by its parts; `c++` is not `c`."""
    parts = _JOINERS.split(word)
    with _stemmer_lock:
        stems = [stem.replace("'", "") for stem in _stemmer.stemWords(parts)]
    return tuple(term[:MAX_TERM_LENGTH] for term in ([word, *stems] if len(parts) > 1 else stems) if term)
