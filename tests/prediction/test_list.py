"""The list: ranked rows, their reasons, and the workbook that carries them."""

import datetime
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

import woodduck
from fixtures.shops import listed_models, new_shops, shops
from woodduck import WoodduckError
from woodduck.prediction.output import write_rows
from woodduck.warehouse import Database

REASONS = ["reason_1", "reason_2", "reason_3"]


def rank_of(predicted):
    chances = predicted.filter(like="probability_")
    if chances.shape[1] == 2:
        return chances.iloc[:, 1]
    return chances.max(axis=1) if chances.shape[1] else predicted["prediction"]


@pytest.mark.parametrize("task", ["regression", "binary", "multiclass"])
def test_top_keeps_the_highest_rows_and_ties_keep_their_order(shop_run, task):
    run, rows = shop_run(task), new_shops().set_axis(range(160, 100, -1))
    # A small tree gives many rows the same answer.
    everyone = run.predict(rows, "tree", reasons=2)
    expected = everyone.loc[rank_of(everyone).sort_values(ascending=False, kind="stable").index]
    assert list(everyone.index) == list(rows.index)
    pd.testing.assert_frame_equal(run.predict(rows, "tree", top="41%", reasons=2), expected[:25])
    assert list(run.predict(rows, "tree", top=1000).index) == list(expected.index)


@pytest.mark.parametrize(
    ("task", "model"), [("regression", "line"), ("binary", "forest"), ("multiclass", "boosted")]
)
def test_reasons_are_the_largest_raises_of_explain_and_true_of_the_row(shop_run, task, model):
    # So many rows take the quick way to their leaves.
    run, rows = shop_run(task), shops(240, seed=3)
    listed = run.predict(rows, model, reasons=3)
    parts = run.explain(rows, "_row < 40", model).query(
        "column != '(base)' and contribution > 1e-7"
    )
    trained = shops()
    for row in range(40):
        reasons = [reason.split(" is ") for reason in listed.loc[row, REASONS].dropna()]
        assert [name for name, _ in reasons] == list(parts[parts.row == row].column[:3])
        for name, said in reasons:
            value = rows.loc[row, name]
            shown, size = re.fullmatch(r"(.*?)(?: \((low|high)\))?", said).groups()
            assert shown == ("blank" if pd.isna(value) else str(value).removesuffix(".0"))
            if size:
                beyond = trained[name] < value if size == "low" else trained[name] > value
                assert beyond.mean() <= 0.25
    assert listed["reason_1"].str.contains(r"\(high\)").any()


def test_reasons_use_value_labels_and_tell_blanks_from_unreadable_values(tmp_path):
    labels = {"staff": {"8": "a full team"}}
    rows = shops().drop(columns=["busy", "grade"])
    rows.loc[rows["area [m2]"].isna(), "sales"] *= 20
    run = woodduck.run(
        rows, target="sales", out=tmp_path, models=listed_models("regression")[2:3],
        labels=labels, split="random", pdf=False,
    )  # fmt: skip
    new = rows[:2].assign(staff=8, **{"area [m2]": [None, "ask Bob"]})
    blank, unread = (set(row) for row in run.predict(new, reasons=3)[REASONS].to_numpy())
    assert {"staff is a full team", "area [m2] is blank"} <= blank
    assert "area [m2] has no usable value" in unread


def test_the_training_file_makes_a_list_that_says_what_it_is(shop_run, command, tmp_path):
    run, file = shop_run("binary"), tmp_path / "shops.csv"
    shops().drop(columns=["sales", "grade"]).to_csv(file, index=False)
    options = "--top", "10%", "--reasons", 3, "-o"
    said = " ".join(
        command("predict", run.folder, file, *options, tmp_path / "a.xlsx").stderr.split()
    )
    woodduck.predict(run.folder, file, top=40, reasons=3, output=tmp_path / "a.parquet")
    exact, sheet = (
        pd.read_parquet(tmp_path / "a.parquet"),
        pd.read_excel(tmp_path / "a.xlsx", engine="openpyxl"),
    )
    assert "400 of these 400 rows are the same, in every column, as rows that the model" in said
    assert f"busy is already True in {sum(exact['busy'] == 'True')} of the 40 rows listed" in said
    assert list(sheet.columns[:7]) == ["shop_id", *exact.columns[-6:]]
    same = ["shop_id", "probability_True", "area [m2]", *REASONS]
    pd.testing.assert_frame_equal(sheet[same], exact[same], check_dtype=False)
    assert not any("learned" in text for text in run.predict(shops(seed=5)).attrs["messages"])


def test_no_rows_more_reasons_than_columns_and_a_name_that_is_taken(shop_run, tmp_path):
    run, rows = shop_run("binary"), shops(5).assign(reason_1="mine")
    listed = run.predict(rows, top=2, reasons=20)
    assert list(listed["reason_1_input"]) == ["mine"] * 2
    assert listed["reason_20"].isna().all()
    run.predict(rows[:0], top="10%", reasons=1, output=tmp_path / "none.xlsx")
    assert pd.read_excel(tmp_path / "none.xlsx", engine="openpyxl").empty


@pytest.mark.parametrize("options", [{"top": 0}, {"top": 0.1}, {"reasons": -1}, {"reasons": "x"}])
def test_bad_options_say_what_to_give(shop_run, options):
    with pytest.raises(WoodduckError, match=r"can't be .*: give a"):
        shop_run("binary").predict(shops(5), **options)


def test_explain_picks_rows_by_their_prediction(shop_run):
    run, rows = shop_run("binary"), shops(50, seed=2)
    wanted = run.predict(rows).query("probability_True > 0.6 and staff > 3").index
    explained = run.explain(rows, "probability_True > 0.6 and staff > 3 and prediction notnull")
    assert list(explained["row"].unique()) == list(wanted) != []
    own = run.explain(rows.assign(prediction=np.arange(50)), "prediction = 7")
    assert set(own["row"]) == {7}


def test_a_workbook_keeps_ids_units_and_text_and_is_laid_out(shop_run, tmp_path):
    texts = ["=1+1", "https://example.com", "<r><t>x</t></r>", "y" * 40_000]
    rows = shops(4).assign(
        shop_id=["007", "8", "9", "10"], card=10**17 + 1, note=texts, share="5%", born="1850-01-01"
    )
    rows.to_csv(tmp_path / "new.csv", index=False)
    messages = shop_run("binary").predict(tmp_path / "new.csv", output=tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    columns = {header.value: cells for header, *cells in sheet.columns}
    first = {name: cells[0] for name, cells in columns.items()}
    kept = [first[name].value for name in ("shop_id", "card", "share", "born")]
    assert kept == ["007", "100000000000000001", "5%", "1850-01-01"]
    assert [cell.value for cell in columns["note"]] == [*texts[:3], "y" * 32_767]
    assert all(cell.data_type == "s" and not cell.hyperlink for cell in columns["note"])
    assert any("cut in" in message and "note" in message for message in messages)
    assert first["opened"].value == datetime.datetime.strptime(rows.opened[0], "%d/%m/%Y")
    formats = [first[name].number_format for name in ("opened", "staff", "probability_True")]
    assert formats == ["yyyy-mm-dd", "0", "0.0%"]
    assert (sheet.freeze_panes, sheet["A1"].font.bold) == ("B2", True)
    assert sheet.auto_filter.ref == sheet.dimensions


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.lists(st.text("=@<>&r_x0041 \t\n\x01\x1fé😀", min_size=1).map("{}.".format), min_size=1))
def test_any_text_reads_back_from_a_workbook(tmp_path_factory, texts):
    file = tmp_path_factory.mktemp("book") / "out.xlsx"
    with Database() as db:
        db.run("create table given as select unnest($texts) as text", texts=texts)
        write_rows(db, {"text": "text"}, "given", file)
    read = (
        CalamineWorkbook.from_path(file).get_sheet_by_index(0, load_merged_cells=False).to_python()
    )
    assert [text for [text] in read[1:]] == texts


def test_too_many_rows_for_a_sheet_leave_the_old_file(tmp_path):
    file = tmp_path / "out.xlsx"
    file.write_text("earlier")
    with Database() as db, pytest.raises(WoodduckError, match="fewer rows with --top"):
        write_rows(db, {"n": "range"}, "range(1048576)", file)
    assert (file.read_text(), list(tmp_path.iterdir())) == ("earlier", [file])
