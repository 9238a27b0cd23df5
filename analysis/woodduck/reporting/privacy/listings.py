"""Take personal values out of the SQL steps, and out of the names that repeat them."""

import re
from collections.abc import Iterator, Sequence
from types import SimpleNamespace

from woodduck.reporting.highlight import highlighted
from woodduck.reporting.privacy.contacts import has_contact
from woodduck.reporting.privacy.guard import Guard
from woodduck.reporting.privacy.sentences import MASKED, without_contacts
from woodduck.reporting.privacy.vocabulary import pieces
from woodduck.reporting.privacy.words import is_unspaced, known
from woodduck.sqltext import literal
from woodduck.warehouse.types import family_of

# Shorter literals and parts of names match somebody's initials by chance.
_SHORTEST_WORD = 3
# Shorter numbers are thresholds and sizes.
_SHORTEST_NUMBER = 5
_NEW_NAME = re.compile(r'\bas\s+"?(\w+)', re.IGNORECASE)
_WORD = re.compile(r"\w+")
_NAME_PARTS = re.compile(r"[^\W_]+")


class Listings:
    def __init__(self, guard: Guard, steps: Sequence[SimpleNamespace]) -> None:
        self._guard = guard
        self._texts = [name for name, column in guard.columns.items() if column.role == "text"]
        self._masked_text = [
            name for name in guard.masks.columns if family_of(guard.columns[name].type) == "text"
        ]
        # Each literal that can't be shown, as it is written, and what is written instead.
        self._literals: dict[str, str] = {}
        for step in steps:
            literals = {text for style, text in highlighted(step.sql) if style in ("s", "n")}
            judge = self._in_generated if step.generated else self._in_study
            self._literals |= {text: literal(alias) for text, alias in judge(sorted(literals))}
        names = [name for step in steps for name in _NEW_NAME.findall(step.sql)]
        self.renamed = self._renamed([name for name in names if name not in guard.columns])

    def sql(self, sql: str) -> str:
        return "".join(self._piece(style, text) for style, text in highlighted(sql))

    def with_new_names(self, text: str) -> str:
        if not self.renamed:
            return text
        return _WORD.sub(lambda word: self.renamed.get(word[0], word[0]), text)

    def _piece(self, style: str, text: str) -> str:
        if style in ("s", "n"):
            return self._literals.get(text, text)
        if style == "c":
            text = without_contacts(text)
        if style == "c" or '"' in text:
            text = self._guard.masks.without_full_names(text)
        return self.with_new_names(text)

    def _in_generated(self, literals: Sequence[str]) -> Iterator[tuple[str, str]]:
        """woodduck writes two kinds of value: a word between spaces, and a class of the target."""
        guard = self._guard
        classes = set(guard.db.values("select label from target_classes"))
        for written in literals:
            value = _value(written)
            if value in classes and written.startswith("'"):
                aliases = [guard.stand_in(guard.target, value)]
            elif value.strip() and value == f" {value.strip()} ":
                word = value.strip()
                holders = [name for name in self._texts if self._has_word(name, word)]
                aliases = [guard.stand_in(name, word) for name in holders]
            else:
                continue
            yield from ((written, alias) for alias in aliases if alias)

    def _has_word(self, name: str, word: str) -> bool:
        if len(self._texts) == 1:
            return True
        return any(word in text.lower() for text in self._guard.masks.texts(name))

    def _in_study(self, literals: Sequence[str]) -> Iterator[tuple[str, str]]:
        masks = self._guard.masks
        values = {
            written: value
            for written in literals
            if len(value := _value(written)) >= _shortest(written, value)
        }
        whole = masks.find(values.values())
        for written, value in values.items():
            if found := whole.get(value.strip().lower()):
                yield written, masks.aliases.of(*found)
            elif holder := self._holder(value):
                yield written, masks.aliases.of(holder, value)
            elif has_contact(value):
                yield written, MASKED

    def _holder(self, value: str) -> str | None:
        """Return the masked column that has one of a pattern's words, as in '%Novak%'."""
        words = {word for word in pieces(value) if len(word) >= _shortest("'", word)}
        words -= known("kinds", "filler")
        holders = (n for n in self._masked_text if not words.isdisjoint(self._guard.masks.words(n)))
        return next(holders, None) if words else None

    def _renamed(self, names: Sequence[str]) -> dict[str, str]:
        """Cut each name, such as name_has_novak, where it starts to repeat a masked literal."""
        hidden = {part for text in self._literals for part in _NAME_PARTS.findall(text.lower())}
        stems = {part for name in self._guard.columns for part in _NAME_PARTS.findall(name.lower())}
        renamed: dict[str, str] = {}
        for name in dict.fromkeys(names):
            parts = name.split("_")
            # A column's own words stay, unless they stand where a word feature has its word.
            telling = [
                part.lower() in hidden and (part.lower() not in stems or "has" in parts[:place])
                for place, part in enumerate(parts)
            ]
            if any(telling):
                kept = parts[: telling.index(True)]
                renamed[name] = "_".join([*kept, "masked", str(len(renamed) + 1)])
        return renamed


def _value(written: str) -> str:
    """Return what a string or a number stands for."""
    quoted = re.fullmatch(r"\w?'(.*)'", written, re.DOTALL)
    return quoted[1].replace("''", "'") if quoted else written


def _shortest(written: str, value: str) -> int:
    if written[0].isdecimal() or value.isdecimal():
        return _SHORTEST_NUMBER
    return 2 if is_unspaced(value) else _SHORTEST_WORD
