"""Find the rows that only add up the rows beside them. No word for "total" is needed."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from woodduck.sources.raw_table import OpenTable, RawColumn, Skipped, slots
from woodduck.sqltext import literal

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

# Most tables have no such rows, and this much of one is enough to tell.
_HEAD_ROWS, _MOST_COLUMNS, _MOST_CANDIDATES = 20_000, 40, 4
_MOST_BLOCK_ROWS = 5_000
# Higher totals, and blocks of one row, may stand between two blocks that tell.
_MOST_ROWS_BETWEEN = 7
# Totals are often summed before their parts are rounded.
_TOLERANCE = 1e-3
# A marked row that is this near to its block's sum is a total with a part withheld.
_NEAR = 0.25
# Of the marked rows, this share must add up.
_LEAST_SHARE = 0.8
# Such as a region's total and the grand total, beside a shop's.
_MOST_LEVELS_ABOVE = 2
# Small counts add up by chance. A total tells as many bits as it has binary digits.
_LEAST_TOTAL, _LEAST_BITS = 10, 16
_LEAST_ROWS_OF_A_LONE_TOTAL = 10
# Doubling amounts end in the sum of the others too, but have a runner-up near to half of it.
_MOST_RUNNER_UP = 0.4


def without_subtotals(source: OpenTable, amounts: Mapping[RawColumn, str]) -> OpenTable:
    """`amounts` has the SQL for each column of numbers. An input with none is returned itself."""
    chosen = dict(islice(amounts.items(), _MOST_COLUMNS))
    if not chosen or source.count < 6:
        return source
    values = _fetch(source, [f"cast({sql} as double)" for sql in chosen.values()], _HEAD_ROWS)
    heads = dict(zip(chosen, map(_finite, values), strict=True))
    totals = _marked_totals(source, chosen, heads)
    if totals is None and source.count <= _HEAD_ROWS:
        totals = _lone_total(list(heads.values()))
    return source if totals is None else _without(source, np.flatnonzero(totals))


def _fetch(source: OpenTable, items: list[str], limit: int) -> list[Any]:
    named = ", ".join(f"{sql} as v{n}" for n, sql in enumerate(items))
    query = f"select {named} from {source.raw.relation} limit {limit}"
    return list(source.job.db.arrays(query).values())


def _finite(values: Floats) -> Floats:
    return np.where(np.abs(values) < 1e100, values, 0.0)


def _marked_totals(
    source: OpenTable, amounts: Mapping[RawColumn, str], heads: Mapping[RawColumn, Floats]
) -> Flags | None:
    """Take a row that could be the first total, and try each thing that may mark it as one."""
    summed: dict[tuple[int, int], list[RawColumn]] = {}
    for column, values in heads.items():
        for candidate in _candidates(values):
            summed.setdefault(candidate, []).append(column)
    likeliest = sorted(summed, key=lambda candidate: (-len(summed[candidate]), candidate))
    best: tuple[float, str, RawColumn, int] | None = None
    for row, way in likeliest[:_MOST_CANDIDATES]:
        marks = list(_marks(source, amounts, row))
        for mark, marked in zip(marks, _fetch(source, marks, _HEAD_ROWS), strict=True):
            for column in summed[row, way]:
                bits = _evidence(heads[column][::way], marked[::way])
                if bits >= _LEAST_BITS and (not best or bits > best[0]):
                    best = (bits, mark, column, way)
    if not best:
        return None
    _, mark, column, way = best
    marked, values = _fetch(source, [mark, f"cast({amounts[column]} as double)"], source.count)
    return _totals(_finite(values)[::way], marked[::way])[::way]


def _candidates(values: Floats) -> Iterator[tuple[int, int]]:
    """Yield a row that opens a run of totals, each the sum of the rows above (1) or below (-1)."""
    least = _LEAST_TOTAL * _precision(values)
    running = np.concatenate([[0.0], np.cumsum(values)])
    for way in (1, -1):
        rows: list[int] = []
        start, bits = 0, 0.0
        while block := _next_block(values, running, start, way, least):
            row, start = block
            rows.append(row)
            bits += np.log2(abs(values[row]) / least * _LEAST_TOTAL)
            if bits >= _LEAST_BITS and len(rows) > 1:
                yield rows[0], way
                break


def _next_block(
    values: Floats, running: Floats, start: int, way: int, least: float
) -> tuple[int, int] | None:
    """Return the total of a block of several rows that begins near `start`, and the row after."""
    for first in range(start, min(start + _MOST_ROWS_BETWEEN, len(values) - 2)):
        last = min(first + _MOST_BLOCK_ROWS, len(values))
        if way == 1:
            totals, sums = values[first + 2 : last], running[first + 2 : last] - running[first]
        else:
            totals = values[first : first + 1]
            sums = running[first + 3 : last + 1] - running[first + 1]
        for hit in np.flatnonzero(_is_close(totals, sums) & (abs(totals) >= least))[:1].tolist():
            end = first + 3 + hit
            if np.count_nonzero(values[first:end]) > 2:
                return (end - 1 if way == 1 else first), end
    return None


def _marks(source: OpenTable, amounts: Mapping[RawColumn, str], row: int) -> Iterator[str]:
    """Yield a test for each cell and each word in a row, and for a blank line beside it."""
    columns = source.columns[:_MOST_COLUMNS]
    texts = [f"trim(coalesce({column.text}, ''))" for column in columns]
    query = f"select {', '.join(texts)} from {source.raw.relation} limit 1 offset {row}"
    for column, text, cell in zip(columns, texts, source.job.db.rows(query)[0], strict=True):
        yield f"{text} = {literal(cell)}"
        if column not in amounts or not re.search(r"\d", cell):
            # Some scripts set no space between words.
            pieces = [*re.findall(r"[^\W\d]+", cell)[:4], *re.findall(r"[⺀-힣]{1,2}$", cell)]
            pieces += re.findall(r"[⺀-힣]$", cell)
            yield from (f"contains({text}, {literal(piece)})" for piece in dict.fromkeys(pieces))
    if not any(entry.reason == "blank" for entry in source.raw.skipped):
        return
    lines = np.concatenate([own for _, own in source.raw.lines])
    breaks = np.flatnonzero(np.diff(lines) != 1)
    for places in (np.append(breaks, len(lines) - 1), np.append(breaks + 1, 0)):
        if row in places and len(places) <= _HEAD_ROWS:
            yield f"list_contains({places.tolist()}, {source.raw.row_sql})"


def _is_close(total: Floats, parts: Floats, tolerance: float = _TOLERANCE) -> Flags:
    return np.abs(total - parts) <= tolerance * np.abs(total)


def _blocks(values: Floats, marked: Flags) -> tuple[NDArray[np.intp], NDArray[np.intp], Floats]:
    """Return each marked row, the start of the block above it, and that block's sum.

    Totals of a higher level may open a block, if it adds up only without them.
    """
    ends = np.flatnonzero(marked)
    starts = np.concatenate([[0], ends[:-1] + 1])
    running = np.concatenate([[0.0], np.cumsum(values)])
    totals = values[ends]
    previous = np.abs(np.concatenate([totals[:1], totals[:-1]]))
    for skip in range(1, 1 + _MOST_LEVELS_ABOVE):
        later = np.minimum(starts + skip, ends)
        is_off = ~_is_close(totals, running[ends] - running[starts])
        mends = _is_close(totals, running[ends] - running[later]) & (later < ends)
        starts = np.where(is_off & mends & (np.abs(values[starts]) >= previous), later, starts)
    return ends, starts, running[ends] - running[starts]


def _evidence(values: Floats, marked: Flags) -> float:
    if marked.sum() < 2:
        return 0
    ends, starts, sums = _blocks(values, marked)
    totals, sizes = values[ends], ends - starts
    adds_up = _is_close(totals, sums) & (sizes > 0)
    if adds_up.sum() < _LEAST_SHARE * (sizes > 0).sum() or 3 * sizes[adds_up].sum() < len(values):
        return 0
    parts = np.concatenate([[0], np.cumsum(values != 0)])
    steps = np.abs(totals[adds_up & (parts[ends] - parts[starts] > 1)]) / _precision(values)
    steps = steps[steps >= _LEAST_TOTAL]
    return float(np.log2(steps).sum()) if len(steps) > 1 else 0


def _precision(values: Floats) -> float:
    some = values[:1000]
    return next((10.0**-n for n in range(3) if np.abs(some - some.round(n)).max() < 1e-8), 1e-3)


def _totals(values: Floats, marked: Flags) -> Flags:
    """A marked row that adds up nothing, such as a firm called Total, is data."""
    ends, starts, sums = _blocks(values, marked)
    totals = np.zeros(len(values), dtype=bool)
    sizes, own = ends - starts, values[ends]
    is_total = _is_close(own, sums) | (_is_close(own, sums, _NEAR) & (sizes > 1))
    # A row of data with the same mark splits a block in two.
    for n in np.flatnonzero(~is_total & (sizes > 0)).tolist():
        for first in range(n - 1, max(n - 4, -1), -1):
            if is_total[first]:
                break
            is_total[n] |= _is_close(own[n], values[starts[first] : ends[n]].sum())
    totals[ends[is_total]] = True
    # Totals of a higher level follow another total directly, and are no smaller.
    openers = np.concatenate([[0], ends[:-1] + 1])
    for opener, start in zip(openers[starts > openers], starts[starts > openers], strict=True):
        totals[opener:start] = True
    for end in ends[(sizes == 0) & (ends > 0)]:
        totals[end] = totals[end - 1] and abs(values[end]) >= abs(values[end - 1])
    if len(values) - ends[-1] <= 1 + _MOST_LEVELS_ABOVE:
        last_blocks = np.cumsum(own[is_total & (sizes > 0)][::-1])[1:]
        for row in range(ends[-1] + 1, len(values)):
            totals[row] = _is_close(values[row], last_blocks).any()
    return totals


def _lone_total(columns: list[Floats]) -> Flags | None:
    """A first or last row that is the sum of all the others needs no mark."""
    votes: Counter[int] = Counter()
    for values in columns:
        if (values > 0).sum() > _LEAST_ROWS_OF_A_LONE_TOTAL and values.min() >= 0:
            rest = values.sum() - values
            stands_out = np.sort(values)[-2] < _MOST_RUNNER_UP * values.max()
            votes.update(
                n for n in (0, len(values) - 1) if stands_out and _is_close(values[n], rest[n])
            )
    return np.arange(len(columns[0])) == votes.most_common(1)[0][0] if votes else None


def _without(source: OpenTable, rows: NDArray[np.intp]) -> OpenTable:
    job, raw = source.job, source.raw
    columns = ", ".join(slots(len(raw.headers)))
    numbered = f"(select {raw.row_sql} as place, {columns} from {raw.relation})"
    cells = ", ".join(column.text for column in source.columns)
    with job.db.registered("subtotal_rows", {"place": rows}) as totals:
        kept = job.keep(
            f"select {columns} from {numbered} anti join {totals} using (place) order by place"
        )
        texts = job.db.values(
            f"select left(concat_ws(', ', {cells}), 200) from {numbered} "
            f"semi join {totals} using (place) order by place"
        )
    lines: list[tuple[str, Sequence[int]]] = []
    skipped = list(raw.skipped)
    dropped, offset = dict(zip(rows.tolist(), texts, strict=True)), 0
    for file, own in raw.lines:
        places = list(enumerate(own, offset))
        lines.append((file, [line for place, line in places if place not in dropped]))
        skipped += [
            Skipped(file, line, line, "subtotal", dropped[place])
            for place, line in places
            if place in dropped
        ]
        offset += len(own)
    raw = replace(raw, relation=kept, row_sql="rowid", plain=None, lines=lines, skipped=skipped)
    return replace(source, raw=raw)
