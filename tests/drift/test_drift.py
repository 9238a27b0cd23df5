import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from woodduck.drift.measuring import drift_findings, measure_drift
from woodduck.warehouse import Database


def table(count, seed):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "normal": random.normal(size=count),
            "mostly_zero": random.exponential(size=count) * (random.random(count) < 0.1),
            "gappy": np.where(random.random(count) < 0.4, np.nan, random.integers(9, size=count)),
            "flag": random.random(count) < 0.3,
            "colour": random.choice(["red", "green", "blue"], count),
            "code": [f"c{code}" for code in random.zipf(1.3, count)],
            "shelf": [f"s{code}" for code in random.integers(300, size=count)],
        }
    )


def called_out(before, after, time=None):
    with Database() as db:
        for name, rows in {"earlier": before, "later": after}.items():
            db.connection.register(name, rows.assign(_row=range(len(rows))))
        types = {name: kind for name, kind in db.column_types("earlier").items() if name != "_row"}
        drifts = measure_drift(db, "from earlier", "from later", types, time=time)
    return {drift.name: drift.change for drift in drifts if drift.called_out}


@given(st.integers(1, 1500), st.integers(1, 1500), st.integers(0, 1000))
def test_two_random_parts_of_one_table_never_drift(first, second, seed):
    rows = table(first + second, seed)
    assert called_out(rows[:first], rows[first:]) == {}


@pytest.mark.parametrize(
    ("column", "change", "words"),
    [
        ("normal", lambda values: values + 1, "most values are from"),
        ("normal", lambda values: values * 3, "most values are from"),
        ("normal", lambda values: values * 0, "it is 0 in 100%"),
        ("gappy", lambda values: values * np.nan, "blank in 100%"),
        ("colour", lambda values: values.replace("red", "it's red"), "it's red"),
        ("shelf", lambda values: values.str.upper(), "not seen before in 100%"),
    ],
)
def test_a_large_change_is_called_out_in_words(column, change, words):
    after = table(500, seed=1)
    found = called_out(table(2000, seed=0), after.assign(**{column: change(after[column])}))
    assert list(found) == [column]
    assert words in found[column]


def test_a_small_change_is_not_called_out_however_certain():
    after = table(30_000, seed=1)
    assert called_out(table(30_000, seed=0), after.assign(normal=after.normal + 0.2)) == {}


def test_dates_trends_and_seasons_that_move_on_are_no_drift_but_new_units_are():
    days = pd.date_range("2020-01-01", periods=1200)
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "day": days,
            "year": days.year,
            "meter": random.random(1200).cumsum(),
            "warmth": 15 - 10 * np.cos(days.day_of_year / 58) + random.normal(0, 2, 1200),
        }
    )
    before, after = rows[:1096], rows[1096:1160]
    assert called_out(before, after, time="day") == {}
    converted = after.assign(meter=after.meter * 1000, warmth=after.warmth * 1.8 + 32)
    assert list(called_out(before, converted, time="day")) == ["meter", "warmth"]


def test_rows_to_predict_are_compared_with_the_training_rows(shop):
    with shop.run().warehouse() as db:
        moved = "select * replace (size * 2 as size) from source"
        assert [finding.columns for finding in drift_findings(db, moved, ["size"])] == [("size",)]
        assert drift_findings(db, f"{moved} limit 1", ["size"]) == []
        assert drift_findings(db, "from source where _row % 2 = 0", ["size"]) == []


def test_rows_that_were_learned_from_have_not_drifted():
    rows = table(600, 0).assign(note=[f"note {number}" for number in range(600)])
    assert called_out(rows, rows) == called_out(rows, rows[:100]) == {}
