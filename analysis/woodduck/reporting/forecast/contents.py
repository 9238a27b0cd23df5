"""The sections of a forecast's report, in reading order."""

from collections.abc import Callable

from woodduck.reporting.blocks import ReportSection
from woodduck.reporting.forecast import answer, changes, data, drivers, errors, models, pictures
from woodduck.reporting.forecast.facts import ForecastFacts
from woodduck.reporting.sections import method, study

FORECAST_SECTIONS: tuple[Callable[[ForecastFacts], ReportSection | None], ...] = (
    answer.the_answer,
    pictures.the_parts,
    changes.what_has_changed,
    errors.where_it_was_wrong,
    drivers.what_moves_it,
    study.from_the_study,
    models.the_models,
    data.the_data,
    method.how_it_was_made,
)
