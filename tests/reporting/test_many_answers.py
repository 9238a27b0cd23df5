"""C4.5 and CHAID trees are stored, exported, walked, drawn and worked out like any other."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import woodduck
from woodduck.models.inputs import MISSING, OTHER
from woodduck.models.multiway import Branch, Node, as_model
from woodduck.reporting.run import RunFacts
from woodduck.reporting.trees.diagram import TALLEST, in_parts
from woodduck.reporting.trees.nodes import Tree

C45, CHAID = {"name": "c45", "estimator": "C45"}, {"name": "chaid", "estimator": "CHAID"}
TOWNS = [f"<b>town's {k:02}" for k in range(30)]


def visits(rows=900):
    random = np.random.default_rng(0)
    town, age = random.integers(len(TOWNS), size=rows), random.uniform(18, 80, rows).round()
    score = 3 * (town % 3) + age / 20 + random.normal(size=rows)
    table = pd.DataFrame({"town": np.array(TOWNS, dtype=object)[town], "age": age})
    table = table.mask(random.random(table.shape) < 0.05)
    return table.assign(spend=score, share=random.uniform(0.5, 9, rows))


def run_on(table, folder, **options):
    return woodduck.run(table, out=folder / "out", effort="quick", pdf=False, threads=1, **options)


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    table = visits().assign(spend=lambda rows: np.where(rows.spend > 5.5, "high", "low"))
    models = [{"name": "cart", "estimator": "DecisionTreeClassifier"}, C45, CHAID]
    folder = tmp_path_factory.mktemp("classes")
    return table, run_on(table, folder, target="spend", weight="share", models=models)


def with_branch(run, model, table):
    """Give each row the child of the root that it goes to, by the stored tables alone."""
    feature = run.query(f"select feature from tree_nodes where model = '{model}'").feature[0]
    assert feature == "town"
    branches = run.query(
        f"from tree_nodes join tree_branches using (model, node) where model = '{model}' and parent = 0"
    )
    nodes = {level: row.node for row in branches.itertuples() for level in row.takes_levels}
    return table.assign(
        node=table.town.map(nodes).fillna(branches.node[branches.takes_missing].item())
    )


@st.composite
def trees(draw, depth=3):
    node = Node(np.array([draw(st.floats(-9, 9))]), 1, 1.0, 0.0)
    if not depth or draw(st.integers(0, 3)) == 0:
        return node
    node.input, width = draw(st.integers(0, 1)), draw(st.integers(2, 4))
    node.branches = [Branch(draw(trees(depth - 1))) for _ in range(width)]
    node.missing, node.other = (draw(st.integers(0, width - 1)) for _ in range(2))
    ranged = list(node.branches)
    if node.input == 0:
        for branch, code in zip(ranged, draw(st.permutations(range(OTHER, 7))), strict=False):
            branch.codes = (code,)
        return node
    if draw(st.booleans()):
        del ranged[node.missing]
    for branch, upto in zip(ranged, [*range(len(ranged) - 1), np.inf], strict=True):
        branch.upto = upto
    return node


def leaf_of(node, row):
    while node.branches:
        value, ways = row[node.input], node.branches
        if np.isnan(value) or (node.input == 0 and value == MISSING):
            node = ways[node.missing].node
        elif node.input == 0:
            node = next((way for way in ways if value in way.codes), ways[node.other]).node
        else:
            node = next(way for way in ways if way.upto is not None and value <= way.upto).node
    return node


@given(trees())
def test_the_model_sends_each_row_down_the_branch_that_takes_it(root):
    rows = np.array([[code, x] for code in range(8) for x in (np.nan, -1, 0, 0.5, 1, 2, 3)])
    expected = [leaf_of(root, row).value for row in rows]
    for copies in (1, 5):
        assert (as_model(root).predict(np.tile(rows, (copies, 1)))[: len(rows)] == expected).all()


def test_a_stored_question_has_all_its_children_and_no_others(classes):
    parents = classes[1].query(
        "select p.model, p.left_node is not null as two_way, count(*) as children, "
        "sum(c.samples) = p.samples and bool_and(c.depth = p.depth + 1) as adds_up "
        "from tree_nodes p join tree_nodes c on (c.model, c.parent) = (p.model, p.node) "
        "group by p.model, p.node, p.left_node, p.samples"
    )
    assert parents.adds_up.all()
    assert (parents.two_way == (parents.children == 2)).all()
    assert parents.groupby("model").children.max()["c45"] == len(TOWNS) + 1


def test_the_gain_ratio_is_worked_out_under_weights_and_missing_values(classes, page_text):
    table, run = classes
    cells = with_branch(run, "c45", table).pivot_table("share", "node", "spend", "sum", 0)
    sizes = cells.sum(axis=1)
    after = np.average(stats.entropy(cells, base=2, axis=1), weights=sizes)
    before, information = stats.entropy(cells.sum(), base=2), stats.entropy(sizes, base=2)
    gain, text = before - after, page_text(run)
    assert f"the gain is {before:.4f} − {after:.4f} = {gain:.4f}." in text
    assert f"ratio is {gain:.4f} / {information:.4f} = {gain / information:.4f}." in text


def test_chi_squared_is_worked_out_under_weights_and_missing_values(classes, page_text):
    table, run = classes
    cells = with_branch(run, "chaid", table).pivot_table("share", "node", "spend", "sum", 0)
    cells /= table.share.mean()
    test, text = stats.chi2_contingency(cells, correction=False), page_text(run)
    assert f"to {test.statistic:.1f}, with ({len(cells)} − 1) × (2 − 1) = {test.dof} degree" in text
    assert f"The p-value is {test.pvalue:.2e}.".replace("e-", "e−") in text
    assert f" {cells.iloc[0, 0]:.1f} ({test.expected_freq[0, 0]:.3g})" in text
    assert "weights, scaled to add up to 900." in text


def test_a_wide_tree_is_drawn_whole_in_parts_that_fit_a_page(classes):
    with classes[1].warehouse() as db:
        run = RunFacts(db)
        root = Tree(run, run.models["c45"]).root
    parts = in_parts(root, 1, classifies=True)
    assert len(parts) > 1
    assert max(part.height for part in parts) <= TALLEST
    drawn = [text.text for part in parts for text in part.texts]
    assert [drawn.count(town) for town in TOWNS] == [1] * len(TOWNS)
    [leaf] = in_parts(
        replace(root, children=[], question="", outcome="a 1\nb 2"), 1, classifies=False
    )
    assert [text.text for text in leaf.texts if text.bold] == ["a 1", "b 2"]
    assert "<b>town" not in classes[1].report.read_text(encoding="utf-8")


def test_the_algorithms_are_set_side_by_side(classes, page_text):
    leaves = classes[1].query(
        "select count(*) from tree_nodes where feature is null group by model"
    )
    text = page_text(classes[1])
    assert f"CART has the most leaves ({leaves.max().item()})" in text
    assert f"C4.5 has the most answers to one question ({len(TOWNS) + 1})" in text


def test_explain_walks_the_real_branches(classes):
    rows = pd.DataFrame({"town": [TOWNS[7], "nowhere"], "age": 30})
    told = str(classes[1].explanation(rows, where="true", model="c45"))
    assert f"town? It is {TOWNS[7]}, which takes the branch “{TOWNS[7]}”." in told
    assert re.search(r"town\? It is a rare value, which takes .*, as no branch names it\.", told)
    assert told.count("town?") == 2


def test_a_tree_of_amounts_is_walked_and_its_f_is_worked_out(fit, page_text):
    table = visits(400).drop(columns="share")
    walks = [{"model": "chaid", "where": f"spend > {table.spend.nlargest(2).mean()}"}]
    run = fit(table, target="spend", models=[CHAID], walks=walks)
    assert re.search(r"goes down chaid .* Training rows left town\? <b>town's", page_text(run))
    groups = [rows.spend for _, rows in with_branch(run, "chaid", table).groupby("node")]
    within = sum(((one - one.mean()) ** 2).sum() for one in groups)
    expected = (
        f"({within:.1f} / {len(table) - len(groups)}) = {stats.f_oneway(*groups).statistic:.1f}."
    )
    assert expected in page_text(run)


def test_private_values_and_small_branches_stay_out_of_the_report(fit, page_text):
    sizes = {"Ada": 60, "Bob": 50, "Cyd": 40, "Dee": 20, "Eve": 7}
    table = pd.DataFrame({"carer": np.repeat(list(sizes), list(sizes.values()))})
    table["fell"] = np.where(table.carer.isin(["Ada", "Cyd", "Eve"]), "yes", "no")
    table["age"] = np.random.default_rng(0).uniform(60, 90, len(table))
    run = fit(table, target="fell", models=[C45], private=["carer"], show_rows=False)
    text = page_text(run)
    assert not re.search(rf"\b({'|'.join(sizes)})\b", run.report.read_text(encoding="utf-8"))
    assert "the 2 smallest branches" in text
    assert "27 rows" in text
    assert not re.search(r"\b(7|20) rows ·", text)
