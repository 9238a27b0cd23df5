"""Settings that shape the report."""

from pathlib import Path
from typing import Literal

from woodduck.config.base import Settings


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
    pdf: bool = True
