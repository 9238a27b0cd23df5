"""Add the forecasts up, in total and by series column, with intervals from their own errors."""

import numpy as np

from woodduck import sqltext
from woodduck.forecasting.intervals import ends_over_origins
from woodduck.forecasting.panel.layout import Panel
from woodduck.sqltext import identifier
from woodduck.tasks.forecast import SEASONAL_NAIVE
from woodduck.warehouse import Database

_MOST_GROUPS = 100


def store_subtotals(
    db: Database, panel: Panel, chosen: str, *, growth: float, level: float
) -> None:
    layout = panel.layout
    for name in (None, *(layout.series if len(layout.series) > 1 else ())):
        value = f"series.{identifier(name)}::varchar" if name else "null::varchar"
        query = sqltext.load(
            "forecast/subtotals", value=value, time=identifier(layout.time), most=_MOST_GROUPS
        )
        db.run(query, name=name, model=chosen, baseline=SEASONAL_NAIVE, origin=panel.origin)
    rows = db.arrays(sqltext.load("forecast/subtotal_errors"), growth=growth)
    ends = np.full((2, len(rows["row"])), np.nan)
    for own in np.split(np.arange(len(rows["row"])), np.flatnonzero(np.diff(rows["sum"])) + 1):
        # Each part's interval is set on the parts before it.
        for part in (1, 2):
            earlier = own[(rows["part"][own] < part) & np.isfinite(rows["ratio"][own])]
            later = own[rows["part"][own] == part]
            if len(earlier):
                found = ends_over_origins(rows["ratio"][earlier], rows["origin"][earlier], level)
                ends[:, later] = np.outer(found, rows["size"][later])
    lowest = db.value(f"select if(min({identifier(layout.target)}) < 0, null, 0) from observations")
    with db.registered("ends", {"row": rows["row"], "below": ends[0], "above": ends[1]}):
        db.run(sqltext.load("forecast/subtotal_ends"), lowest=lowest, model=chosen)
