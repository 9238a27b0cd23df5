"""What the report says of features, coefficients, splits and time, on data made to a recipe."""

import re

import numpy as np
import pandas as pd
import pytest

from woodduck.wording.prose import told_apart

ROWS = 1500


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_a_bent_line_is_given_as_net_slopes_and_a_category_as_one_contrast(fit, page_text, random):
    x, plan = random.uniform(-10, 10, ROWS), random.choice(["basic", "plus", "gold"], ROWS)
    y = 3 * abs(x) + 8 * (plan == "gold") + 2 * (plan == "plus") + random.normal(size=ROWS) / 5
    text = page_text(fit(pd.DataFrame({"x": x, "plan": plan, "y": y - 20}), target="y"))
    slopes = re.findall(r"1 more, between \S+ and \S+ ([+−][\d.]+)", text)
    assert [float(s.replace("−", "-")) for s in slopes[:2]] == pytest.approx([-3, 3], abs=0.2)
    contrast = re.search(r"gold rather than basic \+([\d.]+)", text)
    assert float(contrast[1]) == pytest.approx(8, abs=0.3)
    assert re.search(r"plan (basic|plus|gold), \w+, \w+ category", text)


def test_dates_read_in_the_calendar_s_words_and_a_time_split_says_why(fit, page_text, random):
    day = pd.date_range("2020-01-01", periods=ROWS)
    y = np.arange(ROWS) * 2 / 365.25 + 9 * (day.day_of_week >= 5) + random.normal(size=ROWS) / 5
    text = page_text(fit(pd.DataFrame({"sold": day, "y": y - 5}), target="y", time="sold"))
    assert "the weekday of sold is Saturday or Sunday" in text
    # The date shares its trend of 2 a year with its own year and month.
    assert 0.5 < float(re.search(r"one year later \+([\d.]+)", text)[1]) < 2.2
    assert "A random split would let the model see the future" in text


def test_flags_and_words_are_asked_about_plainly(fit, page_text, random):
    member, urgent = random.random((2, ROWS)) < 0.4
    filler = [" ".join(f"w{k}" for k in random.integers(400, size=6 + n % 7)) for n in range(ROWS)]
    note = [text + " urgent" * flag for text, flag in zip(filler, urgent.tolist(), strict=True)]
    y = 5 * member + 9 * urgent + random.normal(size=ROWS)
    text = page_text(fit(pd.DataFrame({"member": member, "note": note, "y": y}), target="y"))
    assert "member is true?" in text
    assert "note contains “urgent”" in text
    assert "note_has" not in text.partition("How it was made")[0]


def test_a_classifier_s_error_is_followed_over_time(fit, page_text, random):
    x, day = random.normal(size=ROWS), pd.date_range("2020-01-01", periods=ROWS)
    flipped = (day >= "2024-01-01") & (random.random(ROWS) < 0.5)
    table = pd.DataFrame({"day": day, "x": x, "y": np.where((x > 0) ^ flipped, "up", "down")})
    text = page_text(fit(table, target="y", time="day"))
    assert re.search(r"The share wrong peaks around \d+ Jan 2024", text)


def test_rmsle_is_explained_as_a_factor(demo_run, page_text):
    found = re.search(
        r"RMSLE ([\d.]+) .*? within a factor of ([\d.]+)", page_text(demo_run("bike"))
    )
    assert float(found[2]) == pytest.approx(np.exp(float(found[1])), abs=0.01)


def test_lineage_is_drawn_only_for_several_steps(demo_run, page_text):
    assert "From the input to the features" in page_text(demo_run("titanic"))
    assert "From the input to the features" not in page_text(demo_run("bike"))


def test_long_labels_are_shortened_to_where_they_differ():
    labels = [f"{'the same start ' * 5}{side} depot{' and the same end' * 4}" for side in "NS"]
    assert [label[:8] for label in told_apart(labels)] == ["…N depot", "…S depot"]


def test_an_important_column_with_a_flat_effect_is_explained(demo_run, page_text):
    text = page_text(demo_run("bike"))
    assert "when it is Yes. It seems to matter mainly with other columns." in text
