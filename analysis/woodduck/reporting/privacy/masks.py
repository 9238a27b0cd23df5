"""Which of a run's columns, features and values are personal, and the alias of each."""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from types import SimpleNamespace

from woodduck.reporting.privacy import vocabulary
from woodduck.reporting.privacy.aliases import Aliases
from woodduck.reporting.privacy.contacts import EMAIL, has_contact
from woodduck.reporting.privacy.deciding import decide_masks
from woodduck.reporting.privacy.guess import MOST, Holds, Sampled, guess
from woodduck.reporting.privacy.headers import Topic, topic_of
from woodduck.reporting.privacy.sampling import sample_values
from woodduck.reporting.privacy.words import known
from woodduck.sqltext import identifier, literal
from woodduck.warehouse import Database
from woodduck.warehouse.types import family_of

# Runs of an earlier format stored no masks.
FIRST_MASKED_FORMAT = 2
# A feature with smaller numbers than this can't spell out much of a telephone or account number.
_LONG_NUMBER = 100_000
_NAMING = (Holds.NAMES, Holds.LOGINS, Holds.EMAILS)


class Masks:
    def __init__(
        self, db: Database, info: SimpleNamespace, columns: Mapping[str, SimpleNamespace]
    ) -> None:
        self._db, self._inputs = db, columns
        self.stored: bool = info.format >= FIRST_MASKED_FORMAT
        if not self.stored and not db.value("select count(*) from masked_columns"):
            decide_masks(db, private=(), public=())
        holds = dict(db.rows("select name, holds from masked_columns"))
        # What each masked input column holds, in the input's order.
        self.columns: dict[str, str] = {name: holds[name] for name in columns if name in holds}
        self.aliases = Aliases(db)
        settings = json.loads(info.settings or "{}")
        self._public = {name.strip().lower() for name in settings.get("public", ())}
        self._texts: dict[str, list[str]] = {}
        self._words: dict[str, set[str]] = {}

    def is_public(self, name: str) -> bool:
        return name.lower() in self._public

    def alias(self, name: str, value: str) -> str | None:
        """Return what stands in for a value, or a word of a text column; None if it may show."""
        if self.is_public(name):
            return None
        column = self._inputs.get(name)
        if column and column.role == "text" and value.lower() in known("titles"):
            return None
        if name in self.columns:
            return self.aliases.of(name, value)
        if alias := self._full_names.get(value):
            return alias
        if name in self.features or self._is_personal(name, value):
            return self.aliases.of(name, value)
        return None

    def find(self, values: Iterable[str]) -> dict[str, tuple[str, str]]:
        """Map each that is a masked column's value, in lower case, to that column and value."""
        lowered = {value.strip().lower() for value in values} - known("kinds", "titles")
        if not lowered:
            return {}
        listed = ", ".join(map(literal, sorted(lowered)))
        found: dict[str, tuple[str, str]] = {}
        for name in self.columns:
            text = f"{identifier(name)}::varchar"
            plain = f"regexp_replace(lower({text}), '\\.0$', '')"
            query = f"select distinct {plain}, {text} from source where {plain} in ({listed})"
            found |= {key: (name, value) for key, value in sorted(self._db.rows(query))}
        return found

    def without_full_names(self, text: str) -> str:
        for value in sorted((v for v in self._full_names if v in text), key=len, reverse=True):
            text = text.replace(value, self._full_names[value])
        return text

    def words(self, name: str) -> set[str]:
        """Return the words, in lower case, of a masked column's values."""
        if name not in self._words:
            self._words[name] = vocabulary.all_words([*self.texts(name), *self.aliases.known(name)])
        return self._words[name]

    def texts(self, name: str) -> list[str]:
        """Return many of an input column's values."""
        if name not in self._texts:
            self._texts |= sample_values(self._db, [name], rows=vocabulary.SAMPLED_ROWS)
        return self._texts[name]

    @cached_property
    def features(self) -> dict[str, Sequence[str]]:
        """The features that carry personal values, with the input columns that they come from."""
        rows = self._db.records(
            "from feature_columns where kind in ('number', 'category') and type != 'BOOLEAN' "
            "and sources != [feature] order by position"
        )
        labelled = set(self._db.values("select distinct lower(name) from value_labels"))
        return {
            feature.feature: feature.sources
            for feature in (SimpleNamespace(**row) for row in rows)
            if feature.feature.lower() not in labelled
            and feature.feature not in self.columns
            and self._carries_people(feature)
        }

    def _carries_people(self, feature: SimpleNamespace) -> bool:
        sources = [name for name in feature.sources if name in self.columns]
        if feature.kind == "number":
            return any(self._repeats_number(feature, name) for name in sources)
        if feature.sources and all(map(self.is_public, feature.sources)):
            return False
        levels = [
            level for level in feature.levels if level.lower().strip(" .") not in known("titles")
        ]
        # A step may look up the people behind a code, and so bring in names that no input has.
        looked_up = guess(Sampled(feature.feature, "text", levels)) is not None
        return looked_up or any(self._are_cut_from(levels, name) for name in sources)

    def _repeats_number(self, feature: SimpleNamespace, source: str) -> bool:
        """An age, a length or a learned effect says little; a date or a long number says who."""
        column = self._inputs[source]
        if self.columns[source] == Holds.BIRTHS or family_of(column.type) == "date":
            return family_of(feature.type) == "date"
        if self.columns[source] == Holds.PRIVATE and column.role == "number":
            return True
        size = max(abs(feature.minimum or 0), abs(feature.maximum or 0))
        return bool(feature.whole) and size >= _LONG_NUMBER and self.columns[source] not in _NAMING

    def _are_cut_from(self, levels: Sequence[str], source: str) -> bool:
        """Tell a surname or an area code from what a step looks up by the column, or calls it."""
        text, words = "\n".join(self.texts(source)).lower(), self.words(source)
        cut = sum(
            level.lower() in text or not words.isdisjoint(vocabulary.pieces(level))
            for level in levels
        )
        return cut > MOST * len(levels)

    def _is_personal(self, name: str, value: str) -> bool:
        """Judge one value of a column that is not masked as a whole."""
        column = self._inputs.get(name)
        if column and column.role == "text":
            word = value.lower()
            if any(word in self.words(other) for other in self._holding(Holds.NAMES, Holds.LOGINS)):
                return word not in known("kinds", "filler")
            if topic_of(name) is not Topic.THINGS:
                return vocabulary.is_personal_word(word, self.texts(name))
        # A part number may be grouped like a telephone number.
        if topic_of(name) is Topic.THINGS:
            return EMAIL.search(value) is not None
        return has_contact(value) or self.without_full_names(value) != value

    def _holding(self, *kinds: Holds) -> list[str]:
        return [name for name, holds in self.columns.items() if holds in kinds]

    @cached_property
    def _full_names(self) -> dict[str, str]:
        """The aliases of values that mean the same person in any column, unlike "Victoria"."""
        return {
            value: alias
            for name in self._holding(*_NAMING)
            for value, alias in self.aliases.known(name).items()
            if len(vocabulary.pieces(value) - known("kinds")) > 1
        }
