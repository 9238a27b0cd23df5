import math
import random
from datetime import date, datetime, time

import pytest

from woodduck.errors import WoodduckError


def column(read, values, *, name="x", separator=",", **settings):
    lines = [f'{n}{separator}"{value}"\n' for n, value in enumerate(values)]
    return read(f"n{separator}{name}\n" + "".join(lines), **settings)[name]


@pytest.mark.parametrize(
    ("written", "values", "type"),
    [
        (["1", " 2 ", "NA"], [1, 2, None], "BIGINT"),
        (["1.0", "2.0"], [1, 2], "DOUBLE"),
        (["3.5", "4.1", "n/a", "-", "#DIV/0!"], [3.5, 4.1, None, None, None], "DOUBLE"),
        (["1", "inf", "-Infinity"], [1, math.inf, -math.inf], "DOUBLE"),
        (["1,234", "12"], [1234, 12], "BIGINT"),
        (["1.234,5", "2,5", "1.000"], [1234.5, 2.5, 1000], "DOUBLE"),
        (["1\u202f234,5", "1'000", "−2", "3-", "１２"], [1234.5, 1000, -2, -3, 12], "DOUBLE"),
        (["$1,200.50", "($3.00)", "-$4"], [1200.5, -3, -4], "DOUBLE"),
        (["12,5 €", "3 €"], [12.5, 3], "DOUBLE"),
        (["12%", "0.7 %"], [0.12, 0.007], "DOUBLE"),
        ([f"{n} kg" for n in range(20)], list(range(20)), "BIGINT"),
        (["31/01/2024", "01/02/2024"], [date(2024, 1, 31), date(2024, 2, 1)], "DATE"),
        (["1/31/24", "1/2/24"], [date(2024, 1, 31), date(2024, 1, 2)], "DATE"),
        (["01.02.2024"], [date(2024, 2, 1)], "DATE"),
        (["31 Jan 2024", "January 31st, 2024", "2024年1月31日"], [date(2024, 1, 31)] * 3, "DATE"),
        (["1/31/2024 1:05 PM"], [datetime(2024, 1, 31, 13, 5)], "TIMESTAMP"),
        (["9:05", "1:05 pm"], [time(9, 5), time(13, 5)], "TIME"),
        (["None", " Brick\t", "NA", "?"], ["None", "Brick", None, None], "VARCHAR"),
        (["Köln", "KÖLN", "Ko\u0308ln", "Köln"], ["Köln"] * 4, "VARCHAR"),
        (["O'Hare", "O’Hare", "O'Hare"], ["O'Hare"] * 3, "VARCHAR"),
    ],
)
def test_spellings_give_their_values(read, written, values, type):
    assert column(read, written) == values
    assert read.reading.types["x"] == type


@pytest.mark.parametrize(
    "written",
    [
        ["1001", "1002", "R1003"],
        [*map(str, range(1000, 1100)), "R1003"],
        ["Yes", "No"],
        ["true", "false"],
        ["01234", "12345"],
        ["12345678901234567890", "12345678901234567891"],
        ["1_000", "0x1F"],
        ["US", "NA", "DE"],
        ["36 months", "60 months"],
        ["$5", "€6"],
        ["0", "1", "2"] * 10 + ["3+"],
        ["1.2.10", "1.2.11"],
        ["99-99-1234", "98-98-1234"],
    ],
)
def test_labels_and_codes_stay_as_written(read, written):
    assert column(read, written) == written


def test_type_comes_from_the_whole_file(read):
    assert column(read, [*range(25_000), "2.6"])[-1] == 2.6
    assert column(read, [*range(25_000), *(f"0{n}" for n in range(2000))])[-1] == "01999"
    assert column(read, ["2024-01-01"] * 25_000 + ["2024-01-01 09:00"])[-1].hour == 9


def test_stray_values_are_counted(read):
    values = column(read, [f"{n}.5" for n in range(40)] + ["about 3"], target="x")
    assert values[-2:] == [39.5, None]
    assert read.db.rows("select name, rows, examples from unconverted_values")[-1] == (
        "x",
        1,
        ["about 3"],
    )
    assert [finding.warning for finding in read.reading.findings] == [True]


def test_offsets_become_utc_and_bare_times_stay(read):
    written = ["2024-01-01T09:00+02:00", "2024-01-01 09:00:00-0530", "2024-01-01 09:00", ""]
    clocks = [value and value.time() for value in column(read, written)]
    assert clocks == [time(7), time(14, 30), time(9), None]


def test_ambiguous_dates_name_the_option(read):
    with pytest.raises(WoodduckError, match=r"'x' .* '01/02/2024'.* --date-order"):
        column(read, ["01/02/2024", "03/04/2024"])
    assert column(read, ["01/02/2024"], date_order="month-first") == [date(2024, 1, 2)]
    assert read("a,b\n01/02/2024,31/01/2024\n")["a"] == [date(2024, 2, 1)]


def test_ambiguous_numbers_name_the_option(read):
    with pytest.raises(WoodduckError, match=r"'x' .* '1.234'.* --decimal"):
        column(read, ["1.234", "12.500"], separator=";")
    assert column(read, ["1.234"], separator=";", decimal="comma") == [1234]
    assert column(read, ["1.234"]) == [1.234]
    assert read("a;b\n1.234;2,5\n")["a"] == [1234]


def test_day_numbers_need_a_name_or_a_setting(read):
    assert column(read, ["45322"]) == [45322]
    assert column(read, ["45322"], name="Order Date") == [date(2024, 1, 31)]
    assert column(read, ["20240131"], types={"x": "date"}) == [date(2024, 1, 31)]


def test_users_can_set_a_type(read):
    assert column(read, ["1", "2"], types={"X": "text"}) == ["1", "2"]
    assert column(read, ["a", "A"], types={"x": "text"}) == ["a", "A"]
    assert column(read, ["007", "x"], types={"x": "number"}) == [7, None]
    with pytest.raises(WoodduckError, match="rounds nothing"):
        column(read, ["2.6"], types={"x": "integer"})


@pytest.mark.parametrize("marks", [",.", ".,", " ,", "'."])
def test_any_amounts_survive_any_marks(read, marks):
    draw = random.Random(0)
    amounts = [round(draw.uniform(-1, 1) * 10 ** draw.randint(0, 9), 2) for _ in range(300)]
    written = [f"{amount:,}".translate(str.maketrans(",.", marks)) for amount in amounts]
    assert column(read, written, separator=";") == amounts


def test_times_written_with_dots(read):
    body = "".join(f"{hour:02}.30.00,1\n" for hour in range(24))
    times = [time(hour, 30) for hour in range(24)]
    assert read(f"Time,n\n{body}")["Time"] == times
    read(f"Ora,n\n{body}")
    assert "--type Ora=time" in read.messages
    assert read(f"Ora,n\n{body}", types={"Ora": "time"})["Ora"] == times


def test_forced_type_that_converts_hardly_anything_warns(read):
    read("a,n\nred,1\nblue,2\n09:00,3\n", types={"a": "time"})
    assert [found.columns for found in read.reading.findings if found.warning] == [("a",)]
