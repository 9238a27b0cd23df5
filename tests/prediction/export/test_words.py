"""Both engines split and score texts as predict does."""

import pytest

import woodduck
from tickets import tickets


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("words")
    return woodduck.run(tickets(), target="left", out=out, effort="quick", pdf=False, threads=1)


def test_awkward_texts_get_the_same_answers(run, agrees, tmp_path):
    new = tickets(60, seed=1).drop(columns="left")
    new.loc[:3, "note"] = ["?", "a\n\trefund\u00a0now", "退款 ΣΟΦΟΣ İ", "refund " * 900 + "."]
    new.to_csv(tmp_path / "new.csv", index=False)
    exported = agrees(run, tmp_path / "new.csv")
    alone = run.predict(new[5:6]).probability_yes.item()
    assert alone == pytest.approx(float(exported.probability_yes[5]))
