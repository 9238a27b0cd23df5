"""Part some rows of source into a few groups by one column: levels, bands or periods."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from woodduck.arrays import Array, Floats, Integers, Mask
from woodduck.sqltext import identifier
from woodduck.warehouse import Database
from woodduck.warehouse.types import family_of, is_one_of, number_sql
from woodduck.wording.formats import decimals_for, trimmed

# Up to this many values are each a group, however small; so are this many periods.
_FEW = 12
# Of more levels, the commonest have groups of their own, if they have rows enough to be scored.
_MOST_LEVELS, _FEWEST_ROWS = 60, 10
_BANDS = 5
UNNAMED = {"other": "(rare values)", "blank": "(blank)"}
# From the finest. Each sorts as text.
_PERIODS = (
    "strftime({0}, '%Y-%m-%d')",
    "strftime({0}, '%Y-%m')",
    "year({0}) || ' Q' || quarter({0})",
    "year({0})::varchar",
    "year({0}) // 10 || '0s'",
)


@dataclass(frozen=True)
class Group:
    kind: Literal["level", "band", "period", "other", "blank"]
    # A level as text, or a band or a period in words.
    value: str | None
    rows: Mask

    @property
    def words(self) -> str:
        return UNNAMED[self.kind] if self.value is None else self.value


def groups_of(db: Database, name: str, row_ids: Integers) -> list[Group]:
    """Each of these rows is in one group. Levels come commonest first, and the rest in order."""
    column, kind = f"given.{identifier(name)}", db.column_types("source")[name]

    def read(value: str, cells: type = object) -> Array:
        with db.registered("wanted", {"_row": row_ids, "place": np.arange(len(row_ids))}):
            rows = "wanted inner join source as given using (_row) order by wanted.place"
            return np.array(db.values(f"select {value} from {rows}"), dtype=cells)

    if family_of(kind) == "date":
        choices = (read(f"if(isfinite({column}), {p.format(column)}, null)") for p in _PERIODS)
        for texts in choices:
            if len(periods := sorted(set(texts) - {None})) <= _FEW:
                break
        groups = [Group("period", period, texts == period) for period in periods]
    elif family_of(kind) == "number":
        codes = db.value("select sentinels from columns where name = $name", name=name) or []
        numbers = read(f"if({is_one_of(column, codes)}, null, {number_sql(column, kind)})", float)
        texts = read(f"{column}::varchar")
        if len(np.unique(numbers[np.isfinite(numbers)])) > _FEW:
            # A code such as -9999 is no amount, and stays a level.
            groups = [
                *_bands(numbers),
                *_levels(np.where(np.isnan(numbers), texts, np.array(None))),
            ]
        else:
            groups = sorted(_levels(texts), key=lambda group: float(group.value or "inf"))
    else:
        groups = list(_levels(texts := read(f"{column}::varchar")))
    groups.append(Group("blank", None, _are_blank(texts)))
    return [group for group in groups if group.rows.any()]


def _are_blank(texts: Array) -> Mask:
    return np.array([text is None for text in texts], dtype=bool)


def _levels(texts: Array) -> Iterator[Group]:
    counts = Counter(text for text in texts if text is not None)
    levels = sorted(counts, key=lambda level: (-counts[level], level))
    if len(levels) > _FEW:
        levels = [level for level in levels[:_MOST_LEVELS] if counts[level] >= _FEWEST_ROWS]
    rest = ~_are_blank(texts)
    for level in levels:
        rows = texts == level
        rest &= ~rows
        yield Group("level", level, rows)
    yield Group("other", None, rest)


def _bands(numbers: Floats) -> Iterator[Group]:
    """About equal in size, with round ends."""
    present = numbers[np.isfinite(numbers)]
    cuts = np.quantile(present, np.arange(1, _BANDS) / _BANDS, method="lower")
    if cuts[0] == cuts[-1]:
        # Most rows have one value, as with amounts that are usually 0.
        cuts = np.append(cuts, np.quantile(present[present != cuts[0]], 0.5, method="lower"))
    steps = np.diff(np.unique(cuts))
    digits = 1 - int(np.floor(np.log10(2 * steps.min())))
    whole = bool((present == present.round()).all())
    ends = np.unique(cuts.round(min(digits, 0) if whole else digits))
    ends = ends[ends < present.max()]
    for band in range(len(ends) + 1):
        rows = np.isfinite(numbers) & (np.searchsorted(ends, numbers) == band)
        yield Group("band", _band_words(ends.tolist(), band, digits, whole=whole), rows)


def _band_words(ends: Sequence[float], band: int, digits: int, *, whole: bool) -> str:
    def show(end: float) -> str:
        return trimmed(end, max(digits, decimals_for(end, 1)))

    if not band:
        return f"up to {show(ends[0])}" if ends else "any number"
    above = ends[band - 1]
    if band == len(ends):
        return f"over {show(above)}"
    if not whole:
        return f"over {show(above)}, up to {show(ends[band])}"
    return " to ".join(dict.fromkeys([show(above + 1), show(ends[band])]))
