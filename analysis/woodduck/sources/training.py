"""Read a table to learn from, and settle its types."""

from typing import TYPE_CHECKING

from woodduck.errors import WoodduckError
from woodduck.sources import names
from woodduck.sources.column_types.inference import Typing, type_columns
from woodduck.sources.column_types.messages import count_unconverted, record_losses, type_option
from woodduck.sources.grid.headers import holds_data
from woodduck.sources.grid.subtotals import without_subtotals
from woodduck.sources.identity import Data
from woodduck.sources.loading import opened
from woodduck.sources.raw_table import OpenTable
from woodduck.sources.type_rules import Reading, kind_of
from woodduck.sqltext import identifier
from woodduck.warehouse import Database, comment

if TYPE_CHECKING:
    from woodduck.settings.reading import ReadingSettings


def read_source(
    db: Database, data: Data, settings: "ReadingSettings", *, target: str | None = None
) -> Reading:
    """Create the table `source`: `_row`, then the input's columns, typed."""
    reading = read_table(db, data, settings, into="source", target=target)
    comment(db, "source", "One row per input row.", {"_row": "Place in the input, from 0."})
    return reading


def read_table(
    db: Database,
    data: Data,
    settings: "ReadingSettings",
    *,
    into: str,
    target: str | None = None,
    preferred: str = "",
) -> Reading:
    """`preferred` names the sheet or table to take, if the file has it."""
    with opened(db, data, settings, target=target, preferred=preferred) as whole:
        target = _find_target(whole, target) if target else ""
        if not whole.count:
            raise WoodduckError(f"{whole.name} has column names but no rows to learn from.")
        source, typing = _typed(whole, target)
        _refuse_spoilt_target(typing, target)
        rules = {column.name: typing.rules[column.name] for column in source.columns}
        unconverted = count_unconverted(source, typing.doubtful(source.columns))
        source.copy_to(into, {name: typing.sql[name] for name in rules})
        record_losses(source, unconverted)
    # Only --type can make a column lose more values than it keeps.
    kept = {
        u.name: db.value(f"select count({identifier(u.name)}) from {into}") for u in unconverted
    }
    grave = {target, *(u.name for u in unconverted if u.rows > kept[u.name])}
    findings = [
        *source.findings,
        *(u.finding(source.name, warning=u.name in grave) for u in unconverted),
        *typing.findings(rules),
    ]
    encoding = source.raw.encoding
    is_legacy = encoding and not encoding.lower().startswith("utf")
    headers = tuple(source.raw.headers)
    return Reading(target, rules, encoding if is_legacy else None, findings, headers)


def _find_target(source: OpenTable, target: str) -> str:
    raw, layout = source.raw, source.raw.layout
    try:
        return names.find_target(
            target, raw.headers, layout.parts if layout else (), source=source.name
        )
    except WoodduckError:
        if not layout or not holds_data(layout):
            raise
    last = f"column_{len(source.columns)}"
    raise WoodduckError(
        f"{source.name} seems to have no header: its first row holds data, not column names. "
        f"Give --header-row 0, and name the target by its place, such as --target {last}."
    )


def _typed(whole: OpenTable, target: str) -> tuple[OpenTable, Typing]:
    """Subtotals are found by their numbers, and their labels may have spoilt other columns."""
    typing = type_columns(whole, target)
    numbers = [c for c in whole.columns if kind_of(typing.rules[c.name].type) == "number"]
    numbers.sort(key=lambda column: column.name != target)
    source = without_subtotals(whole, {column: typing.sql[column.name] for column in numbers})
    return source, typing if source is whole else type_columns(source, target)


def _refuse_spoilt_target(typing: Typing, target: str) -> None:
    for miss in typing.near_misses:
        if miss.name == target and miss.loses_much:
            raise WoodduckError(
                f"The target {miss.message} To predict its values as classes, give "
                f"{type_option(target, 'text')}."
            )
