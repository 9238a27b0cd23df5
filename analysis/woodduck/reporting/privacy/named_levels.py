"""Take personal values out of what features are called: share of orders with seller “Ann Lee”."""

import re
from dataclasses import dataclass

from woodduck.features.generation import comment_text
from woodduck.reporting.privacy.masks import Masks
from woodduck.warehouse import Database

_LEVEL = re.compile("“(.*)”", re.DOTALL)


@dataclass(frozen=True)
class NamedLevel:
    feature: str
    column: str
    value: str
    alias: str


class NamedLevels:
    def __init__(self, db: Database, masks: Masks) -> None:
        self.levels: list[NamedLevel] = []
        self._shown: dict[str, str] = {}
        self._stored: dict[str, str] = {}
        for feature, (column, *_), words in db.rows(
            "select feature, sources, description from feature_columns "
            "where recipe = 'related' order by position"
        ):
            if (level := _LEVEL.search(words)) and (alias := masks.alias(column, level[1])):
                self.levels.append(NamedLevel(feature, column, level[1], alias))
                shown = words.replace(level[0], f"“{alias}”")
                self._stored[shown] = words
                # It may stand in a comment or a string of SQL.
                spellings = (words, comment_text(words), words.replace("'", "''"))
                self._shown |= dict.fromkeys(spellings, shown)

    def shown(self, text: str) -> str:
        for words, shown in self._shown.items():
            text = text.replace(words, shown)
        return text

    def stored(self, name: str) -> str:
        """Return the name that the warehouse has for one that is shown."""
        return self._stored.get(name, name)
