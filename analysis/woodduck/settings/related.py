"""The keys under [tables.NAME] and [label], and the short form that --with takes."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, field_serializer, field_validator

from woodduck.errors import WoodduckError
from woodduck.settings import Settings
from woodduck.settings.reading import ReadingSettings

_SPAN = re.compile(r"([1-9]\d{0,4}) *(minute|hour|day|week|month|year)s?")
# Python keeps the word `with` for itself.
TABLE_KEYS = ("tables", "with", "with_")
# SQL steps have their own meaning for these.
_TAKEN_NAMES = ("source", "features")


def _span(given: str) -> str:
    if not (found := _SPAN.fullmatch(given.strip().lower())):
        raise ValueError('give whole minutes, hours, days, weeks, months or years, as in "90 days"')
    return f"{found[1]} {found[2]}{'' if found[1] == '1' else 's'}"


# A length of time, which reads as words and as a DuckDB interval.
Span = Annotated[str, AfterValidator(_span)]


class TableSettings(ReadingSettings):
    """What is left out is worked out from names and values."""

    data: Any
    # Each of its key columns, and the parent's column that it matches.
    on: dict[str, str] = Field(default_factory=dict)
    # False says that its rows have no time.
    time: str | Literal[False] | None = None
    parent: str | None = None

    @field_validator("on", mode="before")
    @classmethod
    def _alike_in_both(cls, on: Any) -> Any:
        on = [on] if isinstance(on, str) else on
        return {str(name): name for name in on} if isinstance(on, list | tuple) else on

    @field_serializer("data")
    def _without_its_folder(self, data: Any) -> str:
        return data.name if isinstance(data, Path) else "the data frame"

    @field_serializer("on")
    def _shortest(self, on: dict[str, str]) -> Any:
        if list(on) != list(on.values()):
            return on
        return next(iter(on)) if len(on) == 1 else list(on)


class Label(Settings):
    """Makes the target from what happened after each snapshot."""

    events: str = Field(alias="from")
    value: str
    within: Span
    every: Span | None = None
    active: Span | None = None


def table_name(text: str) -> str:
    """A name that SQL can use, made of what the user or the file calls a table."""
    return re.sub(r"\W+", "_", text.lower()).strip("_") or "related"


def named_tables(settings: Mapping[str, Any], base: Path) -> dict[str, dict[str, Any]]:
    """Gather `tables` and `with` by name. Paths are relative to `base`."""
    tables: dict[str, dict[str, Any]] = {}
    for key in TABLE_KEYS:
        entries = _entries({} if settings.get(key) is None else settings[key], base)
        names = [table_name(name) for name, _ in entries]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise WoodduckError(
                f"Two related tables are called {twice}. Name each, as in --with NAME=FILE."
            )
        if taken := next((name for name in names if name in _TAKEN_NAMES), None):
            raise WoodduckError(
                f"A related table can't be called {taken}, as woodduck has one of that name. Give "
                f"it another, as in --with {taken}_table=FILE or [tables.{taken}_table]."
            )
        for name, (_, entry) in zip(names, entries, strict=True):
            own = dict(entry) if isinstance(entry, Mapping) else {"data": entry}
            own = {word.replace("-", "_"): value for word, value in own.items()}
            if isinstance(own.get("data"), str | os.PathLike):
                own["data"] = base / Path(own["data"]).expanduser()
            tables[name] = tables.get(name, {}) | own
    return tables


def _entries(given: Any, base: Path) -> list[tuple[str, Any]]:
    if isinstance(given, Mapping):
        return [(str(name), entry) for name, entry in given.items()]
    files = given if isinstance(given, list | tuple) else [given]
    if not all(isinstance(file, str | os.PathLike) for file in files):
        raise WoodduckError('A related frame needs a name, as in tables={"orders": frame}.')
    return [_named_file(os.fspath(file), base) for file in files]


def _named_file(text: str, base: Path) -> tuple[str, str]:
    """A folder such as year=2024 is no NAME=FILE."""
    found = re.fullmatch(r"(\w[\w -]*)=(.+)", text)
    if found and not (base / Path(text).parts[0]).exists():
        return found[1], found[2]
    stems = (re.split(r"[.*?[]", part)[0] for part in reversed((base / text).parts))
    return next(filter(None, stems)), text
