"""Use a finished forecast on newer history. Only a forecast's verbs import this."""

from pathlib import Path
from typing import TYPE_CHECKING

from woodduck import sources
from woodduck.forecasting.explaining import explain_forecasts
from woodduck.forecasting.predicting import MADE, answers, forecast_again, write_answers
from woodduck.prediction.explaining import Explained
from woodduck.settings.reading import ReadingSettings
from woodduck.warehouse import Database

if TYPE_CHECKING:
    import pandas as pd


def forecast_frame(
    db: Database, data: sources.Data, model: str | None, settings: ReadingSettings
) -> "pd.DataFrame":
    panel = forecast_again(db, data, model, settings).panel
    relation, findings = answers(db, panel, MADE)
    frame = db.connection.execute(f"from {relation}").df()
    frame.attrs["messages"] = [finding.message for finding in (*panel.findings, *findings)]
    return frame


def forecast_file(
    db: Database, data: sources.Data, model: str | None, settings: ReadingSettings, file: Path
) -> list[str]:
    panel = forecast_again(db, data, model, settings).panel
    return [finding.message for finding in (*panel.findings, *write_answers(db, panel, MADE, file))]


def explained_forecasts(
    db: Database,
    data: sources.Data,
    model: str | None,
    settings: ReadingSettings,
    *,
    where: str,
    most: int,
) -> tuple[str, list[Explained], list[str]]:
    """Return the model's name, the forecasts that `where` picks, and the messages."""
    forecast = forecast_again(db, data, model, settings)
    explained = explain_forecasts(forecast, where, most=most)
    messages = [finding.message for finding in forecast.panel.findings]
    messages += [] if explained else ["No forecast meets the condition."]
    return forecast.model, explained, messages
