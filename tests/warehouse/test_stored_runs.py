import json
import lzma
import shutil
import sys
from pathlib import Path

import duckdb
import pandas as pd
import pytest

import engines
import woodduck
from fixtures.shops import fit_shops, forecast_sales
from woodduck.version import FORMAT

FIXTURES = Path(__file__).parents[1] / "fixtures"
FORECASTS = sorted(FIXTURES.glob("format_*/forecast"))
STORED = sorted({file.parent for file in FIXTURES.glob("format_*/*/*.xz")} - set(FORECASTS))


def unpacked(stored, folder):
    packed = (stored / "warehouse.duckdb.xz").read_bytes()
    (folder / "warehouse.duckdb").write_bytes(lzma.decompress(packed))
    shutil.copy(stored / "summary.json", folder)
    return woodduck.open(folder)


def test_every_format_has_its_fixture():
    assert {run.parent.name for run in STORED} == {f"format_{n + 1}" for n in range(FORMAT)}


@pytest.mark.parametrize("stored", STORED, ids=lambda run: f"{run.parent.name}-{run.name}")
def test_a_stored_run_still_predicts_explains_and_exports_the_same(stored, tmp_path):
    run, new = unpacked(stored, tmp_path), stored.parent / "new.csv"
    run.predict(new, output=tmp_path / ".." / "again.csv")
    again = pd.read_csv(tmp_path / ".." / "again.csv")
    pd.testing.assert_frame_equal(again, pd.read_csv(stored / "predicted.csv"), rtol=1e-9)
    assert (
        engines.largest_gap(engines.on_duckdb(run.export("new_rows"), new), run.predict(new)) < 1e-9
    )
    assert run.explain(new, "staff > 7")["contribution"].abs().sum() > 0
    assert run.summary["task"] == stored.name


@pytest.mark.parametrize("stored", FORECASTS, ids=lambda run: run.parent.name)
def test_a_stored_forecast_still_predicts_the_same(stored, tmp_path):
    run = unpacked(stored, tmp_path)
    run.predict(stored.parent / "newer_months.csv", output=tmp_path / ".." / "again.csv")
    again = pd.read_csv(tmp_path / ".." / "again.csv")
    pd.testing.assert_frame_equal(again, pd.read_csv(stored / "predicted.csv"), rtol=1e-9)


@pytest.mark.parametrize(
    "stored", STORED + FORECASTS, ids=lambda run: f"{run.parent.name}-{run.name}"
)
@pytest.mark.skipif(sys.platform == "win32", reason="needs a symbolic link")
def test_a_stored_run_is_drawn_again_and_its_history_goes_on(stored, tmp_path):
    name = json.loads((stored / "summary.json").read_bytes())["run"]
    (folder := tmp_path / "out" / "runs" / name).mkdir(parents=True)
    (tmp_path / "out" / "latest").symlink_to(folder)
    old = unpacked(stored, folder)
    before = (folder / "warehouse.duckdb").read_bytes()
    old.render(tmp_path / "again", pdf=False)
    baseline = "seasonal naive" if stored in FORECASTS else "best naive guess"
    assert baseline in (tmp_path / "again" / "report.html").read_text(encoding="utf-8")

    new = (
        forecast_sales(tmp_path, 39)
        if stored in FORECASTS
        else fit_shops(tmp_path, stored.name, rows=150)
    )
    assert new.query("select run from history order by run").run.tolist() == [
        name,
        new.summary["run"],
    ]
    assert not [found for found in new.summary["findings"] if found["kind"] == "earlier_run"]
    assert (folder / "warehouse.duckdb").read_bytes() == before


def test_a_newer_format_asks_for_an_upgrade(tmp_path, command):
    run = unpacked(STORED[-1], tmp_path)
    with duckdb.connect(tmp_path / "warehouse.duckdb") as db:
        db.execute("update run_info set format = format + 1")
    result = command("predict", run.folder, STORED[-1].parent / "new.csv")
    assert result.exit_code == 2
    assert "Upgrade woodduck" in result.stderr


def test_a_moved_run_needs_neither_the_study_nor_the_training_file(tmp_path, new_file):
    run = fit_shops(tmp_path / "first", "binary", models=[], effort="quick")
    before = run.predict(new_file)
    shutil.move(tmp_path / "first" / "out", tmp_path / "it's moved")
    shutil.rmtree(tmp_path / "first")
    moved = woodduck.open(tmp_path / "it's moved")
    pd.testing.assert_frame_equal(moved.predict(new_file), before)
    assert "<iframe srcdoc=" in moved._repr_html_()
