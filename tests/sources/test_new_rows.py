from datetime import date, datetime

import pandas as pd
import pytest

from woodduck.errors import WoodduckError
from woodduck.settings.reading import ReadingSettings
from woodduck.sources import append_rows, conversion_sql, read_new_rows, read_source
from woodduck.sqltext import literal
from woodduck.warehouse import Database, create_schema

TRAINING = 'n,day,ok,zip,price\n1,31/01/2024,Yes,01234,"$1,200.50"\n2,01/02/2024,No,12345,$3\n'


def test_columns_match_by_name_and_values_are_kept_as_given(read):
    read(TRAINING)
    assert read.new("note,OK,N\nhi,yes ,007\n") == {"n": [7], "ok": ["Yes"]}
    assert read.rows.columns == ["note", "OK", "N"]
    assert read.db.rows(f"from {read.rows.relation}") == [(0, "hi", "yes ", "007")]


def test_lone_date_follows_the_training_order(read):
    read(TRAINING)
    assert read.new("day\n03/04/2024\n") == {"day": [date(2024, 4, 3)]}
    assert read.new("day\n2024-04-03 09:00\n") == {"day": [datetime(2024, 4, 3, 9)]}
    with pytest.raises(WoodduckError, match="--date-order month-first"):
        read.new("day\n03/04/2024\n03/31/2024\n")


def test_lone_number_follows_the_training_mark(read):
    read("a;b\n1,5;2\n")
    assert read.new("a;b\n1.234;1.234\n") == {"a": [1234], "b": [1234]}
    assert read.new("a,b\n1.25,3\n") == {"a": [1.25], "b": [3]}


def test_whole_numbers_widen_only_when_they_must(read):
    read(TRAINING)
    assert read.new("n\n2.6\n") == {"n": [2.6]}
    assert [type(value) for value in read.new("n\n2.0\nNaN\n")["n"]] == [int, type(None)]


def test_typed_values_find_their_text_levels(read):
    read(TRAINING)
    frame = pd.DataFrame({"ok": [True, False], "zip": [1234, None], "n": [1.0, None]})
    assert read.new(frame) == {"n": [1, None], "ok": ["Yes", "No"], "zip": ["01234", None]}


def test_text_finds_the_types_of_a_frame(read):
    read(pd.DataFrame({"ok": [True], "n": pd.array([1], "int8")}))
    assert read.new("ok,n\n yes,300\nmaybe,1\n") == {"ok": [True, None], "n": [300, 1]}
    assert "'maybe'" in read.rows.findings[0].message


def test_values_that_do_not_convert_are_counted(read):
    read(TRAINING)
    table = read.new("n,price,day\nmany,€5,soon\nNA,6,\n")
    assert table == {"n": [None, None], "day": [None, None], "price": [None, 6]}
    assert [finding.message[:7] for finding in read.rows.findings] == ["1 value"] * 3


def test_header_alone_gives_no_rows(read):
    read(TRAINING)
    assert read.new("n,day,ok\n") == {"n": [], "day": [], "ok": []}
    assert read.rows.count == 0


def test_test_rows_follow_the_others_and_round_nothing(read):
    read("a,y\n1,x\n")
    assert append_rows(read.db, read.file("Y,a\nX,2.6\n"), read.reading, ReadingSettings()) == 1
    assert read.source() == {"a": [1, 2.6], "y": ["x", "x"]}
    assert read.reading.types["a"] == "DOUBLE"
    with pytest.raises(WoodduckError, match="lacks 'a', 'y'"):
        append_rows(read.db, read.file("b\n1\n"), read.reading, ReadingSettings())


def test_conversion_sql_reads_the_table_that_duckdb_makes(read):
    expected = read(TRAINING + "?,02/02/2024,No,00007,NA\n")
    read.db.run(f"create or replace table made as from {literal(str(read.folder / 'table.csv'))}")
    for name, values in expected.items():
        typed = conversion_sql(read.reading, name, name)
        assert read.db.values(f"select {typed} from made") == values


def test_new_rows_need_no_writable_warehouse(read, tmp_path):
    data, settings = read.file(TRAINING), ReadingSettings()
    db = Database(tmp_path / "warehouse.duckdb", writable=True)
    create_schema(db)
    reading = read_source(db, data, settings, target="ok")
    db.finish()
    with Database(tmp_path / "warehouse.duckdb") as db:
        rows = read_new_rows(db, data, reading, settings)
        assert db.values(f"select {rows.typed['price']} from {rows.relation}") == [1200.5, 3]
