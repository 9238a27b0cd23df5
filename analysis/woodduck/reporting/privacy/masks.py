"""Which of a run's columns, features and values are personal, and the alias of each."""

import json
from collections.abc import Iterable, Sequence
from functools import cache, cached_property

from woodduck.features.specs import FROM_TABLES
from woodduck.related.tables import Relations
from woodduck.reporting.privacy.aliases import Aliases
from woodduck.reporting.privacy.contacts import EMAIL, has_contact
from woodduck.reporting.privacy.deciding import decide_masks, sample_values
from woodduck.reporting.privacy.guess import MOST, NAMING, Holds, Sampled, guess
from woodduck.reporting.privacy.headers import Topic, topic_of
from woodduck.reporting.privacy.inputs import input_columns
from woodduck.reporting.privacy.names import is_personal_word
from woodduck.reporting.privacy.words import known, pieces
from woodduck.sqltext import literal
from woodduck.warehouse import Database
from woodduck.warehouse.targets import each_target
from woodduck.warehouse.types import family_of

# Runs of an earlier format stored no masks.
FIRST_MASKED_FORMAT = 2
# A feature with smaller numbers than this can't spell out much of a telephone or account number.
_LONG_NUMBER = 100_000
# A word feature is in 0.5% of the rows or more, so this many hold its word about 15 times.
_SAMPLED_ROWS = 3000
# These count days from a date to a moment that is shown, and so spell the date out.
_COUNT_DAYS = ("related", "elapsed")
_MASKED = "select name, holds from masked_columns"


class Masks:
    def __init__(self, db: Database, relations: Relations, aliases: Aliases | None = None) -> None:
        self._db = db
        self.inputs = input_columns(db, relations)
        self.roles = {name: column.role for name, column in self.inputs.items()}
        self.families = {name: column.family for name, column in self.inputs.items()}
        [(run_format, settings)] = db.rows("select format, settings from run_info")
        self.stored: bool = run_format >= FIRST_MASKED_FORMAT
        if not self.stored and not db.value("select count(*) from masked_columns"):
            decide_masks(db, private=(), public=())
        # What is masked for one of several targets is masked for all.
        holds = dict(row for _ in each_target(db) for row in db.rows(_MASKED))
        # What each masked input column holds, in the input's order.
        self.columns: dict[str, str] = {name: holds[name] for name in self.roles if name in holds}
        self.aliases = aliases or Aliases(db)
        public = json.loads(settings or "{}").get("public", ())
        self._public = {name.strip().lower() for name in public}
        self.texts, self.words = cache(self._texts), cache(self._words)

    def is_public(self, name: str) -> bool:
        return name.lower() in self._public

    def alias(self, name: str, value: str) -> str | None:
        """Return what stands in for a value, or a word of a text column; None if it may show."""
        is_title = self.roles.get(name) == "text" and value.lower() in known("titles")
        if is_title or self.is_public(name):
            return None
        for source in self.features.get(name, ()):
            if source in self.columns and (alias := self.aliases.known(source).get(value)):
                return alias
        if name not in self.columns and value in self._full_names:
            return self._full_names[value]
        masked = self.covers(name) or self._is_personal(name, value)
        return self.aliases.of(name, value) if masked else None

    def covers(self, name: str) -> bool:
        return name in self.columns or name in self.features

    def find(self, values: Iterable[str]) -> dict[str, tuple[str, str]]:
        """Map each that is a masked column's value, in lower case, to that column and value."""
        if not (lowered := {value.strip().lower() for value in values} - known("kinds", "titles")):
            return {}
        listed = ", ".join(map(literal, sorted(lowered)))
        found: dict[str, tuple[str, str]] = {}
        for name in self.columns:
            text, table = self.inputs[name].text, self.inputs[name].relation
            plain = f"regexp_replace(lower({text}), '\\.0$', '')"
            query = f"select distinct {plain}, {text} from {table} where {plain} in ({listed})"
            found |= {key: (name, value) for key, value in sorted(self._db.rows(query))}
        return found

    def without_full_names(self, text: str) -> str:
        for value in sorted((v for v in self._full_names if v in text), key=len, reverse=True):
            text = text.replace(value, self._full_names[value])
        return text

    def _words(self, name: str) -> set[str]:
        """Return the words, in lower case, of a masked column's values."""
        return pieces(*self.texts(name), *self.aliases.known(name)) - known("titles")

    def _texts(self, name: str) -> list[str]:
        return sample_values(self._db, [self.inputs[name]], rows=_SAMPLED_ROWS)[name]

    @cached_property
    def features(self) -> dict[str, Sequence[str]]:
        """The features that carry personal values, with the input columns that they come from."""
        labelled = set(self._db.values("select distinct lower(name) from value_labels"))
        found = {}
        for feature, sources, kind, type_, levels, recipe, is_long in self._db.rows(
            "select feature, sources, kind, type, levels, recipe, "
            f"whole and greatest(abs(minimum), abs(maximum)) >= {_LONG_NUMBER} "
            "from feature_columns where kind in ('number', 'category') "
            "and sources != [feature] order by position"
        ):
            if feature.lower() in labelled or feature in self.columns:
                continue
            masked = [name for name in sources if name in self.columns]
            if type_ == "BOOLEAN":
                is_copy = any(self.families[name] == "boolean" for name in masked)
                carries = is_copy and recipe in FROM_TABLES
            elif recipe in _COUNT_DAYS and any(self.families[name] == "date" for name in masked):
                carries = True
            elif kind == "number":
                carries = any(self._repeats_number(n, type_, is_long=bool(is_long)) for n in masked)
            elif recipe == "related":
                # Its levels are its column's own.
                carries = bool(masked)
            else:
                carries = self._are_people(feature, levels, sources)
            if carries:
                found[feature] = sources
        return found

    def _are_people(self, feature: str, levels: Sequence[str], sources: Sequence[str]) -> bool:
        if sources and all(map(self.is_public, sources)):
            return False
        levels = [level for level in levels if level.lower().strip(" .") not in known("titles")]
        # A step may look up the people behind a code, and so bring in names that no input has.
        looked_up = guess(Sampled(feature, "text", levels)) is not None
        return looked_up or any(self._are_cut_from(levels, n) for n in sources if n in self.columns)

    def _repeats_number(self, source: str, feature_type: str, *, is_long: bool) -> bool:
        """An age, a length or a learned effect says little; a date or a long number says who."""
        holds = self.columns[source]
        if holds == Holds.BIRTHS or self.families[source] == "date":
            return family_of(feature_type) == "date"
        is_private = holds == Holds.PRIVATE and self.roles[source] == "number"
        return is_private or (is_long and holds not in NAMING)

    def _are_cut_from(self, levels: Sequence[str], source: str) -> bool:
        """Tell a surname or an area code from what a step looks up by the column, or calls it."""
        text, words = "\n".join(self.texts(source)).lower(), self.words(source)
        cut = sum(level.lower() in text or not words.isdisjoint(pieces(level)) for level in levels)
        return cut > MOST * len(levels)

    def _is_personal(self, name: str, value: str) -> bool:
        """Judge one value of a column that is not masked as a whole."""
        if self.roles.get(name) == "text":
            word = value.lower()
            if any(word in self.words(other) for other in self._holding(Holds.NAMES, Holds.LOGINS)):
                return word not in known("kinds", "filler")
            if topic_of(name) is not Topic.THINGS:
                return is_personal_word(word, self.texts(name))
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
            for name in self._holding(*NAMING)
            for value, alias in self.aliases.known(name).items()
            if len(pieces(value) - known("kinds")) > 1
        }
