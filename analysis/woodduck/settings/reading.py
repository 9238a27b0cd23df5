"""Settings that settle how a file is read."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, field_validator

from woodduck.errors import WoodduckError, did_you_mean
from woodduck.settings import Settings

_SEPARATORS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}
_TYPES = {
    "VARCHAR": ("text", "string", "category"),
    "DOUBLE": ("number", "float"),
    "BIGINT": ("integer", "int"),
    "DATE": ("date",),
    "TIMESTAMP": ("timestamp", "datetime"),
    "TIME": ("time",),
    "DURATION": ("duration",),
    "H:MM": ("h:mm",),
    "M:SS": ("m:ss",),
}


class ReadingSettings(Settings):
    sheet: str | None = None
    table: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header_row: int | None = Field(None, ge=0)
    date_order: Literal["day-first", "month-first", "year-first"] | None = None
    decimal: Literal["point", "comma"] | None = None
    types: dict[str, str] = Field(default_factory=dict)

    @classmethod
    def checked(cls, options: Mapping[str, Any]) -> Self:
        """Options that are None are not given."""
        try:
            return cls.model_validate({k: v for k, v in options.items() if v is not None})
        except ValidationError as error:
            problem = error.errors()[0]
        key = str(problem["loc"][0])
        if problem["type"] == "extra_forbidden":
            raise WoodduckError(f"Unknown option {key!r}.{did_you_mean(key, cls.model_fields)}")
        raise WoodduckError(f"{key} can't be {problem['input']!r}. {problem['msg']}.")

    @field_validator("separator")
    @classmethod
    def _one_character(cls, given: str | None) -> str | None:
        separator = given and _SEPARATORS.get(given.lower(), given)
        if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
            raise ValueError("give one character, or tab, comma, semicolon, pipe or space")
        return separator

    @field_validator("types")
    @classmethod
    def _duckdb_types(cls, given: dict[str, str]) -> dict[str, str]:
        known = {word: type for type, words in _TYPES.items() for word in (type.lower(), *words)}
        for column, word in given.items():
            if word.lower() not in known and "%" not in word:
                choices = ", ".join(words[0] for words in _TYPES.values())
                raise ValueError(
                    f"{word!r} is no type for {column!r}; give one of {choices}, or a date's "
                    "format such as %b-%y"
                )
        return {column: known.get(word.lower(), word) for column, word in given.items()}
