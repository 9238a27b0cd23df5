"""Small parts of sentences. Sentences stay plain text until the template escapes them."""

import re
from collections.abc import Iterable, Mapping, Sequence

from markupsafe import Markup, escape

from woodduck.wording.formats import count

# Unicode keeps these noncharacters for a program's own use.
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"
_NAMED = re.compile(f"{_OPEN}([^{_OPEN}{_CLOSE}]*){_CLOSE}")
_PLURAL = re.compile(r"((?<=ss)|(?<=x)|(?<=ch)|(?<=sh))es$|s$")


def named(text: str) -> str:
    """Mark a column, class or model name, so that one such as `count` isn't read as a word."""
    return f"{_OPEN}{plain(clipped(text))}{_CLOSE}"


def plain(sentence: str) -> str:
    return sentence.replace(_OPEN, "").replace(_CLOSE, "")


def as_html(sentence: str) -> Markup:
    return Markup(_NAMED.sub(r"<var>\1</var>", str(escape(sentence))))


def clipped(text: str, most: int = 200) -> str:
    """Cut the middle out of a very long value; values often differ only at their ends."""
    return text if len(text) <= most else f"{text[: most * 2 // 3]}…{text[-(most // 3) :]}"


def told_apart(labels: Sequence[str], most: int = 50) -> list[str]:
    """Shorten long labels by the words that they all start with, and then from the middle."""
    if all(len(label) <= most for label in labels):
        return list(labels)
    first, last = min(labels), max(labels)
    differs = next(
        (at for at, pair in enumerate(zip(first, last, strict=False)) if len({*pair}) > 1), 0
    )
    shared = first.rfind(" ", 0, differs) + 1
    short = [clipped(f"…{label[shared:]}" if shared else label, most) for label in labels]
    return short if len(set(short)) == len(set(labels)) else list(labels)


def listed(items: Sequence[str], joiner: str = "and", most: int = 6) -> str:
    """Write "a, b and c", and count the items past the first few."""
    if len(items) > most + 1:
        items = [*items[:most], f"{count(len(items) - most)} others"]
    return f" {joiner} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def names(items: Sequence[str], most: int = 6) -> str:
    return listed([named(item) for item in items], most=most)


def counted(amount: float, noun: str, plural: str | None = None) -> str:
    return f"{count(amount)} {noun if amount == 1 else plural or noun + 's'}"


def sentence(text: str) -> str:
    """End a phrase with a full stop, if it has none."""
    text = text.strip()
    return text if not text or text.endswith((".", "?", "!")) else text + "."


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def in_a_sentence(description: str) -> str:
    """Lower a description's first letter, unless it starts with someone's name."""
    is_name = description.startswith(("Poisson", "Tweedie"))
    return description if is_name else description[:1].lower() + description[1:]


def together(*sentences: object) -> str:
    """Join the sentences that apply; `condition and "..."` gives one that may not."""
    return " ".join(text for text in sentences if isinstance(text, str) and text)


def by_target(said: Mapping[str, Iterable[str]], *, of_all: str = "") -> list[str]:
    """Say each thing once, and whose it is. What holds for every target comes first."""
    whose: dict[str, dict[str, None]] = {}
    for target, texts in said.items():
        for text in texts:
            whose.setdefault(text, {})[target] = None
    shared = [together(of_all, text) for text, own in whose.items() if len(own) == len(said)]
    return shared + [
        f"For {names(list(own), len(own))}: {text}"
        for text, own in whose.items()
        if len(own) < len(said)
    ]


def singular(noun: str) -> str:
    """Undo a regular English plural, and leave any other word as it is."""
    if noun.endswith(("ss", "us", "is", "series", "news")):
        return noun
    return (
        re.sub(r"(?<=[^aeiou])ies$", "y", noun) if noun.endswith("ies") else _PLURAL.sub("", noun)
    )
