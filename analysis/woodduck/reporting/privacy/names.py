"""Whether a value reads as a person's name."""

import re
from collections.abc import Iterator

from woodduck.reporting.privacy.words import humped_words, is_unspaced, known, words_in

# A title, three given names and a double surname.
_MOST_WORDS = 6
_SHORT_WORD = 3
_LETTERS_ONLY = re.compile(r"""(?:[^\W\d_]|[\s.,'’"()/&;-])+""")
_WORD = r"[^\W\d_a-z][^\W\d_]{2,}(?:[-'’][^\W\d_]+)?"
_INITIALS = r"(?:[A-Z]\. ?){1,3}"
_WITH_INITIALS = re.compile(rf"{_INITIALS}{_WORD}|{_WORD},? {_INITIALS}")
_CAPITALISED_PAIR = re.compile(rf"\b(?=({_WORD})\.? ({_WORD}))")
# Cities, districts, stations and shops in Chinese, Japanese and Korean.
_PLACE_ENDINGS = tuple("시구군동읍면도점역市区區县縣省州県町駅店")
_UNSPACED_LENGTHS = range(2, 7)


def is_name(value: str) -> bool:
    """Whether it is a known name in any order or case, or a login that is made of one."""
    words = humped_words(value)
    if not 0 < len(words) <= _MOST_WORDS:
        return False
    if is_unspaced(joined := "".join(words)):
        return _is_unspaced_name(joined)
    if known("things", "landmarks").intersection(words) - known("surnames"):
        return False
    if " " in value and not is_shaped_like_name(value):
        return False
    matches = known("given_names", "surnames").intersection(words)
    if len(words) == 1:
        # "8-Jan" and "Ed2" have one short word, and digits.
        is_code = len(words[0]) <= _SHORT_WORD and not value.isalpha()
        return (bool(matches - known("ordinary")) and not is_code) or _is_initial_and_surname(
            words[0]
        )
    titled = not known("titles").isdisjoint(words[:2])
    telling = len(matches) > 1 or bool(matches - known("ordinary"))
    return titled or telling or _WITH_INITIALS.fullmatch(value) is not None


def is_full_name(value: str) -> bool:
    """Whether it starts with a given name and goes on, as few products and places do."""
    words = words_in(value)
    return len(words) > 1 and words[0] in known("given_names") and is_name(value)


def has_both_names(value: str) -> bool:
    """Whether it is a known given name, and then a known surname."""
    return is_full_name(value) and " " in value and words_in(value)[-1] in known("surnames")


def is_shaped_like_name(value: str) -> bool:
    return len(value.split()) <= _MOST_WORDS and _LETTERS_ONLY.fullmatch(value) is not None


def names_within(text: str) -> Iterator[str]:
    """Yield each given name or title in running text, with the capitalised word after it."""
    for first, second in _CAPITALISED_PAIR.findall(text):
        if words_in(first)[0] in known("given_names", "titles"):
            yield f"{first} {second}"


def _is_initial_and_surname(word: str) -> bool:
    # With a shorter surname, ordinary words pass: "small" is not S. Mall.
    shortest = 5
    return len(word) > shortest and word[1:] in known("surnames")


def _is_unspaced_name(word: str) -> bool:
    if len(word) not in _UNSPACED_LENGTHS or word.endswith(_PLACE_ENDINGS):
        return False
    surnames = known("leading_surnames")
    # After a surname of one character comes a given name of one or two.
    return (word[0] in surnames and len(word) <= 3) or word[:2] in surnames or word[:3] in surnames
