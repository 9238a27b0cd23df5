import bz2
import gzip
import io
import lzma
import pickle
import random
import sqlite3
import sys
import zipfile
from contextlib import closing
from datetime import date, timedelta

import duckdb
import openpyxl
import pandas as pd
import polars as pl
import pyreadstat
import pytest
import xlwt

from woodduck.errors import WoodduckError
from woodduck.settings.reading import ReadingSettings
from woodduck.sources import fingerprint, read_source
from woodduck.sources.formats.unpacking import zstd
from woodduck.warehouse import Database, create_schema

VALUES = {"city": ["Köln", "Bonn", None], "price": [1.5, 2.25, 3.0], "units": [3, 4, 5]}
CSV = "city,price,units\nKöln,1.5,3\nBonn,2.25,4\n,3.0,5\n".encode()


def archive(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as writer:
        for name, content in files.items():
            writer.writestr(name, content)
    return packed.getvalue()


def to_xls(frame, path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sales")
    for line, row in enumerate([frame.columns, *frame.fillna("").values.tolist()]):
        for place, cell in enumerate(row):
            sheet.write(line, place, cell)
    book.save(path)


def to_sqlite(frame, path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("pragma journal_mode = wal")
        frame.to_sql("my sales", connection, index=False)


WRITERS = {
    "xls": to_xls,
    # Given a Path and no engine, pandas writes xlsx whatever the suffix.
    "ods": lambda frame, path: frame.to_excel(path, index=False, engine="odf"),
    "feather": pd.DataFrame.to_feather,
    "db": to_sqlite,
    "dta": pyreadstat.write_dta,
    "sav": pyreadstat.write_sav,
    "xpt": pyreadstat.write_xport,
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_every_format_gives_the_same_values_whatever_its_name(read, tmp_path, suffix):
    WRITERS[suffix](pd.DataFrame(VALUES), path := tmp_path / f"sales.{suffix}")
    before = fingerprint(path)
    assert read(path) == VALUES
    assert fingerprint(path) == before
    assert read(gzip.compress(path.read_bytes()), name="download.gz") == VALUES
    with pytest.raises(WoodduckError, match=rf"cut\.{suffix}"):
        read(path.read_bytes()[:150], name=f"cut.{suffix}")


@pytest.mark.parametrize(
    "pack",
    [
        bz2.compress,
        lzma.compress,
        zstd.compress,
        lambda text: archive({"data/a.csv": text, "README.txt": "hi", "__MACOSX/._a.csv": "x"}),
    ],
)
def test_packed_csv_is_read_whole_or_refused(read, pack):
    assert read(pack(CSV)) == VALUES
    with pytest.raises(WoodduckError, match="cut short"):
        read(pack(CSV)[:-12])


def test_one_of_several_tables_is_named_by_an_option(read, tmp_path):
    content = archive({"x/train.csv": CSV, "x/test.csv": "a\n1\n"})
    with pytest.raises(WoodduckError, match=r"--table one of 'x/train\.csv', 'x/test\.csv'"):
        read(content)
    assert read(content, table="x/train.csv") == read(content, table="train") == VALUES
    with closing(sqlite3.connect(path := tmp_path / "shop.sqlite")) as shop:
        shop.executescript(
            "create table a (x); create table b (n, v);"
            "insert into b values (9007199254740993, 1.5), (null, 'n/a'), (2, '2')"
        )
    with pytest.raises(WoodduckError, match="--table one of 'a', 'b'"):
        read(path)
    assert read(path, table="b") == {"n": [9007199254740993, None, 2], "v": [1.5, None, 2]}
    assert read(archive({"shop.db": path.read_bytes()}), table="b")["v"] == [1.5, None, 2]


def test_archive_that_lacks_the_named_file_is_refused(read):
    with pytest.raises(WoodduckError, match=r"no file 'a\.xlsx'.*--table one of 'a\.csv'"):
        read(archive({"a.csv": CSV}), table="a.xlsx")
    assert read(archive({"a.csv": CSV}), table="a.csv") == VALUES
    assert read.new(archive({"b.csv": CSV}), table="a.csv") == VALUES


@pytest.mark.parametrize("write", [pyreadstat.write_dta, pyreadstat.write_sav])
def test_value_labels_name_levels_and_spare_scales(read, tmp_path, write):
    ages = [*range(20, 59), 99]
    frame = pd.DataFrame({"sex": [1, 2] * 20, "liking": [1, 2, 3, 4, 5] * 8, "age": ages})
    labels = {"sex": {1: "Man", 2: "Woman"}, "liking": {1: "No", 5: "Yes"}, "age": {99: "Refused"}}
    write(frame, path := tmp_path / "survey", variable_value_labels=labels)
    assert read(path) == {
        "sex": ["Man", "Woman"] * 20,
        "liking": [1, 2, 3, 4, 5] * 8,
        "age": [*range(20, 59), None],
    }
    assert "'Refused'" in read.messages


def test_feather_names_its_extra(read, tmp_path, monkeypatch):
    pd.DataFrame(VALUES).to_feather(path := tmp_path / "sales.feather")
    monkeypatch.setitem(sys.modules, "pyarrow.feather", None)
    with pytest.raises(WoodduckError, match=r"\[arrow\]"):
        read(path)


@pytest.mark.parametrize(
    "content",
    [
        random.Random(0).randbytes(3000),
        pickle.dumps(pd.DataFrame(VALUES)),
        gzip.compress(b"X\n\0\0\0\3\0\4\3\1" * 20),
        b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n1 0 obj",
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\1\0",
        b"<html><table><tr><td>\x81</td></tr></table></html>",
        archive({"[Content_Types].xml": "", "word/document.xml": ""}),
    ],
    ids=["noise", "pickle", "rds", "pdf", "png", "html", "docx"],
)
def test_unknown_format_is_never_blamed_on_the_encoding(read, content):
    with pytest.raises(WoodduckError, match=r"(?i)save it") as caught:
        read(content)
    assert "encoding" not in str(caught.value)


def test_utf16_without_a_mark_is_told_its_encoding(read):
    content = CSV.decode().encode("utf-16le")
    with pytest.raises(WoodduckError, match="--encoding utf-16le"):
        read(content)
    assert read(content, encoding="utf-16le") == VALUES


def test_durations_are_seconds_in_every_format(read, tmp_path):
    waits = [timedelta(days=1, minutes=243), timedelta(hours=11.5), timedelta(seconds=-90), None]
    frame = pd.DataFrame({"wait": waits, "n": range(4)})
    frame.to_csv(tmp_path / "a.csv", index=False)
    frame.astype({"wait": "timedelta64[ns]"}).to_parquet(tmp_path / "a.parquet")
    pl.DataFrame({"wait": waits}).write_parquet(tmp_path / "b.parquet")
    book = openpyxl.Workbook()
    for row in [("wait", "n"), *zip(waits, range(4), strict=True)]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    forms = [frame, pl.DataFrame({"wait": waits}), *sorted(tmp_path.iterdir())]
    for trained in forms:
        assert read(trained)["wait"] == [100_980, 41_400, -90, None]
        assert "seconds in 'wait'" in read.messages
    for new in forms:
        assert read.new(new)["wait"] == [100_980, 41_400, -90, None]


def test_variant_columns_fit_the_warehouse(tmp_path):
    rows = "select i::variant as v, {'a': i}::variant as s, i as y from range(3) t(i)"
    duckdb.execute(f"copy ({rows}) to '{tmp_path / 'v.parquet'}'")
    with Database(tmp_path / "warehouse.duckdb", writable=True) as db:
        create_schema(db)
        read_source(db, tmp_path / "v.parquet", ReadingSettings())
        assert db.rows("from source")[2] == (2, 2, "{'a': 2}", 2)


def workbook(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return path


def test_formulas_that_were_never_calculated_are_named(read, tmp_path):
    rows = [("a", "twice"), *((n, f"=A{n + 2}*2") for n in range(5))]
    path = workbook(tmp_path / "made.xlsx", rows)
    read(path, target="a")
    assert "formulas of 'twice' in made.xlsx were never calculated" in read.messages
    with pytest.raises(WoodduckError, match="never calculated"):
        read(path, target="twice")
    read(workbook(path, [("a", "b"), (1, 2), (3, 4), ("Total", "=SUM(B2:B3)")]), target="b")
    assert "formulas" not in read.messages


def test_dates_that_a_spreadsheet_half_swapped_are_refused(read, tmp_path):
    days = [date(2023, 1, 1) + timedelta(n) for n in range(60)]
    cells = [date(d.year, d.day, d.month) if d.day <= 12 else f"{d:%d/%m/%Y}" for d in days]
    path = workbook(tmp_path / "swapped.xlsx", [("day", "y"), *((cell, 1) for cell in cells)])
    with pytest.raises(WoodduckError, match=r"swapped day and month.*--type day=text"):
        read(path)
    assert read(path, types={"day": "text"})["day"][12] == "13/01/2023"
    # Two sources that were pasted together are no such damage.
    cells = [d if n < 30 else f"{d:%d/%m/%Y}" for n, d in enumerate(days)]
    assert read(workbook(path, [("day", "y"), *((cell, 1) for cell in cells)]))["day"] == days


def test_advice_for_bytes_of_no_encoding_works(read):
    content = ("name,n\n" + "Renée Müller,1\n" * 50).encode("cp1252") + b"a\x81b,2\n"
    with pytest.raises(WoodduckError, match="--encoding latin-1"):
        read(content, encoding="windows-1252")
    assert read(content, encoding="latin-1")["name"][0] == "Renée Müller"
