"""Whether a value reads as a person's name, and a word of free text as part of one."""

import re
from collections.abc import Sequence
from itertools import islice

from woodduck.reporting.privacy.contacts import ANY_CONTACT, STREET_ADDRESS
from woodduck.reporting.privacy.words import (
    READ_LENGTH,
    humped_words,
    is_unspaced,
    known,
    pieces,
    words_in,
)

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
# With a shorter surname, ordinary words pass for logins: "small" is not S. Mall.
_SHORTEST_SURNAME = 5
# A word is personal if this share of the texts that hold it do so within a name or a contact.
_PERSONAL_SHARE = 0.5
# The first few texts that hold a word settle it.
_JUDGED_USES = 8


def is_name(value: str) -> bool:
    """Whether it is a known name in any order or case, or a login that is made of one."""
    words = humped_words(value)
    if not 0 < len(words) <= _MOST_WORDS:
        return False
    if is_unspaced(joined := "".join(words)):
        return _is_unspaced_name(joined)
    things = known("things", "landmarks").intersection(words) - known("surnames")
    if things or (" " in value and not is_shaped_like_name(value)):
        return False
    matches = known("given_names", "surnames").intersection(words)
    telling = len(matches) > 1 or bool(matches - known("ordinary"))
    if len(words) == 1:
        # "8-Jan" and "Ed2" have one short word, and digits.
        is_code = len(joined) <= _SHORT_WORD and not value.isalpha()
        after_initial = len(joined) > _SHORTEST_SURNAME and joined[1:] in known("surnames")
        return (telling and not is_code) or after_initial
    titled = not known("titles").isdisjoint(words[:2])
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


def is_personal_word(word: str, texts: Sequence[str]) -> bool:
    """Whether a word of free text is mostly part of somebody's name, address or number."""
    holders = (text for text in texts if word in text.lower() and word in pieces(text))
    uses = [word in _personal_words(text[:READ_LENGTH]) for text in islice(holders, _JUDGED_USES)]
    return any(uses) and sum(uses) >= _PERSONAL_SHARE * len(uses)


def _personal_words(text: str) -> set[str]:
    """Those of contacts, and each given name or title with the capitalised word after it."""
    parts = [found[0] for shape in (*ANY_CONTACT, STREET_ADDRESS) for found in shape.finditer(text)]
    for first, second in _CAPITALISED_PAIR.findall(text):
        if words_in(first)[0] in known("given_names", "titles"):
            parts.append(f"{first} {second}")
    return pieces(*parts) - known("titles")


def _is_unspaced_name(word: str) -> bool:
    if len(word) not in _UNSPACED_LENGTHS or word.endswith(_PLACE_ENDINGS):
        return False
    surnames = known("leading_surnames")
    # After a surname of one character comes a given name of one or two.
    return (word[0] in surnames and len(word) <= 3) or word[:2] in surnames or word[:3] in surnames
