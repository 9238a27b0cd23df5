import json

import numpy as np
import pandas as pd
import pytest

import woodduck
from tables import homes


def test_the_previous_model_is_scored_on_rows_that_are_new_to_a_shuffled_rolling_window(shop):
    def export(*tables):
        shuffled = pd.concat(tables).sample(frac=1, random_state=0)
        shop.save(shuffled.assign(line=range(len(shuffled))))

    old, new = shop.rows(), shop.rows(80, seed=1)
    export(old)
    first = shop.run()
    assert first.query("select run, metric, score from history").values.tolist() == [
        [first.summary[key] for key in ("run", "metric", "score")]
    ]
    export(old[50:], new)
    second = shop.run()
    record = shop.record(second)
    assert (record.rows_new, record.rows_gone, record.new_rows_scored) == (80, 50, 80)
    errors = first.predict(new).prediction.to_numpy() - new.sales.to_numpy()
    assert record.new_rows_score == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert record.new_rows_score < record.new_rows_baseline
    assert not [f for f in second.summary["findings"] if f["warning"]]


def test_rows_that_get_their_label_late_are_new_and_a_failing_model_is_called_out(shop):
    def labelled(rows, above):
        return rows.assign(sales=np.where(rows.sales > 105, above, {"hi": "lo", "lo": "hi"}[above]))

    tree = {"name": "tree", "estimator": "DecisionTreeClassifier", "params": {"max_depth": 2}}
    shop.configure(models=[tree], metric="accuracy")
    old, late = labelled(shop.rows(), "hi"), labelled(shop.rows(100, seed=1), "lo")
    shop.save(old, late.assign(sales=None))
    shop.run()
    shop.save(old, late)
    second = shop.run()
    assert shop.record(second).new_rows_scored == 100
    assert shop.record(second).new_rows_score < 0.3
    assert shop.found(second, "previous_model")


def test_drift_in_the_new_rows_is_ranked_by_reliance(shop):
    shop.run()
    new = shop.rows(100, seed=1)
    shop.save(shop.rows(), new.assign(noise=None, size=new["size"] + 15))
    run = shop.run()
    assert [f["columns"] for f in shop.found(run, "drift")] == [["size"], ["noise"]]
    assert "blank in 100% of rows, against 0%" in shop.found(run, "drift")[1]["message"]


def test_halves_of_a_table_of_repeating_rows_raise_nothing(shop):
    for seed in (0, 1):
        rows = shop.rows(1000, seed)
        shop.save(
            rows.assign(size=rows["size"] // 10, noise=rows.noise // 2, sales=rows.sales // 20)
        )
        run = shop.run()
    assert shop.record(run).drift_rows == "all"
    assert pd.isna(shop.record(run).rows_new)
    assert not shop.found(run, "drift")


def test_columns_that_come_go_or_change_type_are_listed(shop):
    shop.run()
    rows = shop.rows().drop(columns="region").assign(floor=1)
    shop.save(rows.assign(noise=np.where(rows.noise > 0, "loud", "calm")))
    run = shop.run()
    assert dict(run.query("select name, change from column_changes").values) == {
        "noise": "retyped",
        "floor": "added",
        "region": "removed",
    }
    assert [f["columns"] for f in shop.found(run, "changed_columns")] == [["region"], ["noise"]]
    assert not shop.found(run, "earlier_run")


def test_the_report_says_what_changed_from_the_second_run_on_and_shows_names_as_text(shop):
    def page(run):
        return run.report.read_text(encoding="utf-8")

    old, new = shop.rows(), shop.rows(60, seed=1).assign(region="<i>east</i>")
    assert "What changed" not in page(shop.run())
    shop.configure(gates={"min_rows": 400})
    shop.failing("min_rows")
    shop.configure(gates={"no_rows": {"<b>cheap</b>": "from source where sales < 0"}})
    shop.save(old, new.assign(floor=1))
    text = page(shop.run())
    for said in (
        "There are 360 rows, against 300: 60 new.",
        "The score over time",
        "of which 1 failed a gate",
        "On 60 labelled rows that it had never seen",
        "Added: <var>floor</var>",
        "&lt;i&gt;east&lt;/i&gt;&#39; in 100% of rows",
        "&lt;b&gt;cheap&lt;/b&gt;",
    ):
        assert said in text
    assert "<i>east" not in text


def test_automatic_choices_stay_until_the_study_changes(shop):
    rows = shop.rows().assign(day=pd.date_range("2024-01-01", periods=300))
    skewed = rows.assign(sales=np.exp(rows["size"] / 12 + rows.sales / 100))
    shop.save(skewed)
    first = shop.run()
    assert (first.summary["metric"], first.summary["split"]) == ("rmsle", "time")

    shop.save(rows.sample(frac=1, random_state=0))
    shop.configure(title="A new title is no new study")
    kept = shop.run()
    assert (kept.summary["metric"], kept.summary["split"]) == ("rmsle", "time")
    for reason in kept.summary["reasons"].values():
        assert "kept since" in reason
        assert "study" not in reason
    settings = json.loads(kept.query("select settings from run_info").settings[0])
    assert not {"task", "metric", "split", "time"} & set(settings)

    shop.save(rows.drop(columns="day"))
    with pytest.raises(
        woodduck.WoodduckError, match=f"'day' was chosen by run {first.folder.name}"
    ):
        shop.run()

    shop.configure(split="random")
    assert shop.run().summary["metric"] == "rmse"


def test_the_positive_class_stays_when_it_stops_being_the_rarer(shop):
    shop.configure(models=[{"name": "tree", "estimator": "DecisionTreeClassifier"}])
    rows = shop.rows()
    for cut in (120, 90):
        shop.save(rows.assign(sales=np.where(rows.sales > cut, "big", "small")))
        assert shop.run().summary["positive"] == "big"


def test_runs_that_share_a_holdout_are_compared_row_by_row(fit):
    table = homes(1500)
    first, second = fit(table, target="price"), fit(table, target="price", drop="age")
    now = second.query("from history order by run desc").iloc[0]
    page = second.report.read_text(encoding="utf-8")
    assert first.summary["interval"][1] > second.summary["interval"][0]
    assert now.shared_rows == 300
    assert now.shared_change == pytest.approx(second.summary["score"] - first.summary["score"])
    assert 0 < now.shared_change_low < now.shared_change < now.shared_change_high
    assert "that both runs share, it is worse by" in page
    assert "within chance" not in page
