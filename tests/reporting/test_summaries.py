"""The profiles and segments that the report is drawn from."""

import pytest

from woodduck.columns.profiles import store_profiles
from woodduck.evaluation.segments import store_segments
from woodduck.warehouse import Database, create_schema


@pytest.fixture
def db():
    with Database() as database:
        create_schema(database)
        yield database


def fill(db, columns, roles, rows, **info):
    db.run(f"create or replace table source as select n as _row, {columns} from range({rows}) t(n)")
    types = db.column_types("source")
    described = [{"name": name, "type": types[name], "role": role} for name, role in roles.items()]
    db.insert("columns", described)
    db.insert("run_info", [{"target": "y", "task": "regression", "model": "m"} | info])


def test_profiles_count_every_row_of_awkward_columns(db):
    columns = """n * n as y, [1.0, 'inf', 'nan', 1e308, -1e308]::double[] as every, 5 as constant,
        every[n % 5 + 1] as wild, null::double as empty, {'a': n} as nested, 'k' || n % 50 as kind,
        date '2020-01-01' + n::integer as day"""
    unused = dict.fromkeys(["every", "constant", "wild", "empty", "nested"], "unused")
    fill(db, columns, {"y": "target", "kind": "category", "day": "date"} | unused, 1000)
    store_profiles(db)
    found = {row["name"]: row for row in db.records("from profiles where transform is null")}
    assert (found["wild"]["missing"], found["empty"]["missing"]) == (400, 1000)
    assert (found["constant"]["skew"], found["kind"]["levels"]) == (None, 50)
    assert found["y"]["skew"] == pytest.approx(db.value("select skewness(y) from source"), rel=0.01)
    totals = "select sum(rows) from histograms where name in ('y', 'day') group by name, transform"
    assert db.values(totals) == [1000] * 3


def test_histograms_are_weighted(db):
    fill(db, "n % 2 as y, 1 + 2 * y as w", {"y": "target"}, 100, weight_column="w")
    store_profiles(db)
    assert db.values("select weight from histograms where transform is null order by bar") == [
        50,
        150,
    ]


def segments(db, extra_error, seed=0):
    columns = """timestamp '2020-01-01' + interval (n) hour as "when", hash(n, 'a') % 1000 as size,
        'k' || hash(n, 'b') % 3 as kind"""
    fill(db, columns, {"when": "date", "size": "number", "kind": "category"}, 4000)
    noise = f"-ln((1 + hash(_row, {seed}, 'noise') % 9973) / 9974)"
    db.run(
        "insert into predictions by name select 'm' as model, _row, 0 as actual, 1 as weight, "
        f"{noise} + {extra_error} as predicted from source"
    )
    store_segments(db)
    return db.records("from segments order by segment")


def test_a_planted_segment_is_found_and_its_filter_picks_its_rows(db):
    planted = """hour("when") in (17, 18) and kind = 'k1'"""
    worst = segments(db, f"if({planted}, 4, 0)")[0]
    rows = "select _row from source where {} order by _row"
    assert db.values(rows.format(worst["filter"])) == db.values(rows.format(planted))
    assert worst["ratio"] == pytest.approx(4.5, rel=0.1)


@pytest.mark.parametrize("seed", range(4))
def test_chance_makes_no_segment(db, seed):
    assert segments(db, "0", seed) == []


def test_a_segment_names_the_driver_and_not_a_column_that_stands_in_for_it(db):
    columns = "hash(n, 'd') % 10 as driver, driver as proxy"
    fill(db, columns, {"proxy": "number", "driver": "number"}, 2000)
    # The proxy's own rows are a little worse, so that it would win on its score alone.
    db.run("update source set proxy = 0 where _row % 20 = 0")
    db.insert(
        "importance", [{"columns": ["driver"], "share": 0.9}, {"columns": ["proxy"], "share": 0.01}]
    )
    db.run(
        "insert into predictions by name select 'm' as model, _row, 0 as actual, 1 as weight, "
        "1 + _row % 3 + if(proxy = 9, 5, 0) as predicted from source"
    )
    store_segments(db)
    assert db.values("select name from segment_conditions where segment = 0") == ["driver"]
