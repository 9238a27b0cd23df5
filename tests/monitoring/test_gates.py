import os
import time

import pandas as pd
import pytest

import woodduck


def test_a_failed_gate_keeps_its_run_leaves_latest_and_keeps_failing(shop):
    shop.configure(gates={"min_rows": 250}, quiet=True)
    good = shop.run()
    shop.save(shop.rows(100))
    failed = shop.failing("min_rows failed. There are 100 labelled rows, and 250 are needed")
    assert shop.latest.folder == good.folder
    assert failed.summary["passed"] is False
    assert failed.summary["findings"][0]["kind"] == "gate"
    assert "250 are needed" in failed.report.read_text(encoding="utf-8")

    mail = shop.shell()
    assert (mail.returncode, mail.stdout) == (3, "")
    assert "min_rows" in mail.stderr
    assert str(failed.report) in mail.stderr
    assert len(shop.runs) == 2

    shop.save(shop.rows(260))
    history = shop.run().query("from history")
    assert history.passed.tolist() == [True, False, True]
    assert history.previous.iloc[-1] == good.summary["run"]


def test_worsening_is_measured_from_the_last_good_run_and_improving_passes(shop):
    def blurred(spread):
        rows = shop.rows()
        return rows.assign(sales=rows.sales + spread * shop.rows(seed=9).noise)

    shop.configure(gates={"max_worsening": "30%"})
    shop.save(blurred(10))
    shop.run()
    shop.save(blurred(40))
    shop.failing("max_worsening")
    shop.save(blurred(39))
    shop.failing("max_worsening")
    shop.save(blurred(0))
    assert shop.run().summary["passed"]


def test_score_gates_know_which_way_is_better_and_never_mix_metrics(shop):
    shop.configure(metric="r2", gates={"worst_score": 0.999})
    shop.failing("must be at least 0.999")
    with pytest.raises(woodduck.WoodduckError, match="none has passed its gates"):
        woodduck.open(shop.out)
    shop.configure(metric="r2", gates={"worst_score": 0.5})
    shop.run()
    shop.configure(metric="mae", gates={"worst_score": 50, "max_worsening": 0})
    changed = shop.run()
    assert changed.query("from history").series.nunique() == 2
    assert pd.isna(shop.record(changed).new_rows_score)


def test_lost_rows_and_drift_fail_their_gates(shop):
    shop.configure(gates={"max_row_loss": "10%", "max_drift": 0.3})
    shop.run()
    shop.save(shop.rows(290, seed=1))
    shop.run()
    shop.save(shop.rows(200, seed=2).assign(region="north"))
    gates = shop.failing("region has drifted").summary["gates"]
    assert [(gate["gate"], gate["passed"]) for gate in gates] == [
        ("max_row_loss", False),
        ("max_drift", False),
    ]


def test_data_that_grows_stale_fails_with_no_new_run(shop):
    shop.configure(gates={"max_age": "36 hours"})
    good = shop.run()
    os.utime(shop.data, (0, time.time() - 3 * 86_400))
    assert shop.failing("3 days ago; 36 hours is allowed").folder == good.folder
    shop.save(shop.rows(seed=1))
    assert shop.run().summary["passed"]
    assert len(shop.runs) == 2


def test_age_can_be_read_from_a_column(shop):
    def ending(day):
        return shop.rows().assign(day=pd.date_range(end=day, periods=300).date)

    shop.configure(gates={"max_age": "3 days", "age_column": "DAY"})
    shop.save(ending("2020-05-01"))
    shop.failing("The newest day is 2020-05-01")
    shop.save(ending(pd.Timestamp.now()))
    assert shop.run().summary["passed"]


def test_selects_must_return_no_rows_and_are_run_again_on_unchanged_input(shop):
    blocked = shop.folder / "blocked.csv"
    blocked.write_text("region\nwest\n")
    sql = "select * from source semi join read_csv('blocked.csv', header=true) using (region);"
    shop.configure(gates={"no_rows": {"blocked": sql}})
    shop.failing(r"blocked failed. Its SELECT returns \d+ rows")
    blocked.write_text("region\neast\n")
    assert shop.run().summary["passed"]
    blocked.unlink()
    shop.failing("Its SELECT can't run")


@pytest.mark.parametrize(
    ("gates", "message"),
    [
        ({"min_row": 1}, "Did you mean 'min_rows'"),
        ({"max_age": 3}, "36 hours"),
        ({"max_worsening": "a bit"}, "10%"),
        ({"max_worsening": -1}, "not negative"),
        ({"age_column": "day"}, "needs a max_age"),
        ({"no_rows": {"tidy": "delete from source"}}, "tidy must hold exactly one SELECT"),
    ],
)
def test_unsound_gates_are_refused_before_any_work(shop, gates, message):
    shop.configure(gates=gates)
    with pytest.raises(woodduck.WoodduckError, match=message):
        shop.run()
    assert not shop.out.exists()
