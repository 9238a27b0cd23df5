"""Settings that settle how a file is read."""

from typing import Literal

from pydantic import Field

from woodduck.config.base import Settings


class ReadingSettings(Settings):
    sheet: str | None = None
    table: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header_row: int | None = Field(None, ge=1)
    date_order: Literal["day-first", "month-first", "year-first"] | None = None
    decimal: Literal["point", "comma"] | None = None
    types: dict[str, str] = {}
