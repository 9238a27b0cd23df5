"""Forecast from past origins, choose a model on the earlier ones, and score it on the last."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from woodduck.arrays import Floats, Mask, some_of
from woodduck.forecasting.cases import Cases
from woodduck.forecasting.intervals import ForecastInterval, calibrate_forecasts
from woodduck.forecasting.statistical import Outlook
from woodduck.models.blending import choose_blend
from woodduck.models.candidates import BLEND
from woodduck.models.model import Blend
from woodduck.splits.structure import Structure
from woodduck.tasks.forecast import MANY_SERIES, SEASONAL_NAIVE, Forecast
from woodduck.tasks.metric import Metric
from woodduck.tasks.metrics.amounts import TOTAL_BIAS
from woodduck.tasks.metrics.series import MASE
from woodduck.tasks.scoring import Scorer, Z
from woodduck.warehouse import Record

_MOST_BLENDED = 50_000


@dataclass(frozen=True)
class Backtests:
    cases: Cases
    actual: Floats
    outlook: Outlook
    # By model.
    forecasts: dict[str, Floats]
    # The last origin's cases, which take no part in any choice.
    held: Mask

    def scorer(self, which: Mask) -> Scorer:
        series, period = self.cases.series[which], self.cases.period[which]
        by_series = len(np.unique(series)) >= MANY_SERIES
        structure = Structure(
            "group" if by_series else "time", series if by_series else period, 0 * series, 0
        )
        scorer = structure.scorer(self.actual[which], None, None)
        scorer.scale = self.outlook.scale[which]
        return scorer

    @cached_property
    def holdout(self) -> Scorer:
        return self.scorer(self.held)

    @cached_property
    def validation(self) -> Scorer:
        return self.scorer(~self.held)

    @cached_property
    def by_origin(self) -> list[tuple[Scorer, Mask]]:
        """The last is the holdout."""
        origins = (self.cases.origin == origin for origin in np.unique(self.cases.origin))
        return [(self.scorer(own), own) for own in origins]

    def wins_across_origins(self, model: str, metric: Metric) -> bool:
        """One origin's errors share a part, so a win at every step of it may be luck."""
        naive, losses = (
            np.array([metric.loss(rows, made[own, None]).value for rows, own in self.by_origin])
            for made in (self.forecasts[SEASONAL_NAIVE], self.forecasts[model])
        )
        defined = naive + losses > 0
        gains = (naive - losses)[defined] / (naive + losses)[defined]
        return len(gains) > 1 and gains.mean() > Z * gains.std(ddof=1) / len(gains) ** 0.5

    def interval(self, model: str, level: float, *, final: bool) -> ForecastInterval:
        """The final one has the holdout's errors too."""
        used = ~self.held | final
        return calibrate_forecasts(
            self.cases, self.outlook, self.actual, self.forecasts[model], used, level
        )


def choose_model(tests: Backtests, metric: Metric) -> tuple[Backtests, Blend | None, str]:
    """Return the backtests with the blend's among them, the blend, and the best model."""
    rows = np.flatnonzero(~tests.held)
    rows = rows[some_of(len(rows), _MOST_BLENDED)]
    scale = tests.outlook.scale[rows]
    weight = (
        1 / np.where(scale > 0, scale, np.inf) if metric == MASE and (scale > 0).any() else None
    )
    made = {name: values[rows, None] for name, values in tests.forecasts.items()}
    blend: Blend | None = choose_blend(made, Scorer(tests.actual[rows], weight), Forecast(), metric)
    if blend and len(blend.weights) > 1:
        tests = replace(tests, forecasts=tests.forecasts | {BLEND: blend.combine(tests.forecasts)})
    else:
        blend = None
    losses = {
        name: metric.loss(tests.validation, values[~tests.held, None]).value
        for name, values in tests.forecasts.items()
    }
    # Of equals, the earlier is the simpler model; an undefined score wins nothing.
    return tests, blend, min(losses, key=lambda name: np.nan_to_num(losses[name], nan=np.inf))


def forecast_metric_records(tests: Backtests) -> Iterator[Record]:
    """The scores from earlier origins show how much the next one's may differ from the last."""
    earlier = tests.by_origin[:-1]
    for (model, values), metric in product(
        tests.forecasts.items(), [*Forecast.metrics(), TOTAL_BIAS]
    ):
        before = [metric.score(scorer, values[own, None]) for scorer, own in earlier]
        for part, scorer, rows, others in (
            ("cv", tests.validation, ~tests.held, []),
            ("holdout", tests.holdout, tests.held, before),
        ):
            score, key = (
                metric.score(scorer, values[rows, None]),
                {"model": model, "part": part, "metric": metric.name},
            )
            if np.isfinite(score.value):
                low, high = metric.interval(score, others, 0.0)
                yield key | {"value": score.value, "low": low, "high": high}
            else:
                yield key | {
                    "note": "Not defined: these series never change, or add up to nothing."
                }
