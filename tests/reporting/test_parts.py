import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from woodduck.reporting.charts.axes import ticks_of
from woodduck.reporting.charts.plot import Axis
from woodduck.reporting.charts.text import distinct_labels, text_width
from woodduck.reporting.conditions import Condition
from woodduck.reporting.highlight import highlighted
from woodduck.reporting.subjects import Subject
from woodduck.wording import formats

quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)
PORT = Subject("Embarked", 0, 2, whole=True, codes={0: "S", 1: "C", 2: "Q"})
AGE = Subject("Age", 0.4, 80, has_missing=True)
CITY = Subject("City", levels={level: level for level in "ABCDE"})
RARE = Subject("City", levels=CITY.levels, has_rare=True)
SKY = Subject("Sky", 1, 3, whole=True, codes={1: "Clear", 2: "Rain or snow", 3: "Fog"})


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        (Condition(PORT, above=0.5), "Embarked is C or Q"),
        (Condition(Subject("Size", 1, 11, True), at_most=4.5, missing=True), "Size is at most 4"),
        (Condition(AGE, above=math.inf, missing=True), "Age is missing"),
        (Condition(AGE, at_most=6.5, missing=True), "Age is at most 6.5, or missing"),
        (Condition(AGE, above=6.5) & Condition(AGE, at_most=30), "Age is over 6.5 and at most 30"),
        (Condition(CITY, levels=frozenset("AB")), "City is A or B"),
        (Condition(CITY, levels=frozenset("ABCD"), other=True), "City is not E"),
        (Condition(CITY, levels=frozenset("C"), other=True), "City is C"),
        (Condition(RARE, levels=frozenset("C"), other=True), "City is C or a rare value"),
        (Condition(RARE, levels=frozenset("ABCD")), "City is A, B, C or D"),
        (Condition(Subject("Class", 1, 3, True), above=1.5), "Class is 2 or 3"),
        (Condition(SKY, above=1.5), "Sky is “Rain or snow” or “Fog”"),
    ],
)
def test_conditions_read_in_real_units_and_names(condition, words):
    assert condition.words() == words


def test_numbers_carry_sensible_digits():
    assert [formats.number(n) for n in (15432.1, 0.29, -3.14159)] == ["15,432", "0.290", "−3.14"]
    assert [formats.percent(share) for share in (0, 0.001, 0.999, 1)] == [
        "0%",
        "<1%",
        ">99%",
        "100%",
    ]
    assert formats.trimmed(2011.0) == "2011"


@quick
@given(st.lists(st.floats(), max_size=4), st.sampled_from(["number", "whole", "percent", "time"]))
def test_any_numbers_make_an_axis_that_holds_its_ticks(values, kind):
    low, high, ticks = ticks_of(Axis(values, kind=kind))
    assert len(ticks) <= 12
    assert all(low <= place <= high for place in ticks)
    assert low < high


@quick
@given(st.lists(st.text("aW 東_", min_size=1, max_size=9), unique_by=lambda t: t.replace(" ", "")))
def test_labels_that_differ_only_in_the_middle_fit_and_stay_distinct(middles):
    labels = distinct_labels([f"{'long ' * 12}{m}{' end' * 12}" for m in middles], 120, 10, 2)
    assert len(set(map(tuple, labels))) == len(middles)
    assert all(text_width(line, 10) <= 120 for label in labels for line in label)


def test_highlighting_keeps_every_character():
    sql = "-- 価格\nselect '--서울' as \"a--b\", 1 /* why */ from t -- end"
    pieces = highlighted(sql)
    assert "".join(text for _, text in pieces) == sql
    assert {("k", "select"), ("s", "'--서울'"), ("c", "-- 価格"), ("n", "1")} <= set(pieces)
