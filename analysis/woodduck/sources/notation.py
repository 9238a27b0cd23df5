"""Settle decimal marks and date orders, from a column, its neighbours or the settings."""

from collections.abc import Mapping
from dataclasses import dataclass

from woodduck.errors import WoodduckError
from woodduck.sources import kinds
from woodduck.sources.loading import Input
from woodduck.sources.rules import Kind, Rule
from woodduck.sources.survey import DateSurvey, Survey, Tally


@dataclass(frozen=True)
class Wanted:
    """A column to be read as a number, a date or a time; in new rows, with its training rule."""

    found: Survey
    kind: Kind
    trained: Rule | None = None


def settle(source: Input, wanted: list[Wanted], plain: Mapping[str, str]) -> dict[str, Rule]:
    """Return a rule for each wanted column. `plain` has the types of those that need none."""
    marks = {_proven_mark(each.found) for each in wanted if each.kind == "number"}
    stored = source.raw.stored_fractions
    if any(plain.get(c.name) == "DOUBLE" and c.slot not in stored for c in source.columns):
        marks.add("point")
    orders = {_proven_order(each.found.dates) for each in wanted if each.kind == "date"}
    rules = {}
    for each in wanted:
        column = each.found.column
        if each.kind == "number":
            rules[column.name] = _number_rule(source, each, _only(marks))
        elif each.kind == "date":
            rules[column.name] = _date_rule(source, each, _only(orders))
        else:
            rules[column.name] = Rule("TIME", formatted=True)
    return rules


def _only(choices: set[str | None]) -> str | None:
    known = choices - {None}
    return known.pop() if len(known) == 1 else None


def _proven_mark(found: Survey) -> str | None:
    points, commas = found.rows("point", "point_whole"), found.rows("comma", "comma_whole")
    return "comma" if commas > points else "point" if points else None


def _number_rule(source: Input, wanted: Wanted, file_mark: str | None) -> Rule:
    found, trained = wanted.found, wanted.trained
    unit = kinds.find_unit(found)
    if trained and (trained.unit or not kinds.is_sign(unit)):
        unit = trained.unit
    tallies = kinds.numbers(found, unit)
    two_way = [tally for tally in tallies if tally.shape.startswith("two_way")]
    asked = source.job.settings.decimal
    stored = found.column.slot in source.raw.stored_fractions or found.column.type != "VARCHAR"
    proven = "point" if stored else _proven_mark(found)
    mark = (proven or asked) if trained or stored else (asked or proven)
    mark = mark or file_mark or (trained.decimal if trained else None)
    if not mark and two_way:
        mark = _usual_mark(source, wanted, two_way[0])
    fractions = {"point", "comma", "long", f"two_way_{mark}"}
    is_whole = unit != "%" and not any(tally.shape in fractions for tally in tallies)
    type = "BIGINT" if is_whole and not found.rows("non_finite") else "DOUBLE"
    if mark != "comma" and sum(tally.plain for tally in tallies) == found.filled:
        return Rule(type)
    return Rule(type, formatted=True, decimal=mark or None, unit=unit)


def _usual_mark(source: Input, wanted: Wanted, two_way: Tally) -> str:
    as_in_training = wanted.trained and wanted.trained.type != "BIGINT"
    if not source.raw.semicolons or (as_in_training and two_way.shape == "two_way_point"):
        return "point"
    raise WoodduckError(
        f"Column {wanted.found.column.name!r} of {source.name} is ambiguous: the mark in "
        f"{two_way.example!r} may set off thousands or decimals, and no other value tells. "
        "Give --decimal point or --decimal comma."
    )


def _proven_order(dates: DateSurvey) -> str | None:
    day, month, year = (dates.fitting[f"{part}-first"] for part in ("day", "month", "year"))
    if year > max(day, month):
        return "year-first"
    if day == month or (year == max(day, month) and dates.year_may_lead):
        return None
    return "day-first" if day > month else "month-first"


def _date_rule(source: Input, wanted: Wanted, file_order: str | None) -> Rule:
    found, dates = wanted.found, wanted.found.dates
    if kinds.day_numbers(found) > found.rows("moment"):
        type = "TIMESTAMP" if found.rows("point") else "DATE"
        return Rule(type, formatted=True, day_numbers=True)
    type = "TIMESTAMP" if dates.with_time else "DATE"
    best = max(dates.fitting.values())
    if best == dates.fitting[None]:
        return Rule(type, formatted=True)
    settings, where = source.job.settings, f"Column {found.column.name!r} of {source.name}"
    proven = _proven_order(dates)
    told = settings.date_order or (wanted.trained and wanted.trained.date_order)
    if told and proven and dates.fitting[told] < best:
        # The option settles only what is in doubt, as columns can differ in their order.
        if settings.date_order:
            return Rule(type, formatted=True, date_order=proven)
        raise WoodduckError(
            f"{where} has {proven} dates, but those of the training rows were {told}. "
            f"If that is meant, give --date-order {proven}."
        )
    order = told or proven or file_order
    # Dates with dots are day-first wherever they are written, and 01/01 reads the same both ways.
    if not order and not dates.year_may_lead and (dates.dotted == best or not dates.two_way):
        order = "day-first"
    if not order:
        raise WoodduckError(
            f"{where} is ambiguous: its dates, such as {dates.example!r}, fit more than one "
            "order. Give --date-order day-first, month-first or year-first."
        )
    return Rule(type, formatted=True, date_order=order)
