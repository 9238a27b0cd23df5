import csv
import gzip
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from woodduck.errors import WoodduckError
from woodduck.sources.grid import data_rows

HEADER = "city,price,units\n"
BODY = 'Zürich,1.5,3\n"Paris, TX",2.25,4\nKöln,3.5,5\nSão Paulo,4.5,6\n'
CLEAN = HEADER + BODY
VALUES = {
    "city": ["Zürich", "Paris, TX", "Köln", "São Paulo"],
    "price": [1.5, 2.25, 3.5, 4.5],
    "units": [3, 4, 5, 6],
}
quick = settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\n", 2),
        CLEAN.replace("\n", ",\n"),
        HEADER + BODY.replace("\n", ",\n"),
        CLEAN.replace(",", ";").replace("; TX", ", TX").replace(".", ","),
        "sep=|\n" + CLEAN.replace(",", "|").replace("| TX", ", TX"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        gzip.compress(CLEAN.encode()),
    ],
)
def test_resaved_file_gives_the_clean_values(read, content):
    assert read(content) == VALUES


@pytest.mark.parametrize(
    ("content", "skipped"),
    [
        ("Sales,,\n,,\n" + CLEAN, [(1, "above the header"), (2, "blank")]),
        ("Exported:,2024-01-01\n" + CLEAN, [(1, "above the header")]),
        (",Sales,\n" + CLEAN, [(1, "above the header")]),
        (HEADER + ",EUR,\n" + BODY, [(2, "units")]),
        (CLEAN.replace("Köln", "\n  \nKöln"), [(4, "blank")]),
        (CLEAN.replace("Köln", ",,\nKöln"), [(4, "blank")]),
        (CLEAN.replace("Köln", HEADER + "Köln"), [(4, "repeated header")]),
        (CLEAN + "Total,11.75,18\nSource: our shop\n", [(6, "total"), (7, "note")]),
        (CLEAN + "\nMade by,Ann\n(4 rows)\n", [(6, "blank"), (7, "note"), (8, "note")]),
    ],
)
def test_lines_around_the_table_are_listed_with_a_reason(read, content, skipped):
    assert read(content) == VALUES
    assert read.skipped == skipped


def test_rows_that_only_look_like_notes_or_totals_are_kept(read):
    assert read("sex,n\nMale,1\nTotal,1\n#2,2\nTotal,2\n")["n"] == [1, 1, 2, 2]
    assert read("id,a,b\nA0,none given,refused\nA1,1,2\nA2,3,4\n")["id"][0] == "A0"
    assert read("text,y\nRe: hello,1\nRe: bye,\n")["y"] == [1, None]
    assert read("id,a,b\nA1,1,2\nA2,3,4\nA3,,\n")["id"] == ["A1", "A2", "A3"]


def test_large_file_is_read_without_holding_its_text(read, monkeypatch):
    monkeypatch.setattr(data_rows, "_MOST_HELD_BYTES", 0)
    assert read(CLEAN) == read(CLEAN + "\n") == VALUES
    assert read("rowid,a\n7,1\n")["rowid"] == [7]
    read(CLEAN)
    assert read.new("units\n2.0\nNA\n") == {"units": [2, None]}


@pytest.mark.parametrize("first", [3, 100])
def test_rows_that_gain_a_field_are_refused_at_the_first(read, first):
    with pytest.raises(WoodduckError, match=f"line {first} has 3 fields, but the header in line 1"):
        read("a,b\n" + "1,2\n" * (first - 2) + "1,2,3\n" * 200)


def test_number_headers_and_one_column_of_decimal_commas(read):
    assert read("2021,2022\n1,2\n") == {"2021": [1], "2022": [2]}
    assert read("x\n1,5\n2,5\n") == {"x": [1.5, 2.5]}


def test_quotes_as_databases_write_them(read):
    assert read('a,b\n"say \\"hi\\"",1\n')["a"] == ['say "hi"']
    assert read('a\tb\n"Big" Al\t1\nBo\t2\n')["a"] == ['"Big" Al', "Bo"]


def test_settings_override_what_is_found(read):
    content = "x y\nä b\n1 2\n".encode("cp850")
    assert read(content, encoding="cp850", separator="space", header_row=2) == {"ä": [1], "b": [2]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (HEADER, "no rows"),
        (CLEAN + "Rome,5\n", "line 6 has 2 fields"),
        ('a,b\n1,"open\n2,3\n', "line 2: a quote is left open"),
        (bytes(range(128)) * 4, "not a table"),
        (gzip.compress(CLEAN.encode())[:-9], "cut short"),
        (b"PAR1\x15 and no more", "can't be read"),
        (b"PK\3\4 and no more", "cut short"),
        (b"\xd0\xcf\x11\xe0 and no more", "can't be read as a workbook"),
        (",".join(f"c{n}" for n in range(5001)) + "\n", "limit is 5,000"),
        ("a,b\n1," + "x" * 2_200_000 + "\n", "line 2: this row is over the limit"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_unreadable_file_gets_a_message(read, content, message):
    with pytest.raises(WoodduckError, match=message):
        read(content)


def test_awkward_names_are_kept_and_duplicates_renamed(read):
    table = read('mass [kg],"a""b",it\'s,select,価格,cost,COST,cost_2,_row,\n' + "1," * 9 + "1\n")
    assert list(table) == [
        *["mass [kg]", 'a"b', "it's", "select", "価格"],
        *["cost", "COST_3", "cost_2", "_row_2", "column_10"],
    ]
    assert "'COST_3', '_row_2'" in read.messages


def test_target_is_found_in_any_case_or_explained(read):
    read(CLEAN, target="PRICE")
    assert read.reading.target == "price"
    with pytest.raises(WoodduckError, match="Did you mean 'price'"):
        read(CLEAN, target="prise")
    with pytest.raises(WoodduckError, match=r"ambiguous: 2 columns .* one of 'cost_1', 'COST_2'"):
        read("cost,COST\n1,2\n", target="cost")
    for offered, name in [("cost_1", "cost"), ("COST_2", "COST_2")]:
        read("cost,COST\n1,2\n", target=offered)
        assert read.reading.target == name


@quick
@given(
    words=st.lists(st.text("ab,;'\"#\n\\ é", max_size=6), min_size=1, max_size=6),
    separator=st.sampled_from(",;\t|"),
    line_end=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_written_table_comes_back(read, words, separator, line_end, quoting):
    texts = [f"<{word}>" for word in words]
    file = io.StringIO()
    writer = csv.writer(file, delimiter=separator, lineterminator=line_end, quoting=quoting)
    writer.writerows([("n", "text"), *enumerate(texts)])
    assert read(file.getvalue()) == {"n": list(range(len(texts))), "text": texts}


@quick
@given(st.binary(max_size=40) | st.text('a1,;"\n\r .-/\0', max_size=40))
def test_any_bytes_give_a_table_or_a_message(read, content):
    try:
        outcome = read(content)
    except WoodduckError as error:
        outcome = "table.csv" in str(error)
    assert outcome


SHOPS = "shop,kind,area,price,units\n" + "".join(
    f"Shop {n},{'ab'[n % 2]},{'xyz'[n % 3]},{n % 7}.5,{n % 5}\n" for n in range(30)
)


def warnings(read):
    return " ".join(found.message for found in read.reading.findings if found.warning)


@pytest.mark.parametrize(
    "notes",
    [
        "\nprice: in euros\nunits: boxes (0 = none, 1 = one, 2 = two)\n\nShops Ltd, 2001-2025\n",
        "\nFootnotes:,,,,\n" + "".join(f"{n},Without tax,,,\n" for n in range(70)),
    ],
    ids=["legend", "footnotes"],
)
def test_block_of_notes_at_the_end_is_skipped(read, notes):
    assert read(SHOPS + notes) == read(SHOPS)


@pytest.mark.parametrize(
    ("tail", "labels"),
    [
        ("\nEurope,a,x,2.5,3\nWorld,b,y,3.5,2\n", ["Europe", "World"]),
        ("Goal,,,9.5,4\nMedian,,,3.5,2\n", ["Goal", "Median"]),
        ("\nKew,,,,\nEly,,,,\n", ["Kew", "Ely"]),
    ],
)
def test_last_rows_that_may_be_summaries_are_kept_and_named(read, tail, labels):
    assert read(SHOPS + tail)["shop"][30:] == labels
    assert ", ".join(map(repr, labels)) in warnings(read)
    read(SHOPS + "Shop 30,,x,1.5,2\n")
    assert not warnings(read)


def test_lines_that_often_end_early_are_padded(read):
    table = read("shop,price,units\nA,1,2\n" + "B,3\n" * 20 + "C\n")
    assert table["shop"][-1] == "C"
    assert table["units"] == [2] + [None] * 21
    assert "21 lines of table.csv end early" in warnings(read)


def test_lines_that_are_broken_in_two_are_not_padded(read):
    with pytest.raises(WoodduckError, match="line 33 has 4 fields"):
        read(SHOPS + "Shop,a\nb,x,1.5,2\n" * 5 + "Shop,a,x,1.5,2\n")
