"""Take personal values out of the SQL steps, and out of the names that repeat them."""

import re
from collections.abc import Iterator, Sequence

from woodduck.features.text.scoring import UNSPACED
from woodduck.reporting.highlight import highlighted
from woodduck.reporting.privacy.contacts import has_contact
from woodduck.reporting.privacy.guard import Guard
from woodduck.reporting.privacy.sentences import MASKED, without_contacts
from woodduck.reporting.privacy.words import is_unspaced, known, pieces
from woodduck.sqltext import literal
from woodduck.warehouse.targets import each_target

# Shorter literals and parts of names match somebody's initials by chance.
_SHORTEST_WORD = 3
# Shorter numbers are thresholds and sizes.
_SHORTEST_NUMBER = 5
_NEW_NAME = re.compile(r'\bas\s+"?(\w+)', re.IGNORECASE)
_WORD = re.compile(r"\w+")
_NAME_PARTS = re.compile(r"[^\W_]+")


class Listings:
    def __init__(self, guard: Guard) -> None:
        self._guard = guard
        query = "select sql, generated from sql_steps where for_features order by position"
        steps = guard.db.rows(query)
        if label := guard.relations.label:
            steps.append((label.value, False))
        for _ in each_target(guard.db):
            steps += guard.db.rows("select sql, false from own_metrics order by position")
        # Each literal that can't be shown, as it is written, and what is written instead.
        self._literals: dict[str, str] = {}
        for sql, generated in steps:
            literals = {text for style, text in highlighted(sql) if style in ("s", "n")}
            judge = self._in_generated if generated else self._in_study
            self._literals |= {text: literal(alias) for text, alias in judge(sorted(literals))}
        names = [name for sql, _ in steps for name in _NEW_NAME.findall(sql)]
        self.renamed = self._renamed([name for name in names if name not in guard.columns])
        for place, level in enumerate(guard.named_levels.levels, start=len(self.renamed) + 1):
            stem = "_".join(_NAME_PARTS.findall(level.column.lower()))
            self.renamed[level.feature] = f"{stem}_masked_{place}"
            self._literals[literal(level.value)] = literal(level.alias)

    def sql(self, sql: str) -> str:
        return "".join(self._piece(style, text) for style, text in highlighted(sql))

    def with_new_names(self, text: str) -> str:
        return _WORD.sub(lambda word: self.renamed.get(word[0], word[0]), text)

    def _piece(self, style: str, text: str) -> str:
        if style in ("s", "n"):
            return self._literals.get(text, text)
        if style == "c":
            text = without_contacts(self._guard.named_levels.shown(text))
        if style == "c" or '"' in text:
            text = self._guard.masks.without_full_names(text)
        return self.with_new_names(text)

    def _in_generated(self, literals: Sequence[str]) -> Iterator[tuple[str, str]]:
        """Besides named levels, woodduck writes words between spaces, and targets' classes."""
        guard = self._guard
        query = "select target, classes.label from run_info, target_classes as classes"
        classes = [row for _ in each_target(guard.db) for row in guard.db.rows(query)]
        for written in literals:
            value = _value(written)
            places = [place for place in classes if place[1] == value and written.startswith("'")]
            places = places or self._word_places(value)
            yield from ((written, alias) for place in places if (alias := guard.stand_in(*place)))

    def _word_places(self, value: str) -> list[tuple[str, str]]:
        """Return a word between spaces with each text column that holds it."""
        if not (word := value.strip()) or not (value == f" {word} " or UNSPACED.fullmatch(value)):
            return []
        names = [name for name, role in self._guard.columns.items() if role == "text"]
        if len(names) > 1:
            names = [n for n in names if any(word in t.lower() for t in self._guard.masks.texts(n))]
        return [(name, word) for name in names]

    def _in_study(self, literals: Sequence[str]) -> Iterator[tuple[str, str]]:
        masks = self._guard.masks
        values = {written: _value(written) for written in literals}
        values = {w: value for w, value in values.items() if len(value) >= _shortest(w, value)}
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
        masks = self._guard.masks
        texts = (name for name in masks.columns if masks.families[name] == "text")
        return next((name for name in texts if words & masks.words(name)), None) if words else None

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
