import random

import pytest

from woodduck.errors import WoodduckError

draw = random.Random(0)
ROWS = [(n + 20, draw.choice(["west", "north"]), draw.choice(["Yes", "No"])) for n in range(40)]
BODY = "".join(f"{age},{area},{again}\n" for age, area, again in ROWS)
AGES, AREAS, ANSWERS = map(list, zip(*ROWS, strict=True))


@pytest.mark.parametrize(
    "extra",
    [
        'How old are you?,Where?,Would you renew?\n"{""Id"":""Q1""}","{""Id"":""Q2""}",{Q3}\n',
        "Open-Ended Response,Response,Response\n",
        ",Response,Response\n",
        ",,Response\n",
        "integer,string,string\nAlter,Gebiet,Wieder\n(years),,\n",
    ],
)
def test_further_header_rows_are_skipped_and_listed(read, extra):
    assert read(f"Q1,Q2,Q3\n{extra}{BODY}", target="Q3") == {"Q1": AGES, "Q2": AREAS, "Q3": ANSWERS}
    assert [line for line, _ in read.skipped] == list(range(2, 2 + extra.count("\n")))
    assert read.new(f"Q1,Q2,Q3\n{extra}{BODY}")["Q1"] == AGES


def test_further_header_of_a_table_with_no_numbers(read):
    body = "".join(f"{area},{again}\n" for _, area, again in ROWS)
    assert read(f"a,b\nResponse,Response\n{body}") == {"a": AREAS, "b": ANSWERS}


@pytest.mark.parametrize("first", ["unknown,west,Yes", "33,south,Maybe", ",west,", "ask,south,No"])
def test_odd_first_row_is_still_data(read, first):
    assert len(read(f"age,area,again\n{first}\n{BODY}")["age"]) == 41


@pytest.mark.parametrize(
    "above",
    ["site,height,zone\nKew,12,UTC\n\n", "Saved: today,,\n,,\n,Kew,Kew\n", "a,b,c\nd,e,f\n"],
)
def test_header_is_the_row_that_has_the_target(read, above):
    assert read(f"{above}age,area,again\n{BODY}", target="again")["again"] == ANSWERS
    assert read.new(f"{above}age,area,again\n{BODY}")["age"] == AGES


def test_a_value_is_not_taken_for_the_target(read):
    with pytest.raises(WoodduckError, match="Target 'Yes' is not a column"):
        read(f"age,area,again\n{BODY}", target="Yes")


def test_stacked_names_are_joined_and_found_by_a_part(read):
    body = "".join(f"2023/1/{n + 1},{n}.5,8,1\n" for n in range(20))
    table = read(f",Kew,Kew,Kew\nday,heat,heat,heat\n,,quality,kind\n{body}", target="heat")
    assert list(table) == ["day", "heat", "heat quality", "heat kind"]
    stacked = ",Kew,Ely,,\nday,heat,heat,rain,wind\n" + body.replace("\n", ",3\n")
    read(stacked, target="Kew")
    assert read.reading.target == "Kew heat"
    with pytest.raises(WoodduckError, match="--target one of 'Kew heat', 'Ely heat'"):
        read(stacked, target="heat")


@pytest.mark.parametrize("separator", ["\t", ",", " "])
def test_rows_names_of_r_get_a_column(read, separator):
    lines = [['"age"', '"area"', '"again"']]
    lines += [[f'"{n}"', str(age), f'"{area}"', again] for n, (age, area, again) in enumerate(ROWS)]
    table = read("".join(separator.join(line) + "\n" for line in lines), target="again")
    assert table == {"rownames": list(range(40)), "age": AGES, "area": AREAS, "again": ANSWERS}


@pytest.mark.parametrize("content", ["id,a,b\n1,2,3,x\n2,3,4,y\n", "n,price\n1,2,5\n2,3,5\n"])
def test_short_header_that_may_mean_something_else_is_refused(read, content):
    with pytest.raises(WoodduckError, match="line 2 has"):
        read(content)


def test_file_with_no_header_names_the_cause_and_its_option_works(read):
    with pytest.raises(WoodduckError, match=r"no header.*--header-row 0.*--target column_3"):
        read(BODY, target="again")
    expected = {"column_1": AGES, "column_2": AREAS, "column_3": ANSWERS}
    assert read(BODY, header_row=0, target="column_3") == expected
    assert read.new(BODY) == expected
    assert read.new("33,west\n", header_row=0) == {"column_1": [33], "column_2": ["west"]}
    read(BODY, header_row=0, target="column_1")
    with pytest.raises(WoodduckError, match="in their places"):
        read.new("west,Yes\n", header_row=0)


def test_further_header_over_tick_boxes(read):
    body = "".join(f"{age},{area},{'Tea' * (age % 2)},{again}\n" for age, area, again in ROWS)
    table = read(f"id,area,drinks,again\n,Response,Tea,Response\n{body}")
    assert table["again"] == ANSWERS


def test_form_above_the_table_is_not_its_header(read):
    form = "Age,Pick an area,again\n33,west,Yes\n\n"
    assert read(f"{form}age,area,again\n{BODY}", target="again")["age"] == AGES


def test_sparse_translations_of_the_header_are_skipped(read):
    body = "".join(f"Land {n},Pays {n},{n},{n % 7},{n % 3}\n" for n in range(40))
    again = "French,nom,un,deux,trois\n,,,mesure,\n" * 3 + ",NOMS,,,\n"
    assert read(f"name,other,a,b,c\n{again}{body}")["a"] == list(range(40))


@pytest.mark.parametrize(
    ("header", "target", "names"),
    [
        (
            "id,Red,,,,Blue,,,\n,first,,second,,first,,second,\n,now,old,now,old,now,old,now,old\n",
            "Red second",
            ["id", "Red first", "Red first old", "Red second", "Red second old", "Blue first"],
        ),
        (
            "id,Theft,,Arson,,Fraud,,Other,\n,,rate,,rate,,rate,,rate\n",
            "Theft",
            ["id", "Theft", "Theft rate", "Arson", "Arson rate"],
        ),
        (
            "id,Work,,Health,,,,School,\nid,,,ill,,well,,,\nid,m,f,m,f,m,f,m,all\n",
            "all",
            ["id", "Work m", "Work f", "Health ill m", "Health ill f", "Health well m"],
        ),
    ],
)
def test_names_take_words_only_from_their_own_groups(read, header, target, names):
    body = "".join(f"{n},1,2,3,4,5,6,7,8\n" for n in range(30))
    assert list(read(header + body, target=target))[: len(names)] == names
