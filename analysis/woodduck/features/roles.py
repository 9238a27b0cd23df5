"""Give each input column a role, a reason, and a way to become features."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from woodduck import sqltext
from woodduck.arrays import Floats, Integers, some_of
from woodduck.columns.association import centred, contrast
from woodduck.columns.column import SAMPLE, SECONDS_A_DAY, Column, read_columns
from woodduck.columns.identifiers import (
    is_numeric_code,
    may_be_measured,
    named_like_code,
    named_like_id,
    numbers_rows,
    order_matters,
    puts_in_order,
)
from woodduck.columns.sentinels import find_sentinels
from woodduck.features.generation import DATE_PARTS, Treatment, words_of
from woodduck.models.inputs import MOST_LEVELS
from woodduck.problem.problem import Problem
from woodduck.sqltext import identifier, identifiers
from woodduck.warehouse import Database
from woodduck.warehouse.types import family_of, spelled_together

# Above this many levels, a category also gets a learned encoding.
_MANY_LEVELS = 60
_MOST_WORDS = 6
_TEXT_ROWS = 20_000
# Two choices make at most four different answers, which serve as well as levels.
_FEWEST_LISTS = 5
# A question offers no more choices than this.
_MOST_CHOICES = 30
# With fewer amounts than this, their order adds nothing to their levels.
_FEWEST_AMOUNTS = 3
# A blank or a word tells if it is in this many rows, and parts them by so many standard errors.
_FEWEST_MARKED, _STANDARD_ERRORS = 5, 3
# A word is tried if one row in so many has it.
_ROWS_A_WORD = 200
# "INV 00012" and "INV 00013" are short, and differ by their number alone. Longer values are prose.
_CODE_WORDS, _CODE_WORDINGS, _PROSE_WORDS = 3, 5, 4
# So few values are always levels. Many are told apart only if most rows are in sizeable ones.
_FEW_LEVELS, _SIZEABLE_LEVEL = 5, 20
# Days with this many rows each have their own level, unless the model is for later days.
_ROWS_A_DAY = 5
# A cycle must have come round for its position to say more than the date does.
_DAYS_NEEDED = {"year": 3 * 365, "month": 365, "day": 60, "weekday": 14}
# A few snapshots can't tell a trend or a season from what happened to go on at each.
_MANY_MOMENTS = 24
_BOTH = "Read both as a number and as a category, since each value has a usual target of its own."
_ENCODED = "Each of its many values is described by how common it is and its usual target."
_LIKE_A_COUNTER = "its values look like row numbers, so it may only tell how the file was ordered"


@dataclass(frozen=True)
class Role:
    role: str
    reason: str
    # None if the column stays out of the models.
    treatment: Treatment | None = None
    # Why the column is a suspect though it stays, as a clause.
    suspect: str | None = None

    @property
    def sentinels(self) -> tuple[float, ...]:
        return self.treatment.sentinels if self.treatment else ()


DROPPED = Role("unused", "The study drops it.")
UNCALCULATED = Role("unused", "Its formulas were never calculated.")
_MOMENT = Role("moment", "Each row is predicted at this moment, and sees only earlier events.")
SCORED = Role("unused", "It is a text, of which models read the score.")
NOT_READ = Role("unused", "No feature is made from it.")


def find_roles(db: Database, problem: Problem) -> dict[str, Role]:
    """What each column is, judged on the training part alone, and leaks aside."""
    study, training = problem.study, problem.split.training
    with problem.sample.listing(db, training) as listed:
        row_ids = problem.sample.row_ids[training]
        finder = RoleFinder(db, SAMPLE, listed, row_ids, problem.outcome(training))
        roles = {
            column.name: finder.role_of(
                column.take(training),
                kept=column.name in study.keep,
                orders_split=column.name == problem.split.time_column,
            )
            for column in problem.columns
        }
    roles |= _around_the_moment(problem, roles)
    for finding in problem.reading.findings:
        if finding.kind == "uncalculated":
            roles |= dict.fromkeys(roles.keys() & finding.columns, UNCALCULATED)
    return roles


def _around_the_moment(problem: Problem, roles: dict[str, Role]) -> dict[str, Role]:
    """Related rows describe a key better than its name does, and a date counts from the moment."""
    as_of, keys, changed = problem.study.as_of, problem.relations.join_keys(), {}
    for column in problem.columns:
        name, treatment = column.name, roles[column.name].treatment
        if name in problem.study.keep:
            continue
        if name in keys and column.family != "date" and len(column.distinct) > _MANY_LEVELS:
            changed[name] = Role("identifier", "It is the key to related tables.")
        elif name == as_of and len(column.distinct) < _MANY_MOMENTS:
            changed[name] = _MOMENT
        elif as_of and name != as_of and treatment and column.family == "date":
            counted = Treatment(name, None, treatment.flag_missing, until=as_of)
            changed[name] = Role("date", f"A date: the days from it to {as_of}.", counted)
    return changed


def unreadable_role(column: Column) -> Role:
    return Role("unused", f"Models can't read {column.type} values; feature SQL can.")


class RoleFinder:
    """Looks only at the training rows, `row_ids`: those of `table` that `subset` lists."""

    def __init__(
        self, db: Database, table: str, subset: str, row_ids: Integers, outcome: Floats
    ) -> None:
        self._db = db
        self._table = table
        self._subset = subset
        self._row_ids = row_ids
        self._outcome = outcome

    def role_of(self, column: Column, *, kept: bool, orders_split: bool) -> Role:
        """`kept` overrides the finding that a column is an identifier, or has sentinels."""
        role = self._role_of(column, kept=kept, orders_split=orders_split)
        is_amount = role.role == "number" and not (kept or orders_split)
        if not role.treatment or not is_amount or not (codes := find_sentinels(column.values)):
            return role
        reason = role.reason.replace("Used as it is.", "Used as a number.")
        reason += f" Where it holds {spelled_together(codes)}, a flag stands in for it."
        return replace(role, reason=reason, treatment=replace(role.treatment, sentinels=codes))

    def _role_of(self, column: Column, *, kept: bool, orders_split: bool) -> Role:
        if column.family == "nested":
            return unreadable_role(column)
        if not len(column.distinct):
            return Role("unused", "It is blank in every training row.")
        if len(column.distinct) == 1 and not column.missing.any():
            rows = self._rows(column.name)
            value = self._db.value(f"select {identifier(column.name)}::varchar from {rows} limit 1")
            return Role("unused", f"It is constant: {value[:80]} in every training row.")
        if column.family == "text":
            return self._text(column, kept=kept)
        if column.family in ("date", "clock"):
            return self._date(column, orders_split=orders_split)
        if not kept and not orders_split and (reason := numbers_rows(column)):
            return self._counter(column, reason)
        if not kept and is_numeric_code(column, self._outcome):
            return self._code(column, orders_split=orders_split)
        flag = self._missing_matters(column)
        reason = "It has two values." if len(column.distinct) == 2 else "Used as it is."
        reason += " Being blank says something too." if flag else ""
        return Role("number", reason, Treatment(column.name, flag_missing=flag))

    def _rows(self, *names: str) -> str:
        """A `*` would make each column's query cost as much to plan as the table is wide."""
        items = identifiers(["_row", *names])
        return f"(select {items} from {self._table} semi join {self._subset} using (_row))"

    def _query(self, file: str, column: Column, **slots: str) -> str:
        name, rows = identifier(column.name), self._rows(column.name)
        return sqltext.load(f"features/{file}", column=name, rows=rows, **slots)

    def _missing_matters(self, column: Column) -> bool:
        enough = column.missing.sum() >= _FEWEST_MARKED
        return enough and contrast(column.missing, self._outcome) > _STANDARD_ERRORS

    def _counter(self, column: Column, reason: str) -> Role:
        if not may_be_measured(column, self._outcome) or self._follows_a_date(column):
            return Role("identifier", reason)
        reason = "Its values look like row numbers, but it predicts the target, so it stays."
        return Role("number", reason, Treatment(column.name), suspect=_LIKE_A_COUNTER)

    def _follows_a_date(self, column: Column) -> bool:
        """A counter in a file that is sorted by date only says the date again."""
        types = self._db.column_types(self._table)
        names = [name for name, kind in types.items() if family_of(kind) == "date"]
        dates = read_columns(self._db, self._rows(*names))
        return any(
            len(date.distinct) > len(date.values) ** 0.5 and puts_in_order(column, date.values)
            for date in dates
        )

    def _code(self, column: Column, *, orders_split: bool) -> Role:
        levels = self._as_levels(column)
        if named_like_code(column.name):
            treatment = replace(levels, itself="as_text" if levels.itself else None)
            reason = _ENCODED if levels.encode else "Its numbers are codes."
            return Role("category", reason, treatment)
        if orders_split:
            # Later rows have values that training never saw.
            return Role("number", "Used as it is.", Treatment(column.name))
        role = "number" if order_matters(column, self._outcome) else "category"
        return Role(role, _BOTH, replace(levels, itself="as_is", also_level=bool(levels.itself)))

    def _text(self, column: Column, *, kept: bool) -> Role:
        levels, rows = len(column.distinct), len(column.present)
        if choices := self._choices(column):
            reason = f"A list of choices: a flag for each of its {len(choices)}."
            return Role("category", reason, replace(self._as_levels(column), words=choices))
        if levels <= min(_MANY_LEVELS, rows / 2) or levels < _FEW_LEVELS:
            return self._category(column)
        [(words, wordings)] = self._db.rows(self._query("wording", column))
        is_code = named_like_id(column.name) or (
            words <= _CODE_WORDS and wordings <= _CODE_WORDINGS
        )
        if words >= 2 and not is_code:
            is_prose = words >= _PROSE_WORDS or levels > rows / 2
            return self._worded(column, "text" if is_prose else "category")
        if column.mostly_unique and not kept and rows > len(column.values) / 2:
            return Role("identifier", "It is different in nearly every row, like an id.")
        return self._category(column)

    def _choices(self, column: Column) -> tuple[str, ...]:
        """The items of answers such as "1,3" or "TV; Social media", if the column holds those."""
        if column.type != "VARCHAR" or len(column.distinct) < _FEWEST_LISTS:
            return ()
        query = self._query("choices", column, item=words_of("item"))
        found = self._db.rows(query, most=_MOST_CHOICES + 1, sample=_TEXT_ROWS)
        # In "Paris, France" each part keeps its place; a choice comes first in one list only.
        moving = sum(moves for _, moves in found)
        is_list = len(found) <= _MOST_CHOICES and moving >= max(2, len(found) / 2)
        return tuple(item for item, _ in found) if is_list else ()

    def _worded(self, column: Column, role: str) -> Role:
        """Words describe a new value, and one that repeats has a usual target of its own."""
        found = self._telling_words(column)
        reason, scored = "Its length and its words are read.", column.type == "VARCHAR"
        if column.mostly_unique:
            return Role(role, reason, Treatment(column.name, None, words=found, scored=scored))
        treatment = replace(self._as_levels(column), encode=True, words=found, scored=scored)
        if len(column.distinct) > len(column.present) / 2:
            treatment = replace(treatment, itself=None)
        reason += " As values repeat, it is read as a category too."
        return self._with_quantity(column, role, reason, treatment)

    def _category(self, column: Column) -> Role:
        treatment = self._as_levels(column)
        reason = _ENCODED if treatment.encode else "Each value is a level."
        return self._with_quantity(column, "category", reason, treatment)

    def _as_levels(self, column: Column) -> Treatment:
        if len(column.distinct) <= _MANY_LEVELS:
            return Treatment(column.name)
        counts = np.sort(np.bincount(column.codes[~column.missing]))[::-1][:MOST_LEVELS]
        direct = counts[counts >= _SIZEABLE_LEVEL].sum() > len(column.present) / 2
        flag = not direct and self._missing_matters(column)
        return Treatment(column.name, "as_is" if direct else None, flag, encode=True)

    def _with_quantity(self, column: Column, role: str, reason: str, treatment: Treatment) -> Role:
        """Where most values are amounts of one unit, such as "1248 CC", read the amount too."""
        if column.type == "VARCHAR" and len(column.distinct) >= _FEWEST_AMOUNTS:
            for unit, rows, amounts in self._db.rows(self._query("usual_unit", column)):
                if rows > len(column.present) / 2 and amounts >= _FEWEST_AMOUNTS:
                    reason += " The number that it opens with is read too."
                    treatment = replace(treatment, unit=unit)
        return Role(role, reason, treatment)

    def _date(self, column: Column, *, orders_split: bool) -> Role:
        parts, reason = [], "A time of day."
        if column.family == "date":
            parts = self._date_parts(column, orders_split=orders_split)
            reason = ", ".join(["A date: its trend", *parts]) + "."
        many = _MANY_LEVELS < len(column.distinct) <= len(column.present) / _ROWS_A_DAY
        flag, encode = self._missing_matters(column), many and not orders_split
        return Role("date", reason, Treatment(column.name, "as_is", flag, tuple(parts), encode))

    def _date_parts(self, column: Column, *, orders_split: bool) -> list[str]:
        name, days = identifier(column.name), np.ptp(column.distinct) / SECONDS_A_DAY
        tests = ", ".join(f"count(distinct {sql.format(name)}) > 1" for sql in DATE_PARTS.values())
        [varies] = self._db.rows(f"select {tests} from {self._rows(column.name)}")
        needs = _DAYS_NEEDED | ({"month": 2 * 365} if orders_split else {})
        return [part for part in compress(DATE_PARTS, varies) if days >= needs.get(part, 0)]

    def _telling_words(self, column: Column) -> tuple[str, ...]:
        """A few common words get a flag too, for a tree to ask about and for the leak search."""
        places = some_of(len(self._row_ids), _TEXT_ROWS)
        words, rows = words_of(column.name), self._rows(column.name)
        query = sqltext.load("features/common_words", words=words, rows=rows)
        with self._db.registered("text_rows", {"_row": self._row_ids[places], "place": places}):
            found = self._db.rows(query, fewest=max(_FEWEST_MARKED, len(places) // _ROWS_A_WORD))
        outcome = centred(self._outcome[places])
        strengths = {word: contrast(np.isin(places, holders), outcome) for word, holders in found}
        ranked = sorted(strengths, key=lambda word: -strengths[word])
        return tuple(word for word in ranked if strengths[word] > _STANDARD_ERRORS)[:_MOST_WORDS]
