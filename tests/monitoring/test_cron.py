import os
import re
import subprocess
import sys

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import woodduck
from woodduck.monitoring.schedules import crontab_line

needs_cron = pytest.mark.skipif(sys.platform == "win32", reason="cron runs a POSIX shell")


def as_cron_reads(line):
    """The command ends at a bare %, and a backslash before % or another backslash is dropped."""
    command = re.match(r"(?:\\.|[^%\\])*", line.split(" ", 5)[5])[0]
    return re.sub(r"\\([%\\])", r"\1", command)


def in_crons_world(command):
    shell = ["/bin/sh", "-c", command]
    return subprocess.run(shell, env={}, cwd="/", capture_output=True, check=False)


@needs_cron
@given(st.text("ab %\\'\"$`*#;é", min_size=1))
def test_any_path_survives_cron_and_a_shell(word):
    line = crontab_line("0 6 * * *", ["printf", "%s", word])
    for command in (as_cron_reads(line), line.split(" ", 5)[5]):
        assert in_crons_world(command).stdout.decode() == word


@needs_cron
def test_the_printed_line_runs_in_an_empty_environment_and_prints_nothing(shop, tmp_path):
    shop.configure(out=None, pdf=True, threads=2, title="Ventes à 100 %")
    study = shop.folder.rename(tmp_path / "it's 100% café")
    command = [sys.executable, "-m", "woodduck", "schedule", study.name, "--at", "@daily"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    [line] = printed.stdout.splitlines()
    assert line.startswith("0 0 * * * /")
    assert re.search(r"365 runs would take about [\d.]+ GB", printed.stderr)
    assert not (tmp_path / "reports").exists()

    done = in_crons_world(as_cron_reads(line))
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    report = woodduck.open(tmp_path / "reports" / study.name).report
    assert "Ventes à 100 %" in report.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "at",
    ["", "daily", "0 6 * *", "0 0 6 * * *", "0 25 * * *", "0 6 31 2 *", "0 6 L * *", "@reboot"],
)
def test_a_bad_cron_expression_is_refused(shop, at):
    with pytest.raises(woodduck.WoodduckError, match="not a cron expression"):
        woodduck.schedule(shop.folder, at=at)


def test_schedule_checks_the_study_and_names_the_variables_that_cron_lacks(shop, monkeypatch):
    monkeypatch.setenv("REGION", "far-east")
    (shop.folder / "input.sql").write_text("from 'sales.csv' where region != '${REGION}'")
    shop.configure(data="input.sql", keep_runs=7)
    line = woodduck.schedule(shop.folder, at="*/30 6-18 * * mon-fri")
    notes = " ".join(line.notes)
    assert "REGION" in notes
    assert "keep_runs keeps 7" in notes
    assert "far-east" not in line + notes

    (shop.folder / "features.sql").write_text("select _row, sise from source")
    with pytest.raises(woodduck.WoodduckError, match=r"features\.sql"):
        woodduck.schedule(shop.folder, at="0 6 * * *")
    with pytest.raises(woodduck.WoodduckError, match="not a study folder"):
        woodduck.schedule(shop.data, at="0 6 * * *")


@needs_cron
def test_threads_time_zone_and_locale_change_no_split_model_or_score(shop):
    rows = shop.rows(1500)
    times = pd.date_range("2024-03-01", periods=len(rows), freq="5h", tz="Europe/Berlin")
    shop.save(
        rows.assign(
            time=times, sales=rows.sales + times.hour, shelf=[f"s{k % 90}" for k in rows.index]
        )
    )
    shop.configure(models=None)
    here = shop.run()
    far = shop.out.with_name("far")
    env = os.environ | {"TZ": "Pacific/Auckland", "LC_ALL": "C", "PATH": "/nowhere"}
    assert shop.shell("--threads", "3", "--out", far, env=env, cwd="/").returncode == 0
    for table in ("splits", "features", "models", "tree_nodes", "coefficients", "metrics"):
        query = f"from {table} order by all"
        pd.testing.assert_frame_equal(
            here.query(query), woodduck.query(far, query), check_exact=True, obj=table
        )
