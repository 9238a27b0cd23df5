"""What stands in for a masked value: its column's name and a number, as in "patient_name 7"."""

import hashlib
from collections import defaultdict
from functools import cached_property

from woodduck.reporting.privacy.inputs import InputColumn
from woodduck.sqltext import literal, load
from woodduck.warehouse import Database
from woodduck.warehouse.database import MAIN
from woodduck.warehouse.targets import each_target

# Models tell 255 levels apart at most. Any other value gets its alias when it is shown.
MOST_NUMBERED = 1000
# Those get numbers of at least this many digits, which leaves them room to scatter.
_LATE_DIGITS = 3


def aliases_sql(column: InputColumn) -> str:
    slots = {"column": f"input.{column.text}", "relation": f"{column.relation} as input"}
    name, salt = literal(column.name), load("privacy/salt")
    return load("privacy/aliases", name=name, salt=salt, most=MOST_NUMBERED, **slots)


class Aliases:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._new: list[dict[str, str]] = []
        self._by_name: dict[str, dict[str, str]] = defaultdict(dict)
        # Several targets share their aliases, and the main schema lists them all.
        for _ in each_target(db):
            for row in db.records("select name, value, alias from masked_values"):
                if db.home != MAIN and row["value"] not in self._by_name[row["name"]]:
                    self._new.append(row)
                self._by_name[row["name"]].setdefault(row["value"], row["alias"])
        self._numbered = {name: len(aliases) for name, aliases in self._by_name.items()}

    def known(self, name: str) -> dict[str, str]:
        return self._by_name[name]

    def of(self, name: str, value: str) -> str:
        known = self._by_name[name]
        if value not in known:
            known[value] = self._unused(name, value)
            self._new.append({"name": name, "value": value, "alias": known[value]})
        return known[value]

    def store_new(self) -> None:
        """Add those made while drawing. A published run has them already, and can't change."""
        query = "select not readonly from duckdb_databases() where database_name = 'warehouse'"
        if self._new and self._db.value(query):
            self._db.insert("masked_values", self._new)
            self._new.clear()

    def _unused(self, name: str, value: str) -> str:
        """Draw the number by lot: counting up would give away the order of a sorted list."""
        digits = max(_LATE_DIGITS, len(str(self._numbered.get(name, 0))) + 1)
        first = 10 ** (digits - 1)
        lot = hashlib.sha256(f"{self._salt}{value}".encode()).digest()
        number, taken = first + int.from_bytes(lot) % (9 * first), set(self._by_name[name].values())
        while f"{name} {number}" in taken:
            number += 1
        return f"{name} {number}"

    @cached_property
    def _salt(self) -> str:
        return str(self._db.value(load("privacy/salt")))
