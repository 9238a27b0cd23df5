"""When the input's rows are, and when a file's rows are. Both are told to the day."""

from dataclasses import dataclass

from woodduck.columns.column import SAMPLE
from woodduck.problem.problem import Problem
from woodduck.sources.type_rules import kind_of
from woodduck.splits.dates import is_birth
from woodduck.sqltext import identifier, literal
from woodduck.warehouse import Database

# Spellings that DuckDB's reader may leave as text. A time of day is cut off first.
_FORMATS = ("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y")
_FORMATS_IN_WORDS = ("%d %b %Y", "%d-%b-%Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y")
_TIME_OF_DAY = r"[T ,]+\d\d?:\d\d.*"
# The shortest of those spellings. Shorter numbers, such as 200011, would pass for dates too.
_SHORTEST = len("20240131")
# A column holds dates if one spelling reads this share of some of its values, in likely years.
_TRIED_VALUES, _READABLE, _YEARS = 500, 0.9, "between 1900 and 2100"
# A column with this many times fewer days than another dates something else, as a product's launch.
_COARSER = 10


@dataclass(frozen=True)
class Dated:
    column: str
    # SQL for each row's day.
    day: str


def own_time(db: Database, problem: Problem) -> Dated | None:
    """The study's as_of, else the time split's date, else the latest of each row's dates."""
    study, types = problem.study, problem.reading.types
    dates = [
        name for name in types if kind_of(types[name]) == "date" and name not in study.all_targets
    ]
    for given in filter(None, (study.as_of, problem.split.time_column)):
        for name in dates:
            if name.lower() == given.lower():
                return Dated(name, f"{identifier(name)}::date")
    days = {name: f"{identifier(name)}::date" for name in dates if not is_birth(name)}
    if not days:
        return None
    latest = f"greatest({', '.join(days.values())})"
    tallies = ", ".join(f"count(*) filter ({day} = {latest})" for day in days.values())
    [wins] = db.rows(f"select {tallies} from {SAMPLE}")
    return Dated(list(days)[wins.index(max(wins))], latest) if any(wins) else None


def event_times(db: Database, table: str, key: str) -> list[Dated]:
    """The columns that could say when a file's rows happened: dates that vary within a key."""
    found = {}
    for name, kind in db.column_types(table).items():
        if name != key and (day := _day_sql(db, table, identifier(name), kind)):
            varies = f"from {table} group by {identifier(key)} having min({day}) < max({day})"
            if db.value(f"select exists (select 1 {varies})"):
                found[Dated(name, day)] = db.value(f"select count(distinct {day}) from {table}")
    return [time for time, days in found.items() if days * _COARSER > max(found.values())]


def _day_sql(db: Database, table: str, column: str, kind: str) -> str | None:
    if kind_of(kind) == "date":
        return f"case when isfinite({column}) then {column}::date end"
    if kind not in ("VARCHAR", "INTEGER", "BIGINT"):
        return None
    text = f"regexp_replace(trim({column}::varchar), {literal(_TIME_OF_DAY)}, '')"
    days = [f"try_strptime({text}, {literal(f)})::date" for f in (*_FORMATS, *_FORMATS_IN_WORDS)]
    some = f"select distinct {column} from {table} where {column} is not null"
    fits = ", ".join(
        f"count(*) filter (length({text}) >= {_SHORTEST} and year({day}) {_YEARS})" for day in days
    )
    [(tried, *read)] = db.rows(
        f"select count(*), {fits} from ({some} order by hash({column}) limit {_TRIED_VALUES})"
    )
    return days[read.index(max(read))] if max(read) > _READABLE * tried else None
