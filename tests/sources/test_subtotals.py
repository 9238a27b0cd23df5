import random

import pandas as pd
import pytest


def blocks(seed, count=6, sizes=(1, 9)):
    draw = random.Random(seed)
    return [
        [round(draw.uniform(5, 90), 2) for _ in range(draw.randint(*sizes))] for _ in range(count)
    ]


def sheet(groups, label, *, above=False):
    lines = []
    for n, amounts in enumerate(groups):
        rows = [f"Shop {n},2024-01-{day + 1:02},{amount}" for day, amount in enumerate(amounts)]
        total = [f"{label.format(f'Shop {n}')},{sum(amounts):.2f}"]
        lines += total + rows if above else rows + total
    return lines


def table(lines):
    return "shop,day,sales\n" + "\n".join(lines) + "\n"


@pytest.mark.parametrize("above", [False, True])
@pytest.mark.parametrize(
    "label", ["{} Total,", "Zwischensumme,", ",", "{},", "{}小計,", "Итого {},", "{},yhteensä"]
)
def test_subtotals_are_skipped_and_listed_in_any_language(read, label, above):
    for seed in range(3):
        groups = blocks(seed)
        lines = sheet(groups, label, above=above)
        grand = f"Kaikki,x,{sum(map(sum, groups)):.2f}"
        lines = [grand, *lines] if above else [*lines, grand]
        assert read(table(lines))["sales"] == [amount for block in groups for amount in block]
        assert read.reading.types["day"] == "DATE"
        numbered = enumerate(lines, 2)
        assert [line for line, _ in read.skipped] == [
            n for n, text in numbered if "2024" not in text
        ]


def test_totals_of_totals_go_too(read):
    regions = [blocks(seed, 3, (2, 5)) for seed in range(3)]
    lines = []
    for groups in regions:
        lines += [*sheet(groups, "{} Total,"), f"Region,all,{sum(map(sum, groups)):.2f}"]
    assert len(read(table(lines))["sales"]) == sum(len(block) for r in regions for block in r)


def test_row_that_only_shares_the_word_stays(read):
    groups = blocks(1, 12, (4, 9))
    lines = sheet(groups, "{} Total,")
    lines[-3] = lines[-3].replace("Shop 11", "Total Energies")
    assert len(read(table(lines))["sales"]) == sum(map(len, groups))


def test_lone_total_needs_no_known_word(read):
    [amounts] = blocks(0, 1, (30, 30))
    assert read(table(sheet([amounts], "Yhteensä,")))["sales"] == amounts


def test_frames_and_long_files_lose_their_subtotals_too(read):
    groups = blocks(0, 3000, (5, 9))
    rows = [
        (shop, v)
        for n, b in enumerate(groups)
        for shop, v in [*((n, v) for v in b), (None, sum(b))]
    ]
    assert len(read(pd.DataFrame(rows, columns=["shop", "y"]))["y"]) == sum(map(len, groups))


@pytest.mark.parametrize("rows", [8, 15, 200])
def test_small_counts_that_add_up_by_chance_are_data(read, rows):
    for seed in range(12):
        draw = random.Random(seed)
        lines = [
            f"{draw.choice(['a', 'b', 'c', ''])},{draw.randint(0, 3)},{draw.randint(1, 6)}"
            for _ in range(rows)
        ]
        assert len(read(table(lines))["sales"]) == rows
    assert len(read(table(["a,x,1", "b,y,2", "c,z,3"] * rows))["sales"]) == 3 * rows


@pytest.mark.parametrize(("code", "gap"), [("99", []), ("{}", [""])])
def test_subtotals_marked_only_by_a_code_or_a_blank_line(read, code, gap):
    groups, lines = blocks(2, sizes=(3, 9)), []
    for n, amounts in enumerate(groups):
        lines += [f"{n},{day},{amount}" for day, amount in enumerate(amounts)]
        lines += [f"{n},{code.format(n)},{sum(amounts):.2f}", *gap]
    lines.append(f"7,7,{sum(map(sum, groups)):.2f}")
    assert read(table(lines))["sales"] == [amount for block in groups for amount in block]
