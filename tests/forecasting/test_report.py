"""A forecast's report is true, and keeps people out."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest

import woodduck
from woodduck.wording.formats import compact


def _report(frame: pd.DataFrame, out: Path, **settings: Any) -> tuple[Any, str]:
    run = woodduck.run(
        frame, target="sold", out=out, effort="quick", pdf=False, threads=1, **settings
    )
    run.render(out.parent / "drawn", pdf=False)
    return run, (out.parent / "drawn" / "report.html").read_text(encoding="utf-8")


def _sales(days: int) -> pd.DataFrame:
    random, dates = np.random.default_rng(0), pd.date_range("2024-01-01", periods=100)[:days]
    frame = pd.DataFrame({"day": dates.repeat(2), "seller": ["Ada Novak", "Bo Chen"] * days})
    frame["offer"] = random.integers(0, 2, len(frame))
    frame["sold"] = 50 + 30 * frame.offer + random.normal(size=len(frame))
    frame.loc[frame.index[-14:], "sold"] = np.nan
    return frame


def test_a_later_run_has_true_sums_masked_names_and_past_forecasts(tmp_path: Path) -> None:
    settings = {"horizon": 7, "series": ["seller"], "private": ["seller"]}
    _report(_sales(93), tmp_path / "out", **settings)
    run, page = _report(frame := _sales(100), tmp_path / "out", **settings)
    assert f"the {compact(frame.sold.dropna()[-14:].sum())} in the 7 days from 27 Mar" in page
    assert "used the actual values of <var>offer</var>" in page
    assert "The effect of <var>offer</var>" in page
    assert "How earlier forecasts turned out" in page
    assert "Novak" not in page
    assert {"the_total_history_and_forecast", "seller_1"} <= run.figures().keys()


def test_without_rows_no_series_is_drawn(tmp_path: Path) -> None:
    run, page = _report(_sales(60), tmp_path / "out", horizon=7, series=["seller"], show_rows=False)
    assert "There is no chart" in page
    assert not any("forecast" in name for name in run.figures())


def test_a_short_constant_series_of_steps_has_a_report(tmp_path: Path) -> None:
    frame = pd.DataFrame({"t": range(12), "sold": -3.0})
    _, page = _report(frame, tmp_path / "out", horizon=1, time="t", metric="mase")
    assert "MASE is not defined" in page
    assert "The forecast in parts" not in page


@pytest.mark.parametrize(
    ("months", "words"),
    [
        (9, "(repeating the last value)"),
        (14, "last year, or where that is unknown the last value)"),
    ],
)
def test_numbered_series_with_a_short_history_are_described_as_they_are(
    fit, page_text, months, words
):
    times = pd.date_range("2023-01-01", periods=months, freq="MS")
    rows = [(shop, time, 50.0 * shop + n % 5) for shop in (1, 2) for n, time in enumerate(times)]
    ended = [(3, time, 20.0 + n) for n, time in enumerate(times[:4])]
    table = pd.DataFrame(rows + ended, columns=["shop", "month", "sold"])
    text = page_text(fit(table, target="sold", horizon=3))
    assert words in text
    assert "shop 2" in text
    assert "Of these, 1 has ended." in text
