"""A study's paths are its own, and no verb writes over what a run was made from."""

import pytest

import woodduck
from tables import homes, one, write_study

SETTINGS = """predict = "new.csv"
[[sections]]
title = "Rates"
sql = "select max(rate) as top from 'rate.csv'"
[gates.no_rows]
wrong_file = "from read_csv('rate.csv') where rate > 9"
"""


@pytest.fixture
def study(tmp_path, monkeypatch):
    folder = write_study(
        tmp_path,
        homes(),
        settings=SETTINGS,
        rates="from 'rate.csv'",
        features="select _row, area, rate from source left join rates using (district)",
    )
    homes(5, seed=1).to_csv(folder / "new.csv", index=False)
    (folder / "rate.csv").write_text("district,rate\nnorth,7\nsouth,1\nwest,2\n")
    (tmp_path / "rate.csv").write_text("place,rate\nnorth,5555\n")
    monkeypatch.chdir(tmp_path)
    return folder


def test_every_verb_reads_the_studys_file_not_the_working_directorys(study, fit, tmp_path):
    assert "rate" in woodduck.check(study).features
    run = fit(study)
    assert one(run, "select max(rate) from features") == 7
    run.render(tmp_path / "again", pdf=False)
    for report in (run.report, tmp_path / "again" / "report.html"):
        assert "5555" not in report.read_text(encoding="utf-8")


def test_predict_overwrites_no_input_of_the_run(study, fit, tmp_path):
    run = fit(study)
    homes(400).to_csv(study / "grown.csv", index=False)
    (study / "data.csv").rename(study / "moved.csv")
    (study / "grown.csv").rename(study / "data.csv")
    for name in ("data.csv", "moved.csv", "new.csv", "rate.csv"):
        before = (study / name).read_bytes()
        with pytest.raises(woodduck.WoodduckError, match="that this run was made from"):
            run.predict(homes(5), output=study / name)
        assert (study / name).read_bytes() == before
    run.predict(homes(5), output=tmp_path / "rate.csv")


def test_the_list_of_tables_counts_their_rows(fit):
    run = fit(homes(), target="price")
    for table, rows in run.query().set_index("table").rows.items():
        assert rows == one(run, f'select count(*) from "{table}"')
