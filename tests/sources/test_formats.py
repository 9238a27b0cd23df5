import csv
import hashlib
from datetime import date, datetime

import duckdb
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from woodduck.errors import WoodduckError
from woodduck.sources import files_read, fingerprint, training


def test_awkward_files_match_their_published_figures(read, shared_data):
    folder = shared_data / "awkward"
    files = list(csv.DictReader((folder / "expected.csv").read_text("utf-8").splitlines()))
    assert len(files) == 6
    for file in files:
        table = read(folder / file["file"], target=file["target"])
        values = table[file["check_column"]]
        assert (len(values), len(table)) == (int(file["rows"]), int(file["columns"]))
        assert values.count(None) == int(file["check_missing"])
        assert sum(filter(None, values)) == pytest.approx(float(file["check_sum"]))


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table])
def test_frames_keep_their_types_and_their_text_is_typed(read, make):
    frame = make({"ok": [True, False], "tags": [[1, 2], []], "price": ["1,200.5", "n/a"]})
    assert read(frame) == {"ok": [True, False], "tags": [[1, 2], []], "price": [1200.5, None]}


def test_pandas_index_categories_and_zones(read):
    when = pd.DatetimeIndex(["2024-01-01 09:00"], tz="Asia/Seoul", name="when")
    frame = pd.DataFrame({"size": pd.Categorical(["S"]), 7: [1]}, index=when)
    assert read(frame) == {"when": [datetime(2024, 1, 1)], "size": ["S"], "7": [1]}


def test_parquet_follows_the_same_rule_for_names_and_ignores_its_folder(read, tmp_path):
    path = tmp_path / "year=2020" / "g[1].parquet"
    path.parent.mkdir()
    pq.write_table(pa.table([[{"a": 1}], [1], [2], [1999]], ["s", "cost", "COST", "year"]), path)
    assert read(path) == {"s": [{"a": 1}], "cost": [1], "COST_2": [2], "year": [1999]}


def test_json_lines_round_nothing_and_guess_no_dates(read):
    content = '{"n": 1, "d": "25/02/24"}\n' * 30_000 + '{"n": 2.7, "tags": [1]}\n'
    table = read(content, name="rows.jsonl")
    assert (table["n"][-1], table["d"][0], table["tags"][-1]) == (2.7, date(2024, 2, 25), [1])


def test_json_keys_follow_the_same_rule_for_names(read):
    content = '{"a": 1, "A": 2, "x/y": {"p": 1}}\n{"a": 3, "x/y": {"q": "z"}}\n'
    nested = [{"p": 1, "q": None}, {"p": None, "q": "z"}]
    assert read(content, name="rows.jsonl") == {"a": [1, 3], "A_2": [2, None], "x/y": nested}


def test_sql_can_try_a_cast_over_a_file(read):
    read.file("a\n1\nx\n")
    assert read("select try_cast(a as int) as a from 'table.csv'", name="q.sql") == {"a": [1, None]}


def test_workbook_reads_the_sheet_that_has_the_target(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Sales")
    for row in [["Sales"], [], ["day", "shop", "y"], [date(2024, 1, 2), "A", 1.234]]:
        sheet.append(row)
    sheet.append([date(2024, 1, 3), None, 2])
    sheet.merge_cells("B4:B5")
    book.save(path := tmp_path / "book.xlsx")
    days = [date(2024, 1, 2), date(2024, 1, 3)]
    assert read(path, target="y") == {"day": days, "shop": ["A", "A"], "y": [1.234, 2]}
    with pytest.raises(WoodduckError, match=r"no sheet 'x'.*'Sales'"):
        read(path, sheet="x")


def test_glob_stacks_files_in_order_and_by_name(read, tmp_path):
    read.file("a,b\n1,2\n", "part2.csv")
    read.file("B;a\n4,5;3\n", "part10.csv")
    assert read(tmp_path / "part*.csv") == {"a": [1, 3], "b": [2, 4.5]}
    read.file("a,c\n1,2\n", "part11.csv")
    with pytest.raises(WoodduckError, match="different columns"):
        read(tmp_path / "part*.csv")


@pytest.fixture
def shop(tmp_path):
    with duckdb.connect(tmp_path / "shop.duckdb") as shop:
        shop.execute("create table a as select 1 as x; create table b as from range(3) t(y)")
    return tmp_path / "shop.duckdb"


def test_database_needs_its_table_named(read, shop):
    assert read(shop, table="B") == {"y": [0, 1, 2]}
    with pytest.raises(WoodduckError, match="--table one of 'a', 'b'"):
        read(shop)


def test_sql_attaches_beside_itself_and_keeps_its_order(read, shop, monkeypatch):
    monkeypatch.setenv("NOTE", "it's")
    sql = "attach 'shop.duckdb' as warehouse (read_only);\nselect y, '${NOTE}' as a, ${NOTE} as b"
    table = read(sql + " from warehouse.b order by y desc; -- end", name="rows.sql")
    assert table == {"y": [2, 1, 0], "a": ["it's"] * 3, "b": ["it's"] * 3}


@pytest.mark.parametrize(
    "sql",
    [
        "attach '${KEY}/x.duckdb' as x (read_only); select 1",
        "select '${KEY}'::int",
        "select 1;\nselect '${KEY}', nothing",
        "select 1 '${KEY}' '${KEY}' from from",
    ],
)
def test_sql_errors_hold_no_secret(read, monkeypatch, sql):
    monkeypatch.setenv("KEY", "Hunter2" * 30)
    with pytest.raises(WoodduckError, match=r"rows\.sql") as caught:
        read(sql, name="rows.sql")
    assert "unter" not in str(caught.value)
    assert caught.value.__context__ is None


def test_sql_error_names_its_line(read):
    with pytest.raises(WoodduckError, match=r"rows\.sql, line 3"):
        read("load json;\nselect 1,\n  nothing", name="rows.sql")


def test_fingerprint_covers_the_files_that_sql_reads(read):
    data = read.file("a\n1\n")
    assert fingerprint(data) == hashlib.sha256(b"a\n1\n").hexdigest()
    sql = read.file("select * from 'table.csv'", "rows.sql")
    before = fingerprint(sql)
    assert before == fingerprint(sql)
    read.file("a\n2\n")
    assert before != fingerprint(sql)


def test_files_read_admits_what_it_cannot_know(read, tmp_path, shop):
    data = read.file("a\n1\n")
    assert files_read("from read_csv(['*.csv']), train.steps, range(3)", tmp_path) == [data]
    assert files_read("attach 'shop.duckdb' as s; from s.a", tmp_path) == [shop]
    assert files_read("attach '' as s (type postgres); from s.a", tmp_path) is None
    assert files_read("from read_csv('table' || '.csv')", tmp_path) is None
    assert files_read("from 'table.csv' where day < current_date", tmp_path) is None


def test_input_that_changes_while_it_is_read_is_refused(read, monkeypatch):
    monkeypatch.setattr(training, "record_losses", lambda *_: read.file("a\n1\n2\n"))
    with pytest.raises(WoodduckError, match="changed while it was being read"):
        read("a\n1\n")


def test_missing_file_suggests_its_neighbour(read, tmp_path):
    read.file("a\n1\n")
    with pytest.raises(WoodduckError, match=r"does not exist\. Did you mean 'table\.csv'"):
        read(tmp_path / "tabel.csv")
