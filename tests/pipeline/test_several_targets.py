"""Several targets in one run share the reading, the split and the features, and nothing else."""

import duckdb
import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import woodduck
from woodduck.errors import GateError, WoodduckError

QUICK = {"effort": "quick", "pdf": False, "threads": 1}
TARGETS = ["casual", "Regular Riders", "busy"]


def riders(rows=500, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "hour": rng.integers(0, 24, rows),
            "temp": rng.normal(18, 7, rows).round(2),
            "dock": [f"dock {n:02}" for n in rng.integers(0, 70, rows)],
        }
    )
    casual = rng.poisson(5 + np.maximum(table.temp, 0) * table.hour.between(11, 17))
    regular = rng.poisson(30 + 80 * table.hour.isin([8, 17]))
    busy = np.where(table.temp + rng.normal(0, 5, rows) > 20, "yes", "no")
    table = table.assign(casual=casual, total=casual + regular, busy=busy)
    table["Regular Riders"] = pd.Series(regular, dtype="Int64").mask(table.index % 5 == 0)
    return table.assign(casual=table.casual.astype("Int64").mask(table.index % 7 == 0))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("several")
    return woodduck.run(riders(), target=TARGETS, metric="mae", predict=NEW, out=out, **QUICK)


NEW = riders(40, seed=1).drop(columns=TARGETS)
pytestmark = pytest.mark.xdist_group("several targets")


def test_each_target_has_its_own_metric_and_all_the_rows_that_have_it(run):
    targets = run.query("from targets").set_index("name")
    assert list(targets.metric) == ["mae", "mae", "log_loss"]
    assert targets.rows_labelled.to_dict() == riders()[TARGETS].count().to_dict()
    assert (targets.score < targets.baseline).all()
    assert [own["score"] for own in run.summary["targets"].values()] == list(targets.score)
    parts = " union all ".join(f"select _row, part from {one}.splits" for one in targets.schema)
    assert run.query(f"select _row from ({parts}) group by 1 having min(part) < max(part)").empty


def test_no_target_or_sum_of_targets_is_a_feature(run):
    for schema in run.query("from targets").schema:
        used = run.query(f"select name from {schema}.columns where used").name
        assert set(used) == {"hour", "temp", "dock"}
    assert "total = " in run.summary["excluded"]["total"]


def test_predict_explain_and_export_cover_every_target(run):
    predicted = run.predict(NEW)
    answers = [f"prediction_{name}{end}" for name in TARGETS[:2] for end in ("", "_low", "_high")]
    answers += ["prediction_busy", "probability_busy_no", "probability_busy_yes"]
    assert list(predicted)[len(NEW.columns) :] == answers
    pd.testing.assert_frame_equal(
        pd.read_csv(run.folder / "predictions.csv")[answers], predicted[answers]
    )
    with duckdb.connect() as db:
        db.register("new", NEW)
        pd.testing.assert_frame_equal(db.sql(run.export("new")).df()[answers], predicted[answers])
    explained = run.explain(NEW.head(1)).groupby("target", sort=False).prediction.first()
    assert explained.to_dict() == {name: predicted[f"prediction_{name}"][0] for name in TARGETS}


@pytest.mark.parametrize("kind", [DecisionTreeRegressor, DecisionTreeClassifier])
def test_the_joint_tree_is_that_of_scikit_learn(kind, tmp_path):
    table = riders().drop(columns=["dock", "total"]).dropna()
    if kind is DecisionTreeClassifier:
        table["casual"] = pd.qcut(table.casual, 3, labels=list("abc")).astype(str)
        table["Regular Riders"] = np.where(table["Regular Riders"] > 31, "many", "few")
    params = {"max_depth": 3, "min_samples_leaf": 20}
    models = [{"name": "cart", "estimator": kind.__name__, "params": params}]
    table, targets, inputs = table.drop(columns="busy"), TARGETS[:2], ["hour", "temp"]
    fitted = woodduck.run(table, target=targets, models=models, out=tmp_path, **QUICK)
    ours = fitted.predict(NEW, "joint_tree")[[f"prediction_{name}" for name in targets]]
    theirs = kind(**params).fit(table[inputs], table[targets]).predict(NEW[inputs])
    pd.testing.assert_frame_equal(
        ours, pd.DataFrame(theirs, columns=ours.columns), check_dtype=False
    )


def test_each_target_has_its_history_and_one_failed_gate_fails_the_run(tmp_path):
    table = riders(400).drop(columns=["dock", "total", "Regular Riders"])
    options = {"out": tmp_path, "models": [], **QUICK}
    first = woodduck.run(table.head(300), target=["casual", "busy"], **options)
    strict = {"casual": {"worst_score": 0.001}}
    with pytest.raises(GateError, match="worst_score failed for casual") as failure:
        woodduck.run(table, target=["busy", "casual"], targets=strict, **options)
    assert woodduck.open(tmp_path).folder == first.folder
    for schema, name in (("main", "busy"), ("target_casual", "casual")):
        history = failure.value.run.query(f"from {schema}.history order by run")
        assert list(history.target) == [name, name]
        assert list(history.passed) == [True, False]
        assert history.new_rows_scored[1] == table[name][300:].count()


def test_steps_see_no_target_but_through_train(tmp_path):
    riders().to_csv(tmp_path / "riders.csv", index=False)
    study = woodduck.init(tmp_path / "study", data=tmp_path / "riders.csv", target=TARGETS, **QUICK)
    assert woodduck.check(study).task == "regression, regression, binary"
    (study / "features.sql").write_text("select _row, hour, busy as other from source")
    with pytest.raises(WoodduckError, match="busy is the target, which is hidden"):
        woodduck.check(study)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": ["casual", "bussy"]}, "Did you mean 'busy'"),
        ({"target": TARGETS, "drop": "busy"}, "--drop names the target, 'busy'"),
        ({"target": TARGETS, "targets": {"total": {}}}, "target lists no such name"),
        ({"target": TARGETS, "targets": {"busy": {"metric": "best"}}}, "give one of"),
        ({"target": TARGETS, "horizon": 3}, "A forecast has one target"),
    ],
)
def test_what_cannot_work_is_refused(options, message):
    with pytest.raises(WoodduckError, match=message):
        woodduck.check(riders(), **options)


def test_targets_whose_answers_would_share_a_name_are_refused():
    table = riders().rename(columns={"total": "casual_low"})
    with pytest.raises(WoodduckError, match="both write the column prediction_casual_low"):
        woodduck.check(table, target=["casual", "casual_low"])


def test_a_sample_keeps_the_rare_class_of_any_target(tmp_path):
    table = riders(20_000)[["hour", "temp", "casual"]]
    table["fault"] = pd.Series(np.where(table.index % 400, "no", "yes")).mask(table.index % 9 == 1)
    models = [
        {"name": "mean", "estimator": "Ridge"},
        {"name": "c", "estimator": "DecisionTreeClassifier"},
    ]
    run = woodduck.run(
        table, target=["casual", "fault"], models=models, time_limit=0.1, out=tmp_path, **QUICK
    )
    rare = run.query("from target_fault.splits join source using (_row) where fault = 'yes'")
    assert rare.sampled.all()
    assert run.summary["rows"]["sampled"] < len(table) / 3
