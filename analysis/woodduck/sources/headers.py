"""Find the column names among a file's first rows."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import takewhile

from woodduck.errors import WoodduckError
from woodduck.sources.layout import Layout, Row, is_number, is_word, mostly_numeric
from woodduck.sources.names import check_width, key

_MOST_HEADER_ROWS = 6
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
    place = _first_wide_row(rows)
    if _is_second_header(rows[place + 1 :]) and _names_groups(rows[place], rows[place + 1]):
        place += 1
    layouts = [_with_header(head, rows, place)]
    if holds_data(layouts[0]):
        layouts.append(_without_header(head, rows))
    for other, row in enumerate(rows):
        # The row just above is a part of the header already.
        is_part = place - 1 <= other <= place
        if not is_part and _names_found(row.cells, expected) and _may_be_header(rows[other:]):
            layouts.append(_with_header(head, rows, other))
    return max(layouts, key=lambda layout: _names_found(layout.names, expected))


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
    groups = [
        row
        for row in rows[max(place - 1, 0) : place]
        if row.last_line + 1 == header.first_line
        and len(row.filled) > 1
        and len(row.cells) == len(header.cells)
    ]
    names = [cell.strip() for cell in header.cells]
    parts = [[name] for name in names]
    others = [(row, _spread(row), "{cell} {name}") for row in groups]
    others += [(row, [row.cell(n) for n in range(len(names))], "{name} {cell}") for row in extra]
    for row, cells, template in others:
        completed = _completed(names, cells, template)
        names = [completed[n] if name else row.cell(n) for n, name in enumerate(names)]
        parts = [[*own, cell] for own, cell in zip(parts, cells, strict=True)]
    if _lacks_row_names(names, body):
        names, parts = ["rownames", *names], [[], *parts]
    last_line = [header, *extra][-1].last_line
    reasons = {row.first_line: _kind_of_extra(row, body) for row in extra}
    above = _above([row for row in head if row is not header], last_line, reasons)
    return Layout(header, names, above, body, last_line, parts)


def _above(head: Sequence[Row], last_line: int, reasons: dict[int, str]) -> list[tuple[Row, str]]:
    return [
        (row, reasons.get(row.first_line, "above the header" if row.filled else "blank"))
        for row in head
        if row.last_line <= last_line
    ]


def _first_wide_row(rows: Sequence[Row]) -> int:
    uses = Counter(n for row in rows for n, cell in enumerate(row.cells) if cell.strip())
    widest = max(len(row.filled) for row in rows[:30])
    # One stray long row must not make the true header look like a title.
    width = min(widest, max(sum(n > 1 for n in uses.values()), 2)) if len(rows) > 3 else widest
    full = next(n for n, row in enumerate(rows) if len(row.filled) >= width)
    all_words = all(map(is_word, rows[full].filled))
    for place, row in enumerate(rows[:full]):
        # An index column has no name.
        filled = len(row.filled) + (not row.cell(0) and 0 in uses and not all_words)
        set_apart = rows[full].first_line - row.last_line > full - place
        detail = row.filled[0].endswith(":") or row.filled[0].startswith("#")
        has_values = not all(map(is_word, row.filled))
        if filled * 2 > width and not (all_words and (set_apart or detail or has_values)):
            return place
    return full


def _extra_headers(rows: Sequence[Row]) -> Sequence[Row]:
    """Return the rows of units, questions or codes that stand between the names and the data."""
    count = 0
    while count < min(_MOST_HEADER_ROWS, len(rows)):
        # The rows just below may be headers too, so they don't show what data is like.
        row, next_rows, body = rows[count], rows[count + 1 :], rows[_MOST_HEADER_ROWS:]
        is_units = _is_second_header(rows[count:]) and _has_only_units(row, next_rows)
        if not is_units and not (len(body) >= _TELLING_ROWS and _is_unlike(row, body)):
            break
        count += 1
    return rows[:count]


def _kind_of_extra(row: Row, body: Sequence[Row]) -> str:
    return "units" if _has_only_units(row, body) else "header"


def _is_unlike(row: Row, body: Sequence[Row]) -> bool:
    """Whether a row has no value that its columns hold, and words that they don't."""
    cells = [row.cell(n) for n in range(len(body[0].cells))]
    for n, cell in enumerate(cells):
        # A survey's tick box has its own name for its only value.
        is_usual = _recurs(cell, n, body) and {other.cell(n) for other in body} != {cell, ""}
        if cell and (is_number(cell) or is_usual):
            return False
    words = sum(_is_foreign(cell, n, body) for n, cell in enumerate(cells))
    gaps = sum(not cell and all(other.cell(n) for other in body) for n, cell in enumerate(cells))
    return words > 2 or (words > 0 and (words + gaps) * 2 > max(len(cells), 2))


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


def _spread(upper: Row) -> list[str]:
    """A group's name stands over its first column, and holds until the next."""
    names = [""]
    for cell in upper.cells:
        names.append(cell.strip() or names[-1])
    return names[1:]


def _completed(names: list[str], cells: Sequence[str], template: str) -> list[str]:
    """Complete repeated names with the cells of another row, where those tell them apart."""
    choices = Counter(name for name, _ in set(zip(names, cells, strict=True)))
    return [
        template.format(name=name, cell=cell).strip() if choices[name] > 1 else name
        for name, cell in zip(names, cells, strict=True)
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
