"""What an analyst would work out from a related table, each as SQL and in words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from woodduck.features.related.fields import Field
from woodduck.related.tables import RelatedTable
from woodduck.sqltext import literal
from woodduck.sqltext import readable_identifier as quoted
from woodduck.wording.prose import singular

DAYS_AGO = "days_ago"
# With more levels, the latest value is too scattered to learn from.
_FEW_LEVELS = 30
# Past this many fields, each is summed up over fewer windows.
_MANY_FIELDS = 15
_LATEST = "arg_min_null({0}, (days_ago, {0}))"


@dataclass(frozen=True)
class Aggregate:
    # The words of its name, after the table's.
    name: tuple[str, ...]
    sql: str
    words: str
    fields: tuple[Field, ...] = ()
    # Whether it is 0, not blank, for a row with no events.
    counts: bool = False
    # Whether it is kept whatever it adds, as any reader would look for it.
    is_basic: bool = False


@dataclass(frozen=True)
class Period:
    """The last so many days, or with None all that the step reads."""

    days: float | None
    # How far back the step reads; None for all history.
    reach: float | None = None
    is_timed: bool = True

    @property
    def test(self) -> str:
        return f"{DAYS_AGO} <= {_days(self.days)}" if self.days else ""

    def of(self, aggregate: str) -> str:
        return f"{aggregate} filter ({self.test})" if self.days else aggregate

    @property
    def count(self) -> str:
        return f"count_if({self.test})" if self.days else "count(*)"

    @property
    def name(self) -> str:
        days = self.days or self.reach
        return "" if not days else f"{days:g}d" if days >= 1 else f"{24 * days:g}h"

    @property
    def words(self) -> str:
        """With a space before them."""
        if not (days := self.days or self.reach):
            return " so far" if self.is_timed else ""
        return f" in the last {span_words(days)}"


def _days(days: float) -> str:
    return f"{days:g}" if days >= 1 else f"{24 * days:g} / 24"


def span_words(days: float) -> str:
    count, unit = (days, "day") if days >= 1 else (24 * days, "hour")
    return unit if count == 1 else f"{count:,g} {unit}s"


class Aggregates:
    def __init__(self, table: RelatedTable, windows: Sequence[float], reach: float | None) -> None:
        self._table, self._all = table, Period(None, reach, table.kind == "events")
        self._windows = [Period(days) for days in windows]
        name = table.name.replace("_", " ")
        is_plural = singular(name) != name
        self._one, self._many = (
            (singular(name), name) if is_plural else (f"{name} row", f"{name} rows")
        )

    def candidates(self, fields: Sequence[Field]) -> list[Aggregate]:
        periods = [*self._windows[:: 1 if len(fields) <= _MANY_FIELDS else 2], self._all]
        makers = {"amount": self._of_amount, "flag": self._of_flag, "category": self._of_category}
        found = [
            *self._counts(),
            *(self._timing() if self._table.time else self._per_parent(fields)),
        ]
        for field in fields:
            found += makers.get(field.kind, self._of_date)(field, periods)
        return found

    def _counts(self) -> Iterator[Aggregate]:
        for period in (*self._windows, self._all):
            words, basic = (
                f"{self._many}{period.words}",
                period is self._all and self._table.parent == "source",
            )
            yield Aggregate(
                ("count", period.name), period.count, words, counts=True, is_basic=basic
            )
        for short, long in zip(self._windows, [*self._windows[1:], self._all], strict=False):
            sql = f"round({short.count} / nullif({long.count}, 0), 6)"
            words = f"share of {self._many}{long.words} that came{short.words}"
            yield Aggregate(("trend", short.name), sql, words)

    def _timing(self) -> Iterator[Aggregate]:
        one, many, since = self._one, self._many, "" if self._all.reach is None else self._all.words
        latest, first = f"min({DAYS_AGO})", f"max({DAYS_AGO})"
        gap = f"({first} - {latest}) / nullif(count(*) - 1, 0)"
        timings = {
            "days_since_last": (latest, f"days since the last {one}{since}"),
            "days_since_first": (first, f"days since the first {one}{since}"),
            "mean_gap": (gap, f"mean days between {many}{since}"),
            "last_gap": (
                f"min({DAYS_AGO}, 2)[2] - {latest}",
                f"days between the last two {many}{since}",
            ),
            "overdue": (
                f"{latest} / nullif({gap}, 0)",
                f"time since the last {one}, in usual gaps{since}",
            ),
            "per_30d": (
                f"30 * count(*) / greatest({first}, 1)",
                f"{many} per 30 days since the first{since}",
            ),
            "mean_age": (f"avg({DAYS_AGO})", f"mean age of {many}{self._all.words}, in days"),
        }
        for name, (sql, words) in timings.items():
            yield Aggregate((name,), f"round({sql}, 4)", words, is_basic=sql == latest)

    def _per_parent(self, fields: Sequence[Field]) -> Iterator[Aggregate]:
        """The second hop: lines per order, and the size of the usual order."""
        if self._table.kind != "events":
            return
        parent, parents = singular(self._table.parent), "count(distinct _parent)"
        words = f"per {parent.replace('_', ' ')}{self._all.words}"
        yield Aggregate(("per", parent), f"round(count(*) / {parents}, 4)", f"{self._many} {words}")
        for field in (field for field in fields if field.kind == "amount"):
            sql = f"round(sum({quoted(field.name)}) / {parents}, {field.decimals})"
            yield Aggregate(
                (field.name, "per", parent), sql, f"total {field.words} {words}", (field,)
            )

    def _of_amount(self, field: Field, periods: Sequence[Period]) -> Iterator[Aggregate]:
        column, many = quoted(field.name), self._many

        def made(
            name: str, period: Period, sql: str, words: str, counts: bool = False
        ) -> Aggregate:
            rounded = f"round({sql}, {field.decimals})"
            return Aggregate((field.name, name, period.name), rounded, words, (field,), counts)

        for period in periods:
            among = f"{field.words} of {many}{period.words}"
            yield made("sum", period, period.of(f"sum({column})"), f"total {among}", counts=True)
            yield made("mean", period, period.of(f"avg({column})"), f"mean {among}")
        among = f"{field.words} of {many}{self._all.words}"
        for name, word in (("min", "lowest"), ("max", "highest")):
            yield made(name, self._all, f"{name}({column})", f"{word} {among}")
        for period in self._windows[-2:-1] or self._windows:
            sql = f"{period.of(f'avg({column})')} - avg({column})"
            words = f"mean {field.words} of {many}{period.words}, less that{self._all.words}"
            yield made("trend", period, sql, words)
        yield from self._latest(field, column)
        yield from self._blanks(field, periods)

    def _of_flag(self, field: Field, periods: Sequence[Period]) -> Iterator[Aggregate]:
        column = quoted(field.name)
        yield from self._shares(field, periods, (), f"{column}::boolean", f"{field.words} set")
        yield from self._latest(field, column)

    def _of_category(self, field: Field, periods: Sequence[Period]) -> Iterator[Aggregate]:
        column = quoted(field.name)
        for level in field.common:
            test = f"{column}::varchar = {literal(level)}"
            yield from self._shares(field, periods, (level,), test, f"{field.words} “{level}”")
        if field.repeats and field.levels > 2:
            words = f"different values of {field.words} in {self._many}{self._all.words}"
            sql = f"count(distinct {column})"
            yield Aggregate((field.name, "distinct"), sql, words, (field,), counts=True)
        if field.levels <= _FEW_LEVELS and not field.is_unique:
            yield from self._latest(field, f"{column}::varchar")
        yield from self._blanks(field, periods)

    def _of_date(self, field: Field, periods: Sequence[Period]) -> Iterator[Aggregate]:
        """Its values are days from the event. One that is yet to come is blank."""
        column, many, whole = quoted(field.name), self._many, self._all
        words = f"{many}{whole.words} with no {field.words} yet"
        yield Aggregate(
            (field.name, "pending"), f"count_if({column} is null)", words, (field,), True
        )
        for period in periods[-2:]:
            start = f"each {self._one}" if whole.is_timed else "the row's moment"
            words = f"mean days from {start} to its {field.words}{period.words}"
            sql = f"round({period.of(f'avg({column})')}, 4)"
            yield Aggregate((field.name, "mean_days", period.name), sql, words, (field,))

    def _shares(
        self, field: Field, periods: Sequence[Period], name: tuple[str, ...], test: str, what: str
    ) -> Iterator[Aggregate]:
        for period in periods:
            both = f"{test} and {period.test}" if period.days else test
            sql = f"round(count_if({both}) / nullif({period.count}, 0), 6)"
            words = f"share of {self._many}{period.words} with {what}"
            yield Aggregate((field.name, *name, "share", period.name), sql, words, (field,))
        words = f"{self._many}{self._all.words} with {what}"
        yield Aggregate((field.name, *name, "count"), f"count_if({test})", words, (field,), True)

    def _blanks(self, field: Field, periods: Sequence[Period]) -> Iterator[Aggregate]:
        if field.has_blanks:
            test = f"{quoted(field.name)} is null"
            yield from self._shares(field, periods, ("blank",), test, f"no {field.words}")

    def _latest(self, field: Field, value: str) -> Iterator[Aggregate]:
        """Of events at one time, the least value counts, so that the file's order doesn't."""
        if self._table.time:
            since = "" if self._all.reach is None else self._all.words
            words = f"{field.words} of the last {self._one}{since}"
            yield Aggregate((field.name, "last"), _LATEST.format(value), words, (field,))


def looked_up(table: RelatedTable, fields: Sequence[Field]) -> Iterator[Aggregate]:
    """A lookup's columns are features as they stand."""
    for field in fields:
        words = field.words if field.lookups else f"{field.words} (in {table.name})"
        sql = quoted(field.name) + ("::varchar" if field.kind == "category" else "")
        if field.kind == "date":
            yield Aggregate(("days_since", field.name), f"-{sql}", f"days since {words}", (field,))
        else:
            yield Aggregate((field.name,), sql, words, (field,))
