"""Settings that shape the report."""

from pathlib import Path
from typing import Any, Literal

from pydantic import field_validator

from woodduck.settings import Settings


class Section(Settings):
    """A study's own part of the report: a SELECT over the warehouse."""

    title: str
    sql: str
    text: str = ""
    show: Literal["table", "bar", "line", "scatter"] = "table"


class ReportSettings(Settings):
    title: str | None = None
    introduction: str | None = None
    labels: dict[str, dict[str, str]] = {}
    sections: list[Section] = []
    stylesheet: Path | None = None
    show_rows: bool = True
    # Columns to mask, and to show, whatever they seem to hold.
    private: list[str] = []
    public: list[str] = []
    pdf: bool = True

    @field_validator("private", "public", mode="before")
    @classmethod
    def _one_column_is_a_list(cls, names: Any) -> Any:
        return [names] if isinstance(names, str) else names
