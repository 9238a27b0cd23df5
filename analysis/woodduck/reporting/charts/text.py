"""Fit text into a drawing, without knowing which font the reader has."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache

# A line may break after a space, an underscore, a hyphen or a slash, but not inside a date.
_PIECES = re.compile(r"\d{4}-[\d-]* ?|[^ _/-]*[ _/-]|[^ _/-]+")
# XML can't hold these.
_CONTROLS = re.compile(r"[\x00-\x1f\ufffe\uffff]")


@cache
def _ems(character: str) -> float:
    """Err on the wide side of Arial, so that other sans-serif fonts fit too."""
    if unicodedata.combining(character):
        return 0.0
    if unicodedata.east_asian_width(character) in "WF" or character in "MW@%…":
        return 1.02
    if character in " iljI.,:;'|!/·":
        return 0.3
    if character in "ftr()[]-":
        return 0.38
    if character in "mw":
        return 0.88
    return 0.73 if character.isupper() or ord(character) > 0x2FF else 0.59


def text_width(text: str, size: float) -> float:
    return size * sum(map(_ems, text))


def _start(text: str, width: float, size: float) -> str:
    """Return as much of the start as fits, and at least one character."""
    used = 0.0
    for place, character in enumerate(text):
        used += size * _ems(character)
        if used > width:
            return text[: max(1, place)]
    return text


def wrap(text: str, width: float, size: float, most_lines: int = 1) -> list[str]:
    """Break text into lines. What doesn't fit is cut from the last line's middle or start."""
    rest = " ".join(_CONTROLS.sub(" ", text).split())
    lines: list[str] = []
    while text_width(rest, size) > width and len(lines) < most_lines - 1:
        fitting = _start(rest, width + size * _ems(" "), size)
        pieces = _PIECES.findall(fitting)
        line = "".join(pieces if fitting[-1] == " " else pieces[:-1]) or _start(rest, width, size)
        if text_width(line.rstrip(), size) > width:
            line = _start(rest, width, size)
        lines.append(line.rstrip())
        rest = rest[len(line) :].lstrip()
    if text_width(rest, size) > width:
        room = width - text_width("…", size)
        head = "" if lines else _start(rest, room * 0.6, size)
        tail = _start(rest[::-1], room - text_width(head, size), size)[::-1]
        rest = f"{head}…{tail}"
    return [*lines, rest]


def distinct_labels(
    labels: Sequence[str], width: float, size: float, most_lines: int = 1
) -> list[list[str]]:
    """Wrap each label, and number those that shortening would make look the same."""
    wrapped = [wrap(label, width, size, most_lines) for label in labels]
    uses = Counter(map(tuple, wrapped))
    return [
        lines if uses[tuple(lines)] == 1 else wrap(f"{label} ({place})", width, size, most_lines)
        for place, (label, lines) in enumerate(zip(labels, wrapped, strict=True), start=1)
    ]
