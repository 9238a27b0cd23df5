"""The one place that says whether a value may be shown, and what stands in for it if not."""

from collections.abc import Mapping
from functools import cached_property
from types import SimpleNamespace

from woodduck.reporting.privacy.crowds import CROWD, Crowds
from woodduck.reporting.privacy.masks import Masks
from woodduck.warehouse import Database

RARE_VALUE, RARE_WORD = "a rare value", "a rare word"
# What sections call the level of the rows that have none.
BLANK_LEVEL = "missing"


class Guard:
    def __init__(
        self, db: Database, info: SimpleNamespace, columns: Mapping[str, SimpleNamespace]
    ) -> None:
        self.db, self.columns = db, columns
        self.target: str = info.target
        self.masks = Masks(db, info, columns)
        # A tree asks about the same levels at every node.
        self._stand_ins: dict[tuple[str, str], str | None] = {}
        # An amount has no aliases, so a private target is shown only as what crowds have.
        private_amount = info.task == "regression" and info.target in self.masks.columns
        self.fewest_rows = 1 if info.show_rows and not private_amount else CROWD

    @cached_property
    def crowds(self) -> Crowds:
        return Crowds(self.db)

    def stand_in(self, name: str, value: str) -> str | None:
        """Return what to show for a value, or a word of a text column; None if it may show."""
        if value == BLANK_LEVEL:
            return None
        if (name, value) not in self._stand_ins:
            stored = self.stored_name(name)
            found = self._if_rare(stored, value) or self.masks.alias(stored, value)
            self._stand_ins[name, value] = found
        return self._stand_ins[name, value]

    def covers(self, name: str) -> bool:
        """Whether all values of a column or a feature are masked."""
        name = self.stored_name(name)
        return name in self.masks.columns or name in self.masks.features

    def stored_name(self, name: str) -> str:
        """Return the column or feature that is meant: "stores.manager" is the feature manager."""
        if name in self.columns or "." not in name or name in self._features:
            return name
        return next((own for own in self._features if name.endswith(f".{own}")), name)

    @cached_property
    def _levels(self) -> set[str]:
        return set(self.db.values("select unnest(levels) from feature_columns"))

    @cached_property
    def _features(self) -> list[str]:
        return self.db.values("select feature from feature_columns order by length(feature) desc")

    def _if_rare(self, name: str, value: str) -> str | None:
        if self.fewest_rows == 1 or self.crowds.has_value(name, value):
            return None
        in_text = name in self.columns and self.columns[name].role == "text"
        # Knowing the models' levels for whole values saves a scan for each.
        is_level = not in_text and value in self._levels
        if not is_level and self.crowds.has_word(name, value, in_text=in_text):
            return None
        return RARE_WORD if in_text else RARE_VALUE
