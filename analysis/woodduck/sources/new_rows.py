"""Read rows to predict or to test on, giving each column the type that training gave it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from woodduck.errors import WoodduckError, first_few
from woodduck.findings import Finding
from woodduck.sources.column_types.conversion import convert, trimmed
from woodduck.sources.column_types.detection import Requested
from woodduck.sources.column_types.inference import settle
from woodduck.sources.column_types.messages import Unconverted, count_unconverted, record_losses
from woodduck.sources.column_types.spellings import Survey, plain_types, survey
from woodduck.sources.grid.subtotals import without_subtotals
from woodduck.sources.identity import Data
from woodduck.sources.loading import opened
from woodduck.sources.names import key
from woodduck.sources.raw_table import OpenTable, RawColumn, scratch_name
from woodduck.sources.type_rules import Reading, Rule, is_exact, kind_of
from woodduck.sqltext import identifier, identifiers
from woodduck.warehouse import Database

if TYPE_CHECKING:
    from woodduck.settings.reading import ReadingSettings


@dataclass(frozen=True)
class NewRows:
    relation: str  # A scratch table: _row, then the input's columns as it gives them.
    columns: list[str]
    typed: dict[str, str]  # For each training column that it has: SQL over the relation.
    count: int
    findings: list[Finding]


@dataclass(frozen=True)
class _Conversion:
    """Made once, and written out over the raw table or over the user's names."""

    column: RawColumn
    rule: Rule  # How these rows are written.
    type: str  # What they are handed over as.

    def sql(self, value: str) -> str:
        own = self.column.type
        if own == "INTERVAL" and self.rule.duration:
            return f"epoch({value})"
        if own == self.type != "VARCHAR":
            return value
        if own != "VARCHAR" and (self.rule.formatted or self.type == "VARCHAR"):
            value = f"cast({value} as varchar)"
            if own in ("FLOAT", "DOUBLE"):
                # pandas turns whole codes into floats once one is missing.
                value = rf"regexp_replace({value}, '\.0$', '')"
        elif own == "VARCHAR" and self.type == "BOOLEAN":
            value = trimmed(value)
        converted = convert(self.rule, value)
        return converted if self.rule.type == self.type else f"try_cast({converted} as {self.type})"


def read_new_rows(
    db: Database, data: Data, reading: Reading, settings: "ReadingSettings", *, preferred: str = ""
) -> NewRows:
    """Load rows to predict into scratch space. The warehouse may be read-only."""
    with opened(db, data, settings, trained=reading, preferred=preferred) as source:
        conversions = _conversions(source, reading)
        unconverted = _count_unconverted(source, conversions)
        relation = f"memory.main.{scratch_name()}"
        source.copy_to(relation, {column.name: column.slot for column in source.columns})
    return NewRows(
        relation,
        [column.name for column in source.columns],
        {name: each.sql(identifier(each.column.name)) for name, each in conversions.items()},
        source.count,
        source.findings + [u.finding(source.name, warning=True) for u in unconverted],
    )


def append_rows(
    db: Database,
    data: Data,
    reading: Reading,
    settings: "ReadingSettings",
    *,
    optional: Sequence[str] = (),
) -> int:
    """Add labelled rows to `source`. `reading` gains their findings, and any widened type."""
    with opened(db, data, settings, trained=reading) as whole:
        conversions = _conversions(whole, reading)
        numbers = [each for each in conversions.values() if kind_of(each.type) == "number"]
        source = without_subtotals(whole, {n.column: n.sql(n.column.slot) for n in numbers})
        needed = [name for name in reading.rules if key(name) not in map(key, optional)]
        if lacking := [name for name in needed if name not in conversions]:
            raise WoodduckError(
                f"{source.name} lacks {first_few(lacking)}. Test rows need every column of the "
                "training rows, the target included, unless --drop names it. Rows without labels "
                "go to --predict."
            )
        unconverted = _count_unconverted(source, conversions)
        for name, each in conversions.items():
            if each.type != reading.rules[name].type:
                db.run(f"alter table source alter {identifier(name)} type {each.type}")
                reading.rules[name] = replace(reading.rules[name], type=each.type)
        start = db.value("select count(*) from source")
        values = ", ".join(each.sql(each.column.slot) for each in conversions.values())
        row = f"{start} + {source.raw.row_sql}"
        into = f"source ({identifiers(['_row', *conversions])})"
        db.run(f"insert into {into} select {row}, {values} from {source.raw.relation}")
        record_losses(source, unconverted)
    reading.findings.extend(source.findings)
    reading.findings.extend(u.finding(source.name, warning=True) for u in unconverted)
    return source.count


def _check_places(source: OpenTable, reading: Reading) -> None:
    """With no names to match, a column that is left out would shift all those after it."""
    names, own = list(reading.rules), [column.name for column in source.columns]
    if own != names and [*own, reading.target] != names:
        raise WoodduckError(
            f"{source.name} has no column names, so it needs the columns of the training rows in "
            f"their places: {first_few(names)}. Add a first line that names its columns so."
        )


def _conversions(source: OpenTable, reading: Reading) -> dict[str, _Conversion]:
    if source.raw.layout and not source.raw.layout.header:
        _check_places(source, reading)
    own = {key(column.name): column for column in source.columns}
    columns = {name: own[key(name)] for name in reading.rules if key(name) in own}
    trained = {column: reading.rules[name] for name, column in columns.items()}
    rules = _as_written(source, trained, reading)
    types = _widened(source, trained, rules)
    return {name: _Conversion(c, rules[c], types[c]) for name, c in columns.items()}


def _as_written(
    source: OpenTable, trained: dict[RawColumn, Rule], reading: Reading
) -> dict[RawColumn, Rule]:
    """These rows may be in another dialect. Where they leave a doubt, training settles it."""
    rules = {column: own for column, rule in trained.items() if (own := _known_rule(column, rule))}
    written = [column for column in trained if column not in rules]
    plain = plain_types(source, written)
    for column in written:
        if kind_of(plain.get(column.name, "VARCHAR")) == kind_of(trained[column].type):
            rules[column] = Rule(plain[column.name])
    has_commas = any(rule.decimal == "comma" for rule in reading.rules.values())
    surveys = survey(source, [column for column in written if column not in rules])
    wanted = [_as_trained(each, trained[each.column], has_commas=has_commas) for each in surveys]
    return rules | settle(source, wanted, plain)


def _known_rule(column: RawColumn, trained: Rule) -> Rule | None:
    """Return the rule of a column whose values need no survey."""
    kind = kind_of(trained.type)
    if kind in ("text", "other") or (trained.duration and column.type == "INTERVAL"):
        return trained
    is_typed = kind == kind_of(column.type) or (kind, column.type) == ("number", "BOOLEAN")
    return Rule(column.type) if is_typed else None


def _as_trained(found: Survey, rule: Rule, *, has_commas: bool) -> Requested:
    if has_commas and rule.type == "BIGINT" and not rule.decimal:
        rule = replace(rule, decimal="comma")
    # A workbook's durations come as text. A run that took them as numbers had seconds too.
    if rule.duration or any(tally.examples[0][:2] == "PT" for tally in found.of("duration")):
        return Requested(found, "duration", rule, rule.duration)
    return Requested(found, kind_of(rule.type), rule)


def _widened(
    source: OpenTable, trained: dict[RawColumn, Rule], rules: dict[RawColumn, Rule]
) -> dict[RawColumn, str]:
    """Keep each training type, unless it would round a number or cut off a time of day."""
    types = {column: rule.type for column, rule in trained.items()}
    checks = {}
    for column, type in types.items():
        rule = rules[column]
        if rule.type not in (type, "BOOLEAN") and (is_exact(type) or type == "DATE"):
            value = _Conversion(column, rule, rule.type).sql(column.slot)
            kept = f"try_cast({value} as {type}) is not distinct from {value}"
            checks[column] = f"bool_and({kept} or not isfinite({value}))"
    if checks:
        for column, fits in zip(checks, source.ask(checks.values()), strict=True):
            if fits is False:
                types[column] = "TIMESTAMP" if types[column] == "DATE" else "DOUBLE"
    return types


def _count_unconverted(source: OpenTable, conversions: dict[str, _Conversion]) -> list[Unconverted]:
    doubtful = {
        each.column: (each.type, each.sql(each.column.slot))
        for each in conversions.values()
        if each.type not in ("VARCHAR", each.column.type)
        and (each.rule.formatted or each.rule.type != each.type or kind_of(each.type) == "other")
    }
    return count_unconverted(source, doubtful)
