"""The four rules of a SQL study, and what a broken one is told."""

import numpy as np
import pandas as pd
import pytest

import woodduck
from tables import TREE, holdout_score, homes, one, write_study
from woodduck import WoodduckError

PLAIN = "select _row, area, age, district from source"
BY_DISTRICT = "select district, avg(price) as usual from train.source group by district"


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        (
            {"features": "select _row,\n  area,\n  aera\nfrom source"},
            r"features\.sql, line 3: .*aera",
        ),
        ({"features": "-- é\nselect _row,\nfrom from source"}, r"features\.sql, line 3: syntax"),
        (
            {"features": "select _row,\n district::int as n from source"},
            r"features\.sql, line 2: Conversion",
        ),
        (
            {"features": "select _row, price * 2 as p from source"},
            r"(?s)price is the target, which is hidden",
        ),
        (
            {"features": "select * from a", "a": "from b", "b": "from a"},
            r"cycle: [ab]\.sql reads [ab]\.sql reads",
        ),
        ({"features": "select area from source"}, r"features\.sql has lost _row"),
        ({"a": "select area from source", "features": "from a"}, r"a\.sql has lost _row"),
        ({"features": "select _row + 1 as _row, area from source"}, r"features\.sql changes _row"),
        ({"features": f"{PLAIN} where area > 100"}, r"features\.sql loses rows.*LEFT JOIN"),
        (
            {
                "ages": "select district, age as other from train.source",
                "joined": "select _row, other from source join ages using (district)",
                "features": "from joined",
            },
            r"joined\.sql multiplies rows.*GROUP BY",
        ),
        ({"features": "select _row from sorce"}, r"no step named 'sorce'\. Did you mean 'source'"),
        ({"features": "select _row, price as p from warehouse.source"}, r"reads only source"),
        ({"features": "select * from query_table('source')"}, r"query_table\(\) can't be used"),
        ({"h": "from histogram(train.source, price)", "features": PLAIN}, r"histogram\(\) can't"),
        ({"features": "select _row, area from train.source"}, r"must make a row for every"),
        (
            {"features": "select _row, (select avg(price) from train.source) as m from source"},
            r"either learns",
        ),
        ({"all": "from 'data.csv'", "features": PLAIN}, r"all\.sql reads data\.csv"),
        ({"features": f"{PLAIN}; drop table source"}, r"exactly one SELECT"),
        ({"metrics": "from source", "features": PLAIN}, r"metrics\.sql: woodduck has a table"),
        ({"cleaned": "from source"}, r"no features\.sql"),
    ],
)
def test_a_broken_study_is_told_what_to_change(tmp_path, steps, message):
    with pytest.raises(WoodduckError, match=message):
        woodduck.check(write_study(tmp_path, homes(), **steps))


@pytest.mark.parametrize(
    "feature",
    [
        "area - avg(area) over ()",
        "area / (select max(area) from source)",
        "rank() over (order by area)",
        "count(*) over (partition by age)",
        "lag(area) over (order by _row)",
        "_row % 7",
        "random()",
    ],
)
def test_a_feature_may_not_depend_on_its_batch(tmp_path, feature):
    study = write_study(
        tmp_path, homes(), features=f"select _row, area, {feature} as f from source"
    )
    with pytest.raises(WoodduckError, match=r"(?s)features\.sql: 'f' changes.*from train\.source"):
        woodduck.check(study)


def test_a_study_can_declare_that_rows_look_at_their_neighbours(tmp_path, fit):
    table = homes()
    table["price"] = 3 * table.area.shift(fill_value=100) + table.age
    sql = "select _row, lag(area) over (order by _row) as before from source"
    run = fit(write_study(tmp_path, table, settings="whole_batch = true", features=sql))
    assert holdout_score(run, run.summary["model"], "r2") > 0.9
    assert one(run, "select name from importance") == "area"


def test_a_star_does_not_show_the_target(tmp_path):
    study = write_study(tmp_path, homes(), features="select * from source; -- all of it")
    assert woodduck.check(study).features == ["area", "age", "district"]


def test_a_cte_may_share_its_name_with_a_step(tmp_path):
    sql = "with big as (select * from big), twice as (from big) select * from twice"
    study = write_study(tmp_path, homes(), big="select _row, area from source", features=sql)
    assert woodduck.check(study).steps == ["big", "features"]


def test_a_lookup_file_is_stored_with_the_model(tmp_path, fit):
    sql = "select _row, area, rank from source left join ranks using (district)"
    study = write_study(tmp_path, homes(), settings=TREE, ranks="from 'lookup.csv'", features=sql)
    (study / "lookup.csv").write_text("district,rank\nnorth,1\nwest,2\nsouth,3\n")
    run = fit(study)
    (study / "lookup.csv").unlink()
    assert len(run.predict(homes(5))) == 5
    assert one(run, "select sources from feature_columns where feature = 'rank'").tolist() == [
        "district"
    ]


@pytest.mark.parametrize(
    "learning",
    [
        "select code, avg(price) as usual from train.source group by code",
        "with every as (select * from train.source) select code, avg(price) as usual from every group by 1",
        "select code, avg(s['price']) as usual from train.source as s group by code",
        "select code, avg(columns('^pri')) as usual from train.source group by code",
    ],
)
def test_a_table_that_reads_the_target_is_cross_fitted(tmp_path, fit, learning):
    table = homes(600).assign(code=[f"c{n % 450}" for n in range(600)])
    sql = "select _row, area, usual from source left join by_code using (code)"
    run = fit(write_study(tmp_path, table, settings=TREE, by_code=learning, features=sql))
    assert one(run, "select count(*) from tree_nodes where feature = 'usual' and depth < 2") == 0
    assert (
        one(run, "select count(*) from features join source using (_row) where usual = price") == 0
    )


def test_under_a_time_split_a_row_learns_only_from_earlier_rows(tmp_path, fit):
    table = homes().assign(day=pd.date_range("2024-01-01", periods=300))
    latest = "select max(day) as latest, avg(price) as usual from train.source"
    sql = "select _row, area, usual, date_diff('day', latest, day) as gap from source, latest"
    run = fit(write_study(tmp_path, table, settings=TREE, latest=latest, features=sql))
    assert one(run, "select min(gap) from features") >= 1


def test_under_a_group_split_a_row_learns_only_from_other_groups(tmp_path, fit):
    table = homes().assign(street=np.arange(300) // 10)
    seen = "select list(distinct street) as streets, avg(price) as usual from train.source"
    sql = "select _row, area, usual + list_contains(streets, street)::int * 1e6 as f from source, seen"
    settings = f'group = "street"\nkeep = ["street"]\n{TREE}'
    run = fit(write_study(tmp_path, table, settings=settings, seen=seen, features=sql))
    assert one(run, "select max(f) from features") < 1e6


def test_learned_tables_are_rebuilt_for_each_fold(tmp_path, fit):
    """The feature is 1 in rows that its table was learned from, and only those follow the line."""
    table = homes().assign(serial=np.linspace(0.5, 9.5, 300))
    sql = """
        select _row, case when seen.serial is null then 1000 else area end as area
        from source left join seen using (serial)
    """
    linear = '[[models]]\nname = "line"\nestimator = "LinearRegression"'
    run = fit(
        write_study(
            tmp_path, table, settings=linear, seen="select serial from train.source", features=sql
        )
    )
    assert (
        one(run, "select value from metrics where (model, part, metric) = ('line', 'cv', 'rmse')")
        > 1000
    )


def test_division_by_zero_becomes_missing_and_is_counted(tmp_path, fit):
    table = homes()
    table.loc[:2, "area"] = [np.inf, 1e300, -np.inf]
    sql = "select _row, area, 100 / (age % 10) as ratio from source"
    run = fit(write_study(tmp_path, table, features=sql))
    [finding] = [f for f in run.summary["findings"] if f["kind"] == "non_finite"]
    assert f"3 in area, {(table.age % 10 == 0).sum()} in ratio" in finding["message"]
    assert (
        one(run, "select count(*) from features where not isfinite(area) or not isfinite(ratio)")
        == 0
    )


def test_features_are_traced_to_their_input_columns(tmp_path, fit):
    sql = """
        with sized as (select * exclude (age), area * 2 as doubled, age + 1 as area_of from source)
        select _row, doubled + 1 as a, a + area_of as b, usual as c
        from sized left join by_district as d on d.district = sized.district
    """
    table = homes().assign(unread=1.5)
    run = fit(write_study(tmp_path, table, settings=TREE, by_district=BY_DISTRICT, features=sql))
    traced = run.query("select feature, sources from feature_columns").set_index("feature").sources
    assert traced.map(list).to_dict() == {"a": ["area"], "b": ["area", "age"], "c": ["district"]}


def test_the_data_is_known_by_its_file_not_by_its_name(tmp_path):
    sql = "select _row, area, district = 'data.csv' as odd from source"
    assert woodduck.check(write_study(tmp_path, homes(), features=sql)).features == ["area", "odd"]
    means = "select district, avg(price) as usual from '*.csv' group by district"
    with pytest.raises(WoodduckError, match="with its target and held-out rows"):
        woodduck.check(write_study(tmp_path, homes(), means=means))


def test_a_window_may_be_partitioned_by_the_group(tmp_path):
    sql = "select _row, age, lag(area) over (partition by age order by _row) as before from source"
    study = write_study(
        tmp_path, homes(), settings='group = "age"\nwhole_batch = true', features=sql
    )
    assert woodduck.check(study).features == ["before"]
