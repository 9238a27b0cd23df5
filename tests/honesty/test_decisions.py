"""What page one says of acting on the top rows is worked out again, by SQL that shares no code."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import woodduck
from stated import NUMBER, shows
from tables import one
from woodduck.settings.top import Top

RNG, ROWS = np.random.default_rng(0), 1500
# Few levels, so that many rows tie at every cut.
CALLS = pd.DataFrame({"plan": RNG.choice(list("abcdef"), ROWS), "size": RNG.integers(1, 5, ROWS)})
RISK = CALLS.plan.map(dict(zip("abcdef", (0.85, 0.5, 0.3, 0.05, 0.03, 0.02), strict=True)))
CALLS["leaves"] = np.where(RNG.random(ROWS) < RISK, "yes", "no")
MONEY = {"cost": 20, "gain": 100}
SCORED = """select probabilities[2] as chance, weight, (actual = 'yes')::int as hit
from predictions semi join run_info using (model)"""


def picked(run, rule):
    """The share picked, the share caught, the precision, and the net for one row."""
    return run.query(
        f"""select weighted_avg(part, weight), sum(part * weight * hit) / sum(weight * hit),
        weighted_avg(hit, part * weight), weighted_avg(part * (100 * hit - 20), weight)
        from (select *, ({rule})::double as part from ({SCORED}) as own)"""
    ).iloc[0]


def top(share, size="weight"):
    total = f"(select sum({size}) from ({SCORED}) where {{}})"
    above, tied = total.format("chance > own.chance"), total.format("chance = own.chance")
    room = f"{share} * {total.format('true')} - coalesce({above}, 0)"
    return f"least(1, greatest(0, ({room}) / {tied}))"


def rounds_to(text, value):
    """Whether the text is the value, rounded to its last digit that is not 0."""
    digits = text.replace(",", "").replace("−", "-")
    step = 10 ** (len(digits) - len(digits.rstrip("0")))
    return shows(text, value) if "." in text else abs(int(digits) - value) <= step * 0.501


@pytest.mark.parametrize(
    ("options", "budget", "size"),
    [
        (MONEY, None, 1000),
        ({"costs": {"false_positive": 20, "false_negative": 80}, "top": 150}, 0.1, ROWS),
        (MONEY | {"top": 30, "predict": CALLS[:200].drop(columns="leaves")}, 0.15, 200),
        (MONEY | {"top": "20%", "weight": "size"}, 0.2, 1000),
    ],
    ids=["money", "count", "new rows", "weights"],
)
def test_the_catch_and_the_money_are_what_the_predictions_give(
    fit, page_text, options, budget, size
):
    run = fit(CALLS, target="leaves", **options)
    page, summary = page_text(run).partition("Contents")[0], run.summary

    _, tenth, *_ = picked(run, top(0.1))
    said = re.search(rf"top 10% of rows hold {NUMBER} .*?: {NUMBER} times chance\.", page)
    assert all(map(shows, said.groups(), (tenth, tenth / 0.1)))
    for share in (0.01, 0.1, 0.37, 1):
        stored = one(run, f"select caught from gains where share = {share}")
        assert stored == pytest.approx(picked(run, top(share)).iloc[1])

    rule = top(budget, "1") if budget else "chance >= (select threshold from run_info)"
    share, caught, precision, net = picked(run, rule)
    everyone = picked(run, "true").iloc[3]
    said = re.search(rf"picked {NUMBER} .*? caught {NUMBER} .*? picks, {NUMBER} were right", page)
    assert all(map(shows, said.groups(), (share, caught, precision)))
    said = re.search(rf"Act on .*? nets about {NUMBER} \(95% interval {NUMBER} to {NUMBER}\)", page)
    assert rounds_to(said[1], size * net)
    assert rounds_to(re.search(rf"Acting on everyone {NUMBER}", page)[1], size * everyone)
    difference = re.search(rf"(?:The difference|difference for the top \d+ is) {NUMBER}", page)
    assert rounds_to(difference[1], size * (net - everyone))
    assert "given, not measured" in page
    assert ("rows to predict" in page) == ("predict" in options)

    stored = summary["decisions"]["top" if budget else "threshold"]
    assert stored["net_low"] < stored["net"] == pytest.approx(1000 * net)
    assert rounds_to(said[2], size * stored["net_low"] / 1000)
    assert rounds_to(said[3], size * stored["net_high"] / 1000)
    assert all(sentence in page for sentence in summary["advice"][:3])
    assert not re.search(r"log1p|blend|boosting|linear|forest", page)


def test_the_holdout_has_no_say_in_the_threshold(fit):
    test = CALLS[1200:]
    flipped = test.assign(leaves=test.leaves.map({"yes": "no", "no": "yes"}))
    kept, turned = (
        fit(CALLS[:1200], target="leaves", test=rows, **MONEY).summary for rows in (test, flipped)
    )
    assert kept["threshold"] == turned["threshold"]
    assert kept["advice"][1].startswith("Act on")
    assert turned["advice"] == [
        "Do not pick rows by this model: it does not reliably beat a naive guess."
    ]


def test_a_model_that_leans_on_a_suspect_is_not_one_to_act_on(fit, page_text):
    told = (CALLS.leaves == "yes") ^ (RNG.random(ROWS) < 0.01)
    run = fit(CALLS.assign(refund=told * RNG.uniform(1, 9, ROWS)), target="leaves", **MONEY)
    page = page_text(run).partition("Contents")[0]
    assert "Do not act on this yet: find out first whether refund" in page
    assert "Act on" not in page
    net = one(
        run, "select net from decisions where model = 'without_suspects' and rule = 'threshold'"
    )
    assert rounds_to(re.search(rf"to net {NUMBER}", page)[1], net)


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"cost": 5}, "Give both --cost"),
        ({"cost": 5, "gain": 5}, "acting never pays"),
        (MONEY | {"costs": {"false_positive": 1, "false_negative": 2}}, "two forms of one thing"),
        (MONEY | {"threshold": 0.3}, "either threshold or costs"),
        ({"top": 0.1}, 'such as "10%"'),
        ({"top": "101%"}, "up to 100"),
        ({"top": 5, "target": "size", "task": "regression"}, "top is for a binary task"),
    ],
)
def test_settings_that_make_no_sense_are_refused_with_advice(fit, options, advice):
    with pytest.raises(woodduck.WoodduckError, match=advice):
        fit(CALLS[:100], **{"target": "leaves"} | options)


@given(st.integers(1, 1000), st.integers(1, 10**7))
def test_a_percentage_picks_the_fewest_rows_that_cover_it(thousandths, among):
    rows = Top.checked(f"{thousandths / 10}%").rows(among)
    assert 1000 * (rows - 1) < thousandths * among <= 1000 * rows
