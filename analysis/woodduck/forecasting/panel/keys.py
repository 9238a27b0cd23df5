"""Find the columns that name a series."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, islice
from math import prod

import numpy as np

from woodduck.arrays import Integers
from woodduck.columns.column import Column, as_number, joint_codes
from woodduck.columns.identifiers import named_like_code
from woodduck.errors import WoodduckError, first_few
from woodduck.forecasting.panel.glance import Glance
from woodduck.forecasting.panel.layout import Layout
from woodduck.forecasting.panel.span import Span
from woodduck.sqltext import identifier
from woodduck.warehouse import Database

_MOST_KEYS, _MOST_CANDIDATES = 4, 16
# The search reads whole periods, spread over the history: about this many rows, and cells in all.
_SEARCH_ROWS, _FEWEST_PERIODS, _SEARCH_CELLS = 5_000, 8, 30_000_000
# A few repeated rows don't hide the series; they are reported once those are known.
_UNIQUE_SHARE = 0.98
# A series is there in this share of the periods, and in this many. An order number is not.
_LEAST_PRESENCE, _FEWEST_ROWS = 0.1, 2
# Beside a choice with this many times fewer series, another is unique only by chance.
_CLEARLY_FEWER = 1.5


def likely_keys(columns: Mapping[str, Glance]) -> list[str]:
    """Text and codes first, and then the other whole numbers."""
    keys = [c for c in columns.values() if c.family in ("text", "boolean") or c.is_whole]
    keys.sort(key=lambda key: key.family != "text" and not named_like_code(key.name))
    return [key.name for key in keys if key.distinct + key.has_blanks > 1][:_MOST_CANDIDATES]


def series_options(names: Sequence[str]) -> str:
    return " ".join(f"--series {shlex.quote(name)}" for name in names)


def find_series(
    db: Database, rows: str, layout: Layout, span: Span, columns: Mapping[str, Glance]
) -> tuple[str, ...]:
    """Return the fewest columns that leave one row a series and period."""
    counts = span.facts["rows"]
    if len(counts) >= _UNIQUE_SHARE * counts.sum():
        return ()
    wanted = min(len(counts), max(_FEWEST_PERIODS, int(_SEARCH_ROWS / counts.mean())))
    ticks = span.seen[np.linspace(0, len(counts) - 1, wanted).astype(int)]
    names = likely_keys(columns)
    items = "".join(
        f", {as_number(identifier(name), columns[name].type)} as key_{place}"
        for place, name in enumerate(names)
    )
    chosen = f"_amount is not null and _tick in (select unnest({ticks.tolist()}))"
    periods, *values = db.arrays(f"select _tick{items} from {rows} where {chosen}").values()
    keys = [Column(name, columns[name].type, v) for name, v in zip(names, values, strict=True)]
    choices = _choices(keys, np.searchsorted(ticks, periods))
    if len(choices) == 1:
        return tuple(name for name in columns if name in choices[0])
    raise WoodduckError(_advice(layout, choices, names), about=["series", "every"])


def _choices(keys: Sequence[Column], periods: Integers) -> list[list[str]]:
    """A code and its name part the rows alike, and so are one choice."""
    for size in range(1, _MOST_KEYS + 1):
        found: dict[bytes, tuple[int, list[str]]] = {}
        for names, codes in _unique_by(keys, size, periods):
            _, firsts, which = np.unique(codes, return_index=True, return_inverse=True)
            found.setdefault(firsts[which].tobytes(), (len(firsts), names))
        if found:
            fewest = min(count for count, _ in found.values())
            return [names for count, names in found.values() if count < _CLEARLY_FEWER * fewest]
    return []


def _unique_by(
    keys: Sequence[Column], size: int, periods: Integers
) -> Iterator[tuple[list[str], Integers]]:
    rows, count = len(periods), int(periods.max()) + 1
    most = rows / max(_FEWEST_ROWS, _LEAST_PRESENCE * count)
    groups = combinations([key for key in keys if len(key.distinct) <= most], size)
    enough = (g for g in groups if prod(len(key.distinct) + 1 for key in g) * count >= rows)
    for group in islice(enough, _SEARCH_CELLS // rows):
        codes = joint_codes(group)
        if codes.max() < most and len(np.unique(codes * count + periods)) >= _UNIQUE_SHARE * rows:
            yield [key.name for key in group], codes


def _advice(layout: Layout, choices: Sequence[Sequence[str]], likely: Sequence[str]) -> str:
    if choices:
        offered = ", or ".join(map(series_options, choices[:4]))
        return f"The rows make series in more than one way. Give {offered}."
    opening = f"There are several rows for one {layout.every}, and no columns clearly make series."
    naming = f"name the columns of a series with --series (perhaps {first_few(likely, 5)})"
    if layout.every == "step":
        return f"{opening} Sum the rows in a .sql file{f', or {naming}' if likely else ''}."
    summing = f"{opening} To sum the rows, give --every {layout.every}, or a longer period."
    return f"{summing} For more than their total, also {naming}." if likely else summing
