import html
import re

import numpy as np
import pandas as pd
import pytest

from woodduck.errors import WoodduckError
from woodduck.warehouse import Database

DEMOS = ["bike", "titanic", "quadratic"]


def markup(run):
    return (run.folder / "report.html").read_text(encoding="utf-8")


def line(rows=200, noise=0.1):
    random = np.random.default_rng(1)
    x = random.normal(size=rows)
    return pd.DataFrame({"x": x, "y": x + noise * random.normal(size=rows)})


@pytest.mark.parametrize("name", DEMOS)
def test_every_query_shown_runs_on_the_warehouse(demo_run, name):
    run = demo_run(name)
    page = markup(run)
    shown = re.findall(r'<details class="query">(.*?)</details>', page, re.DOTALL)
    assert len(shown) == page.count("<figure") > 10
    with Database(run.folder / "warehouse.duckdb") as db:
        for query in re.findall(r"<pre>(.*?)</pre>", "".join(shown), re.DOTALL):
            assert db.rows(html.unescape(re.sub(r"<[^>]+>", "", query)))
    assert str(run.folder.parent) not in page


def test_the_titanic_tree_reads_by_name_and_works_its_impurity(demo_run, page_text):
    text = page_text(demo_run("titanic"))
    assert "Title is Mr?" in text
    assert "FamilySize is at most 4" in text
    assert "549 / 342" in text
    assert "1 − 0.616² − 0.384² = 0.473" in text
    assert "Unfold tree_full" in text


def test_the_bike_report_shows_both_skews_and_the_floored_predictions(demo_run, page_text):
    text = page_text(demo_run("bike"))
    assert "Skew 1.24" in text
    assert "Skew −0.85" in text
    assert "140 of linear" in text


def test_trees_on_one_feature_are_drawn_as_steps(demo_run, page_text):
    text = page_text(demo_run("quadratic"))
    assert "Each of its 4 steps" in text
    assert "Each of its 8 steps" in text
    assert "x is at most 0.1973" in text


def test_users_text_appears_as_typed_and_never_as_markup(awkward, page_text):
    text, page = page_text(awkward), markup(awkward)
    for typed in ["北京", "서울", "$5-$10", "</table>", "<i>place</i> & 価格", 'size "$$"']:
        assert typed in text
    for tag in ["<b>x</b>", "<script>", "<i>place", "</style><p>"]:
        assert tag not in page


def test_long_labels_are_given_in_full_beside_their_chart(awkward, page_text):
    assert len(set(re.findall(r"“[^”]*…[^”]*(one|two)” is a very long", page_text(awkward)))) == 2


def test_personal_columns_are_not_quoted(awkward, page_text):
    assert "The most confident mistakes" in page_text(awkward)
    assert "@example.org" not in markup(awkward)


def test_rows_can_be_left_out(fit, page_text):
    assert "The largest errors" not in page_text(fit(line(), target="y", show_rows=False))


def test_a_model_no_better_than_the_baseline_says_so_first(fit, page_text):
    run = fit(line(noise=1000), target="y")
    assert re.search(r"UTC (No model|The chosen model does not) reliably beat", page_text(run))


def test_many_classes_are_listed_as_confusions(fit, page_text):
    random = np.random.default_rng(2)
    kind = np.arange(600) % 15
    table = pd.DataFrame({"x": kind + random.normal(size=600), "y": [f"k{k}" for k in kind]})
    text = page_text(fit(table, target="y"))
    assert "The commonest confusions" in text
    assert "weakest of 15 classes" in text


def test_a_deep_tree_on_many_rows_leaves_the_report_small(fit, page_text):
    models = [{"name": "deep", "estimator": "DecisionTreeRegressor", "params": {"max_depth": 20}}]
    run = fit(line(rows=20_000), target="y", models=models)
    assert "›››" in page_text(run)
    assert (run.folder / "report.html").stat().st_size < 300_000


@pytest.mark.parametrize(
    ("sql", "show"),
    [("select nothing from source", "table"), ("drop table source", "table"), ("select 1", "bar")],
)
def test_a_faulty_section_is_named(fit, sql, show):
    with pytest.raises(WoodduckError, match="The section 'Mine'"):
        fit(line(), target="y", sections=[{"title": "Mine", "sql": sql, "show": show}])
