"""Scores by group: their figures, which gaps are called real, and what the report shows."""

import numpy as np
import pandas as pd
import pytest

import woodduck
from tables import homes
from woodduck.evaluation.by_group import scores_by
from woodduck.evaluation.gaps import Part
from woodduck.evaluation.grouping import Group
from woodduck.splits.structure import Structure
from woodduck.tasks.metrics import METRICS

QUICK = {"effort": "quick", "pdf": False, "threads": 1, "split": "random"}
BY = ["AGENCY", "area", "listed", "owner", "street"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """One agency overcharges, which the models can't see."""
    table, rng = homes(900), np.random.default_rng(1)
    table["agency"] = rng.choice(["fair", "dear", None], len(table), p=[0.6, 0.3, 0.1])
    table["price"] += 80 * (table.agency == "dear")
    table["listed"] = pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(0, 700, 900), "D")
    table["owner"] = rng.choice(["Quimby", "Zebedee", "Yarrow"], 900, p=[0.6, 0.38, 0.02])
    table["street"] = [f"s{min(k, 200)}" for k in rng.integers(0, 300, 900)]
    table["w"] = rng.integers(1, 4, 900)
    table["sold"] = table.area + rng.normal(0, 40, 900) > 120
    table["kind"] = pd.cut(table.age + rng.normal(0, 15, 900), [-99, 25, 55, 999], labels=[*"abc"])
    return woodduck.run(
        table.astype({"kind": str}),
        target=["price", "sold", "kind"],
        by=BY,
        drop=["agency", "listed", "owner", "street"],
        weight="w",
        private=["owner", "area"],
        show_rows=False,
        out=tmp_path_factory.mktemp("by"),
        **QUICK,
    )


def held_out(run, schema):
    chosen = f"(from {schema}.predictions semi join {schema}.run_info using (model))"
    return run.query(f"from {chosen} join source using (_row)")


def test_every_holdout_row_is_in_one_group_of_each_column(run):
    table = run.query("from scores_by order by position")
    assert set(table.groupby("name").rows.sum()) == {180}
    kinds = table.groupby("name").kind.agg(set).to_dict()
    assert kinds["agency"] == {"level", "blank"}
    assert kinds["area"] == {"band"}
    assert kinds["street"] == {"level", "other"}
    assert table[table.name == "listed"].value.tolist()[:2] == ["2021 Q1", "2021 Q2"]


def test_a_band_holds_the_numbers_that_its_words_say(run):
    first, *_, last = run.query("from scores_by where name = 'area' order by position").itertuples()
    areas = held_out(run, "main").area
    assert first.rows == (areas <= float(first.value.removeprefix("up to "))).sum()
    assert last.rows == (areas > float(last.value.removeprefix("over "))).sum()


def test_amounts_are_weighted_and_a_real_gap_is_found(run):
    rows = held_out(run, "main").query("agency == 'dear'")
    [dear] = run.query("from scores_by where value = 'dear'").itertuples()
    assert dear.actual == pytest.approx(np.average(rows.actual, weights=rows.w))
    assert dear.score**2 == pytest.approx(
        np.average((rows.predicted - rows.actual) ** 2, weights=rows.w)
    )
    assert dear.bias_low < dear.bias < dear.bias_high < 0
    assert "bias" in dear.lower


@pytest.mark.parametrize(("schema", "label"), [("target_sold", True), ("target_kind", "c")])
def test_each_class_has_its_share_selected_and_both_error_rates(run, schema, label):
    rows = held_out(run, schema).query("agency == 'fair'")
    query = f"from {schema}.scores_by join {schema}.target_classes using (class)"
    [fair] = run.query(
        f"{query} where value = 'fair' and label = '{str(label).lower()}'"
    ).itertuples()
    has, called = rows.actual == label, rows.predicted == label
    assert fair.selected == pytest.approx(np.average(called, weights=rows.w))
    assert fair.false_positive_rate == pytest.approx(np.average(called[~has], weights=rows.w[~has]))
    assert fair.false_negative_rate == pytest.approx(np.average(~called[has], weights=rows.w[has]))
    assert fair.selected_low < fair.selected < fair.selected_high


def test_the_report_names_the_gap_and_keeps_private_groups_masked(run, page_text):
    text = page_text(run)
    assert "predicts too low for dear" in text
    assert "The models don't read this column" in text
    assert "band 1" in text
    bands = run.query("select value from scores_by where name = 'area'").value
    assert not [value for value in ["Quimby", "Zebedee", "Yarrow", *bands[1:4]] if value in text]
    assert "Of 3 groups, 2 are shown" in text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "distrct"}, "--by names 'distrct'.*Did you mean 'district'"),
        ({"by": "price"}, "--by names the target"),
        ({"by": "district", "horizon": 2}, "by does not suit a forecast"),
    ],
)
def test_a_column_that_cannot_be_used_is_refused(fit, options, message):
    with pytest.raises(woodduck.WoodduckError, match=message):
        fit(homes(60), target="price", **options)


def is_flagged(seed, metric, kind, rows=400):
    """Groups of very different sizes, drawn by lot. Rows of one unit share a shock."""
    rng = np.random.default_rng(seed)
    units = np.arange(rows) // (1 if kind == "random" else 10)
    shock = rng.normal(size=rows)[units] * (kind != "random")
    codes = rng.choice(4, rows, p=[0.6, 0.25, 0.1, 0.05])
    codes = codes[units] if kind == "group" else codes
    signal, weight = rng.normal(size=rows), rng.lognormal(0, 0.5, rows)
    if METRICS[metric].judges == "amounts":
        actual, predicted = (
            np.exp(signal + shock / 2 + rng.normal(size=rows)),
            np.exp(signal)[:, None],
        )
    else:
        chance = 1 / (1 + np.exp(1.5 - 1.5 * signal))
        actual = 1.0 * (rng.logistic(size=rows) + shock < 1.5 * signal - 1.5)
        predicted = np.column_stack([1 - chance, chance])

    def part(some):
        structure = Structure(kind, units[some], 0 * units[some], 0)
        return Part(structure.scorer(actual[some], weight[some], 0.5), structure)

    groups = [Group("level", str(code), codes == code) for code in np.unique(codes)]
    found = scores_by({"lot": groups}, part, METRICS[metric], predicted)
    return any(row["beyond_chance"] for row in found)


@pytest.mark.parametrize(
    ("metric", "kind"), [("rmse", "group"), ("log_loss", "random"), ("recall", "time")]
)
def test_groups_with_no_true_gap_are_rarely_flagged(metric, kind):
    assert sum(is_flagged(seed, metric, kind) for seed in range(8)) <= 1
