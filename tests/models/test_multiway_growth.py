"""How C4.5 and CHAID grow their trees."""

import re
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from grown import encoded, grow, nodes
from tables import homes, one, write_study
from woodduck import WoodduckError
from woodduck.models.backends.significance import Verdicts, bonferroni, chi_squared, f_test
from woodduck.models.inputs import FIRST_LEVEL
from woodduck.models.multiway import as_model

GROWERS = [("C45", "kind"), ("CHAID", "kind"), ("CHAID", "amount")]
SMALL = {"C45": {}, "CHAID": {"min_samples_leaf": 3, "min_samples_split": 6, "alpha_split": 0.5}}


def messy(seed, target, rows=150):
    """Ties, gaps, and a category with many levels."""
    rng = np.random.default_rng(seed)
    size, step, code = (
        rng.normal(size=rows),
        rng.integers(4, size=rows),
        rng.integers(20, size=rows),
    )
    amount = size + step % 2 + code % 3 + rng.normal(size=rows)
    table = pd.DataFrame({"size": size, "step": step, "code": code.astype(str)})
    table = table.mask(rng.random(table.shape) < rng.choice([0, 0.2, 0.9], 3))
    return table.assign(y=amount if target == "amount" else np.digitize(amount, [1, 2]))


def counted(**counts):
    """A table from each level's count of no and yes."""
    cells = [(level, y) for level, own in counts.items() for y in (0, 1) for _ in range(own[y])]
    return pd.DataFrame(cells, columns=["x", "y"])


def levels(node, rows):
    names = rows.inputs[node.input].levels
    return [[names[c - FIRST_LEVEL] for c in b.codes if c >= FIRST_LEVEL] for b in node.branches]


def as_weka_prints(node, rows, labels, depth=0):
    read = rows.inputs[node.input]
    for place, branch in enumerate(node.branches):
        child = branch.node
        if read.is_category:
            answer = f"= {levels(node, rows)[place][0]}"
        else:
            answer = f"{['<=', '>'][place]} {node.branches[0].upto:g}"
        wrong = round(child.weight * (1 - child.value.max()))
        leaf = f": {labels[child.value.argmax()]} ({child.weight}{f'/{wrong}.0' * bool(wrong)})"
        yield f"{'|   ' * depth}{read.feature} {answer}{'' if child.branches else leaf}".lower()
        if child.branches:
            yield from as_weka_prints(child, rows, labels, depth + 1)


def reference(shared_data, name):
    table = pd.read_csv(shared_data / "trees" / f"{name}.csv")
    return encoded(table, table.columns[-1])


@pytest.mark.parametrize("name", ["weather_nominal", "weather_numeric", "contact_lenses", "iris"])
def test_c45_grows_the_reference_tree(shared_data, name):
    printed = (shared_data / "trees" / "expected.txt").read_text(encoding="utf-8")
    expected = re.search(f"### {name}\n.*?-\n(.*?)Number of Leaves", printed, re.DOTALL)[1]
    rows, task = reference(shared_data, name)
    ours = as_weka_prints(grow("C45", rows, task), rows, task.labels)
    assert sorted(ours) == sorted(expected.lower().splitlines())


def test_a_run_stores_the_reference_tree(shared_data, fit, tmp_path):
    table = pd.read_csv(shared_data / "trees" / "weather_numeric.csv")
    listed = '[[models]]\nname = "a"\nestimator = "C45"'
    run = fit(write_study(tmp_path, table, target="play", settings=listed))
    asked = run.query(
        "select concat_ws(' ', feature, threshold, count(*)) as question from tree_nodes "
        "join (select parent as node from tree_nodes) using (node) group by feature, threshold"
    )
    assert sorted(asked.question) == ["humidity 75.0 2", "outlook 3", "windy 2"]


def test_the_weather_has_the_textbook_gain_ratios(shared_data):
    rows, task = reference(shared_data, "weather_nominal")
    root = grow("C45", rows, task)
    figures = root.rivals | {root.input: root.statistics}
    ratios = {rows.inputs[k].feature: round(own["gain_ratio"], 4) for k, own in figures.items()}
    assert ratios == {"outlook": 0.1564, "humidity": 0.1518, "windy": 0.0488, "temperature": 0.0188}


def test_a_lower_confidence_prunes_more():
    rows, task = encoded(messy(0, "kind", 400), "y")
    sizes = [len(list(nodes(grow("C45", rows, task, confidence=c)))) for c in (0.001, 0.25, 0.5)]
    assert sizes[0] < sizes[1] <= sizes[2]


@pytest.mark.parametrize(("estimator", "target"), GROWERS)
@given(seed=st.integers(0, 1000))
def test_whole_weights_are_repeated_rows(estimator, target, seed):
    table = messy(seed, target, 80)
    weight = np.random.default_rng(seed).integers(1, 4, len(table))
    rows, task = encoded(table, "y", weight)
    repeated = encoded(table.loc[table.index.repeat(weight)], "y")[0]
    ours, theirs = (grow(estimator, own, task, **SMALL[estimator]) for own in (rows, repeated))
    for node, other in zip(nodes(ours), nodes(theirs), strict=True):
        assert (node.input, node.weight) == (other.input, other.weight)
        assert node.statistics == pytest.approx(other.statistics)
        assert node.value == pytest.approx(other.value)


@pytest.mark.parametrize(("estimator", "target"), GROWERS)
def test_the_unit_of_other_weights_does_not_matter(estimator, target):
    table, weight = messy(0, target), np.random.default_rng(0).uniform(1, 2, 150)
    small, large = (grow(estimator, *encoded(table, "y", weight * k)) for k in (1e-3, 1e3))
    assert small.statistics
    assert small.statistics == pytest.approx(large.statistics)
    assert large.weight == pytest.approx(1e3 * weight.sum())


@pytest.mark.parametrize(("estimator", "target"), GROWERS)
@given(seed=st.integers(0, 1000), count=st.integers(5, 200))
def test_each_row_is_predicted_by_the_leaf_that_counted_it(estimator, target, seed, count):
    rows, task = encoded(messy(seed, target, count), "y")
    root = grow(estimator, rows, task, **SMALL[estimator])
    leaves = [node for node in nodes(root) if not node.branches]
    counted_in = np.repeat([leaf.value for leaf in leaves], [leaf.samples for leaf in leaves], 0)
    predicted = as_model(root).predict(rows.matrix)
    assert sorted(predicted.tolist()) == sorted(counted_in.tolist())
    assert estimator == "C45" or min(leaf.samples for leaf in leaves) >= 3


@given(seed=st.integers(0, 1000))
def test_a_gain_can_be_worked_out_from_the_nodes(seed):
    for node in nodes(grow("C45", *encoded(messy(seed, "kind"), "y"))):
        if figures := node.statistics:
            shares = np.array([branch.node.weight / node.weight for branch in node.branches])
            after = shares @ [stats.entropy(b.node.value, base=2) for b in node.branches]
            gain = node.impurity - after - figures.get("threshold_cost", 0)
            assert figures["gain"] == pytest.approx(gain)
            assert figures["gain_ratio"] == pytest.approx(gain / stats.entropy(shares, base=2))


@pytest.mark.parametrize("target", ["kind", "amount"])
@given(seed=st.integers(0, 1000))
def test_chaid_has_the_statistics_of_scipy(target, seed):
    rows, task = encoded(messy(seed, target), "y")
    root = grow("CHAID", rows, task, max_depth=1, alpha_split=1, min_samples_leaf=3)
    ways = np.unique(as_model(root).predict(rows.matrix), axis=0, return_inverse=True)[1]
    if task.classifies:
        expected = stats.chi2_contingency(pd.crosstab(ways, rows.target), correction=False)
    else:
        expected = stats.f_oneway(*(rows.target[ways == way] for way in set(ways)))
    figures = root.statistics
    assert figures["statistic"] == pytest.approx(expected.statistic)
    assert figures["p_value"] == pytest.approx(expected.pvalue, abs=0, rel=1e-6)
    adjusted = min(1, expected.pvalue * figures["bonferroni"])
    assert figures["adjusted_p_value"] == pytest.approx(adjusted, abs=0, rel=1e-6)
    assert all(figures["adjusted_p_value"] <= r["adjusted_p_value"] for r in root.rivals.values())


def test_chaid_merges_any_levels_but_only_neighbours_in_an_order():
    table = counted(a=(40, 10), b=(10, 40), c=(41, 10), d=(40, 11))
    rows, task = encoded(table, "y")
    assert levels(grow("CHAID", rows, task), rows) == [["a", "c", "d"], ["b"]]
    root = grow("CHAID", rows, task, ordered={"x": ["d", "c", "unseen", "b", "a"]})
    assert levels(root, rows) == [["d", "c"], ["b"], ["a"]]
    numbers = table.assign(x=table.x.map({"a": 1, "b": 2, "c": 3, "d": 4}))
    assert [b.upto for b in grow("CHAID", *encoded(numbers, "y")).branches] == [1, 2, np.inf]
    with pytest.raises(WoodduckError, match=r"ordered lacks .*d.* for 'x'"):
        grow("CHAID", rows, task, ordered={"x": ["a", "b", "c"]})


@pytest.mark.parametrize(("gap", "way"), [((45, 5), 0), ((25, 25), 1), ((5, 45), 2), ((0, 200), 3)])
def test_missing_values_float_to_the_group_that_they_resemble(gap, way):
    table = counted(a=(45, 5), b=(25, 25), c=(5, 45), gap=gap)
    root = grow("CHAID", *encoded(table.assign(x=table.x.map({"a": 1, "b": 2, "c": 3})), "y"))
    assert root.missing == way
    assert [branch.upto for branch in root.branches] == [1, 2, np.inf, None][: max(3, way + 1)]


def test_a_number_is_cut_only_at_its_deciles():
    table = pd.DataFrame({"x": np.arange(1, 1001), "y": np.arange(1000) >= 333})
    root = grow("CHAID", *encoded(table, "y"))
    assert [branch.upto for branch in root.branches] == [300, 400, np.inf]


@pytest.mark.parametrize(("count", "groups"), [(3, 2), (5, 2), (5, 3), (6, 4), (4, 4)])
def test_the_multiplier_counts_the_ways_to_merge(count, groups):
    def is_in_runs(way):
        return len(set(way)) == 1 + np.count_nonzero(np.diff(way))

    every = product(range(groups), repeat=count)
    ways = [way for way in every if list(dict.fromkeys(way)) == list(range(groups))]
    assert bonferroni(count, groups, ordered=False, floating=False) == len(ways)
    assert bonferroni(count, groups, ordered=True, floating=False) == sum(map(is_in_runs, ways))
    floated = sum(is_in_runs(way[:-1]) for way in ways)
    assert bonferroni(count, groups, ordered=True, floating=True) == floated


def test_p_values_too_small_for_a_float_still_rank():
    counts = np.array([[500.0, 100, 300], [100, 500, 300]])[:, :, None]
    sums = np.array([[300.0, 300, 300], [-300, 0, 300], [600, 300, 600]])[:, :, None]
    for tested in chi_squared(counts), f_test(sums):
        lost = Verdicts(tested.statistic, tested.freedom, 0 * tested.p, tested.residual)
        assert lost.log_p(0) == pytest.approx(np.log(tested.p[0]), abs=0.01)
    y = np.arange(20_000) % 2
    table = pd.DataFrame({"good": y ^ (np.arange(20_000) < 2000), "better": y, "y": y})
    root = grow("CHAID", *encoded(table, "y"))
    assert (root.input, root.rivals[0]["p_value"]) == (1, 0)


@pytest.mark.parametrize(
    ("estimator", "params", "message"),
    [
        ("C45", {"confidance": 0.1}, "C45 has no parameter 'confidance'. Did you mean"),
        ("C45", {"confidence": 0.9}, "confidence should be less than or equal to 0.5, not 0.9"),
        ("CHAID", {"max_depth": "3"}, "max_depth should be a valid integer, not '3'"),
    ],
)
def test_a_bad_parameter_is_named(estimator, params, message):
    with pytest.raises(WoodduckError, match=message):
        grow(estimator, *encoded(messy(0, "kind"), "y"), **params)


def test_c45_is_refused_for_a_number(fit, tmp_path):
    with pytest.raises(WoodduckError, match=r"--tree c45 is for classes.* --tree chaid"):
        fit(homes(), target="price", tree="C45")
    study = write_study(tmp_path, homes(), settings='[[models]]\nname = "a"\nestimator = "C45"')
    with pytest.raises(WoodduckError, match=r"'C45' does not fit a regression task.*CHAID"):
        fit(study)
    with pytest.raises(WoodduckError, match='add a model with estimator = "CHAID"'):
        fit(study, tree="chaid")


def test_beside_classes_a_number_gets_cart_and_is_told(fit):
    run = fit(homes(100), target=["price", "district"], tree="c45")
    estimator = "select estimator from {}.models where model = 'tree'"
    assert one(run, estimator.format("main")) == "DecisionTreeRegressor"
    assert one(run, estimator.format("target_district")) == "C45"
    said = one(run, "select message from findings where kind = 'other_tree'")
    assert said == "C4.5 is for classes, so the tree for price is a CART tree."
