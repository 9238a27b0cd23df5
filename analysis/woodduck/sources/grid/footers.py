"""Tell the notes and totals at the end of a table from its last rows."""

import re
from collections.abc import Sequence

from woodduck.sources.layout import Layout, Row, is_number, is_word, mostly_numeric

_TOTAL = re.compile(
    r"(?i)(grand |sub)?totals?( g[eé]n[eé]ral)?:?|(sum|summe|gesamt|totale|totaal|suma|итого"
    r"|합계|총계|合計|合计|总计):?"
)
_STATISTIC = re.compile(r"(?i)(mean|median|average|avg|minimum|maximum|std|overall|total)\b.*")
_NOTE = re.compile(r"(?i)[*#©†].*|(notes?|sources?)\b.*|.*:(\s.*)?|(\S+\s+){8}.*", re.DOTALL)


def footer(rows: Sequence[Row], layout: Layout) -> list[str]:
    """Say why each of the last rows is no data, last first. Below a note, mere words are notes."""
    reasons: list[str] = []
    sure = 0
    for n in reversed(range(len(rows))):
        row, is_last = rows[n], sure == len(reasons)
        after_blank = n > 0 and rows[n - 1].last_line + 1 < row.first_line
        after_blank &= is_last or layout.is_short(row)
        reason = footer_reason(row, layout, after_blank=after_blank)
        # A footnote has a mark and a text; in a CSV, commas may split it further.
        is_sparse = len(row.filled) <= 2 < len(layout.names) or layout.is_short(row)
        if not reason and (not is_sparse or any(is_number(row.cell(p)) for p in layout.numeric)):
            break
        reasons.append(reason or "note")
        sure = len(reasons) if reason else sure
    return reasons[:sure]


def may_sum_up(row: Row, layout: Layout) -> bool:
    """Whether a row has a new label, and a statistic's name or none of the usual words."""
    label = row.filled[0]
    if not is_word(label) or any(label in old.filled for old in layout.early):
        return False
    lacking = sum(not is_word(row.cell(n)) for n in layout.worded)
    # One word that is lacking is just a missing value.
    return bool(_STATISTIC.fullmatch(label)) or lacking > 1


def footer_reason(row: Row, layout: Layout, *, after_blank: bool) -> str | None:
    """Say why a row at the end of the file is no data, if it is not."""
    label, *others = row.filled
    position = next(n for n, cell in enumerate(row.cells) if cell.strip())
    earlier = [old.cell(position) for old in layout.body if old.first_line < row.first_line]
    if label in earlier:
        return None
    if _TOTAL.fullmatch(label) and earlier and not any(map(is_word, others)):
        return "total"
    if not is_word(label) or len(others) > 1 or layout.width < 2:
        return "note" if label.startswith("```") else None
    return "note" if _is_note(row, position, earlier, layout, after_blank=after_blank) else None


def _is_note(row: Row, place: int, above: list[str], layout: Layout, *, after_blank: bool) -> bool:
    """Judge a row of one or two cells, of which the first has words."""
    label, *others = row.filled
    short = layout.is_short(row)
    if others:
        return (short or layout.width > 3) and (label.endswith(":") or (short and after_blank))
    out_of_place = place == 0 and mostly_numeric(above)
    set_apart = after_blank and layout.width > 2
    return short or out_of_place or set_apart or _reads_as_note(label, place, layout)


def _reads_as_note(label: str, position: int, layout: Layout) -> bool:
    """A column of sentences may well end with one more."""
    values = [old.cell(position) for old in layout.body if len(old.filled) > 1]
    return bool(values and _NOTE.fullmatch(label)) and not any(map(_NOTE.fullmatch, values))
