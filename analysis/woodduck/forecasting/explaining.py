"""Split forecasts into their series' recent level, and what each column adds to that."""

import numpy as np

from woodduck import sqltext
from woodduck.arrays import Floats, Integers, known_mean
from woodduck.errors import WoodduckError, first_few
from woodduck.features.steps import FEATURES
from woodduck.forecasting.effects import added_by_column
from woodduck.forecasting.predicting import ANSWERS, MADE, NewForecast
from woodduck.forecasting.smoothing import carried_forward
from woodduck.models.inputs import Rows
from woodduck.prediction.explaining import CHOSEN, Explained, Share, choose_rows
from woodduck.prediction.scoring import giving_way
from woodduck.sqltext import identifier
from woodduck.tasks.forecast import HOLIDAY
from woodduck.warehouse.database import MAIN

_HOLIDAYS, _FLOOR = "(holidays)", "(floor)"
# Enough of the run's own forecasts to settle the mean of a linear term.
_USUAL_ROWS = 2000


def explain_forecasts(forecast: NewForecast, where: str, *, most: int) -> list[Explained]:
    db, layout, tables = forecast.features.db, forecast.panel.layout, forecast.features.ahead()
    kept = giving_way(list(tables), list(ANSWERS))
    names = {column: kept.get(column, column) for column in tables}
    items = (f"{tables[c]}.{identifier(c)} as {identifier(name)}" for c, name in names.items())
    rows = sqltext.load(
        "forecast/explained", columns=", ".join(items), schema=forecast.panel.schema, made=MADE
    )
    try:
        choose_rows(db, rows, where, most=most, setting="--where")
    except WoodduckError as error:
        error.add_note(f"It can read {first_few(['_step', 'prediction', *names.values()], 30)}.")
        raise
    texts = ", ".join(f"{identifier(name)}::varchar" for name in names.values())
    chosen = db.rows(
        f"select _case, _row, [{texts}], {', '.join(ANSWERS)} from ({rows}) "
        f"semi join {CHOSEN} using (_row) order by _row"
    )
    if not chosen:
        return []
    cases = np.array([row[0] for row in chosen])
    bases, parts = _levels(forecast, cases).tolist(), _parts(forecast, cases)
    fixed = dict.fromkeys(layout.past_only, "its values so far") | {_FLOOR: "0"}
    explained = []
    for place, (_, row, cells, *made) in enumerate(chosen):
        values = dict(zip(tables, cells, strict=True))
        name = ", ".join(f"{c} {values[c] or '(blank)'}" for c in (*layout.series, layout.time))
        if HOLIDAY in values:
            values[_HOLIDAYS] = values.pop(HOLIDAY) or "none"
        shares = [
            Share(column, value, float(parts[column][place]) if column in parts else 0.0)
            for column, value in (values | fixed).items()
        ]
        # The smoothing members read nothing but the target, and the regressors start from it.
        own = made[0] - bases[place] - sum(share.contribution for share in shares)
        shares.append(Share(layout.target, "its trend and season", own))
        shares.sort(key=lambda share: -abs(share.contribution))
        answers = dict(zip(ANSWERS, made, strict=True))
        explained.append(
            Explained(row, name, answers, layout.target, bases[place], made[0], shares, [])
        )
    return explained


def _levels(forecast: NewForecast, cases: Integers) -> Floats:
    """The mean of the last cycle of each one's series."""
    history = forecast.history
    series, which = np.unique(forecast.cases.series[cases], return_inverse=True)
    recent = carried_forward(history.values[series])[:, -history.rhythm.cycle :]
    return known_mean(recent, 1)[which]


def _parts(forecast: NewForecast, cases: Integers) -> dict[str, Floats]:
    """What the regressors owe to each column, and to being kept from going below 0."""
    features, design = forecast.features, forecast.design.take(cases)
    sample = f"(select * from {MAIN}.{FEATURES} order by hash(_row) limit {_USUAL_ROWS})"
    matrix = features.design(sample, forecast.inputs).matrix
    usual = Rows(forecast.inputs, matrix, np.zeros(len(matrix)))
    sources = dict(features.db.rows("select feature, sources from feature_columns"))
    added = added_by_column(features, sources, design, usual, forecast.regressors, forecast.weights)
    added[_FLOOR] = np.zeros(len(cases))
    for name, raw in design.predict(forecast.regressors).items():
        added[_FLOOR] += forecast.weights[name] * (forecast.members[name][cases] - raw)
    # Without a base, a regressor repeats the last value, and no column has a say.
    return {
        _HOLIDAYS if column == HOLIDAY else column: np.where(np.isfinite(design.base), part, 0)
        for column, part in added.items()
    }
