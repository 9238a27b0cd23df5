"""What each column adds to forecasts, by Saabas's method: along the paths of the trees."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from woodduck import sqltext
from woodduck.arrays import Floats, some_of
from woodduck.features.steps import SOURCE
from woodduck.forecasting.backtesting import Backtests
from woodduck.forecasting.features import Design, ForecastFeatures
from woodduck.forecasting.panel.layout import Layout
from woodduck.models.inputs import Rows
from woodduck.models.model import Model
from woodduck.prediction.contributions import saabas_contributions
from woodduck.sqltext import identifier, literal
from woodduck.tasks.forecast import HOLIDAY
from woodduck.warehouse import Record, numbered
from woodduck.warehouse.types import family_of

_MOST_CASES, _USUAL_ROWS = 3000, 2000
# A number with more values than this is shown in that many bands.
_BANDS, _MOST_LEVELS = 8, 12


def credited_columns(layout: Layout, sources: Sequence[str]) -> Sequence[str]:
    """Who gets the credit for a feature: the target only if no other column is behind it."""
    return [name for name in sources if name != layout.target] or [layout.target]


def added_by_column(
    features: ForecastFeatures,
    sources: Mapping[str, Sequence[str]],
    design: Design,
    usual: Rows,
    models: Mapping[str, Model],
    weights: Mapping[str, float],
) -> dict[str, Floats]:
    """Each column's part in the regressors' share of some forecasts, in the target's units."""
    added: dict[str, Floats] = defaultdict(lambda: np.zeros(len(design.base)))
    for name in models.keys() & weights.keys():
        found = saabas_contributions(
            models, name, design.matrix, usual.at_most(_USUAL_ROWS).matrix, None
        )
        parts = weights[name] * np.nan_to_num(design.scale)[:, None] * found.by_input
        for read, part in zip(usual.inputs, parts.T, strict=True):
            for column in (
                columns := credited_columns(features.panel.layout, sources[read.feature])
            ):
                added[column] += part / len(columns)
    return dict(added)


def known_effects(
    features: ForecastFeatures,
    tests: Backtests,
    design: Design,
    usual: Rows,
    models: Mapping[str, Model],
    weights: Mapping[str, float],
    chosen: str,
) -> list[Record]:
    """The rows of `known_effects`, from the validation forecasts and the models that made them."""
    db, layout = features.db, features.panel.layout
    names = [*layout.known, *([HOLIDAY] if layout.holidays else [])]
    rows = np.flatnonzero(~tests.held)
    rows, records = rows[some_of(len(rows), _MOST_CASES)], []
    added = (
        added_by_column(features, features.sources(), design.take(rows), usual, models, weights)
        if names
        else {}
    )
    cases, types = tests.cases.take(rows), db.column_types(SOURCE)
    for name in (name for name in names if name in added):
        columns = {"_series": cases.series, "_period": cases.period, "_adds": added[name]}
        query = sqltext.load(
            "forecast/known_effects",
            column=identifier(name),
            is_number=literal(family_of(types.get(name, "VARCHAR")) == "number"),
            bands=_BANDS,
            most=_MOST_LEVELS,
        )
        with db.registered("explained", columns | {"_predicted": tests.forecasts[chosen][rows]}):
            records += numbered({"name": name} | row for row in db.records(query))
    return records
