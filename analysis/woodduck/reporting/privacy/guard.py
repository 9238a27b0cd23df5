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
        return self._if_rare(name, value) or self.masks.alias(name, value)

    def _if_rare(self, name: str, value: str) -> str | None:
        if self.fewest_rows == 1 or self.crowds.has_value(name, value):
            return None
        if name in self.columns and self.columns[name].role == "text":
            return None if self.crowds.has_word(name, value) else RARE_WORD
        return RARE_VALUE
