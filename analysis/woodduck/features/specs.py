"""What each feature is, so that nothing has to be read out of its name."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal[
    "column",
    "level",
    "quantity",
    "missing",
    "sentinel",
    "date_part",
    "length",
    "word",
    "text",
    "words",
    "share",
    "effect",
    "discovered",
    "elapsed",
    "related",
    "lookup",
    "sql",
]
FROM_TABLES = ("related", "lookup")
_WORDING: dict[Kind, str] = {
    "column": "{column}",
    "level": "{column} as a category",
    "quantity": "the number of {argument} in {column}",
    "missing": "whether {column} is missing",
    "sentinel": "whether {column} is {argument}",
    "date_part": "the {argument} of {column}",
    "length": "the length of {column}",
    "word": "whether {column} contains the word “{argument}”",
    "text": "the text of {column}",
    "words": "what the words of {column} say of {argument}",
    "share": "the share of rows with this {column}",
    "effect": "the usual effect of this {column} on {argument}",
    "discovered": "{argument}",
    "elapsed": "the days from {column} to {argument}",
    "lookup": "made from the table {argument}",
    "sql": "made by the study's SQL",
}


@dataclass(frozen=True)
class FeatureSpec:
    kind: Kind
    # The input columns that it is made from.
    sources: tuple[str, ...]
    # The unit, date part, word, class, code, expression, moment or table, for a kind that has one.
    argument: str | None = None
    # What it is, where its kind can't say, as in "orders in the last 30 days".
    words: str | None = None

    @property
    def table(self) -> str | None:
        """The lookup or the related table that it comes from."""
        return self.argument if self.kind in FROM_TABLES else None

    @property
    def description(self) -> str:
        return self.words or self.worded(", ".join(self.sources), self.argument or "the target")

    def worded(self, column: str, argument: str) -> str:
        """The description, with its column and its argument as a reader is to see them."""
        return _WORDING[self.kind].format(column=column, argument=argument)
