"""The columns that a step can sum up: a table's own, and those that are looked up for its rows."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Literal

from woodduck import sqltext
from woodduck.columns.column import MOSTLY_UNIQUE, name_words
from woodduck.columns.identifiers import named_like_code
from woodduck.features.generation import new_name
from woodduck.related.tables import RelatedTable, Relations
from woodduck.sqltext import readable_identifier as quoted
from woodduck.warehouse import Database
from woodduck.warehouse.types import family_of
from woodduck.wording.formats import decimals_for

FieldKind = Literal["amount", "flag", "category", "date"]
_QUANTITIES, _PRICES = {"quantity", "qty", "units"}, {"price", "cost"}
# A number that is named by these only says the date again.
_CALENDAR, _NUMBERING = {"day", "week", "month", "quarter"}, {"no", "nr", "number"}
# A wide table's further columns are left to a study's own SQL.
_MOST_FIELDS = 60
# Results are rounded this far below a typical value, so that the order of a sum can't show.
_DIGITS = 6
# A level gets a share of its own if it is this common, and among this many rows' events.
_COMMON, _FEWEST_HOLDERS, _MOST_SHARES = 0.03, 20, 5
_LONGEST_LEVEL = 40
# Past a few levels, a lookup's category with fewer keys than this for each is a name.
FEW_LEVELS, _KEYS_A_LEVEL = 30, 5
_PROFILED_PAIRS = 30_000


@dataclass(frozen=True, eq=False)
class Field:
    # Its name among the step's rows, and its SQL over their tables.
    name: str
    sql: str
    words: str
    # The columns behind it, as in orders.amount.
    sources: tuple[str, ...]
    kind: FieldKind
    # The lookups that must be joined for it, parents first.
    lookups: tuple[RelatedTable, ...] = ()
    # What the tried rows show.
    decimals: int = _DIGITS
    has_blanks: bool = False
    levels: int = 0
    # Whether one row's events often share a value, and whether any values repeat.
    repeats: bool = False
    is_unique: bool = False
    common: tuple[str, ...] = ()


def fields_of(
    db: Database,
    relations: Relations,
    table: RelatedTable,
    barred: Collection[str],
    taken: set[str],
) -> list[Field]:
    barred = {*barred, *_names_and_ids(db, relations)}
    fields = [*_own_fields(relations, table, (), barred, taken)]
    amounts = {f: set(name_words(f.words)) for f in fields if f.kind == "amount"}
    quantity, price = (
        next((field for field, words in amounts.items() if words & kind), None)
        for kind in (_QUANTITIES, _PRICES)
    )
    if quantity and price and quantity != price and "total" not in amounts[price]:
        name, words = new_name(taken, "value"), f"{quantity.words} × {price.words}"
        sql, lookups = f"{quantity.sql}::double * {price.sql}", (*quantity.lookups, *price.lookups)
        fields.insert(
            0, Field(name, sql, words, quantity.sources + price.sources, "amount", lookups)
        )
    return fields[:_MOST_FIELDS]


def _names_and_ids(db: Database, relations: Relations) -> Iterator[str]:
    """The categories of lookups that do little more than name the key again."""
    for table in (table for table in relations.tables.values() if table.kind == "lookup"):
        names = [name for name, kind in table.types.items() if _kind(name, kind) == "category"]
        tests = "".join(
            f", count(distinct {name}) > greatest({FEW_LEVELS}, count({name}) / {_KEYS_A_LEVEL})"
            for name in map(quoted, names)
        )
        [(_, *found)] = db.rows(f"select count(*){tests} from {table.relation}")
        yield from map(table.qualified, compress(names, found))


def _own_fields(
    relations: Relations,
    table: RelatedTable,
    lookups: tuple[RelatedTable, ...],
    barred: Collection[str],
    taken: set[str],
) -> Iterator[Field]:
    numbering = {
        key for child in relations.children(table.name, "events") for key in child.on.values()
    }
    for column, kind in sorted(table.types.items()):
        if column in {*table.on, *numbering, table.time} or table.qualified(column) in barred:
            continue
        if not (field_kind := _kind(column, kind)):
            continue
        sql = f"{quoted(table.name)}.{quoted(column)}"
        name = new_name(taken, *(one.name for one in lookups[-1:]), column)
        words = f"{column} (in {table.name})" if lookups else column
        yield Field(name, sql, words, (table.qualified(column),), field_kind, lookups)
    for child in relations.children(table.name, "lookup"):
        yield from _own_fields(relations, child, (*lookups, child), barred, taken)


def _kind(column: str, kind: str) -> FieldKind | None:
    family, words = family_of(kind), name_words(column)
    if family == "number" and set(words) - _NUMBERING and set(words) <= _CALENDAR | _NUMBERING:
        return None
    is_code = named_like_code(column) or (len(words) > 1 and words[-1] in _NUMBERING)
    if family == "text" or "phone" in words or ("INT" in kind and is_code):
        return "category"
    kinds: dict[str, FieldKind] = {"number": "amount", "boolean": "flag", "date": "date"}
    return kinds.get(family)


def profiled(db: Database, fields: Sequence[Field], pairs: str) -> list[Field]:
    """Look at each field in a table of some rows' pairs, and leave out those that never vary."""
    stride = 1 + db.value(f"select count(*) from {pairs}") // _PROFILED_PAIRS
    some = "memory.main.profiled_pairs"
    db.run(f"create or replace table {some} as from {pairs} where hash(_row) % {stride} = 0")
    items = ", ".join(
        sqltext.load(
            "related/profile",
            field=quoted(field.name),
            number=f"{quoted(field.name)}::double" if field.kind == "amount" else "null::double",
        )
        for field in fields
    )
    [(rows, *facts)] = db.rows(f"select count(*), {items or 0} from {some}")
    found = []
    for field, (filled, levels, by_row, typical, is_flag) in zip(fields, facts, strict=False):
        if not filled or (levels == 1 and filled == rows):
            continue
        one = replace(
            field,
            kind="flag" if is_flag else field.kind,
            decimals=decimals_for(typical or 1, _DIGITS),
            has_blanks=filled < (1 - _COMMON) * rows,
            levels=int(levels),
            repeats=by_row < MOSTLY_UNIQUE * filled,
            is_unique=levels > MOSTLY_UNIQUE * filled,
        )
        found.append(replace(one, common=_common(db, one, some)) if one.kind == "category" else one)
    return found


def _common(db: Database, field: Field, pairs: str) -> tuple[str, ...]:
    query = sqltext.load("related/common_levels", field=quoted(field.name), pairs=pairs)
    most = min(_MOST_SHARES, field.levels - (field.levels == 2 and not field.has_blanks))
    limits = {"share": _COMMON, "holders": _FEWEST_HOLDERS, "longest": _LONGEST_LEVEL}
    return tuple(db.values(query, most=most, **limits))
