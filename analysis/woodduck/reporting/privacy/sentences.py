"""Take personal values out of the sentences that a run stored while it could still name them."""

import ast
import re
from collections.abc import Sequence

from woodduck.reporting.privacy.contacts import ANY_CONTACT
from woodduck.reporting.privacy.guard import Guard

MASKED = "a masked value"
# As Python's repr quotes text. An apostrophe inside a word opens nothing.
_QUOTED = r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_SENTENCE = re.compile(rf"(?:{_QUOTED}|[^.]|\.(?! ))*(?:\. |$)", re.DOTALL)
_AMOUNT = r"-?\d(?:[\d,.:-]*\d)?(?:e[+-]\d+| \d\d:[\d:.+]*\d)?"
_EXTENT = re.compile(rf"(?<=range \(){_AMOUNT} to {_AMOUNT}")
# A range, what a column "is", a date, or more digits in a row than a count is written with.
_OWN_AMOUNTS = re.compile(
    rf"(?:(?<=range \()|(?<=from )|(?<=against )){_AMOUNT} to {_AMOUNT}"
    rf"|(?:(?<= is )|(?<= = )){_AMOUNT}(?![\d.,]*[%\d])"
    r"|\d{4}-\d\d-\d\d(?: [\d:.+]*\d)?|(?<![\d.])\d{5,}(?:\.\d+)?"
)
_ROWS = re.compile(r" \((?:data|test) row \d[^)]* has [^)]*\)")
_CONSTANT = re.compile(r"(?<=constant: ).*(?= in every)", re.DOTALL)
# Shorter values, such as "No" or "An", are also the sentence's own words.
_SHORTEST_UNQUOTED = 3


def masked_sentences(guard: Guard, text: str, about: Sequence[str] = ()) -> str:
    """`about` names the columns that the text concerns, if that is known."""
    if about and all(map(guard.masks.is_public, about)) and guard.fewest_rows == 1:
        return text
    if len(about) == 1:
        text = _CONSTANT.sub(lambda found: guard.stand_in(about[0], found[0]) or found[0], text)
    if guard.masks.columns or guard.fewest_rows > 1:
        text = _SENTENCE.sub(lambda found: _sentence(guard, found[0], about), text)
    return without_contacts(guard.masks.without_full_names(text))


def without_contacts(text: str) -> str:
    for shape in ANY_CONTACT:
        text = shape.sub(MASKED, text)
    return text


def _subjects(guard: Guard, text: str, about: Sequence[str]) -> list[str]:
    mentioned = [n for n in about or guard.columns if n in text and re.search(_whole(n), text)]
    return mentioned or [name for name in about if name in guard.columns]


def _sentence(guard: Guard, text: str, about: Sequence[str]) -> str:
    subjects = _subjects(guard, text, about)
    masked = [name for name in subjects if name in guard.masks.columns]
    if guard.fewest_rows > 1:
        text = _EXTENT.sub("not shown", text)
    if guard.fewest_rows > 1 or masked:
        text = _ROWS.sub("", text)
    # Splitting on a group leaves the quoted parts at the odd places.
    parts = re.split(f"({_QUOTED})", text)
    parts[::2] = [_unquoted(guard, part, masked) for part in parts[::2]]
    parts[1::2] = [_quoted(guard, part, masked or subjects) for part in parts[1::2]]
    # Several rare values in a list would all read the same.
    return re.sub(r"(a rare value)(?:, \1)+", "rare values", "".join(parts))


def _whole(words: str) -> str:
    return rf"(?<!\w){re.escape(words)}(?!\w)"


def _quoted(guard: Guard, quoted: str, subjects: Sequence[str]) -> str:
    try:
        value = str(ast.literal_eval(quoted))
    except (SyntaxError, ValueError):
        value = quoted[1:-1]
    if any(value in (column.name, column.header) for column in guard.masks.inputs.values()):
        return quoted
    if subjects:
        owners = [name for name in subjects if value in guard.masks.aliases.known(name)]
        return guard.stand_in((owners or subjects)[0], value) or quoted
    # An error from the study's SQL may quote a value, and name no column.
    found = guard.masks.find([value]).values()
    return next((guard.masks.aliases.of(*one) for one in found), quoted)


def _unquoted(guard: Guard, text: str, masked: Sequence[str]) -> str:
    for name in masked:
        if guard.masks.families[name] != "text":
            text = _OWN_AMOUNTS.sub(MASKED, text)
            continue
        known = guard.masks.aliases.known(name)
        found = [value for value in known if len(value) >= _SHORTEST_UNQUOTED and value in text]
        for value in sorted(set(found) - set(guard.columns), key=len, reverse=True):
            text = re.sub(_whole(value), known[value].replace("\\", r"\\"), text)
    return text
