import random
import shlex
from datetime import date, datetime

import pytest

from woodduck.errors import WoodduckError

draw = random.Random(0)
WHOLES = [draw.randint(100, 200_000) for _ in range(200)]
FRACTIONS = [round(draw.uniform(1, 90), 2) for _ in range(200)]


def column(read, values, *, name="x", encoding="utf-8", **settings):
    lines = [f'{n}.5,"{value}"\n' for n, value in enumerate(values)]
    return read((f"n,{name}\n" + "".join(lines)).encode(encoding), **settings)[name]


def advised_types(message):
    """The first --type option in a message, as a shell would pass it."""
    option = shlex.split(message.partition("--type ")[2].replace("'", ""))[0]
    return dict([option.rsplit("=", 1)])


@pytest.mark.parametrize(
    "spelling",
    ["Ł{:,}", "Â£{:,}", "Ј{}", "{} Ђ", "RM{:,}", "R {:,}", "${}/hr", "{} sq ft", "{} m2", "{}円"],
)
def test_one_constant_sign_is_a_unit_whatever_it_is(read, spelling):
    assert column(read, map(spelling.format, WHOLES)) == WHOLES


@pytest.mark.parametrize("sign", "£¥€")
@pytest.mark.parametrize(("trained", "new"), [("cp1252", "utf-8"), ("utf-8", "cp1252")])
def test_sign_that_was_decoded_wrongly_still_reads(read, sign, trained, new):
    assert column(read, [f"{sign}{n:,}" for n in WHOLES], encoding=trained) == WHOLES
    assert read.new(f"x\n{sign}7\n-{sign}8\n".encode(new)) == {"x": [7, -8]}


@pytest.mark.parametrize("odd", ["00", "007", "12o5", "5a", "R12", "tbc", "1" * 20, "2024-01-01"])
@pytest.mark.parametrize("spelling", ["{}", "{:,} km"])
def test_a_few_odd_cells_never_retype_a_column(read, spelling, odd):
    values = column(read, [spelling.format(n) for n in WHOLES] + [odd])
    assert values[:-1] == WHOLES
    assert values[-1] is not None or repr(odd) in read.messages


def test_a_slip_among_few_numbers_is_missing(read):
    assert column(read, [1, 2, 3] * 20 + ["x"]) == [1, 2, 3] * 20 + [None]


@pytest.mark.parametrize(
    ("written", "values"),
    [
        ([" $ -   ", " $1.50 ", " $(2.00)", "-"], [0, 1.5, -2, None]),
        (["-   €", "1,50 €", "£-"], [0, 1.5, 0]),
        ([" -   ", " 1,200.50 "], [0, 1200.5]),
        (["1.2K", "950", "3M", "2k"], [1200, 950, 3e6, 2000]),
        (["€110.5M", "€565K", "€0"], [110.5e6, 565e3, 0]),
        (["１２", "３．５", "－４"], [12, 3.5, -4]),
        (["1st", "2nd", "3rd", *(f"{n}th" for n in range(4, 20))], list(range(1, 20))),
        (["1 year", *(f"{n} years" for n in range(2, 30))], list(range(1, 30))),
        (["1h 45m", "45m", "2h", "0", "1 hr, 5 mins"], [6300, 2700, 7200, 0, 3900]),
        (["1 day, 4:03:00", "0:00:01.5", "-1 days +23:00:00"], [100_980, 1.5, -3600]),
        (["PT1H30M", "P1DT2H", "PT0.5S"], [5400, 93_600, 0.5]),
        (["59:30", "1:02:10", "1:23.4"], [3570, 3730, 83.4]),
        (["1時間45分", "30分"], [6300, 1800]),
    ],
)
def test_more_spellings_give_their_values(read, written, values):
    assert column(read, written) == pytest.approx(values)
    assert read.new(f'x\n"{written[0]}"\n') == {"x": pytest.approx(values[:1])}


def test_duration_of_two_parts_says_how_it_was_read_and_the_option_changes_it(read):
    assert column(read, ["3:45", "4:10"], name="duration") == [13_500, 15_000]
    assert "--type COL=m:ss" in read.messages
    assert column(read, ["3:45", "4:10"], types={"x": "m:ss"}) == [225, 250]


@pytest.mark.parametrize("bound", ["<0.5", "< 0.5", "≤0.5", "<=0.5", ">0.5", "0.5+"])
@pytest.mark.parametrize("rows", [1, 300])
def test_numbers_with_bounds_are_numbers(read, bound, rows):
    assert column(read, FRACTIONS + [bound] * rows, target="x") == FRACTIONS + [0.5] * rows
    [finding] = read.reading.findings
    assert finding.warning
    assert f"{bound!r} as 0.5" in finding.message


def test_a_common_word_among_many_numbers_is_missing_but_stops_a_target(read):
    written = FRACTIONS + ["trace"] * 60
    assert column(read, written) == FRACTIONS + [None] * 60
    assert "60 values of 'x'" in read.messages
    with pytest.raises(
        WoodduckError, match=r"76% of its values read as numbers, but not 'trace'"
    ) as stop:
        column(read, written, target="x")
    assert (
        column(read, written, target="x", types=advised_types(str(stop.value)))[0] == FRACTIONS[0]
    )
    assert column(read, written, target="x", types={"x": "text"})[-1] == "trace"


@pytest.mark.parametrize(
    ("written", "obstacle", "first"),
    [
        ([*WHOLES, *(f"see {n}b" for n in range(30))], "see 0b", WHOLES[0]),
        ([f"{n} kg" for n in WHOLES] + [f"{n} lb" for n in range(30)], "0 lb", WHOLES[0]),
        ([f"{n:07}" for n in WHOLES], f"{min(WHOLES):07}", WHOLES[0]),
        ([*range(1000, 1100), "R1003"], "R1003", 1000),
        (["0", "1", "2"] * 10 + ["3+"], "3+", 0),
        (["12 months", "36 months", "60 months"], "12 months", 12),
        ([f"{n}h 5m" for n in range(1, 40)] + list("abcdef"), "a", 3900),
        (["2024-01-31"] * 30 + ["soon", "later", "2024-13-45"], "2024-13-45", date(2024, 1, 31)),
        (["Jan-05", "Feb-06", "Mar-07"], "Feb-06", date(2005, 1, 1)),
    ],
)
def test_column_that_is_nearly_numbers_says_why_not_and_the_advice_works(
    read, written, obstacle, first
):
    name = "my column"
    assert column(read, written, name=name) == list(map(str, written))
    assert repr(obstacle) in read.messages
    assert column(read, written, name=name, types=advised_types(read.messages))[0] == first


@pytest.mark.parametrize(
    "written",
    [
        ["<=50K", ">50K"],
        ["A12", "B7", "C9"],
        ["10-20", "20-30"],
        ["S01E01", "S01E02"],
        ["E11.9", "E10.1"],
        ["1991-1992", "1993-1999"],
    ],
)
def test_plain_labels_get_no_remark(read, written):
    assert column(read, written) == written
    assert not read.messages


@pytest.mark.parametrize("answers", [["1,3", "2", "2,3", "1,2", "3"], ["1,2,4", "3", "2,4"]])
def test_lists_of_choices_are_no_decimals(read, answers):
    assert column(read, answers) == answers
    assert "lists of choices" in read.messages


@pytest.mark.parametrize("written", [["1,5", "2,5", "5"], ["1,7", "1,8"], ["2,2", "1,2", "2,1"]])
def test_decimal_commas_beside_points_stay_numbers(read, written):
    assert column(read, written) == [float(value.replace(",", ".")) for value in written]


def test_full_width_text_is_its_plain_form(read):
    assert read("Ｑ１\nＹｅｓ\nYes\nＮｏ\n", target="Q1") == {"Ｑ１": ["Yes", "Yes", "No"]}
    assert read.new("q1\nｙｅｓ\n") == {"Ｑ１": ["Yes"]}
    assert column(read, ["２０２４／０１／３１"]) == [date(2024, 1, 31)]


def short_dates(years):
    return [f"25/03/{year % 100:02}" for year in years]


@pytest.mark.parametrize(
    ("name", "years"),
    [
        ("born", range(1935, 2010)),
        ("DateOfBirth", range(1940, 1960)),
        ("hired", range(1958, 2020)),
        ("due", range(2045, 2060)),
        ("x", range(2020, 2060)),
    ],
)
def test_two_digit_years_fall_in_their_century(read, name, years):
    assert [day.year for day in column(read, short_dates(years), name=name)] == list(years)
    assert read.new(f"{name}\n{short_dates(years)[0]}\n")[name][0].year == years[0]


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%m/%d/%Y"])
def test_order_is_settled_by_regularity_or_by_a_neighbour(read, spelling):
    months = [date(year, month, 1) for year in (2022, 2023) for month in range(1, 13)]
    assert column(read, [day.strftime(spelling) for day in months]) == months
    for header, part in [("Month Number", "%m"), ("mes", "%B"), ("day", "%d")]:
        lines = [day.strftime(f"{spelling},{part}\n") for day in months[:5]]
        assert read(f"x,{header}\n" + "".join(lines))["x"] == months[:5]
    with pytest.raises(WoodduckError, match="--date-order"):
        column(read, [day.strftime(spelling) for day in months[:12]])


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("2024/7", date(2024, 7, 1)),
        ("07/2024", date(2024, 7, 1)),
        ("2024Q3", date(2024, 7, 1)),
        ("Q4 2024", date(2024, 10, 1)),
        ("2024年7月", date(2024, 7, 1)),
        ("Jul-24", date(2024, 7, 1)),
        ("2024-W27", date(2024, 7, 1)),
        ("Mon Jul 01 10:00:00 +0100 2024", datetime(2024, 7, 1, 9)),
    ],
)
def test_rarer_spellings_of_dates(read, written, value):
    assert column(read, [written]) == [value]
    assert read.new(f"x\n{written}\n") == {"x": [value]}


def test_any_other_spelling_is_read_by_its_format(read):
    assert column(read, ["2024|31|01"], types={"x": "%Y|%d|%m"}) == [date(2024, 1, 31)]
    with pytest.raises(WoodduckError, match="no date format"):
        column(read, ["1"], types={"x": "%Q"})
