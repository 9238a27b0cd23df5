"""Large tables, limits, and a Dask cluster."""

import threading

import numpy as np
import pandas as pd
import pytest

from customers import orders, snapshots
from dask_cluster import loopback_cluster
from tables import findings, homes, one
from tickets import tickets
from woodduck import WoodduckClassifier, WoodduckError
from woodduck.runs.resources import most_rows
from woodduck.settings.loading import load_study

SCORES = "from metrics order by model, part, metric"


@pytest.mark.parametrize("split", [{}, {"time": "day"}, {"group": "street"}])
def test_a_table_too_large_for_the_memory_is_sampled_and_says_so(fit, split):
    rows = np.arange(30_000)
    table = (
        homes(30_000)
        .assign(day=rows // 100 + 0.5, street=rows // 10)
        .sample(frac=1, random_state=0)
    )
    run = fit(table, target="price", memory="800MB", **split)
    counts = run.summary["rows"]
    assert 19_000 < counts["sampled"] < 21_000 < counts["labelled"] == 30_000
    assert f"{counts['sampled']:,} of the 30,000" in findings(run, "sampled")[0]["message"]
    assert (
        one(run, "select count(*) from splits")
        == one(run, "select count(*) from features")
        == 30_000
    )
    curve = run.query("select score from learning_curve order by rows").score
    assert curve.iloc[0] > curve.iloc[-1]
    for column in split.values():
        parts = f"select count(distinct part) as n from splits join source using (_row) group by {column}"
        assert run.query(parts).n.max() == 1


def test_where_more_rows_pay_the_final_trees_take_them_and_keep_a_rare_class_rare(fit):
    rng = np.random.default_rng(0)
    x, z = rng.random((2, 40_000))
    chance = np.where((np.sin(25 * x) > 0.8) & (np.sin(25 * z) > 0.8), 0.3, 0.001)
    table = pd.DataFrame({"x": x, "z": z, "fault": rng.random(len(x)) < chance})
    run = fit(table, target="fault", effort="standard", memory="800MB")
    assert run.summary["rows"]["sampled"] < 30_000
    assert "learned from 40,000" in findings(run, "sampled")[0]["message"]
    roots = "select max(samples) from tree_nodes where model like 'boosting%'"
    assert one(run, roots) == 40_000
    predicted = run.predict(table).probability_true
    assert predicted.mean() == pytest.approx(table.fault.mean(), rel=0.1)
    estimator = WoodduckClassifier(memory="800MB", threads=1).fit(table[["x", "z"]], table.fault)
    assert estimator.predict_proba(table[["x", "z"]])[:, 1] == pytest.approx(predicted.to_numpy())


def test_a_wide_table_finds_its_few_drivers(fit):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 300))).add_prefix("x")
    run = fit(table.assign(y=table.x7 + np.abs(table.x250)), target="y")
    assert run.query("select name from importance order by share desc limit 2").name.tolist() == [
        "x7",
        "x250",
    ]


def test_a_time_limit_cuts_the_line_up_down(fit):
    run = fit(homes(), target="price", effort="best", time_limit=0.5)
    assert one(run, "select count(*) from models where kind = 'boosting'") == 1
    assert run.summary["score"] < run.summary["baseline"] / 2


@pytest.fixture
def cluster(tmp_path):
    with loopback_cluster(tmp_path) as (client, workers):
        yield client, workers[0]


def test_a_cluster_gives_the_local_results_even_if_a_worker_is_killed(fit, tmp_path, cluster):
    client, victim = cluster
    address, table = client.scheduler.address, homes(1000)
    local = fit(table, target="price", effort="standard", out=tmp_path / "local")
    for number in range(4):
        homes(500, seed=number).to_parquet(tmp_path / f"new-{number}.parquet")
    pattern = str(tmp_path / "new-*.parquet")
    for name in ("all.csv", "all.parquet"):
        local.predict(pattern, output=tmp_path / f"local-{name}")
        local.predict(pattern, output=tmp_path / f"spread-{name}", cluster=address)
    assert (tmp_path / "local-all.csv").read_text() == (tmp_path / "spread-all.csv").read_text()
    pd.testing.assert_frame_equal(
        *(pd.read_parquet(tmp_path / f"{how}-all.parquet") for how in ("local", "spread"))
    )
    for how, options in (("local", {}), ("spread", {"cluster": address})):
        local.predict(pattern, output=tmp_path / f"{how}.csv", top="3%", reasons=2, **options)
    assert (tmp_path / "local.csv").read_text() == (tmp_path / "spread.csv").read_text()

    def kill_one_while_fitting(stage):
        if stage == "Fitting the final models":
            threading.Timer(0.1, victim.kill).start()

    spread = fit(
        table, target="price", effort="standard", cluster=address, progress=kill_one_while_fitting
    )
    assert victim.poll() is not None
    pd.testing.assert_frame_equal(spread.query(SCORES), local.query(SCORES), check_exact=True)


def test_each_kind_of_run_gives_the_local_results_on_a_cluster(fit, tmp_path, cluster):
    address = cluster[0].scheduler.address
    days = pd.date_range("2024", periods=300)
    related = {"target": "spend", "as_of": "snapshot", "tables": {"orders": orders()}}
    kinds = {
        "forecast": (homes()[["price"]].assign(day=days), {"target": "price", "horizon": 7}),
        "related": (snapshots(), related),
        "text": (tickets(), {"target": ["left", "tenure"], "tree": "chaid"}),
    }
    for kind, (table, options) in kinds.items():
        local = fit(table, **options, out=tmp_path / kind)
        spread = fit(table, **options, out=tmp_path / f"{kind}-spread", cluster=address)
        pd.testing.assert_frame_equal(spread.query(SCORES), local.query(SCORES), check_exact=True)


def test_a_cluster_address_that_is_no_address_is_explained(fit):
    with pytest.raises(WoodduckError, match="No Dask scheduler"):
        fit(homes(), target="price", cluster="nonsense://")


@pytest.mark.parametrize(("rows", "columns", "outputs"), [(10_000, 1000, 1), (20_000, 12, 100)])
def test_a_table_that_is_only_wide_or_has_many_classes_is_used_whole(rows, columns, outputs):
    study = load_study(homes(), {"target": "price", "memory": "4GB"})
    assert most_rows(study, columns=columns, outputs=outputs) >= rows
