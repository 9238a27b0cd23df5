import csv
import io
import subprocess
import sys

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import woodduck
from fixtures.shops import TARGETS, fit_shops, new_shops, shops
from woodduck import WoodduckError
from woodduck.prediction import scoring

ENDS = ["prediction", "prediction_low", "prediction_high"]


def clean(rows=20):
    return shops(rows, seed=2).drop(columns=list(TARGETS.values()))


@pytest.fixture(scope="module")
def run(shop_run):
    return shop_run("regression", automatic=True)


@pytest.fixture(scope="module")
def whole_batch(run, new_file):
    return pd.read_csv(new_file, dtype=str, keep_default_na=False), run.predict(new_file)


@settings(max_examples=8)
@given(st.lists(st.integers(0, 24), min_size=1, max_size=6))
def test_a_row_gets_the_same_answer_alone_in_a_batch_and_shuffled(run, whole_batch, picked):
    rows, predicted = whole_batch
    np.testing.assert_allclose(run.predict(rows.iloc[picked])[ENDS], predicted[ENDS].iloc[picked])


def test_answers_do_not_depend_on_how_rows_are_cut_into_batches(run, monkeypatch):
    rows = clean(2500)
    at_once = run.predict(rows)
    monkeypatch.setattr(scoring, "_BATCH_CELLS", 1)
    monkeypatch.setattr(scoring, "_ROWS_PER_THREAD", 100)
    pd.testing.assert_frame_equal(run.predict(rows), at_once)


def test_a_lone_date_is_read_in_the_order_of_training(run):
    row = clean(1)
    written, iso = (run.predict(row.assign(opened=day)) for day in ("03/04/2021", "2021-04-03"))
    assert written["prediction"][0] == iso["prediction"][0]


def test_an_unseen_category_is_counted_and_changes_no_other_row(run):
    rows = clean()
    before = run.predict(rows)
    rows.loc[[3, 4], "region"] = ["east", "west"]
    after = run.predict(rows)
    pd.testing.assert_frame_equal(after.drop([3, 4]), before.drop([3, 4]))
    assert (
        "region: 2 of 20 rows had a value unseen in training ('east', 'west')."
        in after.attrs["messages"]
    )
    assert after["prediction"][3] == run.predict(rows.assign(region="west"))["prediction"][3]


def test_odd_values_are_counted(run):
    rows = clean().astype(object)
    rows.loc[0, "staff"], rows.loc[1, "area [m2]"] = 400, "large"
    messages = "\n".join(run.predict(rows).attrs["messages"])
    assert "staff: 1 of 20 rows had a value outside the training range (1 to 8)." in messages
    assert "large" in messages


def test_a_fraction_in_a_whole_number_column_is_not_rounded(shop_run):
    rows = clean(1).iloc[[0] * 3].assign(staff=[2, 2.4, 3], region="north")
    answers = shop_run("regression").predict(rows, "line")["prediction"]
    assert answers.nunique() == 3
    assert answers.iloc[0] == shop_run("regression").predict(rows[:1], "line")["prediction"].iloc[0]


def test_rows_unlike_the_training_rows_are_called_out(run):
    messages = run.predict(clean(200).assign(region="north")).attrs["messages"]
    assert any("region has changed" in message for message in messages)


def test_columns_are_matched_by_name_and_extra_ones_pass_through(run, tmp_path):
    rows = clean()
    moved = rows.iloc[:, :0:-1].rename(columns=str.upper).assign(rowid="kept")
    predicted = run.predict(moved)
    assert list(predicted.columns) == [*moved.columns, *ENDS]
    pd.testing.assert_frame_equal(predicted[ENDS], run.predict(rows)[ENDS])
    moved.to_csv(tmp_path / "moved.csv", index=False)
    assert list(run.predict(tmp_path / "moved.csv").columns) == list(predicted.columns)


def test_all_missing_columns_are_listed_in_one_error(run):
    with pytest.raises(WoodduckError, match=r"needs: 'region', 'staff'\. .*'regoin'"):
        run.predict(clean().drop(columns="staff").rename(columns={"region": "regoin"}))


def test_a_frame_keeps_its_columns_types_and_index(run):
    rows = clean(4).astype({"region": "category", "staff": "Int8"}).set_axis(["b", "a", "a", "c"])
    untouched = rows.copy()
    predicted = woodduck.predict(run.folder, rows)
    pd.testing.assert_frame_equal(predicted.drop(columns=ENDS), untouched)
    pd.testing.assert_frame_equal(rows, untouched)
    assert (predicted["prediction_low"] < predicted["prediction"]).all()
    assert (predicted["prediction"] < predicted["prediction_high"]).all()


def test_a_frame_row_with_nothing_in_it_still_gets_an_answer(run):
    predicted = run.predict(clean(3).reindex([0, 99, 2]))
    assert list(predicted.index) == [0, 99, 2]
    assert predicted[ENDS].notna().all(axis=None)


def test_an_earlier_prediction_is_kept_under_another_name(run, tmp_path):
    rows = clean(3).assign(Prediction=["a", "b", "c"], prediction_input=7)
    run.predict(rows, output=tmp_path / "out.csv")
    for predicted in (run.predict(rows), pd.read_csv(tmp_path / "out.csv")):
        assert list(predicted.columns[-5:]) == ["Prediction_input_input", "prediction_input", *ENDS]
        assert list(predicted["Prediction_input_input"]) == ["a", "b", "c"]


def test_a_header_alone_gives_an_empty_result_and_no_bytes_an_error(run, command, tmp_path):
    file = tmp_path / "empty.csv"
    clean().head(0).to_csv(file, index=False)
    result = command("predict", run.folder, file)
    assert (result.exit_code, result.stdout.split("opened,")[1]) == (0, ",".join(ENDS) + "\n")
    assert "no rows" in result.stderr
    file.write_bytes(b"")
    assert command("predict", run.folder, file).exit_code == 2


def test_labels_come_back_in_their_own_type(shop_run, new_file, tmp_path):
    rows = clean()
    whole = fit_shops(
        tmp_path,
        "binary",
        models=[{"name": "t", "estimator": "DecisionTreeClassifier"}],
        types={"busy": "text"},
    )
    assert set(whole.predict(rows, "t")["prediction"]) == {"True", "False"}
    frame = shops().drop(columns=["sales", "grade"])
    for labels, kind in (
        ({True: True, False: False}, "BOOLEAN"),
        ({True: 1.5, False: 0.5}, "DOUBLE"),
    ):
        table = frame.assign(busy=frame["busy"].map(labels))
        run = woodduck.run(
            table, target="busy", task="binary", out=tmp_path / kind, effort="quick", pdf=False
        )
        assert set(run.predict(rows)["prediction"]) == set(labels.values())
        run.predict(new_file, output=tmp_path / "out.parquet")
        written = duckdb.sql(
            f"select typeof(prediction), typeof(shop_id) from '{tmp_path}/out.parquet'"
        )
        assert written.fetchall()[0] == (kind, "BIGINT")


FORMULAS = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", "\t=1", " =A1", "-a"]
PLAIN = ["-5", "+1.5e3", "-1,5", "-5%", "-", "<=50K", "a=b", "'quoted"]


def test_formulas_stay_text_in_csv_and_parquet_is_exact(shop_run, command, tmp_path):
    run, file = shop_run("multiclass"), tmp_path / "new.parquet"
    rows = clean(15).assign(**{"=note": FORMULAS + PLAIN, "change": -5})
    rows.to_parquet(file)
    written = list(csv.DictReader(io.StringIO(command("predict", run.folder, file).stdout)))
    assert [row["'=note"] for row in written] == [f"'{text}" for text in FORMULAS] + PLAIN
    assert {row["prediction"] for row in written} == {"-1", "<=50K", "'=top"}
    assert written[0]["change"] == "-5"
    run.predict(file, output=tmp_path / "out.parquet")
    exact = pd.read_parquet(tmp_path / "out.parquet")
    assert list(exact["=note"]) == FORMULAS + PLAIN
    assert set(exact["prediction"]) == {"-1", "<=50K", "=top"}


def test_query_guards_formulas_by_the_same_rule(run, command):
    listed = ", ".join(map(woodduck.sqltext.literal, FORMULAS + PLAIN))
    printed = command("query", run.folder, f"select unnest([{listed}]) as t", "--format", "csv")
    texts = [row["t"] for row in csv.DictReader(io.StringIO(printed.stdout))]
    assert texts == [f"'{text}" for text in FORMULAS] + PLAIN


def test_reading_options_apply(run, command, tmp_path):
    file = tmp_path / "new.txt"
    clean().to_csv(file, index=False, sep="|", encoding="cp1252")
    result = command("predict", run.folder, file, "--encoding", "cp1252", "--separator", "pipe")
    printed = pd.read_csv(io.StringIO(result.stdout))
    np.testing.assert_allclose(printed[ENDS], run.predict(clean())[ENDS])
    with pytest.raises(WoodduckError, match="Did you mean 'sheet'"):
        run.predict(file, shet="x")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a symbolic link")
def test_output_never_replaces_the_input_or_a_run(run, tmp_path):
    file = tmp_path / "new.csv"
    clean().to_csv(file, index=False)
    (tmp_path / "link.csv").symlink_to(file)
    before = file.read_bytes()
    for output, message in [
        (file, "is the input"),
        (tmp_path / "link.csv", "is the input"),
        (run.folder / "predictions.csv", "inside a run"),
        (tmp_path / "absent" / "out.csv", "does not exist"),
        (tmp_path / "out.ods", "can't be written as .ods"),
        (tmp_path, "not a plain file"),
    ]:
        with pytest.raises(WoodduckError, match=message):
            run.predict(tmp_path / "n*.csv", output=output)
    (tmp_path / "rows.sql").write_text("from 'new.csv'")
    with pytest.raises(WoodduckError, match="is the input"):
        run.predict(tmp_path / "rows.sql", output=file)
    assert file.read_bytes() == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX limit on file size")
def test_a_write_that_fails_leaves_the_earlier_file_and_no_debris(run, tmp_path):
    file, output = tmp_path / "new.parquet", tmp_path / "out.csv"
    clean(3000).to_parquet(file)
    output.write_text("earlier")
    limited = "import resource, runpy; resource.setrlimit(resource.RLIMIT_FSIZE, (99_000, 99_000));"
    program = [sys.executable, "-c", limited + "runpy.run_module('woodduck', run_name='__main__')"]
    done = subprocess.run(
        [*program, "predict", run.folder, file, "-o", output],
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert output.read_text() == "earlier"
    assert set(tmp_path.iterdir()) == {file, output}


def test_the_command_needs_neither_scikit_learn_nor_pandas(run, new_file):
    program = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "woodduck",
        "predict",
        run.folder,
        new_file,
    ]
    done = subprocess.run(program, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"sklearn", "pandas", "scipy"}
    assert len(done.stdout.splitlines()) == len(new_shops()) + 1


def test_intervals_cover_their_share_of_new_rows_and_widen_with_the_noise(fit):
    def rows(count, seed):
        random = np.random.default_rng(seed)
        x = random.uniform(0, 10, count)
        return pd.DataFrame({"x": x, "y": x + random.normal(0, 0.2 + x / 4)})

    predicted = fit(rows(3000, 0), target="y", interval=0.8).predict(rows(4000, 1))
    low, high = predicted["prediction_low"], predicted["prediction_high"]
    assert predicted["y"].between(low, high).mean() == pytest.approx(0.8, abs=0.03)
    width = high - low
    assert width[predicted["x"] > 8].mean() > 2 * width[predicted["x"] < 2].mean()


def test_a_run_writes_what_predict_gives(demo_run, command):
    run = demo_run("titanic")
    [remark] = [found for found in run.summary["findings"] if found["kind"] == "new_values"]
    assert remark["columns"] == ["Age", "Parch"]
    test = woodduck.api.running.example_folder("titanic") / "test.csv.gz"
    assert (
        command("predict", run.folder, test).stdout == (run.folder / "predictions.csv").read_text()
    )
