"""What an analyst would work out from a related table, each as SQL and in words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from woodduck.columns.column import name_words
from woodduck.features.related.fields import FEW_LEVELS, Field
from woodduck.features.related.periods import DAYS_AGO, Period
from woodduck.related.tables import SOURCE, RelatedTable
from woodduck.sqltext import literal
from woodduck.sqltext import readable_identifier as quoted
from woodduck.wording.prose import singular

PARENT = "_parent"
# Past this many fields, each is summed up over every other window.
_MANY_FIELDS = 15
# A total of any of these means nothing.
_NOT_ADDED = {"price", "rate", "rank", "position", "rating", "score", "age", "speed", "percent"}
_NOT_ADDED |= {"pct", "ratio", "number", "year", "grade", "balance", "temperature", "stars"}
# A category has several levels, so each is summed up over only this many periods.
_FOR_A_LEVEL = 2
# This many of a lookup's columns are kept without a test, as the data's own are.
_PLAIN_LOOKUPS = 10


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


class Aggregates:
    def __init__(
        self,
        table: RelatedTable,
        windows: Sequence[Period],
        whole: Period,
        *,
        come_together: bool = False,
    ) -> None:
        """Events may `come_together`, as the lines of an order do."""
        self._come_together = come_together
        self._table, self._windows, self._whole = table, windows, whole
        name = table.name.replace("_", " ")
        is_plural = singular(name) != name
        self._one = singular(name) if is_plural else f"{name} row"
        self._many = name if is_plural else f"{name} rows"
        # For what needs no "so far", but must say if it looks back only some way.
        self._within = whole.words if whole.days else ""

    def candidates(self, fields: Sequence[Field]) -> list[Aggregate]:
        periods = [*self._windows[:: 1 if len(fields) <= _MANY_FIELDS else 2], self._whole]
        makers = {"amount": self._of_amount, "flag": self._of_flag, "category": self._of_category}
        found = [
            *self._counts(),
            *(self._timing() if self._table.time else self._per_parent(fields)),
        ]
        for field in fields:
            for one in makers.get(field.kind, self._of_date)(field, periods):
                found.append(replace(one, name=(field.name, *one.name), fields=(field,)))
        return found

    def _counts(self) -> Iterator[Aggregate]:
        periods, is_direct = [*self._windows, self._whole], self._table.parent == SOURCE
        for period in periods:
            words, is_basic = f"{self._many}{period.words}", is_direct and period.is_whole
            yield Aggregate(("count", period.name), period.count(), words, (), True, is_basic)
        for short, long in pairwise(periods):
            sql = f"round({short.count()} / nullif({long.count()}, 0), 6)"
            words = f"share of {self._many}{long.words} that came{short.words}"
            yield Aggregate(("trend", short.name), sql, words)

    def _timing(self) -> Iterator[Aggregate]:
        one, many = self._one, self._many
        last, first = f"min({DAYS_AGO})", f"max({DAYS_AGO})"
        times = f"count(distinct {DAYS_AGO})" if self._come_together else "count(*)"
        gap = f"({first} - {last}) / nullif({times} - 1, 0)"
        by_hour = any((window.days or 0) <= 1 for window in self._windows)
        # Events that all came at once have no gap to speak of.
        overdue = f"{last} / greatest({gap}, {'1 / 24' if by_hour else 1})"
        overdue = f"case when {times} > 1 then {overdue} end"
        timings = {
            "days_since_last": (last, f"days since the last {one}"),
            "days_since_first": (first, f"days since the first {one}"),
            "mean_days_ago": (f"avg({DAYS_AGO})", f"mean days since each {one}"),
            "mean_gap": (gap, f"mean days between {many}"),
            "last_gap": (f"min({DAYS_AGO}, 2)[2] - {last}", f"days between the last two {many}"),
            "overdue": (overdue, f"days since the last {one}, in usual gaps"),
            "per_30d": (
                f"30 * count(*) / greatest({first}, 1)",
                f"{many} per 30 days since the first",
            ),
        }
        if self._come_together:
            del timings["last_gap"]
            timings["mean_gap"] = gap, f"mean days between the times of {many}"
            timings["times"] = times, f"different times of {many}"
        # To a quarter of an hour or, where hours matter, to a few seconds.
        decimals = 4 if by_hour else 2
        for name, (sql, words) in timings.items():
            rounded = f"round({sql}, {decimals})"
            yield Aggregate((name,), rounded, words + self._within, is_basic=sql == last)

    def _per_parent(self, fields: Sequence[Field]) -> Iterator[Aggregate]:
        """The second hop: lines per order, and the size of the usual order."""
        if self._table.kind != "events":
            return
        parent, parents = singular(self._table.parent), f"count(distinct {PARENT})"
        each = f"per {parent.replace('_', ' ')}{self._within}"
        yield Aggregate(("per", parent), f"round(count(*) / {parents}, 4)", f"{self._many} {each}")
        for field in filter(_adds_up, fields):
            sql = f"round(sum({quoted(field.name)}) / {parents}, {field.decimals})"
            yield Aggregate((field.name, "per", parent), sql, f"{field.words} {each}", (field,))

    def _of_amount(self, field: Field, periods: Sequence[Period]) -> Iterator[Aggregate]:
        column, whole = quoted(field.name), self._whole

        def of(function: str, name: str, word: str, period: Period) -> Aggregate:
            sql = f"round({period.of(f'{function}({column})')}, {field.decimals})"
            said = "sum of" if word == "total" and word in name_words(field.words) else word
            words = f"{said} {field.words} of {self._many}{period.words}"
            return Aggregate((name, period.name), sql, words, counts=function == "sum")

        dense = [period for period in periods if period.suits_means]
        yield from (of("sum", "sum", "total", period) for period in periods if _adds_up(field))
        yield from (of("avg", "mean", "mean", period) for period in dense)
        yield from (of("min", "min", "lowest", whole), of("max", "max", "highest", whole))
        for period in dense[:-1][:1]:
            sql = f"round({period.of(f'avg({column})')} - avg({column}), {field.decimals})"
            words = f"rise in the mean {field.words} of {self._many}{period.words}"
            yield Aggregate(("trend", period.name), sql, words)
        yield from self._latest(field, column)
        yield from self._blanks(field, periods)
        yield from self._fading(
            periods, (), column, f"mean {field.words} of {self._many}", field.decimals
        )

    def _of_flag(self, field: Field, periods: Sequence[Period]) -> Iterator[Aggregate]:
        column = quoted(field.name)
        yield from self._shares(periods, (), f"{column}::boolean", f"marked {field.words}")
        yield from self._latest(field, column)

    def _of_category(self, field: Field, periods: Sequence[Period]) -> Iterator[Aggregate]:
        column = quoted(field.name)
        for level in field.common:
            test, what = f"{column}::varchar = {literal(level)}", f"with {field.words} “{level}”"
            yield from self._shares(periods, (level,), test, what, most=_FOR_A_LEVEL)
        if field.repeats and field.levels > 2:
            words = f"different values of {field.words} in {self._many}{self._whole.words}"
            yield Aggregate(("distinct",), f"count(distinct {column})", words, counts=True)
        if field.levels <= FEW_LEVELS and not field.is_unique:
            yield from self._latest(field, f"{column}::varchar")
        yield from self._blanks(field, periods)

    def _of_date(self, field: Field, periods: Sequence[Period]) -> Iterator[Aggregate]:
        """Its values are days from the event. One that is yet to come is blank."""
        column, whole = quoted(field.name), self._whole
        words = f"{self._many}{self._within} with no {field.words} yet"
        yield Aggregate(("pending",), whole.count(f"{column} is null"), words, counts=True)
        start = f"each {self._one}" if whole.is_timed else "the moment"
        for period in [period for period in periods if period.suits_means][-2:]:
            words = f"mean days from {start}{period.words} to its {field.words}"
            yield Aggregate(
                ("mean_days", period.name), f"round({period.of(f'avg({column})')}, 4)", words
            )

    def _shares(
        self, periods: Sequence[Period], name: tuple[str, ...], test: str, what: str, most: int = 5
    ) -> Iterator[Aggregate]:
        """Over the longest periods, of which there are at `most` so many."""
        for period in [period for period in periods if period.suits_means][-most:]:
            sql = f"round({period.count(test)} / nullif({period.count()}, 0), 6)"
            words = f"share of {self._many}{period.words} {what}"
            yield Aggregate((*name, "share", period.name), sql, words)
        yield from self._fading(
            periods if most > _FOR_A_LEVEL else [],
            name,
            f"({test})::int",
            f"share of {self._many} {what}",
        )
        # A rare kind of event, such as a complaint, may matter most when it is recent.
        for period in dict.fromkeys([periods[(len(periods) - 1) // 2], self._whole]):
            words = f"{self._many}{period.words} {what}"
            yield Aggregate((*name, "count", period.name), period.count(test), words, counts=True)

    def _fading(
        self,
        periods: Sequence[Period],
        name: tuple[str, ...],
        value: str,
        what: str,
        decimals: int = 6,
    ) -> Iterator[Aggregate]:
        """Unlike a window's mean, one whose weights fade with age is never blank after a pause."""
        for period in [one for one in periods if one.suits_means and not one.is_whole][:2]:
            sql = f"round(weighted_avg({value}, {period.fading_weight}), {decimals})"
            words = f"recent {what} (half-life {period.half_life})"
            yield Aggregate((*name, "fading", period.name), sql, words)

    def _blanks(self, field: Field, periods: Sequence[Period]) -> Iterator[Aggregate]:
        if field.has_blanks:
            test = f"{quoted(field.name)} is null"
            yield from self._shares(periods, ("blank",), test, f"with no {field.words}", most=3)

    def _latest(self, field: Field, value: str) -> Iterator[Aggregate]:
        """Of events at one time, the least value counts, so that the file's order doesn't."""
        if self._table.time:
            sql = f"arg_min_null({value}, ({DAYS_AGO}, {value}))"
            yield Aggregate(("last",), sql, f"{field.words} on the last {self._one}{self._within}")


def _adds_up(field: Field) -> bool:
    is_product = len(field.sources) > 1
    return field.kind == "amount" and (is_product or _NOT_ADDED.isdisjoint(name_words(field.name)))


def looked_up(table: RelatedTable, fields: Sequence[Field]) -> Iterator[Aggregate]:
    """A lookup's columns are features as they stand."""
    for place, field in enumerate(fields):
        name, sql = (field.name,), quoted(field.name)
        words = field.words if field.lookups else f"{field.words} (in {table.name})"
        if field.kind == "date":
            name, sql, words = (f"days_since_{field.name}",), f"-{sql}", f"days since {words}"
        sql += "::varchar" if field.kind == "category" else ""
        yield Aggregate(name, sql, words, (field,), is_basic=place < _PLAIN_LOOKUPS)
