"""The words that are personal in each text column, which features and SQL may repeat."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from woodduck.reporting.privacy.contacts import ANY_CONTACT, STREET_ADDRESS
from woodduck.reporting.privacy.names import names_within
from woodduck.reporting.privacy.words import known

# A word feature is in 0.5% of the rows or more, so this many hold its word about 15 times.
SAMPLED_ROWS = 3000
# Word features look no further into a text.
_READ_LENGTH = 2000
_BETWEEN_WORDS = re.compile(r"""[\s.,;:!?()\[\]"/]+""")
_RUN = re.compile(r"[^\W_]+")
# A word is personal if this share of the texts that hold it do so within a name or a contact.
_PERSONAL_SHARE = 0.5
# The first few texts that hold a word settle it.
_JUDGED_USES = 8


def pieces(text: str) -> set[str]:
    """Return its words as word features split them, and also split at every other sign."""
    text = text[:_READ_LENGTH].lower()
    return {*_BETWEEN_WORDS.split(text), *_RUN.findall(text)} - {""}


def all_words(values: Iterable[str]) -> set[str]:
    return {piece for value in values for piece in pieces(value)} - known("titles")


def is_personal_word(word: str, texts: Sequence[str]) -> bool:
    """Whether a word of free text is mostly part of somebody's name, address or number."""
    uses: Counter[bool] = Counter()
    for text in texts:
        if word in text.lower() and word in pieces(text):
            uses[word in all_words(_personal_parts(text[:_READ_LENGTH]))] += 1
        if uses.total() >= _JUDGED_USES:
            break
    return uses[True] > 0 and uses[True] >= _PERSONAL_SHARE * uses.total()


def _personal_parts(text: str) -> list[str]:
    shapes = (*ANY_CONTACT, STREET_ADDRESS)
    return [*(found[0] for shape in shapes for found in shape.finditer(text)), *names_within(text)]
