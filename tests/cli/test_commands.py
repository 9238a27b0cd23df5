"""The command line, as a user meets it."""

import json
import os
import subprocess
import sys
from types import SimpleNamespace

import click
import pytest
from click.testing import CliRunner

import woodduck
from tables import TREE, homes, write_study
from woodduck.cli import main


def command(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    homes().to_csv("homes.csv", index=False)
    return tmp_path


def test_a_run_prints_its_score_and_report_and_can_be_queried(here):
    done = command("run", "homes.csv", "--target", "PRICE", "--effort", "quick", "--no-pdf")
    headline, report = done.stdout.splitlines()
    assert "RMSE" in headline
    assert (here / report.removeprefix("Report: ")).is_file()

    out = "reports/homes-PRICE"
    summary = json.loads((here / out / "latest" / "summary.json").read_text())
    assert summary["rows"] | {"read": 300, "labelled": 300, "holdout": 60} == summary["rows"]
    assert summary["interval"][0] < summary["score"] < summary["interval"][1] < summary["baseline"]
    assert "tree_nodes" in command("query", out).stdout
    sql = "select count(*) as n, 'é' as text from source"
    assert command("query", out, sql, "--format", "csv").stdout == "n,text\n300,é\n"
    assert json.loads(command("query", out, sql, "--format", "json").stdout) == [
        {"n": 300, "text": "é"}
    ]
    assert command("query", out, "drop table source").exit_code == 2


def test_init_writes_a_study_that_checks_and_overwrites_nothing(here):
    assert (
        command(
            "init", "mine", "--data", "homes.csv", "--target", "price", "--drop", "age"
        ).exit_code
        == 0
    )
    assert 'data = "../homes.csv"' in (here / "mine" / "study.toml").read_text()
    checked = command("check", "mine").stdout
    assert "300 labelled rows, 2 features" in checked
    assert "Excluded age" in checked
    again = command("init", "mine", "--example", "titanic")
    assert (again.exit_code, "already has" in again.stderr) == (2, True)
    assert not (here / "reports").exists()


def test_options_override_the_study(here):
    study = write_study(here, homes(), settings=f'metric = "mae"\nno-pdf = true\nseed = 5\n{TREE}')
    command("run", study, "--metric", "rmse", "--seed", "0")
    run = woodduck.open("reports/study")
    assert run.query("select metric, seed from run_info").iloc[0].tolist() == ["rmse", 0]
    assert not (run.folder / "report.pdf").exists()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("holdot = 0.3", "study.toml: Unknown key 'holdot'. Did you mean 'holdout'?"),
        ('effort = "max"', "effort can't be 'max'"),
        (f"{TREE}seed = 1", "Move it above the first [section]"),
        ("seed = ", "not valid TOML"),
    ],
)
def test_a_mistake_in_study_toml_says_what_to_change(here, settings, message):
    done = command("run", write_study(here, homes(), settings=settings))
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run homes.csv", "--target"),
        ("run absent.csv --target price", "absent.csv"),
        ("run . --target price", "no study.toml"),
        ("run homes.csv --target price --memory 4", "such as 4GB"),
        ("query absent", "no finished run"),
        ("demo iris", "bike, bike_forecast, quadratic, retail, titanic"),
        ("init mine", "--example"),
    ],
)
def test_bad_usage_exits_2_with_advice(here, arguments, message):
    done = command(*arguments.split())
    assert done.exit_code == 2
    assert message in done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX pseudo-terminal")
def test_a_terminal_sees_progress(here):
    screen, terminal = os.openpty()
    line = [
        sys.executable,
        "-m",
        "woodduck",
        "run",
        write_study(here, homes(), settings=TREE),
        "--no-pdf",
    ]
    shown = b""
    with subprocess.Popen(
        line, stdout=subprocess.DEVNULL, stderr=terminal, env=os.environ | {"TERM": "xterm"}
    ):
        os.close(terminal)
        while b"Writing the report" not in shown:
            shown += os.read(screen, 4096)
    os.close(screen)
    assert b"Comparing models" in shown


def test_a_glob_reaches_woodduck_whole_on_windows(here, monkeypatch):
    homes().to_csv("homes2.csv", index=False)
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["woodduck", "predict", "absent", "homes*.csv"])
    given = []
    monkeypatch.setattr(woodduck, "predict", lambda out, data, **_: given.append(data) or [])
    sys.argv += ["-o", "new.csv"]
    main.main(standalone_mode=False)
    assert given == ["homes*.csv"]


def test_a_ctrl_c_that_a_library_swallows_still_ends_the_command():
    script = """
import contextlib, signal, time, woodduck, woodduck.cli
def swallowing(*_, **__):
    with contextlib.suppress(KeyboardInterrupt):
        signal.raise_signal(signal.SIGINT)
    while True:
        time.sleep(0.01)
woodduck.export = swallowing
signal.signal(signal.SIGINT, signal.default_int_handler)
woodduck.cli.main(["export", "out", "--table", "new"])
"""
    line = [sys.executable, "-c", script]
    done = subprocess.run(line, capture_output=True, text=True, timeout=60, check=False)
    assert (done.returncode, done.stderr) == (130, "Interrupted.\n")


def test_help_imports_nothing_heavy():
    script = "import sys, woodduck.cli; print({'duckdb', 'numpy', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
