"""How each column was typed. This is stored with a run, and new rows are read by it."""

import json
import re
from dataclasses import dataclass, field, fields
from typing import Literal, Self

from woodduck.findings import Finding

Kind = Literal["text", "number", "date", "time", "duration", "other"]
_FORMAT = 1


@dataclass(frozen=True)
class Rule:
    type: str
    # Numbers and dates: whether a plain cast is not enough to read them.
    formatted: bool = False
    decimal: str | None = None
    unit: str = ""
    magnitudes: bool = False  # 1.2K and 3M.
    bounds: bool = False  # <0.5 is 0.5.
    dash_is_zero: bool = False
    # Set for durations, which become seconds: "h:mm" or "m:ss", for how 3:45 reads.
    duration: str | None = None
    date_order: str | None = None
    date_format: str | None = None  # For strptime.
    # How far past today a two-digit year may lie. If None, it runs from 1969 to 2068.
    years_ahead: int | None = None
    day_numbers: bool = False
    # Text: a category's spellings, the width of zero-padded codes, and whether NA is a value.
    levels: tuple[str, ...] = ()
    digits: int = 0
    keeps_na: bool = False
    narrow: bool = False  # Full-width forms become plain.


@dataclass(frozen=True)
class Reading:
    """`target` is empty if none was asked for. Findings are not stored."""

    target: str
    rules: dict[str, Rule]
    encoding: str | None = None
    findings: list[Finding] = field(default_factory=list, compare=False)
    # Every header of the input, in order, before `distinct_names`. Older runs have none.
    headers: tuple[str, ...] = ()

    @property
    def types(self) -> dict[str, str]:
        return {name: rule.type for name, rule in self.rules.items()}

    def to_json(self) -> str:
        columns = [
            {"name": name}
            | {f.name: v for f in fields(rule) if (v := getattr(rule, f.name)) != f.default}
            for name, rule in self.rules.items()
        ]
        stored = {"format": _FORMAT, "target": self.target, "encoding": self.encoding}
        stored_table = {"time_zone": "UTC", "columns": columns, "headers": self.headers}
        return json.dumps(stored | stored_table, ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str) -> Self:
        stored = json.loads(text)
        rules = {}
        for column in stored["columns"]:
            name, levels = column.pop("name"), tuple(column.pop("levels", ()))
            rules[name] = Rule(**column, levels=levels)
        headers = tuple(stored.get("headers", ()))
        return cls(stored["target"], rules, stored["encoding"], headers=headers)


def kind_of(type: str) -> Kind:
    if type.endswith("]"):
        return "other"
    if type in ("VARCHAR", '"NULL"', "NULL") or type.startswith("ENUM("):
        return "text"
    if type.startswith(("DATE", "TIMESTAMP")):
        return "date"
    if type.startswith("TIME"):
        return "time"
    return "number" if is_exact(type) or type in ("FLOAT", "DOUBLE") else "other"


def is_exact(type: str) -> bool:
    """Whether a cast to this numeric type can round a value that a person wrote."""
    return bool(re.fullmatch(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|DECIMAL\(\d+,\d+\)", type))
