"""One report tells of every target, and of what they share only once."""

import html
import json
import re

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import woodduck
from woodduck.cli.commands import main
from woodduck.errors import GateError
from woodduck.wording.prose import by_target, plain

pytestmark = pytest.mark.xdist_group("report of several targets")
TARGETS = ["casual", "<b>regular</b>", "busy", "guide"]
GUIDES = ["Ingrid Solheim", "Tomas Brandvold", "Amara Okonkwo"]
CARTS = [
    {"name": kind.lower(), "estimator": f"DecisionTree{kind}", "params": {"max_depth": 3}}
    for kind in ("Regressor", "Classifier")
]
OPTIONS = {"effort": "quick", "pdf": False, "threads": 1, "models": CARTS}


def riders(rows=400):
    rng = np.random.default_rng(0)
    hour, dock = rng.integers(0, 24, rows), rng.integers(0, 70, rows)
    casual = rng.poisson(5 + 30 * ((hour > 10) & (hour < 17)))
    regular = rng.poisson(30 + 80 * (hour > 16))
    columns = {
        "hour": hour,
        "dock": [f"dock {n:02}" for n in dock],
        "casual": pd.Series(casual, dtype="Int64").mask(np.arange(rows) % 7 == 0),
        TARGETS[1]: regular,
        "total": casual + regular,
        "busy": (hour + rng.normal(0, 4, rows) > 12).astype(int),
        "guide": np.array(GUIDES)[np.where(rng.random(rows) < 0.7, dock, hour) % 3],
    }
    return pd.DataFrame(columns)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return woodduck.run(
        riders(),
        target=TARGETS,
        private=["guide"],
        labels={"busy": {"0": "Quiet", "1": "Crowded"}},
        targets={"casual": {"metric": "mae"}},
        sections=[{"title": "By hour", "sql": "select hour, count(*) from source group by 1"}],
        out=tmp_path_factory.mktemp("several"),
        **OPTIONS,
    )


def text_of(markup):
    markup = re.sub(r"(?s)<details class=.query.>.*?</details>|</?var>", "", markup)
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", markup)).split())


def sections_of(run):
    """Each section's markup, by the title that the table of contents gives it."""
    page = run.report.read_text(encoding="utf-8")
    bodies = dict(re.findall(r'(?s)<section id="(.*?)">(.*?)</section>', page))
    links = re.findall(r'<a href="#(.*?)">(.*?)</a>', page)
    assert [anchor for anchor, _ in links] == re.findall(r' id="(.*?)"', page)
    return {html.unescape(title): bodies[anchor] for anchor, title in links}


def test_page_one_has_each_score_and_says_each_warning_once(run):
    sections = sections_of(run)
    assert list(sections) == [
        "The answer",
        "One tree for several targets",
        *(f"Predicting {name}" for name in TARGETS),
        "The data",
        "A closer look",
        "How it was made",
    ]
    _, *lines = re.findall(r"(?s)<tr>(.*?)</tr>", sections["The answer"])
    for line, row in zip(lines, run.query("from targets").itertuples(), strict=True):
        assert text_of(line).startswith(f"{row.name} {row.task} ")
        assert row.model not in text_of(line)
        shown = [float(number) for number in re.findall(r"\d+\.\d+", text_of(line))]
        assert shown == pytest.approx([row.score, row.low, row.high, row.baseline], rel=0.02)
    first = text_of(sections["The answer"])
    assert first.count("total is left out") == first.count("For all 4 targets: total is left") == 1
    assert "58 rows with no usable casual" in text_of(sections["Predicting casual"])
    assert "use every column" not in (data := text_of(sections["The data"]))
    assert "use 2 of the 3 columns besides the targets" in data
    assert data.count(" target: ") == 4
    assert "For casual metric = mae" in text_of(sections["How it was made"])


def test_the_joint_trees_give_every_target_from_the_rows_that_have_them_all(run):
    section, whole = sections_of(run)["One tree for several targets"], riders().dropna()
    assert f"on the {len(whole)} rows that have both targets" in text_of(section)
    amounts, classes = re.findall(r"(?s)<tbody>(.*?)</tbody>", section)
    rules = np.array(re.findall(r'class="number"[^>]*>([\d.]+)', amounts), float).reshape(-1, 3)
    assert rules[:, 0].sum() == len(whole)
    means = np.average(rules[:, 1:], axis=0, weights=rules[:, 0])
    assert means == pytest.approx(whole[TARGETS[:2]].mean().to_numpy(float), rel=0.01)
    assert re.search(r"Crowded \(\d+%\) guide \d \(\d+%\)", text_of(classes))
    leaves = [section.count(f'"bold">{html.escape(name)}:') for name in TARGETS]
    assert leaves == [len(rules)] * 2 + [classes.count("<tr>")] * 2


def test_no_section_shows_a_private_target_or_markup(run):
    page = run.report.read_text(encoding="utf-8")
    assert not [word for name in GUIDES for word in name.lower().split() if word in page.lower()]
    assert "<b>regular" not in page
    aliases = set(re.findall(r"\bguide \d+\b", text_of(page)))
    assert aliases >= set(run.query("from masked_values").alias) == {f"guide {n}" for n in "123"}


def test_a_query_and_a_figure_are_their_own_targets(run):
    section = sections_of(run)["Predicting busy"]
    queries = [re.sub("<.*?>", "", sql) for sql in re.findall(r"(?s)<pre>(.*?)</pre>", section)]
    results = [run.query(html.unescape(sql)) for sql in queries]
    assert list(results[0].name) == ["Quiet", "Crowded"]
    drawn = {"casual_predicted_against_actual", "b_regular_b_predicted_against_actual"}
    assert drawn <= run.figures().keys()


def test_explain_names_the_target_of_each_answer(run, tmp_path):
    riders().head(1).to_csv(new := tmp_path / "new.csv", index=False)
    command = ["explain", str(run.folder), str(new)]
    assert re.findall(r"(?m)^Row 0, (.*), by ", CliRunner().invoke(main, command).stdout) == TARGETS
    nested = json.loads(CliRunner().invoke(main, [*command, "--format", "json"]).stdout)
    assert [record["target"] for record in nested] == TARGETS


def test_one_targets_failed_gate_is_not_hidden_by_anothers_pass(tmp_path):
    gates = {"casual": {"worst_score": 0.001}, "busy": {"worst_score": 9}}
    table = riders(120)[["hour", "casual", "busy"]]
    with pytest.raises(GateError) as failure:
        woodduck.run(table, target=list(gates), targets=gates, out=tmp_path, **OPTIONS)
    sections = sections_of(failure.value.run)
    assert "worst_score failed for casual" in text_of(sections["The answer"])
    assert "but another target failed" in text_of(sections["Predicting busy"])


@given(st.dictionaries(st.sampled_from("abcdefghij"), st.lists(st.sampled_from("XYZ")), min_size=1))
def test_each_remark_is_said_once_and_of_the_right_targets(said):
    lines = list(map(plain, by_target(said)))
    assert sorted(line[-1] for line in lines) == sorted(set().union(*said.values()))
    for line in lines:
        whose = set(re.findall(r"\b[a-j]\b", line)) or set(said)
        assert whose == {target for target, texts in said.items() if line[-1] in texts}
