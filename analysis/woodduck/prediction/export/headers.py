"""The names that a training column may have in the user's table."""

import re
from collections import Counter
from dataclasses import dataclass

from woodduck.sources import Reading
from woodduck.sources.names import distinct_names, key
from woodduck.sqltext import identifier
from woodduck.warehouse import Database


@dataclass(frozen=True)
class Header:
    """A column by its tidy name, and by the one that DuckDB's read_csv gives it."""

    name: str
    loaded: str
    # Blank and repeated headers are numbered, by DuckDB in another way. Then this is a name that
    # only a table with DuckDB's numbers has.
    sign: str | None = None


def headers_of(db: Database, reading: Reading) -> dict[str, Header]:
    found = {name: Header(name, name) for name in reading.rules}
    if not reading.headers:
        return found
    digits = len(str(len(reading.headers) - 1))
    written = [h.strip() or f"column{n:0{digits}}" for n, h in enumerate(reading.headers)]
    # DuckDB numbers repeated names in a subquery as it does in a file.
    items = ", ".join("1 as " + identifier(header.replace("\0", " ")) for header in written)
    names = distinct_names(reading.headers)
    loaded = dict(zip(names, db.column_types(f"(select {items})"), strict=True))
    by_name = {name.lower(): other for name, other in loaded.items()}
    keys = Counter(map(key, loaded.values()))
    for name, other in loaded.items():
        sign = None
        if key(other) != key(name) or keys[key(name)] > 1:
            sign = other
            for _ in names:
                sign = by_name.get(sign.lower(), sign)
        found[name] = Header(name, other, sign)
    return found


def pattern(*names: str) -> str:
    """Match any of the names, with any padding and spaces, on both engines."""
    words = (map(re.escape, re.split(r"[ \t\r\n]+", name)) for name in names)
    shapes = dict.fromkeys(map(r"\s+".join, words))
    return rf"(?i)^\s*(?:{'|'.join(shapes)})\s*$"
