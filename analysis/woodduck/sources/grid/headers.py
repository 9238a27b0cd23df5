"""Find the column names among a file's first rows."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import takewhile

from woodduck.errors import WoodduckError
from woodduck.sources.layout import Layout, Row, is_number, is_word, mostly_numeric
from woodduck.sources.names import check_width, key

# A header of three rows may be given again in three more languages.
_MOST_GROUP_ROWS, _MOST_HEADER_ROWS = 3, 12
# Fewer rows than this don't show which words a column usually holds.
_TELLING_ROWS = 8
_NAMES_ROWS = re.compile(r"(?i).*id|no|nr|index|name|date|time")


def find_layout(
    head: Sequence[Row], header_line: int | None, expected: Collection[str], source: str
) -> Layout:
    """`expected` has the keys of names that the right header gives."""
    rows = [row for row in head if row.filled]
    if not rows:
        raise WoodduckError(f"{source} is empty. It needs a row of column names, and rows below.")
    check_width(max(len(row.filled) for row in rows[:5]), source)
    if header_line == 0:
        return _without_header(head, rows)
    if header_line:
        place = next((n for n, row in enumerate(rows) if row.first_line == header_line), None)
        if place is None:
            raise WoodduckError(f"--header-row is {header_line}, but {source} has no names there.")
        return _with_header(head, rows, place)
    return _likeliest_layout(head, rows, expected)


def _likeliest_layout(head: Sequence[Row], rows: list[Row], expected: Collection[str]) -> Layout:
    place = _first_wide_row(rows)
    if _is_second_header(rows[place + 1 :]) and _names_groups(rows[place], rows[place + 1]):
        place += 1
    layouts = [_with_header(head, rows, place)]
    if holds_data(layouts[0]):
        layouts.append(_without_header(head, rows))
    layouts += [
        _with_header(head, rows, other)
        for other, row in enumerate(rows)
        # The row just above is a part of the header already.
        if other != place - 1 and row.cells != rows[place].cells
        if _names_found(row.cells, expected) and _may_be_header(rows[other:])
    ]
    return max(layouts, key=lambda found: (_names_found(found.names, expected), _goes_on(found)))


def _goes_on(layout: Layout) -> bool:
    """A lone row that a blank line closes is a form or a key figure, above the real table."""
    rows = layout.body
    return bool(layout.header) and len(rows) > 1 and rows[0].last_line + 1 == rows[1].first_line


def holds_data(layout: Layout) -> bool:
    """Whether the row that was taken for the header reads like those below it."""
    if not layout.header or not layout.body:
        return False
    cells = [(n, cell.strip()) for n, cell in enumerate(layout.header.cells) if cell.strip()]
    alike = sum(
        not _is_foreign(cell, n, layout.body) and (is_number(cell) or _recurs(cell, n, layout.body))
        for n, cell in cells
    )
    return alike * 2 > len(cells)


def _names_found(names: Sequence[str], expected: Collection[str]) -> int:
    return sum(name in expected for name in set(map(key, names)))


def _may_be_header(rows: Sequence[Row]) -> bool:
    """Whether the first of these rows is wide enough, and no row of data itself."""
    first, body = rows[0], rows[1:]
    if not body or len(first.filled) * 2 <= len(body[-1].filled):
        return False
    return not holds_data(Layout(first, [], [], list(body), 0))


def _without_header(head: Sequence[Row], rows: Sequence[Row]) -> Layout:
    titles = list(takewhile(lambda row: len(row.cells) == 1 < len(rows[-1].cells), rows))
    body = list(rows[len(titles) :])
    names = [
        f"column_{n + 1}" if any(row.cell(n) for row in body) or n + 1 < len(body[0].cells) else ""
        for n in range(len(body[0].cells))
    ]
    last_line = body[0].first_line - 1
    return Layout(None, names, _above(head, last_line, {}), body, last_line)


def _with_header(head: Sequence[Row], rows: Sequence[Row], place: int) -> Layout:
    header, below = rows[place], rows[place + 1 :]
    extra = _extra_headers(below)
    body = list(below[len(extra) :])
    stack = [header]
    for row in reversed(rows[max(place - _MOST_GROUP_ROWS, 0) : place]):
        adjoins = row.last_line + 1 == stack[0].first_line and len(row.cells) == len(header.cells)
        if not adjoins or len(row.filled) < 2:
            break
        stack.insert(0, row)
    names, parts = _joined(stack, extra)
    if _lacks_row_names(names, body):
        names, parts = ["rownames", *names], [[], *parts]
    last_line = [header, *extra][-1].last_line
    reasons = {row.first_line: "units" if _has_only_units(row, body) else "header" for row in extra}
    above = _above([row for row in head if row is not header], last_line, reasons)
    return Layout(header, names, above, body, last_line, parts)


def _above(head: Sequence[Row], last_line: int, reasons: dict[int, str]) -> list[tuple[Row, str]]:
    return [
        (row, reasons.get(row.first_line, "above the header" if row.filled else "blank"))
        for row in head
        if row.last_line <= last_line
    ]


def _table_width(rows: Sequence[Row]) -> int:
    uses = Counter(n for row in rows for n, cell in enumerate(row.cells) if cell.strip())
    widest = max(len(row.filled) for row in rows[:30])
    # One stray long row must not make the true header look like a title.
    return min(widest, max(sum(n > 1 for n in uses.values()), 2)) if len(rows) > 3 else widest


def _first_wide_row(rows: Sequence[Row]) -> int:
    width, starts_left = _table_width(rows), any(row.cell(0) for row in rows)
    full = next(n for n, row in enumerate(rows) if len(row.filled) >= width)
    all_words = all(map(is_word, rows[full].filled))
    for place, row in enumerate(rows[:full]):
        # An index column has no name.
        filled = len(row.filled) + (not row.cell(0) and starts_left and not all_words)
        set_apart = rows[full].first_line - row.last_line > full - place
        detail = row.filled[0].endswith(":") or row.filled[0].startswith("#")
        has_values = not all(map(is_word, row.filled))
        if filled * 2 > width and not (all_words and (set_apart or detail or has_values)):
            return place
    return full


def _extra_headers(rows: Sequence[Row]) -> Sequence[Row]:
    """Return the rows of units, questions or codes that stand between the names and the data."""
    count, first_telling = 0, min(_MOST_HEADER_ROWS, len(rows) // 2)
    while count < min(_MOST_HEADER_ROWS, len(rows)):
        # The rows just below may be headers too, so they don't show what data is like.
        row, next_rows, body = rows[count], rows[count + 1 :], rows[first_telling:]
        is_units = _is_second_header(rows[count:]) and _has_only_units(row, next_rows)
        is_telling = len(body) >= _TELLING_ROWS
        if not is_units and not (is_telling and _is_unlike(row, body, follows_another=count > 0)):
            break
        count += 1
    return rows[:count]


def _is_unlike(row: Row, body: Sequence[Row], *, follows_another: bool) -> bool:
    """Whether a row has no value that its columns hold, and words that they don't."""
    cells = [row.cell(n) for n in range(len(body[0].cells))]
    if any(_is_usual(cell, n, body) for n, cell in enumerate(cells)):
        return False
    words = sum(_is_foreign(cell, n, body) for n, cell in enumerate(cells))
    always = [cell for n, cell in enumerate(cells) if all(other.cell(n) for other in body)]
    gaps = always.count("")
    # A header that goes on may be sparse, but a row of data would at least have its label.
    if follows_another and 2 * gaps > len(always) and (words or not always[0]):
        return True
    return words > 2 or (words > 0 and (words + gaps) * 2 > max(len(cells), 2))


def _is_usual(cell: str, position: int, body: Sequence[Row]) -> bool:
    # A survey's tick box has its own name for its only value.
    is_tick = {row.cell(position) for row in body} == {cell, ""}
    return is_number(cell) or (bool(cell) and _recurs(cell, position, body) and not is_tick)


def _is_foreign(cell: str, position: int, body: Sequence[Row]) -> bool:
    """Whether a cell is a word among numbers, or a new one among a few that repeat."""
    if not is_word(cell) or _recurs(cell, position, body):
        return False
    values = [value for row in body if (value := row.cell(position))]
    return _is_numeric_column(body, position) or 0 < 3 * len(set(values)) <= len(values)


def _recurs(cell: str, position: int, body: Sequence[Row]) -> bool:
    """Files that were joined repeat their header, so one more time proves nothing."""
    return sum(row.cell(position) == cell for row in body) > len(body) // 40


def _is_second_header(rows: Sequence[Row]) -> bool:
    """Whether the first of these rows has words where all the others have numbers."""
    if len(rows) < 3:
        return False
    first, body = rows[0], rows[1:]
    if any(map(is_number, first.filled)):
        return False
    over_numbers = [
        cell
        for position in range(len(first.cells))
        if is_word(cell := first.cell(position)) and _is_numeric_column(body, position)
    ]
    if len(over_numbers) != 1:
        return bool(over_numbers)
    # One word may just be a bad value in a row of data.
    is_alone = sum(map(is_word, first.filled)) == 1 and len(body[0].filled) > 2
    return is_alone or all(cell[0] in "([" for cell in first.filled)


def _has_only_units(row: Row, body: Sequence[Row]) -> bool:
    """A plain word above other words is no unit."""
    return all(
        cell[0] in "([" or cell.lower() in ("unit", "units") or _is_numeric_column(body, position)
        for position in range(len(row.cells))
        if is_word(cell := row.cell(position))
    )


def _is_numeric_column(body: Sequence[Row], position: int) -> bool:
    return mostly_numeric([row.cell(position) for row in body[:60]])


def _names_groups(upper: Row, lower: Row) -> bool:
    return len(set(upper.filled)) < len(set(lower.filled)) - (not upper.cell(0))


def _joined(stack: Sequence[Row], extra: Sequence[Row]) -> tuple[list[str], list[list[str]]]:
    """Return each column's name and the cells over it. `stack` ends with the row of names."""
    places = range(len(stack[0].cells))
    over = _spread(stack)[::-1]
    under = [[row.cell(n) for n in places] for row in extra]
    names = [next(filter(None, (r.cell(n) for r in [*stack[::-1], *extra])), "") for n in places]
    stems = names
    for cells in over:
        names = _completed(names, stems, cells, "{cell} {name}")
    for cells in under:
        names = _completed(names, names, cells, "{name} {cell}")
    own = [stack[-1].cell(n) for n in places]
    return names, [list(cells) for cells in zip(own, *over[1:], *under, strict=True)]


def _spread(stack: Sequence[Row]) -> list[list[str]]:
    """A group's name holds until the next one begins, in its own row or in a higher one."""
    spread: list[list[str]] = [[] for _ in stack]
    held = [""] * len(stack)
    for n in range(len(stack[0].cells)):
        cells = [row.cell(n) for row in stack]
        for level, cell in enumerate(cells):
            if any(cells[: level + 1]):
                # A cell that is merged downward names one column, and no group.
                held[level] = cell if cells.count(cell) == 1 else ""
            spread[level].append(cell or held[level])
    return spread


def _completed(names: list[str], stems: list[str], cells: list[str], form: str) -> list[str]:
    """Complete names whose stems repeat with another row's cells, where those tell them apart."""
    choices = Counter(stem for stem, _ in set(zip(stems, cells, strict=True)) if stem)
    return [
        form.format(name=name, cell=cell).strip() if choices[stem] > 1 and cell != stem else name
        for name, stem, cell in zip(names, stems, cells, strict=True)
    ]


def _lacks_row_names(names: Sequence[str], body: Sequence[Row]) -> bool:
    """R writes each row's name, but no name for that column."""
    if not body or any(len(row.cells) != len(names) + 1 for row in body):
        return False
    are_distinct = len({row.cell(0) for row in body}) == len(body)
    # A decimal comma that splits the last value, or a name lost at the end, looks much the same.
    is_split = all(re.fullmatch(r"-?\d+ \d+", " ".join(row.cells[-2:])) for row in body)
    is_doubtful = _NAMES_ROWS.fullmatch(names[0]) or (is_split and len(names) < 3)
    return are_distinct and any(row.cell(len(names)) for row in body) and not is_doubtful
