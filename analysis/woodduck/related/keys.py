"""Match a table's keys to its parent's, however each spells them."""

from collections.abc import Mapping
from dataclasses import dataclass

from woodduck import sqltext
from woodduck.sqltext import identifier, identifiers
from woodduck.warehouse import Database
from woodduck.warehouse.types import family_of

_OWN, _THEIRS = "memory.main.own_keys", "memory.main.parent_keys"


@dataclass(frozen=True)
class Side:
    """One table's part in a join. Blank keys count among its rows alone."""

    rows: int
    keyed_rows: int
    keys: int
    rows_matched: int

    @property
    def is_unique(self) -> bool:
        return self.keys == self.keyed_rows


@dataclass(frozen=True)
class Match:
    on: Mapping[str, str]
    loose: bool
    own: Side
    parent: Side
    shared_keys: int

    @property
    def has_a_unique_side(self) -> bool:
        return self.own.is_unique or self.parent.is_unique

    @property
    def shares(self) -> tuple[float, float]:
        """How much of each side's keys the other has: the table's, and the parent's."""
        return self.shared_keys / max(self.own.keys, 1), self.shared_keys / max(self.parent.keys, 1)


def key_sql(value: str, *, loose: bool) -> str:
    """Read loosely, 007, 7.0 and ' 7' are one key, and so are AB1 and ab1."""
    return sqltext.load("related/loose_key", value=value) if loose else value


def keys_equal(on: Mapping[str, str], own: str, parent: str, *, loose: bool) -> str:
    """SQL for the join of two aliases."""
    sides = ((f"{own}.{identifier(a)}", f"{parent}.{identifier(b)}") for a, b in on.items())
    return " and ".join(f"{key_sql(a, loose=loose)} = {key_sql(b, loose=loose)}" for a, b in sides)


def match_keys(db: Database, table: str, parent: str, on: Mapping[str, str]) -> Match:
    """Keys are read loosely if that matches more of them, and makes no two of the parent's one."""
    slots = [f"key_{place}" for place in range(len(on))]
    for into, relation, names in ((_OWN, table, on), (_THEIRS, parent, on.values())):
        counted = f"select {identifiers(names)}, count(*) from {relation} group by all"
        db.run(f"create or replace table {into} as from ({counted}) as _ ({', '.join(slots)}, n)")
    own, theirs = ([family_of(db.column_types(t)[s]) for s in slots] for t in (_OWN, _THEIRS))

    def measured(*, loose: bool) -> Match:
        keys = ", ".join(f"{key_sql(slot, loose=loose)} as {slot}" for slot in slots)
        filled = " and ".join(f"{slot} is not null" for slot in slots)
        slotted = {"keys": keys, "filled": filled, "slots": ", ".join(slots)}
        [row] = db.rows(sqltext.load("related/match", own=_OWN, parent=_THEIRS, **slotted))
        return Match(on, loose, Side(*row[:4]), Side(*row[4:8]), row[8])

    if own != theirs:
        return measured(loose=True)
    exact = measured(loose=False)
    if "text" not in own or exact.shared_keys == exact.own.keys:
        return exact
    loose = measured(loose=True)
    is_mended = loose.own.rows_matched > exact.own.rows_matched
    return loose if is_mended and loose.parent.keys == exact.parent.keys else exact


def merged_keys(db: Database, parent: str, match: Match) -> list[str]:
    """Two of the parent's keys that a loose match can't tell apart, if there are any."""
    if not match.loose:
        return []
    names = [identifier(name) for name in match.on.values()]
    loosely = ", ".join(key_sql(name, loose=True) for name in names)
    distinct = f"select distinct {', '.join(names)} from {parent}"
    spelled = f"min(concat_ws(', ', {', '.join(names)}), 2)"
    query = f"select {spelled} from ({distinct}) group by {loosely} having count(*) > 1 order by 1"
    return list(db.value(f"{query} limit 1") or [])
