"""A text is scored by all its words, pairs and letter runs."""

import duckdb
import numpy as np
import pandas as pd
import pytest

import woodduck
from tickets import ANGRY, CALM, tickets

QUICK = {"effort": "quick", "pdf": False, "threads": 1}
pytestmark = pytest.mark.xdist_group("text")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return woodduck.run(tickets(), target="left", out=tmp_path_factory.mktemp("text"), **QUICK)


def test_words_combine_with_columns_and_a_new_word_counts_by_its_letters(run):
    assert set(run.query("from importance where low > 0").name) == {"note", "tenure"}
    notes = ["the order was REFUNDING", "the order was delightful"]
    angry, calm = run.predict(pd.DataFrame({"note": notes, "tenure": 0.0})).probability_yes
    assert angry > 0.5 > calm


def test_the_report_and_explain_name_the_words_that_count(run):
    table = tickets()
    words = run.query("from leading_words where position < 3")
    assert set(words[words.weight > 0].term) <= set(ANGRY)
    page = (run.folder / "report.html").read_text(encoding="utf-8")
    for word in words.itertuples():
        has = table.note.fillna("").str.split().map(lambda own, word=word: word.term in own)
        assert (word.rows, word.actual) == (
            has.sum(),
            pytest.approx((table.left[has] == "yes").mean()),
        )
        assert f"“{word.term}”" in page
    explained = run.explain(pd.DataFrame({"note": ["the order was cancelled"], "tenure": 0.0}))
    assert explained.set_index("column").words["note"].startswith("cancelled")


def test_a_reason_names_words_that_the_text_has(run):
    listed = run.predict(tickets(), top=20, reasons=2)
    for note, *reasons in listed[["note", "reason_1", "reason_2"]].to_numpy():
        [reason] = [one for one in reasons if str(one).startswith("note has “")]
        words = reason.removeprefix("note has “").removesuffix("”").split("”, “")
        assert all(word in note for word in words)
        assert set(" ".join(words).split()) & set(ANGRY)


def test_a_private_text_shows_no_word(tmp_path):
    run = woodduck.run(tickets(), target="left", private="note", out=tmp_path, **QUICK)
    page = (run.folder / "report.html").read_text(encoding="utf-8")
    assert [word for word in ANGRY + CALM if f"{word}”" in page or f"_{word}" in page] == []


def test_words_that_say_nothing_are_not_learned_by_heart(tmp_path):
    rng = np.random.default_rng(0)
    notes = [" ".join(f"w{n}" for n in rng.integers(0, 900, 8)) for _ in range(400)]
    table = pd.DataFrame({"note": notes, "x": rng.normal(size=400), "y": rng.normal(size=400)})
    run = woodduck.run(table, target="y", out=tmp_path, **QUICK)
    assert run.query("from word_weights").empty
    assert "did not help" in run.query("from columns where name = 'note'").reason.item()


def test_a_language_without_spaces_and_many_classes(tmp_path):
    rng = np.random.default_rng(0)
    letters = [chr(0x4E00 + n) for n in range(40)]
    topics = rng.integers(0, 10, 400)
    # Every topic has the same letters about as often. Only one pair of them tells.
    notes = [
        "".join([*rng.choice(letters, 6), letters[k], letters[k + 1], *rng.choice(letters, 6)])
        for k in topics
    ]
    table = pd.DataFrame({"note": notes, "topic": [f"t{k}" for k in topics]})
    run = woodduck.run(table[:340], target="topic", out=tmp_path, **QUICK)
    predicted = run.predict(table[340:])
    assert (predicted.prediction == predicted.topic).mean() > 0.85
    with duckdb.connect() as db:
        db.register("new", table[340:])
        exported = db.sql(run.export("new")).df()
    np.testing.assert_allclose(exported.probability_t3, predicted.probability_t3)


def test_held_out_rows_teach_the_scored_model_nothing(run, tmp_path):
    table = tickets()
    held = run.query("from splits where part = 'holdout'")._row
    training, test = table.drop(held), table.loc[held]
    scores = []
    for place, rows in enumerate((test, test.assign(note=test.note + " novel thanks"))):
        other = woodduck.run(training, test=rows, target="left", out=tmp_path / str(place), **QUICK)
        scores.append(list(other.query("from metrics where part = 'cv' order by all").value))
    assert scores[0] == scores[1]
