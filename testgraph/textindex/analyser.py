"""Text to terms, the same for stored text and for queries."""

import re
import threading
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import chain

import regex
import Stemmer

VERSION = 3  # raise it when stored text would get other terms, and the next start indexes everything again
MAX_TERM_LENGTH = 60
MAX_PIECES = 8  # a word with more seams is a hash or a key, and its pieces mean nothing
MAX_QUERY_TERMS = 256

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー々\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]][[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]*"
_TOKEN = regex.compile(
    rf"(?P<run>[{_UNSPACED}]+)|(?P<word>{_WORD}(?:[._:'\-]{_WORD})*(?:\+\+|#)?)|\p{{Extended_Pictographic}}", regex.V1
)
_ASCII_WORD = re.compile(r"[A-Za-z0-9]+(?:[._:'\-][A-Za-z0-9]+)*(?:\+\+|#)?")
_JOINERS = regex.compile(r"[._:\-]")
# Where `loadInvoice`, `HTTPServer` and `92GB` divide.
_SEAMS = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})|(?<=\d)(?=\p{L})|(?<=\p{L})(?=\d)")
# Marks that writers may leave out. In other scripts a mark makes another letter, as in й and が.
_OPTIONAL_MARKS = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Arabic}\p{Hebrew}])\p{Mn}+|(?<=[еЕ])\u0308|\u0301|\u0640")
# The word in `l'hôtel`, `dell'arte` and `المطعم`.
_AFTER_ARTICLE = regex.compile(r"(?:\p{L}{1,6}'|[وبكف]?ال|لل)(\p{L}{3,})")
_LONE_IDEOGRAPH = regex.compile(r"(?<!\p{Han})\p{Han}(?!\p{Han})")
_NOT_NAME = regex.compile(r"[^\p{L}\p{N}\p{M}\p{So}\s]+")
_ONLY_ALPHANUMERIC = {code: None for code in range(128) if not chr(code).isalnum()}
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "’": "'"})
_ARABIC_VARIANTS = str.maketrans("\u0671\u0649\u06cc\u06a9\u0629", "\u0627\u064a\u064a\u0643\u0647")
_HIRAGANA = {katakana: katakana - 0x60 for katakana in range(ord("ァ"), ord("ヶ") + 1)}
_SPELLED_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe"})
_STOP_WORDS = regex.compile(
    r"a|about|an|and|any|are|as|at|be|by|can|could|did|do|does|for|from|had|has|have|how|i|if|in|is|it|me|my|of|on|or|"
    r"should|so|that|the|there|this|to|was|we|were|what|when|where|which|who|why|will|with|would|you|your"
)
_stemmer, _stemmer_lock = Stemmer.Stemmer("english", 0), threading.Lock()


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFD", unicodedata.normalize("NFKC", text).casefold())
    plain = unicodedata.normalize("NFC", _OPTIONAL_MARKS.sub("", decomposed))
    return plain.translate(_PLAIN_LETTERS).translate(_ARABIC_VARIANTS).translate(_HIRAGANA)


def text_terms(text: str) -> list[str]:
    if text.isascii():  # the same, at a third of the cost
        return list(chain.from_iterable(map(_all_terms, _ASCII_WORD.findall(text))))
    terms: list[str] = []
    for run, word in _tokens(text):
        terms += [*run, *_grams(run, 2)] if run else _all_terms(word)
    return terms


def plain_terms(text: str) -> list[str]:
    """Terms that do not depend on how the text is capitalised."""
    return text_terms(fold(text))


def query_terms(query: str) -> dict[str, bool]:
    """Each term, with whether it can make a match alone. Parts of a longer word only add to a score."""
    terms: dict[str, bool] = {}
    stop_words: dict[str, bool] = {}
    for run, word in _tokens(query):
        if run:
            terms = dict.fromkeys(run, False) | terms
            terms |= dict.fromkeys([*_grams(run, 2), *_LONE_IDEOGRAPH.findall(run)] or run, True)
        elif _STOP_WORDS.fullmatch(word.lower()):
            stop_words |= dict.fromkeys(_word_terms(word), True)
        else:
            terms = dict.fromkeys(_pieces(word), False) | terms
            terms |= dict.fromkeys(_word_terms(word), True)
        if len(terms) >= MAX_QUERY_TERMS:
            break
    return dict(sorted((terms or stop_words).items(), key=lambda item: not item[1])[:MAX_QUERY_TERMS])


def query_compounds(query: str) -> list[set[str]]:
    """The pieces of words such as `PaymentGateway`. A text that has all the pieces of one matches it."""
    compounds = (set(_pieces(word)) for _, word in _tokens(query) if word)
    return [pieces for pieces in compounds if len(pieces) > 1][:MAX_PIECES]


def name_terms(name: str) -> list[str]:
    """Character trigrams of a name's words. Punctuation is dropped, so that KX-TS108W meets KXTS108W."""
    terms: list[str] = []
    for word in _NOT_NAME.sub("", fold(name)).split():
        for match in _TOKEN.finditer(word):
            terms += _grams(f"_{match[0]}_", 2 if match["run"] else 3)
    return list(dict.fromkeys(terms))


def skeleton(name: str) -> str:
    """A name without its accents, case, punctuation and spacing."""
    if name.isascii():
        return name.lower().translate(_ONLY_ALPHANUMERIC)
    return "".join(_NOT_NAME.sub("", fold(name)).split())


def snippet(text: str, terms: set[str], length: int, *, near: int = 0) -> str:
    """The stretch of the text, unchanged, that starts at the sentence holding most of the terms.

    Between sentences that hold equally many, or none, it takes the first from the offset `near` on.
    """
    if len(text) <= length:
        return text
    sentences = _sentences(length // 2).finditer(text) if terms else ()
    best = max(sentences, key=lambda one: (len(terms.intersection(text_terms(one[0]))), one.end() > near), default=None)
    start = min(best.start(), len(text) - length) if best else 0
    return ("…" if start else "") + text[start : start + length].strip() + ("…" if start + length < len(text) else "")


@cache
def _sentences(longest: int) -> regex.Pattern[str]:
    return regex.compile(rf"[^.!?。！？\n]{{1,{longest}}}")


def _grams(text: str, size: int) -> Iterator[str]:
    return (text[start : start + size] for start in range(len(text) - size + 1))


def _tokens(text: str) -> Iterator[tuple[str, str]]:
    """Each is a folded run of a script that has no spaces, or else a word as it was written."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("’", "'")
    for match in _TOKEN.finditer(text):
        if match["run"]:
            yield match[0].translate(_HIRAGANA), ""
        else:
            yield "", match[0][: MAX_TERM_LENGTH * 4]


@lru_cache(maxsize=50_000)
def _all_terms(word: str) -> tuple[str, ...]:
    word = word[: MAX_TERM_LENGTH * 4]
    return _word_terms(word) + _pieces(word)


@lru_cache(maxsize=5_000)
def _word_terms(word: str) -> tuple[str, ...]:
    """`config.py` is found whole and by its parts; `c++` is not `c`; `Köln` is both `koln` and `koeln`."""
    terms: list[str] = []
    for spelling in dict.fromkeys([fold(word), fold(word.lower().translate(_SPELLED_OUT))]):
        parts = _JOINERS.split(spelling)
        if len(parts) > 1:
            terms.append(spelling[:MAX_TERM_LENGTH])
        bare = [match[1] for match in map(_AFTER_ARTICLE.fullmatch, parts) if match]
        terms += _stems([*parts, *bare])
    return tuple(terms)


@lru_cache(maxsize=5_000)
def _pieces(word: str) -> tuple[str, ...]:
    pieces: list[str] = []
    for part in _JOINERS.split(word):
        divided = _SEAMS.split(part)
        if 1 < len(divided) <= MAX_PIECES:
            pieces += [fold(piece) for piece in divided if len(piece) > 1 or piece.isdigit()]
    return tuple(_stems(pieces))


def _stems(words: list[str]) -> list[str]:
    with _stemmer_lock:
        stems = [stem.replace("'", "") for stem in _stemmer.stemWords(words)]
    return [stem[:MAX_TERM_LENGTH] for stem in stems if stem]
