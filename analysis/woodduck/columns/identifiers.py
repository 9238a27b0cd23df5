"""Tell labels for rows and things from measurements."""

import re

import numpy as np

from woodduck.arrays import Floats
from woodduck.columns.association import explained, explained_by, is_autocorrelated, level_sums
from woodduck.columns.column import MOSTLY_UNIQUE, Column, name_words

_ID_WORDS = {"id", "pid", "uid", "uuid", "guid", "key", "idx", "rowid", "rownames", "unnamed"}
_NUMBERING_WORDS = {"no", "nr", "number", "row", "serial", "code", "phone"}
# Names that run together, such as CUSTOMERID, have no break to find the word by.
_JOINED_ID = re.compile(
    "(?:account|client|cust|customer|emp|employee|invoice|item|member|order|passenger|patient"
    "|person|product|record|session|store|student|subject|ticket|transaction|user)"
    "(?:id|key|no|nr|num|number)"
)
_CODE_WORDS = {"code", "zip", "zipcode", "postcode", "sku"}
# A name made of these words alone says that rows are counted, and not what is measured.
_COUNTER_WORDS = {"col", "column", "c", "field", "level", "index", "ind", "i", "order", "position"}
_COUNTER_WORDS |= {"counter", "entry", "line", "num", "obs", "observation", "rank", "record", "rn"}
_COUNTER_WORDS |= {"rownum", "seq", "sequence", "sl", "sn", "sno", "sr", "srno", "case", "sample"}
# A trend shows in a few wide bins. What it explains must be of use, and beyond luck, which
# passes this many rows' worth of the variance about once in 2,000 tries.
_TREND_BINS, _LEAST_TREND, _LUCKY_ROWS = 10, 0.02, 12
# In a file that is sorted in stretches, at most this share of the steps start a new one.
_MOST_RESTARTS = 0.05
# A counter mostly steps by one. A serial number all but never repeats, though as many measurements
# would repeat this many times by chance.
_FEWEST_ROWS, _STEPS_OF_ONE, _UNIQUE, _EXPECTED_REPEATS = 5, 0.6, 0.995, 12
# Long serial numbers start alike; large amounts, such as revenues, spread out or stay below this.
_LONG, _START_ALIKE, _BEYOND_AMOUNTS = 1e9, 1.1, 1e14
# A code with no such name has many values that repeat, and that explain this much more than bins.
_MANY_CODES, _ROWS_A_CODE, _BEYOND_BINS = 100, 1.5, 0.15


def named_like_id(name: str) -> bool:
    words = name_words(name) or [""]
    joined = _JOINED_ID.fullmatch("".join(words)) is not None
    return joined or words[-1] in _ID_WORDS or words[0] in ("id", "unnamed")


def numbers_rows(column: Column) -> str | None:
    """If a column of whole numbers labels rows, say how that shows."""
    distinct, rows = column.distinct, len(column.present)
    if not column.is_whole or rows < _FEWEST_ROWS or len(distinct) < MOSTLY_UNIQUE * rows:
        return None
    words = name_words(column.name) or [""]
    if named_like_id(column.name):
        return "It is named like an id, and its values hardly repeat."
    if "year" in words:
        return None
    steps = np.diff(column.present)
    if max((steps == 1).mean(), (steps == -1).mean()) > _STEPS_OF_ONE:
        return "It numbers the rows, one after another."
    return _serial_number(distinct, steps, words) if len(distinct) >= _UNIQUE * rows else None


def _serial_number(distinct: Floats, steps: Floats, words: list[str]) -> str | None:
    gaps, least = np.diff(distinct), distinct[0]
    if (1 / gaps).sum() / 2 > _EXPECTED_REPEATS and (gaps.min() == 1 or np.ptp(steps) > 0):
        return "It numbers the rows: its values are close together, yet never repeat."
    long = least >= _BEYOND_AMOUNTS or (least >= _LONG and distinct[-1] < _START_ALIKE * least)
    if long or words[-1] in _NUMBERING_WORDS or words in (["index"], ["row", "index"]):
        return "It is a serial number, different in every row."
    return None


def may_be_measured(column: Column, outcome: Floats) -> bool:
    """Whether a column that seems to number rows has a name of its own, and predicts the target."""
    words = [word for word in name_words(column.name) if not word.isdecimal()]
    if set(words) <= _COUNTER_WORDS or words[-1] in _NUMBERING_WORDS or named_like_id(column.name):
        return False
    trend = explained(column.bins(_TREND_BINS), outcome)
    if trend < max(_LEAST_TREND, _LUCKY_ROWS / len(outcome)):
        return False
    return not all(puts_in_order(column, values) for values in outcome.T)


def puts_in_order(column: Column, values: Floats) -> bool:
    """Whether the values are sorted by the column: either way round, or in a few long stretches."""
    known = ~column.missing & ~np.isnan(values)
    steps = np.diff(values[known][np.argsort(column.values[known], kind="stable")])
    back, forth = sorted([steps[steps < 0], steps[steps > 0]], key=len)
    # One step each way is a class that has a block of rows to itself.
    if not len(back) or len(forth) == 1:
        return True
    # Noise steps back a little, and a new stretch a long way.
    far = np.median(np.abs(back)) > 2 * np.median(np.abs(forth))
    return bool(far and len(back) <= _MOST_RESTARTS * len(steps))


def named_like_code(name: str) -> bool:
    return named_like_id(name) or (name_words(name) or [""])[-1] in _CODE_WORDS


def order_matters(column: Column, outcome: Floats) -> bool:
    """Whether neighbouring values have more alike targets than chance would give them."""
    sizes, sums = level_sums(column.codes[~column.missing], outcome[~column.missing])
    return is_autocorrelated(sums / sizes, least=0, standard_errors=2)


def is_numeric_code(column: Column, outcome: Floats) -> bool:
    """Whether repeating whole numbers name things: each says more than its size does."""
    if not column.is_whole or len(column.distinct) < 3:
        return False
    if named_like_code(column.name):
        return True
    if not _MANY_CODES < len(column.distinct) <= len(column.present) / _ROWS_A_CODE:
        return False
    return explained(column.codes, outcome) > max(explained_by(column, outcome), 0) + _BEYOND_BINS
