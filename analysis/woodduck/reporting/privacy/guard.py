"""The one place that says whether a value may be shown, and what stands in for it if not."""

from functools import cache, cached_property

from woodduck.related.tables import load_relations
from woodduck.reporting.privacy.aliases import Aliases
from woodduck.reporting.privacy.crowds import CROWD, Crowds
from woodduck.reporting.privacy.masks import Masks
from woodduck.reporting.privacy.named_levels import NamedLevels
from woodduck.warehouse import Database, stored_task
from woodduck.warehouse.targets import each_target

RARE_VALUE, RARE_WORD = "a rare value", "a rare word"
# What sections call the level of the rows that have none.
BLANK_LEVEL = "missing"


class Guard:
    def __init__(self, db: Database, aliases: Aliases | None = None) -> None:
        self.db, self.relations = db, load_relations(db)
        self.masks = Masks(db, self.relations, aliases)
        self.named_levels = NamedLevels(db, self.masks)
        # The columns of the data and of its related tables, with their roles.
        self.columns = self.masks.roles
        show_rows = db.value("select show_rows from run_info")
        # A tree asks about the same levels at every node.
        self.stand_in = cache(self._stand_in)
        # An amount has no aliases, so a private target is shown only as what crowds have.
        private_amount = self.masks.columns and [
            name
            for _ in each_target(db)
            for name in db.values("select target from run_info")
            if name in self.masks.columns and not stored_task(db).classifies
        ]
        self.fewest_rows = 1 if show_rows and not private_amount else CROWD

    @cached_property
    def crowds(self) -> Crowds:
        return Crowds(self.db)

    def _stand_in(self, name: str, value: str) -> str | None:
        """Return what to show for a value, or a word of a text column; None if it may show."""
        if value == BLANK_LEVEL:
            return None
        name = self.stored_name(name)
        return self._if_rare(name, value) or self.masks.alias(name, value)

    def covers(self, name: str) -> bool:
        """Whether all values of a column or a feature are masked."""
        return self.masks.covers(self.stored_name(name))

    def stored_name(self, name: str) -> str:
        """Return the column or feature that is meant: "stores.manager" is the feature manager."""
        if name in self.columns or "." not in name or name in self._features:
            return name
        return next((own for own in self._features if name.endswith(f".{own}")), name)

    def behind_driver(self, name: str) -> str:
        """Return the column or the feature whose values a driver's effect is drawn for."""
        query = "select feature from importance where name = $name"
        return self.db.value(query, name=name) or self.stored_name(name)

    @cached_property
    def _levels(self) -> set[str]:
        return set(self.db.values("select unnest(levels) from feature_columns"))

    @cached_property
    def _features(self) -> list[str]:
        return self.db.values("select feature from feature_columns order by length(feature) desc")

    def _if_rare(self, name: str, value: str) -> str | None:
        if self.fewest_rows == 1 or self.crowds.has_value(name, value):
            return None
        in_text = self.columns.get(name) == "text"
        # Knowing the models' levels for whole values saves a scan for each.
        is_level = not in_text and value in self._levels
        if not is_level and self.crowds.has_word(name, value, in_text=in_text):
            return None
        return RARE_WORD if in_text else RARE_VALUE
