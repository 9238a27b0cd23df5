"""Tell which columns the future rows really fill."""

from collections.abc import Mapping, Sequence

import numpy as np

from woodduck.arrays import Floats, Integers
from woodduck.columns.association import TINY
from woodduck.findings import Finding
from woodduck.forecasting.panel.layout import Layout, Panel
from woodduck.forecasting.panel.rows import Rows
from woodduck.forecasting.panel.span import Span
from woodduck.sqltext import identifier, identifiers
from woodduck.warehouse import Database
from woodduck.warehouse.types import number_sql
from woodduck.wording.prose import counted, listed

_SAMPLE_ROWS, _FEWEST_SERIES = 20_000, 20
# A formula leaves no more than this of the target's variance: only its rounding.
_EXACT = 1e-4
# Any columns fit the target well unless there are this many more rows than terms.
_SPARE_ROWS = 20
# A column that the history fills less often than this, such as an event's name, may be blank.
_USUALLY_FILLED = 0.9
# A column that is 0 in under this share of the rows that have an amount stands still without one.
_SELDOM_ZERO = 0.01
_RESTATES = "It gives the target away, alone or with other columns"
_PLACEHOLDER = "It is 0 in every future row, but hardly ever where the target is not 0"


def filled_in_future(
    db: Database, rows: Rows, span: Span, names: Sequence[str]
) -> dict[str, set[str]]:
    """Return the least and the greatest future value of each column that has any, as text.

    The rows of an unfinished period have happened, so they don't show what will be known.
    """
    filled: dict[str, set[str]] = {name: set() for name in names}
    futures = [(f"{rows.history} where _tick > {span.latest} and _amount is null", list(names))]
    futures.append((rows.asked or "", [name for name in names if name in rows.asked_columns]))
    for relation, held in futures:
        if held:
            ends = ", ".join(f"[min({n}), max({n})]::varchar[]" for n in map(identifier, held))
            for name, found in zip(held, db.rows(f"select {ends} from {relation}")[0], strict=True):
                filled[name] |= set(found) - {None}
    return {name: values for name, values in filled.items() if values}


def outcomes(
    db: Database, rows: Rows, layout: Layout, numbers: Mapping[str, set[str]], size: tuple[int, int]
) -> dict[str, str]:
    """Say which filled columns can't be known ahead, and why. `size` counts rows and series."""
    if not numbers:
        return {}
    key = f"hash({identifiers(layout.series) or 0})"
    stride = max(1, min(size[0] // _SAMPLE_ROWS, size[1] // _FEWEST_SERIES))
    items = ", ".join(
        f"{number_sql(identifier(name), 'DOUBLE')} as column_{place}"
        for place, name in enumerate(numbers)
    )
    keys, target, *values = db.arrays(
        f"select {key} as key, _amount, {items} from {rows.history} "
        f"where _amount is not null and {key} % {stride} = 0 "
        f"order by _row desc limit {_SAMPLE_ROWS}"
    ).values()
    columns, barred = dict(zip(numbers, values, strict=True)), {}
    for name, column in columns.items():
        is_zero = all(float(value) == 0 for value in numbers[name])
        if is_zero and _follows_zeros(column, target):
            barred[name] = _PLACEHOLDER
    # Price and revenue give units away together, but it is the closer one that is an outcome.
    left = {n: c for n, c in columns.items() if n not in barred and np.isfinite(c).mean() > 0.5}
    while left and (name := _closest_of_formula(left, target, keys) or ""):
        barred[name] = _RESTATES
        del left[name]
    return barred


def _follows_zeros(column: Floats, target: Floats) -> bool:
    with_amount = column[(target != 0) & np.isfinite(column)]
    return bool(len(with_amount) >= _SPARE_ROWS and (with_amount == 0).mean() < _SELDOM_ZERO)


def _closest_of_formula(
    columns: Mapping[str, Floats], target: Floats, keys: Integers
) -> str | None:
    """Look for a sum or a product of the columns that is the target, series by series."""
    table = np.column_stack([target, *columns.values()])
    positive = (table > 0)[target > 0].mean(axis=0) > 0.5 if (target > 0).any() else False
    with np.errstate(all="ignore"):
        logs = np.where(positive, np.log(table), 0)
    for scaled in (table, logs):
        whole = np.isfinite(scaled).all(axis=1)
        _, series, sizes = np.unique(keys[whole], return_inverse=True, return_counts=True)
        if whole.sum() - len(sizes) - len(columns) < _SPARE_ROWS:
            continue
        means = np.column_stack([np.bincount(series, column) / sizes for column in scaled[whole].T])
        gaps = scaled[whole] - means[series]
        gaps /= np.sqrt((gaps**2).sum(axis=0)) + TINY
        weights = np.linalg.lstsq(gaps[:, 1:], gaps[:, 0], rcond=None)[0]
        fitted = gaps[:, 1:] @ weights
        if fitted @ fitted > 1 - _EXACT:
            return list(columns)[int(np.abs(weights * (gaps[:, 0] @ gaps[:, 1:])).argmax())]
    return None


def future_coverage(db: Database, panel: Panel, span: Span) -> tuple[int, dict[str, int]]:
    """Count the forecasts that are asked for, and those that each known column is given for."""
    known, schema = panel.layout.known, panel.schema
    if not known:
        return 0, {}
    counts = ", ".join(f"count(observations.{identifier(name)})" for name in known)
    [(rows, *past)] = db.rows(
        f"select count(*), {counts} from {schema}.observations where _period <= {panel.origin}"
    )
    [(wanted, with_row, *ahead)] = db.rows(
        f"select count(*), count(observations._series), {counts} from {schema}.requests "
        f"left join {schema}.observations using (_series, _period) "
        f"where requests._series is not null and requests._period > {span.latest - span.first}"
    )
    return wanted, {
        name: filled if before >= _USUALLY_FILLED * rows else with_row
        for name, before, filled in zip(known, past, ahead, strict=True)
    }


def partly_known(wanted: int, filled: Mapping[str, int]) -> list[Finding]:
    short = {name: count for name, count in filled.items() if count < wanted}
    counts = listed([f"{name} for {count:,}" for name, count in short.items()])
    message = (
        f"Of {counted(wanted, 'forecast')}, the future rows give {counts}. The rest are made "
        "without it, and may be worse than the backtests suggest."
    )
    return [Finding("partly_known", message, tuple(short), warning=True)] if short else []
