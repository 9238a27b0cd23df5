"""Count, in SQL and over all rows, the ways in which each text column's values are written."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from woodduck import sqltext
from woodduck.sources import patterns
from woodduck.sources.column_types import conversion
from woodduck.sources.raw_table import OpenTable, RawColumn
from woodduck.sqltext import literal
from woodduck.warehouse import Database

# A column keeps its type with this share of other values, spelt in no more than so many ways.
MOST_STRAY_SHARE, _MOST_SPELLINGS = 0.05, 300
_PROOF_ROWS = 20_000
_GUESS_ROWS = 60
_PLAIN = {
    "BIGINT": patterns.PLAIN_WHOLE,
    "DOUBLE": patterns.PLAIN_NUMBER,
    "DATE": patterns.PLAIN_DATE,
    "TIMESTAMP": patterns.PLAIN_TIMESTAMP,
}
# Each type's commonest spelling, which is twice as quick to tell without a regular expression.
_USUAL = {
    "BIGINT": "cast({cast} as varchar) = {text} and strlen({text}) < 19",
    "DOUBLE": "{text} >= '1' and {text} < ':' and not contains({text}, '_') and isfinite({cast})",
    "DATE": "cast({cast} as varchar) = {text} and strlen({text}) = 10",
    "TIMESTAMP": "cast({cast} as varchar) = {text} and strlen({text}) = 19",
}
_TWO_WAY_NUMBER = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}|[+-]?\d+")


@dataclass(frozen=True)
class Tally:
    """The values of one column that have one shape, unit and mark; see shapes.sql."""

    shape: str
    before: str
    after: str
    mark: str
    rows: int
    spellings: int
    plain: int
    day_numbers: int
    durations: int
    untidy: int
    shortest: int
    longest: int
    examples: list[str]

    @property
    def unit(self) -> str:
        return patterns.AROUND.join(filter(None, (self.before, self.after)))


def rows_of(tallies: Iterable[Tally]) -> int:
    return sum(tally.rows for tally in tallies)


def spellings_of(tallies: Iterable[Tally]) -> int:
    return sum(tally.spellings for tally in tallies)


def examples_of(tallies: Iterable[Tally]) -> list[str]:
    """A few values, one of each of the commonest tallies first."""
    commonest = sorted(tallies, key=lambda tally: -tally.rows)[:3]
    return [t.examples[n][:40] for n in range(3) for t in commonest if n < len(t.examples)][:3]


@dataclass(frozen=True)
class DateSurvey:
    fitting: dict[str | None, int]  # Rows that each order reads; None: rows that need no order.
    two_way: int
    example: str | None
    with_time: int
    dotted: int
    year_may_lead: bool
    # The order in which every date falls on one day of the month, as monthly data does.
    monthly_order: str | None
    # Days spelt as 2024-02-01 whose day and month could change places, and those that could not.
    swappable: int
    unswappable: int
    one_way: int  # Days such as 13/01/2024, which only one order fits.


@dataclass
class Survey:
    """How the values of one column are written."""

    db: Database
    column: RawColumn
    table: str  # Holds every spelling, for further questions.
    tallies: list[Tally] = field(default_factory=list)
    values: Counter[str] = field(default_factory=Counter)  # Filled only if there are few.

    def of(self, *shapes: str) -> list[Tally]:
        return [tally for tally in self.tallies if tally.shape in shapes]

    def rows(self, *shapes: str) -> int:
        return rows_of(self.of(*shapes))

    @cached_property
    def written(self) -> list[Tally]:
        """The tallies of all but the missing values."""
        return [tally for tally in self.tallies if tally.shape not in ("blank", "non_finite")]

    @cached_property
    def filled(self) -> int:
        return rows_of(self.written)

    @property
    def day_numbers(self) -> int:
        return sum(tally.day_numbers for tally in self.tallies)

    @property
    def is_untidy(self) -> bool:
        """Whether any value is padded, or has letters in an unusual form."""
        return any(tally.untidy for tally in self.tallies)

    def but(self, fitting: Iterable[Tally]) -> list[Tally]:
        taken = set(map(id, fitting))
        return [tally for tally in self.written if id(tally) not in taken]

    def is_nearly_all(self, fitting: Iterable[Tally]) -> bool:
        strays = self.but(fitting)
        are_rare = rows_of(strays) <= MOST_STRAY_SHARE * self.filled
        return are_rare and spellings_of(strays) <= _MOST_SPELLINGS

    def ask(self, aggregates: str) -> tuple[Any, ...]:
        """Put a question about the spellings: each is a `value` that `n` rows have."""
        query = f"select {aggregates} from {self.table} where slot = {literal(self.column.slot)}"
        return self.db.rows(query)[0]

    @cached_property
    def dates(self) -> DateSurvey:
        query = sqltext.load(
            "sources/date_orders",
            spellings=self.table,
            slot=literal(self.column.slot),
            no_order=conversion.day("value", None),
            day_first=conversion.day("value", "day-first"),
            month_first=conversion.day("value", "month-first"),
            year_first=conversion.day("value", "year-first"),
        )
        row = self.db.rows(query)[0]
        orders = (None, "day-first", "month-first", "year-first")
        return DateSurvey(dict(zip(orders, row, strict=False)), *row[len(orders) :])


def plain_types(source: OpenTable, columns: Sequence[RawColumn]) -> dict[str, str]:
    """Return the type of each of these columns that a cast alone reads."""
    types = source.raw.plain
    if types is None and columns:
        texts = {column.slot: column.text for column in columns}
        types, _ = check_plain(source.job.db, source.raw.relation, texts)
    return {column.name: types[column.slot] for column in columns if types and column.slot in types}


def free_text(source: OpenTable, columns: Sequence[RawColumn]) -> list[RawColumn]:
    """Find columns whose first rows hold so many words that the rest can't change their type."""
    if source.count < 10 * _PROOF_ROWS:
        return []
    return [
        found.column
        for found in survey(source, columns, limit=f"limit {_PROOF_ROWS}")
        if spellings_of(found.of("word", "label")) > _MOST_SPELLINGS
        and 2 * found.rows("word", "label") > found.filled
    ]


def survey(source: OpenTable, columns: Sequence[RawColumn], *, limit: str = "") -> list[Survey]:
    if not columns:
        return []
    job = source.job
    table = job.keep(
        sqltext.load(
            "sources/spellings",
            columns=", ".join(f"{column.text} as {column.slot}" for column in columns),
            relation=source.raw.relation,
            limit=limit,
            trimmed=conversion.trimmed("written", narrow=True),
            accounting_zero=literal(patterns.ACCOUNTING_ZERO),
        )
    )
    surveys = {column.slot: Survey(job.db, column, table) for column in columns}
    for slot, *tally in job.db.rows(_shapes_sql(table)):
        surveys[slot].tallies.append(Tally(*tally))
    few = sqltext.load("sources/few_values", spellings=table, most=_MOST_SPELLINGS)
    for slot, value, rows in job.db.rows(few):
        surveys[slot].values[value] += rows
    return list(surveys.values())


def _shapes_sql(table: str) -> str:
    shapes = {
        "no_value": patterns.NO_VALUE,
        "non_finite": patterns.NON_FINITE,
        "plain_number": patterns.PLAIN_NUMBER,
        "point_number": patterns.NUMBER["point"],
        "comma_number": patterns.NUMBER["comma"],
        "point_whole": patterns.WHOLE["point"],
        "comma_whole": patterns.WHOLE["comma"],
        "unit_before": rf"^[-+−(]? ?({patterns.UNIT_BEFORE}) *[-−(]?[.,]?\d",
        "unit_after": rf"\d\)? ?({patterns.UNIT_AFTER})\)?$",
        "bound": patterns.BOUND,
        "date_like": patterns.DATE_LIKE,
        "duration": patterns.DURATION,
        "moment": patterns.MOMENT,
        "day_number": patterns.DAY_NUMBER,
    }
    return sqltext.load(
        "sources/shapes",
        spellings=table,
        bare=conversion.bare_number("replace(replace(unbounded, after, ''), before, '')"),
        clock=conversion.clock("value"),
        **{name: literal(pattern) for name, pattern in shapes.items()},
    )


def check_plain(
    db: Database, relation: str, texts: Mapping[str, str], also: Sequence[str] = ()
) -> tuple[dict[str, str], tuple[Any, ...]]:
    """Return the type of each plain one of `texts`, which gives SQL for each slot's text.

    A column is plain if a cast alone reads it. The first rows give a guess, which all must bear
    out. The aggregates in `also` share that scan, and their results are returned too.
    """
    head = db.rows(f"select {', '.join(texts.values())} from {relation} limit {_GUESS_ROWS}")
    columns = zip(texts, zip(*head, strict=True), strict=False)
    guesses = {slot: type for slot, values in columns if (type := _guess(values))}
    checks = [*(_holds_sql(texts[slot], type) for slot, type in guesses.items()), *also]
    results = db.rows(f"select {', '.join(checks)} from {relation}")[0] if checks else ()
    held = zip(guesses.items(), results, strict=False)
    return {slot: type for (slot, type), holds in held if holds}, results[len(guesses) :]


def _guess(values: Sequence[str | None]) -> str | None:
    written = {value.strip(" ") for value in values if value}
    written -= {value for value in written if re.fullmatch(patterns.PLAIN_BLANK, value)}
    for type, pattern in _PLAIN.items():
        if written and all(re.fullmatch(pattern, value) for value in written):
            # 1.234 may be a thousand and more, which takes the whole survey to settle.
            unproven = type == "DOUBLE" and all(map(_TWO_WAY_NUMBER.fullmatch, written))
            return None if unproven else type
    return None


def _holds_sql(text: str, type: str) -> str:
    pattern = literal(f" *(?:{_PLAIN[type]}|{patterns.PLAIN_BLANK}) *")
    holds = f"regexp_full_match({text}, {pattern})"
    if type in ("DATE", "TIMESTAMP"):
        # The pattern allows 30 February; only a short word for missing may fail the cast.
        holds += f" and if(try_cast({text} as {type}) is null, length(trim({text})) < 5, true)"
    usual = _USUAL[type].format(text=text, cast=f"try_cast({text} as {type})")
    return f"bool_and(if({usual}, true, {holds}))"
