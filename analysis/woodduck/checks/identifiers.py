"""Tell labels for rows and things from measurements."""

import numpy as np

from woodduck.checks.columns import Column, name_words
from woodduck.checks.signal import explained, explained_by
from woodduck.estimators.inputs import Floats

_ID_WORDS = {"id", "pid", "uid", "uuid", "guid", "key", "idx", "rowid", "rownames", "unnamed"}
_NUMBERING_WORDS = {"no", "nr", "number", "index", "row", "serial", "code"}
_CODE_WORDS = {"code", "zip", "zipcode", "postcode", "sku"}


def named_like_id(name: str) -> bool:
    words = name_words(name) or [""]
    return words[-1] in _ID_WORDS or words[0] in ("id", "unnamed")


def numbers_rows(column: Column) -> str | None:
    """If a column of whole numbers labels rows, say how that shows."""
    distinct, rows = column.distinct, len(column.present)
    if not column.is_whole or rows < 5 or len(distinct) < 0.9 * rows:
        return None
    words = name_words(column.name) or [""]
    if named_like_id(column.name):
        return "It is named like an id, and its values hardly repeat."
    if len(distinct) < 0.995 * rows or "year" in words:
        return None
    gaps = np.diff(distinct)
    # As many measurements would, by chance, repeat this often.
    expected_repeats = (1 / gaps).sum() / 2
    steps = np.diff(column.present)
    counts = (steps == 1).mean() > 0.6 or (steps == -1).mean() > 0.6
    if counts or (expected_repeats > 12 and (gaps.min() == 1 or np.ptp(steps) > 0)):
        return "It numbers the rows: its values are close together, yet never repeat."
    if words[-1] in _NUMBERING_WORDS or (distinct[0] >= 1e9 and distinct[-1] < 10 * distinct[0]):
        return "It is a serial number, different in every row."
    return None


def is_numeric_code(column: Column, outcome: Floats) -> bool:
    """Whether repeating whole numbers name things, so that their order means nothing."""
    if not column.is_whole or len(column.distinct) < 3:
        return False
    if named_like_id(column.name) or (name_words(column.name) or [""])[-1] in _CODE_WORDS:
        return True
    if not 100 < len(column.distinct) <= len(column.present) / 1.5:
        return False
    return explained(column.codes, outcome) > max(explained_by(column, outcome), 0) + 0.15
