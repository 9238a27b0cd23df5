"""A run reads its related tables again: to predict, in an export, and in the next run."""

import shutil

import duckdb
import numpy as np
import pandas as pd
import pytest
import tomli_w

import woodduck

START = pd.Timestamp("2024-01-01")
LINE = {"name": "line", "estimator": "LogisticRegression", "params": {"C": 0.01}}
STUDY = {
    "data": "customers.csv",
    "target": "lapses",
    "out": "out",
    "effort": "quick",
    "pdf": False,
    "threads": 1,
    "models": [LINE],
    "tables": {
        "orders": {"data": "orders.csv", "on": "customer", "time": "placed"},
        "lines": {"data": "lines.csv", "on": "order_id", "parent": "orders"},
        "cards": {"data": "cards.csv", "on": "customer", "time": False},
    },
    "label": {"from": "orders", "value": "count(*) = 0", "within": "30 days"},
}
STEPS = {
    "orders": """select source._row, count(placed) as recent, max(past.orders.amount) as most
        from source left join past.orders
        on orders._row = source._row and _age < interval 60 day and channel = 'web'
        group by all""",
    "features": """with lines as (select _row, sum(l.units) as units from past.lines l group by 1)
        select _row, recent, most, units, points, upgraded is null as plain, moved is null as stayed
        from source left join orders using (_row) left join lines using (_row)
        left join cards using (customer)""",
}


def tables(days=300):
    random = np.random.default_rng(0)
    names = pd.Series([f"c{n}" for n in range(80)])

    def some_dates():
        dates = pd.Series(START + pd.to_timedelta(random.integers(0, 300, 80), "D"))
        return dates.where(random.random(80) < 0.4)

    orders = pd.DataFrame(
        {
            "order_id": range(1500),
            "customer": names[(80 * random.random(1500) ** 2).astype(int)].to_numpy(),
            "placed": START + pd.to_timedelta(np.arange(1500) * 400 // 1500, "D"),
            "amount": random.gamma(2, 20, 1500).round(2),
            "channel": random.choice(["web", "shop"], 1500),
        }
    )
    lines = pd.DataFrame({"order_id": np.arange(3000) // 2, "units": random.integers(1, 9, 3000)})
    orders = orders[orders.placed <= START + pd.Timedelta(days=days)]
    cards = {"customer": names.str.upper(), "points": random.integers(0, 50, 80)}
    return {
        "customers": pd.DataFrame({"customer": names, "moved": some_dates()}),
        "cards": pd.DataFrame(cards | {"upgraded": some_dates()}),
        "orders": orders,
        "lines": lines[lines.order_id.isin(orders.order_id)],
    }


def save(folder, days=300, **settings):
    for name, table in tables(days).items():
        table.to_csv(folder / f"{name}.csv", index=False)
    (folder / "study.toml").write_text(tomli_w.dumps(STUDY | settings), encoding="utf-8")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("related")
    save(folder)
    for name, sql in STEPS.items():
        (folder / f"{name}.sql").write_text(sql, encoding="utf-8")
    return folder


@pytest.fixture(scope="module")
def run(study):
    return woodduck.run(study)


@pytest.fixture
def rows():
    return tables()["customers"].assign(snapshot=pd.Timestamp("2024-06-15"))


@pytest.mark.parametrize("as_text", [False, True])
def test_the_export_reads_the_tables_by_name_and_agrees_with_predict(run, rows, as_text):
    now = tables() | {"customers": rows}
    now["lines"] = now["lines"].assign(units=lambda lines: lines.units + 0.5)
    db, columns = duckdb.connect(), "columns(*)::varchar" if as_text else "*"
    for name, table in now.items():
        db.from_df(table).select(columns).create(name)
    sql = run.export("customers")
    assert "-- Also reads these tables: " in sql
    wanted = run.predict(rows, tables={"lines": now["lines"]})
    np.testing.assert_allclose(db.sql(sql).df().iloc[:, -1], wanted.iloc[:, -1], rtol=1e-6)


def test_transform_makes_features_from_the_tables_that_it_is_given(run, rows):
    orders = tables()["orders"]
    usual, doubled = (
        run.transform(rows, tables={"orders": orders.assign(amount=times * orders.amount)}).most
        for times in (1, 2)
    )
    assert usual.max() > 0
    np.testing.assert_allclose(doubled, 2 * usual)


def test_postgres_is_refused(run):
    with pytest.raises(woodduck.WoodduckError, match=r"related tables .* --dialect duckdb"):
        run.export("customers", dialect="postgres")


def test_with_no_rows_given_the_active_customers_are_predicted_after_the_last_event(run):
    stored = pd.read_csv(run.folder / "predictions.csv").set_index("customer")
    again = run.predict().set_index("customer").loc[stored.index]
    np.testing.assert_allclose(again.iloc[:, -1], stored.iloc[:, -1])
    listed = run.predict(top=5, reasons=1)
    assert list(listed["customer"]) == list(stored.index[:5])
    assert listed["reason_1"].str.contains(": ").any()
    newer = run.predict(tables={"orders": tables(days=320)["orders"]})
    assert set(newer.snapshot) == {START + pd.Timedelta(days=321)}


def test_a_table_that_ends_long_before_the_rows_is_named(run, rows):
    predicted = run.predict(rows, with_={"orders": tables(days=100)["orders"]})
    assert any("orders ends on 2024-04-10" in text for text in predicted.attrs["messages"])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"order": "orders.csv"}, "no related table called order"),
        ({"orders": tables()["orders"].drop(columns="channel")}, "lacks .*channel"),
        ({"cards": pd.concat([tables()["cards"]] * 2)}, "cards now has several rows"),
    ],
)
def test_a_wrong_table_is_refused(run, rows, given, message):
    with pytest.raises(woodduck.WoodduckError, match=message):
        run.predict(rows, tables=given)


def test_predictions_never_replace_a_related_file(run, study):
    with pytest.raises(woodduck.WoodduckError, match="another file"):
        run.predict(output=study / "orders.csv")


def test_the_previous_model_is_scored_only_on_windows_that_it_never_saw(run, study, tmp_path):
    folder = shutil.copytree(study, tmp_path / "study", symlinks=True)
    save(folder, days=345, gates={"max_age": "8 days", "age_column": "orders.placed"})
    with pytest.raises(woodduck.GateError, match=r"newest orders\.placed is 2024-12-11") as failed:
        woodduck.run(folder)
    later = failed.value.run
    record = later.query("from history").iloc[-1]
    unseen = later.query("from source where snapshot >= date '2024-01-01' + 300")
    assert record.new_rows_scored == len(unseen) > 0
    assert pd.isna(record.rows_gone)


def test_init_writes_the_sql_of_a_study_that_has_none(tmp_path):
    save(tmp_path)
    woodduck.init(tmp_path)
    assert "past.orders" in (tmp_path / "orders_features.sql").read_text(encoding="utf-8")
    with pytest.raises(woodduck.WoodduckError, match="move its steps away"):
        woodduck.init(tmp_path)
