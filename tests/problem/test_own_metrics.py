"""A study's own metrics, each figure of which is worked out again here."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import woodduck
from woodduck.errors import GateError, WoodduckError
from woodduck.problem.own_metrics.aggregate import Aggregate
from woodduck.problem.own_metrics.expression import Expression
from woodduck.problem.own_metrics.metric import own_metric
from woodduck.tasks.metrics.amounts import MAE, RMSE
from woodduck.tasks.regression import Regression
from woodduck.tasks.scoring import Scorer
from woodduck.warehouse import Database

PROFIT = "sum(if(predicted = 'Yes', if(actual = 'Yes', fee, 0) - 10, 0))"
LINE = {"name": "line", "estimator": "LogisticRegression"}
QUICK = {"effort": "quick", "pdf": False, "threads": 1}


def higher(sql):
    return {"sql": sql, "better": "higher"}


def lower(sql):
    return {"sql": sql, "better": "lower"}


def members(rows=400, seed=0):
    random = np.random.default_rng(seed)
    risk = random.normal(size=rows).round(3)
    return pd.DataFrame(
        {
            "risk": risk,
            "fee": random.uniform(40, 80, rows).round(2),
            "plan": random.choice(["basic", "full"], rows, p=[0.8, 0.2]),
            "weight": random.integers(1, 4, rows),
            "leaves": np.where(2 * risk + random.logistic(size=rows) > 1.5, "Yes", "No"),
        }
    )


def on_holdout(run, sql):
    rows = "predictions semi join run_info using (model) join source using (_row)"
    return run.query(f"select {sql} from {rows}").iloc[0, 0]


@pytest.fixture(scope="module")
def chosen(tmp_path_factory):
    metrics = {
        "profit": higher(PROFIT),
        "top": higher("list_sum(max_by((actual = 'Yes')::int, probability, 10))"),
    }
    out = tmp_path_factory.mktemp("own") / "out"
    options = {"metrics": metrics, "metric": "profit", "by": "plan", "out": out}
    return woodduck.run(members(), target="leaves", **options, **QUICK)


def test_the_score_and_its_baseline_are_the_sql_on_the_holdout(chosen):
    summary = chosen.summary
    assert summary["metric"] == "profit"
    assert summary["score"] == pytest.approx(on_holdout(chosen, PROFIT))
    assert summary["interval"][0] < summary["score"] < summary["interval"][1]
    everyone = on_holdout(chosen, "sum(if(actual = 'Yes', fee, 0) - 10)")
    assert summary["baseline"] == pytest.approx(max(everyone, 0))


def test_it_sets_the_threshold_and_finds_the_driver(chosen):
    # A call pays from a chance of about 10 in 60.
    assert 0.03 < chosen.summary["threshold"] < 0.35
    first = chosen.query("select name, increase from importance order by increase desc").iloc[0]
    assert first["name"] == "risk"
    # On the holdout's scale, though rows are shuffled several times over.
    assert 0 < first["increase"] < 1.5 * chosen.summary["score"]


def test_one_that_is_not_chosen_is_reported(chosen, page_text):
    top = chosen.summary["own_metrics"]["top"]
    expected = "list_sum(max_by((actual = 'Yes')::int, probabilities[2], 10))"
    assert top["score"] == on_holdout(chosen, expected)
    assert top["growth"] == "other"
    text = page_text(chosen)
    assert PROFIT in text
    assert "It is a total" in text
    assert "It chose nothing" in text


def test_totals_of_groups_add_up_and_are_not_set_against_each_other(chosen):
    groups = chosen.query("select score, higher, lower from scores_by")
    assert groups["score"].sum() == pytest.approx(chosen.summary["score"])
    assert not any("score" in [*row.higher, *row.lower] for row in groups.itertuples())


@pytest.fixture(scope="module")
def db():
    with Database() as db:
        db.run("create table source as select range as _row, 0.0::double as y from range(60)")
        db.home = "memory.main"
        yield db


@settings(max_examples=10)
@given(
    seed=st.integers(0, 1000),
    case=st.sampled_from(
        [
            (MAE, "avg(abs(predicted - actual))", True),
            (MAE, "sum(abs(actual - predicted)) filter (actual < 99) / count(*)", True),
            (RMSE, "sqrt(mean((predicted - actual) ^ 2))", True),
            (MAE, "weighted_avg(abs(predicted - actual), weight)", True),
            (MAE, "weighted_avg(abs(predicted - actual), weight)", False),
        ]
    ),
)
def test_a_built_in_metric_in_sql_has_the_same_resamples(db, seed, case):
    built_in, sql, by_sums = case
    random = np.random.default_rng(seed)
    actual, predicted, weight = random.uniform(0.1, 5, (3, 60))
    blocks = np.arange(60) // 3
    rows = Scorer(
        actual, weight, blocks=blocks, clusters=blocks // 4, row_ids=random.permutation(60)
    )
    aggregate = Aggregate(db, Expression("own", sql), Regression(), "y", by_sums=by_sums)
    own = own_metric(aggregate, Regression(), "lower", None)
    ours, theirs = (metric.score(rows, predicted[:, None]) for metric in (own, built_in))
    assert ours.value == pytest.approx(theirs.value)
    assert ours.resampled == pytest.approx(theirs.resampled)
    assert ours.left_out == pytest.approx(theirs.left_out)
    assert own.interval(ours, (), 0) == pytest.approx(built_in.interval(theirs, (), 0))


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("avg(probability)\n+ +)", "line 2: .*one aggregate"),
        ("avg(probability)\n* avg(fees)", r"(?s)line 2: .*Did you mean 'fee'"),
        ("avg(probability) from source", "not one expression"),
        ("avg(probability); select 1", "not one expression"),
        ("avg(probability)\n+ (select count(*) from 'a.csv')", "line 2: .*no file or other table"),
        ("sum(probability) over ()", "can't use OVER"),
        ("probability * fee", "a value for each row"),
        ("max(predicted)", "must give a number"),
        ("avg(fee)", "neither predicted nor probability"),
        ("avg((predicted = 'yes')::int)", "not a value of leaves. Did you mean 'Yes'"),
        ("avg(probability * weight)", r"source\.weight for the column"),
        ("avg(probability / 0)", "NULL, NaN or infinity"),
        ("avg(probability * random())", "changes by chance"),
    ],
)
def test_bad_sql_is_refused_before_fitting(sql, message):
    with pytest.raises(WoodduckError, match=message):
        woodduck.check(members(60), target="leaves", metrics={"m": higher(sql)}, metric="m")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metrics": {"MAE": lower("avg(predicted)")}}, "is taken"),
        ({"metrics": {"m": {"sql": "avg(predicted)"}}}, r"'better' is missing under \[metrics.m\]"),
        ({"metric": "gain"}, r"define it under \[metrics.gain\]"),
        ({"metrics": {"m": lower("avg(predicted)")}, "horizon": 2}, "A forecast can't"),
        ({"metrics": {"m": lower("avg(probability)")}}, "predicted as an amount"),
        ({"metrics": {"m": lower("median(predicted)")}, "weight": "weight"}, "would ignore"),
    ],
)
def test_settings_that_cannot_work_are_refused(options, message):
    with pytest.raises(WoodduckError, match=message):
        woodduck.check(members(60), target="fee", **options)


def test_each_target_gets_the_metrics_that_suit_it_with_its_own_types_and_weights(fit):
    rows = members(200).assign(tier=lambda rows: np.digitize(rows["risk"], [-0.5, 0.5]) * 10)
    short = "avg(if(predicted < actual, 9, 1) * abs(predicted - actual))"
    metrics = {"short": lower(short), "sure": higher("avg(probability[actual])")}
    own = {"fee": {"metric": "short"}, "tier": {"task": "multiclass"}}
    models = [LINE, {"name": "ridge", "estimator": "Ridge"}]
    options = {"metrics": metrics, "metric": "sure", "targets": own, "models": models}
    run = fit(rows.drop(columns="risk"), target=["fee", "tier"], weight="weight", **options)
    fee, tier = run.summary["targets"].values()
    assert (fee["metric"], list(fee["own_metrics"]), tier["metric"]) == ("short", ["short"], "sure")
    weighted = short.replace("avg", "weighted_avg")[:-1] + ", source.weight)"
    assert fee["score"] == pytest.approx(on_holdout(run, weighted))
    # Guessing high beats any model of the mean, and the report must not hide that.
    assert fee["baseline"] < fee["score"]
    assert "worse than the baseline" in fee["headline"]


def test_a_score_that_the_holdout_leaves_undefined_is_a_warning(fit):
    mape = {"mape": lower("avg(abs(predicted / actual - 1))")}
    test, models = members(20, 1).assign(fee=np.arange(20.0)), [{"name": "r", "estimator": "Ridge"}]
    run = fit(members(60), test=test, target="fee", metrics=mape, metric="mape", models=models)
    assert run.summary["score"] is None
    assert any("use nullif" in one["message"] for one in run.summary["findings"] if one["warning"])


def test_history_compares_a_total_on_shared_rows_and_only_under_one_definition(fit, page_text):
    def run(rows, sql=PROFIT, **options):
        own = {"metrics": {"profit": higher(sql)}, "metric": "profit", "models": [LINE]}
        return fit(rows, target="leaves", gates={"max_worsening": "20%"}, **own, **options)

    test = members(200, seed=1)
    first = run(members(200), test=test)
    # Half the holdout has half the profit, and yet the model is no worse.
    second = run(pd.concat([members(200), members(60, 2)]), f"{PROFIT} -- again", test=test[:100])
    assert second.summary["score"] < 0.8 * first.summary["score"]
    assert "On the 100 in both holdouts" in second.summary["gates"][0]["message"]
    assert second.query("select max(new_rows_scored) from history").iloc[0, 0] == 60
    with pytest.raises(GateError, match="only the same rows"):
        run(members(200), test=test, threshold=0.99)
    last = run(members(200), PROFIT.replace("10", "30"), test=test)
    assert last.query("select count(distinct series) from history").iloc[0, 0] == 2
    assert "another definition of profit" in page_text(last)
