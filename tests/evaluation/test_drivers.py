"""Importance and effects say what is true of the model and of the data."""

import re

import numpy as np
import pandas as pd
import pytest

from tables import write_study

ROWS = 1500
LINE = [{"name": "line", "estimator": "LinearRegression"}]


@pytest.fixture
def rng():
    return np.random.default_rng(3)


def effect(run, name):
    return run.query(f"from effects where name = '{name}' order by class, position")


def test_sex_moves_with_the_title_in_a_name(demo_run, page_text):
    run = demo_run("titanic")
    sex = effect(run, "Sex").set_index("value")
    assert sex.prediction["female"] - sex.prediction["male"] > 0.4
    assert "With Name moving along" in page_text(run)
    assert "19% (577 rows) and 74% (314 rows)" in page_text(run)
    name = run.query("from importance where name = 'Name'").iloc[0]
    assert list(name.twins) == ["Sex"]
    assert name.joint_increase > name.increase


def test_a_column_and_its_copy_show_their_whole_effect_beside_weighted_means(fit, rng):
    metres = rng.uniform(0, 10, ROWS)
    table = pd.DataFrame({"metres": metres, "feet": metres * 3.28 + rng.normal(0, 0.1, ROWS)})
    table = table.assign(w=rng.integers(1, 4, ROWS), y=2 * metres + rng.normal(0, 3, ROWS))
    forest = {"name": "forest", "estimator": "ExtraTreesRegressor"}
    forest["params"] = {"n_estimators": 20, "min_samples_leaf": 20}
    points = effect(fit(table, target="y", weight="w", models=[forest]), "metres")
    assert np.polyfit(points.number, points.prediction, 1)[0] == pytest.approx(2, abs=0.25)
    assert points.rows.sum() == ROWS
    for point in points.itertuples():
        near = table[table.metres.between(point.lowest, point.highest)]
        assert (len(near), np.average(near.y, weights=near.w)) == (
            point.rows,
            pytest.approx(point.actual),
        )


def test_where_the_data_runs_against_an_effect_the_report_says_who_takes_the_credit(
    fit, page_text, rng
):
    table = pd.DataFrame(rng.normal(size=(ROWS, 3)), columns=["severity", "idle", "noise"])
    table["dose"] = table.severity + 1.2 * table.pop("noise")
    table["pain"] = 5 * table.severity - table.dose + rng.normal(0, 1.5, ROWS)
    text = page_text(fit(table, target="pain", models=LINE))
    assert re.search(r"when dose is \S+, and falls to", text)
    assert (
        "The data runs against this effect: rows that differ in dose also differ in severity, "
        "which takes the credit." in text
    )
    assert "rows that differ in severity" not in text


def test_columns_that_share_a_level_move_together(fit, rng):
    line = rng.choice(["none", "copper", "fibre", "cable"], ROWS)
    backup = np.where(line == "none", "no line", rng.choice(["daily", "weekly", "never"], ROWS))
    y = 10.0 * (line != "none") + rng.normal(0, 3, ROWS)
    ridge = [{"name": "ridge", "estimator": "Ridge"}]
    run = fit(pd.DataFrame({"line": line, "backup": backup, "y": y}), target="y", models=ridge)
    assert effect(run, "line").set_index("value").prediction["none"] == pytest.approx(0, abs=0.7)


def cities(rng, count, rows):
    city = rng.permutation(np.arange(rows) % count)
    premium = np.append(rng.normal(0, 3, count - 2), [-25, 30])
    table = pd.DataFrame({"city": [f"city{n:03}" for n in city], "x": rng.normal(size=rows)})
    return table.assign(y=premium[city] + table.x + rng.normal(0, 3, rows))


@pytest.mark.parametrize("count", [46, 150])
def test_of_many_levels_the_largest_effects_are_shown_and_the_rest_counted(
    fit, page_text, rng, count
):
    run = fit(cities(rng, count, 25 * count), target="y", models=LINE)
    text = page_text(run).partition("Effect of city")[2].partition("Effect of x")[0]
    assert f"when city is city{count - 2:03}" in text
    assert f"when it is city{count - 1:03}" in text
    assert f"Of its {count} values, {count - 8} are left out." in text


def test_without_rows_an_effect_shows_no_level_of_under_ten(fit, page_text, rng):
    table = cities(rng, 6, 300)
    table.loc[:7, ["city", "y"]] = "hamlet", 90.0
    run = fit(table, target="y", models=LINE, show_rows=False)
    assert "hamlet" in set(effect(run, "city").value)
    text = page_text(run).partition("Effect of city")[2].partition("coefficients")[0]
    assert "hamlet" not in text
    assert "Of its 7 values, 1 is left out." in text


def test_a_rare_class_still_has_its_driver(fit, rng):
    table = pd.DataFrame(rng.normal(size=(12_000, 40))).add_prefix("x")
    table["fault"] = table.x0 + rng.normal(0, 0.2, 12_000) > 2.9
    run = fit(table, target="fault", models=[{"name": "line", "estimator": "LogisticRegression"}])
    top = run.query("from importance order by share desc").iloc[0]
    assert (top["name"], top.low > 0) == ("x0", True)


def test_a_join_s_key_gives_way_to_what_is_looked_up(tmp_path, fit, page_text, rng):
    stores = pd.DataFrame({"store": [f"s{n}" for n in range(80)], "idle": rng.normal(size=80)})
    stores = stores.assign(size=rng.uniform(1, 9, 80).round(2), kind=rng.choice(["a", "b"], 80))
    sales = pd.DataFrame({"store": rng.choice(stores.store, ROWS), "promo": rng.random(ROWS)})
    joined = sales.merge(stores, how="left")
    noise = rng.normal(0, 2, ROWS)
    sales["y"] = 3 * joined["size"] + 6 * (joined.kind == "a") + 4 * sales.promo + noise
    study = write_study(
        tmp_path,
        sales,
        target="y",
        stores="from 'stores.csv'",
        tax="select 1.2 as rate",
        features="select _row, promo * rate as promo, size, kind, idle "
        "from source left join stores using (store) cross join tax",
    )
    stores.to_csv(study / "stores.csv", index=False)
    run = fit(study, models=LINE)

    ranked = run.query("from importance order by share desc")
    assert ranked.name.tolist() == ["stores.size", "stores.kind", "promo", "stores.idle"]
    assert list(ranked["columns"][0]) == ["store"]
    size = effect(run, "stores.size")
    assert np.polyfit(size.number, size.prediction, 1)[0] == pytest.approx(3, abs=0.1)
    assert "What is looked up in stores has" in page_text(run)

    explained = run.explain(sales.head(1)).set_index("column")
    assert set(explained.index) == {"(base)", *ranked.name}
    assert float(explained.value["stores.size"]) == joined["size"][0]
    wanted = 3 * (joined["size"][0] - joined["size"].mean())
    assert explained.contribution["stores.size"] == pytest.approx(wanted, abs=0.3)
    assert explained.contribution.sum() == pytest.approx(run.predict(sales.head(1)).prediction[0])


def test_a_key_that_is_a_feature_itself_keeps_its_own_credit(tmp_path, fit, rng):
    table = cities(rng, 6, 300)
    study = write_study(
        tmp_path,
        table,
        target="y",
        zones="from (values ('city000', 1), ('city001', 2)) as given(name, zone)",
        features="select _row, city, x, zones.zone from source left join zones on city = name",
    )
    run = fit(study, models=LINE)
    assert set(run.query("from importance").name) == {"city", "x", "zones.zone"}
    assert set(run.explain(table.head(1))["column"]) == {"(base)", "city", "x", "zones.zone"}


def test_a_word_is_shown_as_the_sql_tests_it(fit, page_text, rng):
    marked = rng.random(400) < 0.4
    notes = [f"note {n} sent by {'e-mail@x' if mark else f'w{n}'}" for n, mark in enumerate(marked)]
    run = fit(pd.DataFrame({"note": notes, "y": 9 * marked + rng.normal(size=400)}), target="y")
    assert "note contains “e-mail@x”" in page_text(run)
    assert "“e_mail_x”" not in page_text(run)
