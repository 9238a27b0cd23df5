"""Tell labels for rows and things from measurements."""

import re

import numpy as np

from woodduck.checks.columns import Column, name_words
from woodduck.checks.signal import explained, explained_by
from woodduck.estimators.inputs import Floats

_ID_WORDS = {"id", "pid", "uid", "uuid", "guid", "key", "idx", "rowid", "rownames", "unnamed"}
_NUMBERING_WORDS = {"no", "nr", "number", "row", "serial", "code", "phone"}
# Names that run together, such as CUSTOMERID, have no break to find the word by.
_JOINED_ID = re.compile(
    "(?:account|client|cust|customer|emp|employee|invoice|item|member|order|passenger|patient"
    "|person|product|record|session|store|student|subject|ticket|transaction|user)"
    "(?:id|key|no|nr|num|number)"
)
_CODE_WORDS = {"code", "zip", "zipcode", "postcode", "sku"}


def named_like_id(name: str) -> bool:
    words = name_words(name) or [""]
    joined = _JOINED_ID.fullmatch("".join(words)) is not None
    return joined or words[-1] in _ID_WORDS or words[0] in ("id", "unnamed")


def numbers_rows(column: Column) -> str | None:
    """If a column of whole numbers labels rows, say how that shows."""
    distinct, rows = column.distinct, len(column.present)
    if not column.is_whole or rows < 5 or len(distinct) < 0.9 * rows:
        return None
    words = name_words(column.name) or [""]
    if named_like_id(column.name):
        return "It is named like an id, and its values hardly repeat."
    if "year" in words:
        return None
    steps = np.diff(column.present)
    if max((steps == 1).mean(), (steps == -1).mean()) > 0.6:
        return "It numbers the rows, one after another."
    if len(distinct) < 0.995 * rows:
        return None
    gaps = np.diff(distinct)
    # As many measurements would, by chance, repeat this often.
    expected_repeats = (1 / gaps).sum() / 2
    if expected_repeats > 12 and (gaps.min() == 1 or np.ptp(steps) > 0):
        return "It numbers the rows: its values are close together, yet never repeat."
    # Long serial numbers start alike; large amounts, such as revenues, spread out.
    long = distinct[0] >= 1e14 or (distinct[0] >= 1e9 and distinct[-1] < 1.1 * distinct[0])
    if long or words[-1] in _NUMBERING_WORDS or words in (["index"], ["row", "index"]):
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
