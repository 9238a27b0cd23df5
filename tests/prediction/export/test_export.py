import duckdb
import numpy as np
import pandas as pd
import pytest

import engines
import woodduck
from fixtures.shops import TARGETS, fit_shops, model_names, new_shops, shops
from woodduck import WoodduckError
from woodduck.api.running import example_folder

TREE = [{"name": "tree", "estimator": "DecisionTreeRegressor", "params": {"max_depth": 6}}]
LINE = [{"name": "line", "estimator": "Ridge"}]


def study_run(folder, steps, **options):
    shops().drop(columns=["busy", "grade"]).to_csv(folder / "shops.csv", index=False)
    (folder / "study.toml").write_text('data = "shops.csv"\ntarget = "sales"\nsplit = "random"')
    for name, sql in steps.items():
        (folder / f"{name}.sql").write_text(sql)
    return woodduck.run(folder, out=folder / "out", pdf=False, models=TREE, **options)


@pytest.mark.parametrize("task", TARGETS)
def test_every_kind_of_model_gives_what_predict_gives(shop_run, new_file, agrees, task):
    for model in model_names(shop_run(task)):
        agrees(shop_run(task), new_file, model)


@pytest.mark.parametrize("task", ["regression", "multiclass"])
def test_an_automatic_blend_gives_what_predict_gives(shop_run, new_file, agrees, task):
    run = shop_run(task, automatic=True)
    agrees(run, new_file, model_names(run)[-1])


@pytest.mark.parametrize(
    ("demo", "file", "model"),
    [
        ("titanic", "test.csv.gz", "tree_full"),
        ("bike", "test.csv.gz", "one_hot_ridge"),
        ("quadratic", "points.csv", None),
    ],
)
def test_the_demos_export(demo_run, agrees, tmp_path, demo, file, model):
    rows = pd.read_csv(example_folder(demo) / file, dtype=str, nrows=200)
    rows.to_csv(tmp_path / "new.csv", index=False)
    agrees(demo_run(demo), tmp_path / "new.csv", model)


def test_typed_tables_work_as_well_as_text(shop_run, postgres, tmp_path):
    run, file = shop_run("regression"), tmp_path / "new.csv"
    rows = shops(50, seed=3)
    rows.assign(opened=pd.to_datetime(rows["opened"], dayfirst=True)).to_csv(file, index=False)
    types = {"Parking": "boolean", "area [m2]": "float8", "staff": "integer", "opened": "date"}
    assert duckdb.sql(f"select typeof(Parking) from '{file}'").fetchall()[0] == ("BOOLEAN",)
    for exported in (
        engines.on_duckdb(run.export("new_rows", model="boosted"), file),
        postgres.on_file(run.export("new_rows", "postgres", "boosted"), file, types=types),
    ):
        assert engines.largest_gap(exported, run.predict(file, "boosted")) < 1e-9


@pytest.fixture(scope="module")
def written_run(tmp_path_factory):
    """Values as people write them, words in text, and times with offsets."""
    random, folder = np.random.default_rng(0), tmp_path_factory.mktemp("written")
    price, share = random.uniform(-900, 9000, 300), random.uniform(0, 99, 300)
    moments = pd.Timestamp("2021-01-01") + pd.to_timedelta(random.integers(0, 9000, 300), "h")
    kind = random.choice(["Dr.", "Mr.", "MÄN,"], 300)
    rows = pd.DataFrame(
        {
            "price": [f"${value:,.2f}" for value in price],
            "share": [f"{value:.1f}%" for value in share],
            "at": moments.strftime("%Y-%m-%dT%H:%M:%S+02:00"),
            "day": moments.strftime("%m/%d/%y"),
            "note": [f"Seen by {k} person{n} today" for n, k in enumerate(kind)],
            "limit": [f"<{n}" if n < 9 else f"{n}" for n in share.round(1)],
            "rebate": [" $ -   " if n < 0 else f" ${n:,.2f} " for n in price[::-1]],
            "worth": [f"€{n:.1f}{'KM'[int(n) % 2]}" for n in share[::-1]],
            "wait": [f"{n // 60}h {n % 60}m" for n in random.integers(0, 900, 300)],
            "lap": [str(pd.Timedelta(seconds=n)) for n in random.integers(-9e4, 9e5, 300)],
            "born": [f"25/03/{year % 100:02}" for year in random.integers(1940, 2005, 300)],
            "quarter": moments.to_period("Q").astype(str),
            "month": moments.strftime("%b-%y"),
            "sure": random.choice(["Ｙｅｓ", "Yes", "No"], 300),
            "zip": random.choice(["01234", "00501", "90210"], 300),
            "y": price / 900
            + share / 9
            + moments.hour / 3
            + 9 * (kind == "MÄN,")
            + random.normal(size=300),
        }
    )
    rows.to_csv(folder / "rows.csv", index=False)
    options = {"models": LINE + TREE, "split": "random", "pdf": False}
    return woodduck.run(
        folder / "rows.csv", target="y", out=folder / "out", **options
    ), folder / "rows.csv"


def test_written_numbers_dates_and_text_are_read_as_in_training(written_run, agrees):
    run, file = written_run
    assert run.query("select bool_and(used) from columns where name != 'y'").iat[0, 0]
    for model in ("line", "tree"):
        agrees(run, file, model)


@pytest.fixture(scope="module")
def clashing_run(tmp_path_factory):
    steps = {
        "wd_inputs": "select region, avg(staff) as usual from train.source group by region; -- end",
        "nobody": "select region, 1 as never from train.source where false",
        "features": """
            select _row, staff // 2 as pairs, staff / usual as wd_raw, "area [m2]" as error_size,
                region || 'two
            lines' as place, coalesce(never, 0) + staff as "a name
            -- with a break"
            from source left join wd_inputs using (region) left join nobody using (region) -- end
        """,
    }
    return study_run(tmp_path_factory.mktemp("clash"), steps)


@pytest.mark.parametrize("table", ["source", "features", "wd_inputs", "wwd_given", "my rows; --"])
def test_names_of_the_user_never_clash_with_the_query(clashing_run, new_file, agrees, table):
    agrees(clashing_run, new_file, table=table)


def test_a_fraction_is_not_rounded_to_suit_whole_number_sql(clashing_run):
    rows = new_shops().iloc[[9, 9, 20]].assign(staff=[2.6, None, 3])
    predicted = clashing_run.predict(rows)
    assert predicted["prediction"].iloc[0] == predicted["prediction"].iloc[1]
    assert predicted["prediction"].iloc[2] == clashing_run.predict(rows[2:])["prediction"].iloc[0]
    assert any("staff: 1 of 3 values count as missing" in m for m in predicted.attrs["messages"])


def test_sql_that_postgres_would_answer_differently_is_refused_by_name(tmp_path, new_file):
    features = "select _row, staff, lag(staff) over (order by _row) as before from source"
    run = study_run(tmp_path, {"features": features}, whole_batch=True)
    with pytest.raises(WoodduckError, match=r"features\.sql uses the window function lag\(\)"):
        run.export("new_rows", "postgres")
    exported = engines.on_duckdb(run.export("new_rows"), new_file)
    assert engines.largest_gap(exported, run.predict(new_file)) < 1e-9


@pytest.fixture(scope="module", params=["threshold", "costs"])
def cautious_run(request, tmp_path_factory):
    setting = {"threshold": 0.2, "costs": {"false_positive": 1, "false_negative": 30}}[
        request.param
    ]
    models = [{"name": "line", "estimator": "LogisticRegression"}]
    return fit_shops(
        tmp_path_factory.mktemp("cautious"), "binary", models=models, **{request.param: setting}
    )


def test_labels_metrics_and_export_use_one_threshold(cautious_run, new_file, agrees):
    threshold = cautious_run.query("select threshold from run_info").iat[0, 0]
    assert threshold < 0.45
    predicted = cautious_run.predict(new_file)
    assert predicted["probability_True"].between(threshold, 0.5).any()
    assert (
        (predicted["prediction"] == "True") == (predicted["probability_True"] >= threshold)
    ).all()
    held_out = cautious_run.query(
        "select * replace (actual = 'True' as actual, predicted = 'True' as predicted) "
        "from predictions where model = 'line'"
    )
    assert (held_out["predicted"] == (held_out["probabilities"].str[1] >= threshold)).all()
    recall = "select value from metrics where (model, part, metric) = ('line', 'holdout', 'recall')"
    assert cautious_run.query(recall).iat[0, 0] == pytest.approx(
        held_out["predicted"][held_out["actual"]].mean()
    )
    agrees(cautious_run, new_file)


def test_an_earlier_prediction_gives_way_as_in_predict(shop_run, tmp_path):
    run, file = shop_run("binary"), tmp_path / "new.csv"
    new_shops().assign(prediction="stale").to_csv(file, index=False)
    exported = engines.on_duckdb(run.export("new_rows"), file)
    assert engines.largest_gap(exported, run.predict(file)) < 1e-9
    assert set(exported["prediction_input"]) == {"stale"}


def test_a_table_may_have_a_schema(shop_run):
    assert 'from shop."New rows" as' in shop_run("binary").export('shop."New rows"')


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"table": "t", "dialect": "postgre"}, "Did you mean 'postgres'"),
        ({"table": 'a"b'}, "is no name for a table"),
        ({"table": "t", "model": "forrest"}, "Did you mean 'forest'"),
    ],
)
def test_bad_options_say_what_to_give(shop_run, options, message):
    with pytest.raises(WoodduckError, match=message):
        woodduck.export(shop_run("binary").folder, **options)
