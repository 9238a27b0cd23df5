"""The lists in words.toml, and how text is split into words to compare with them."""

import re
import tomllib
import unicodedata
from functools import cache
from importlib.resources import files

_ACCENTS = re.compile("[\u0300-\u036f]")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "ı": "i", "đ": "d", "'": "", "’": ""})
_LETTERS = re.compile(r"[^\W\d_]+")
# Where a word ends inside customerName or HTTPServer.
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_UNSPACED = re.compile("[\u3005\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7a3]+")
# Word features look no further into a text.
READ_LENGTH = 2000
_BETWEEN_WORDS = re.compile(r"""[\s.,;:!?()\[\]"/]+""")
_RUN = re.compile(r"[^\W_]+")


@cache
def known(*lists: str) -> frozenset[str]:
    """Return the words of some lists."""
    return frozenset(folded(" ".join(_lists()[name] for name in lists)).split())


def folded(text: str) -> str:
    """Drop letter case, accents and apostrophes."""
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)


def words_in(text: str) -> list[str]:
    return _LETTERS.findall(folded(text))


def humped_words(text: str) -> list[str]:
    """Split `customerName` and `customer_name` alike."""
    return words_in(_HUMP.sub(" ", text))


def pieces(*texts: str) -> set[str]:
    """Return their words as word features split them, and also split at every other sign."""
    starts = (text[:READ_LENGTH].lower() for text in texts)
    return {p for text in starts for p in _BETWEEN_WORDS.split(text) + _RUN.findall(text)} - {""}


def is_unspaced(word: str) -> bool:
    """Whether it is in Chinese, Japanese or Korean, where words run together."""
    return _UNSPACED.fullmatch(word) is not None


@cache
def _lists() -> dict[str, str]:
    return tomllib.loads(files(__package__).joinpath("words.toml").read_text(encoding="utf-8"))
