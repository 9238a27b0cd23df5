"""A report can be e-mailed: it names nobody, and can be kept from showing single rows."""

import html
import lzma
import re
import shutil
import subprocess
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import woodduck
from reporting.people import EMAILS, FAMILY, LOGINS, NAMES, PHONES, named_in
from tables import TREE, homes, write_study
from woodduck.errors import WoodduckError
from woodduck.reporting.rows import FindingRow
from woodduck.reporting.run import RunFacts
from woodduck.sqltext import literal
from woodduck.warehouse import documented_tables

ROWS = 600
FORMAT_1 = Path(__file__).parents[1] / "fixtures/format_1/regression/warehouse.duckdb.xz"
TOWNS = ["Leeds", "Victoria", "Lyon"]


def markup(folder):
    return html.unescape((folder / "report.html").read_text(encoding="utf-8"))


def masked(run):
    return set(run.query("select name from masked_columns")["name"])


def visits(rows=ROWS, seed=0):
    """The outcome follows the patient, the telephone number and the town."""
    random = np.random.default_rng(seed)
    who, town = np.arange(rows) % len(NAMES), random.choice(TOWNS, rows)
    random.shuffle(who)
    phone = random.integers(6_100_000_000, 6_900_000_000, rows)
    load = 6 * np.sin(who) + 9 * (phone > 6_500_000_000) + 4 * (town == "Lyon")
    return pd.DataFrame(
        {
            "col1": np.array(NAMES)[who],
            "login": [f"{LOGINS[k]}{n}" for n, k in enumerate(who)],
            "mobile": phone,
            "dob": pd.Timestamp("1950-01-01")
            + pd.to_timedelta(random.integers(15e3, size=rows), "D"),
            "nurse": NAMES[3],
            "town": town,
            "load": (50 + load + random.normal(size=rows)).round(2),
        }
    )


@pytest.fixture(scope="module")
def clinic(tmp_path_factory):
    new = visits(80, seed=1).drop(columns="load")
    new = new.assign(col1="Wanda Strangeways", mobile=7_123_456_789)
    out = tmp_path_factory.mktemp("clinic")
    return woodduck.run(visits(), target="load", predict=new, effort="quick", out=out)


def in_format_1(run, folder):
    """Copy a run, less the tables and columns that a stored run of the first format lacks."""
    older, first = shutil.copytree(run.folder, folder / "older"), folder / "first.duckdb"
    first.write_bytes(lzma.decompress(FORMAT_1.read_bytes()))
    with duckdb.connect(first) as db:
        had = set(db.sql("select table_name, column_name from duckdb_columns()").fetchall())
    with duckdb.connect(older / "warehouse.duckdb") as db:
        for table in documented_tables():
            new = [column for column in table.columns if (table.name, column) not in had]
            if len(new) == len(table.columns):
                db.execute(f"drop table {table.name}")
                continue
            for column in new:
                db.execute(f'alter table {table.name} drop "{column}"')
        db.execute("update run_info set format = 1")
    return older


def assert_names_nobody(text):
    assert named_in(text) == []
    assert "Strangeways" not in text
    assert not re.search(r"\b[67],?\d{3},?\d{3},?\d{3}\b|\b6\.\d+B", text)
    assert not re.search(r"19[5-9]\d-\d\d-\d\d|\d [A-Z]\w\w\s19[5-9]\d", text)


def test_the_html_names_nobody_and_still_names_places(clinic, page_text):
    assert_names_nobody(markup(clinic.folder))
    text = page_text(clinic)
    assert masked(clinic) == {"col1", "login", "mobile", "dob", "nurse"}
    assert re.search(r"Masked columns .* col1 names login logins mobile telephone numbers", text)
    assert re.search(r"col1 is col1 \d+", text)
    assert "mobile is at most a masked value" in text
    assert "It is constant: nurse 1 in every" in text
    assert "_row" in text.partition("The largest errors")[2]
    assert "Lyon" in text


def test_the_pdf_names_nobody(clinic, require_program):
    command = [require_program("pdftotext"), clinic.folder / "report.pdf", "-"]
    text = subprocess.run(command, capture_output=True, check=True, text=True).stdout
    assert "Masked columns" in text
    assert_names_nobody(text)


def test_the_warehouse_keeps_everything_and_maps_every_alias_back(clinic, page_text):
    aliases = clinic.query("select alias, value from masked_values where name = 'col1'")
    back = dict(zip(aliases["alias"], aliases["value"], strict=True))
    assert set(back.values()) == {*NAMES, "Wanda Strangeways"}
    assert set(re.findall(r"col1 \d+(?! values)\b", page_text(clinic))) <= set(back)
    assert "Wanda Strangeways" in (clinic.folder / "predictions.csv").read_text(encoding="utf-8")
    in_order = [back[f"col1 {n + 1}"] for n in range(len(NAMES))]
    assert abs(np.corrcoef(np.argsort(in_order), range(len(NAMES)))[0, 1]) < 0.5


def test_render_gives_the_same_aliases_and_masks_an_older_run(clinic, tmp_path):
    clinic.render(tmp_path / "again", pdf=False)
    assert markup(tmp_path / "again") == markup(clinic.folder)
    older = in_format_1(clinic, tmp_path)
    woodduck.render(older, tmp_path / "drawn", pdf=False)
    assert "Masked columns" in markup(tmp_path / "drawn")
    assert_names_nobody(markup(tmp_path / "drawn"))


def test_no_quoted_value_of_a_masked_column_survives_in_a_stored_sentence(clinic):
    with clinic.warehouse() as db:
        run = RunFacts(db)

        @given(st.lists(st.text("ab .,'\"\\\n東()"), min_size=1, max_size=3))
        def check(middles):
            values = ", ".join(repr(f"Qq{middle}Zz") for middle in middles)
            message = f"col1 isn't as it was ({values}). Nor is town ('Metz')."
            [row] = run.table(
                FindingRow,
                f"(select '' as kind, [] as columns, {literal(message)} as message, true as warning)",
            )
            assert re.fullmatch(
                r"col1 isn't as it was \((col1 \d+(, )?)+\)\. .*'Metz'\)\.", row.message
            )

        check()


def test_private_and_public_overrule_the_guess(fit, page_text):
    run = fit(visits()[["col1", "town", "load"]], target="load", private="TOWN", public=["Col1"])
    assert masked(run) == {"town"}
    assert named_in(page_text(run))
    assert not any(town in markup(run.folder) for town in TOWNS)


@pytest.mark.parametrize(
    ("lists", "message"),
    [
        ({"private": "distrct"}, "private names 'distrct'.* Did you mean 'district'"),
        ({"private": "age", "public": "AGE"}, "both name 'age'"),
    ],
)
def test_a_faulty_list_is_refused(fit, lists, message):
    with pytest.raises(WoodduckError, match=message):
        fit(homes(), target="price", **lists)


def test_classes_that_are_people_get_aliases(fit, page_text):
    random = np.random.default_rng(2)
    who = np.append(random.integers(3, size=248), [3, 3])
    queue = [f"q{k}" for k in who * 20 + random.integers(40, size=len(who))]
    table = pd.DataFrame({"queue": queue, "assignee": np.array(NAMES[::11])[who]})
    models = [{"name": "tree", "estimator": "DecisionTreeClassifier", "params": {"max_depth": 3}}]
    run = fit(table, target="assignee", split="random", models=models)
    assert "queue_effect_masked" in page_text(run)
    assert re.search(r"Too rare to score.*: assignee \d", page_text(run))
    assert named_in(markup(run.folder)) == []


def test_words_of_names_and_contacts_in_free_text_are_masked(fit, page_text):
    random = np.random.default_rng(3)
    rich, urgent, mailed = random.random((3, ROWS)) < 0.3
    filler = [" ".join(f"w{k}" for k in random.integers(400, size=7)) for _ in range(ROWS)]
    letters = ["".join(random.choice(list("bcdfg"), 7)).title() for _ in range(ROWS)]
    table = pd.DataFrame(
        {
            "customer": [
                f"{w} {FAMILY[0] if r else FAMILY[1]}" for w, r in zip(letters, rich, strict=True)
            ],
            "note": [
                text + " urgent" * u + f" write to {EMAILS[25]} or 0{PHONES[0]}" * m
                for text, u, m in zip(filler, urgent.tolist(), mailed.tolist(), strict=True)
            ],
            "y": 9 * rich + 5 * urgent + 7 * mailed + random.normal(size=ROWS),
        }
    )
    run = fit(table, target="y")
    assert masked(run) == {"customer"}
    assert "note has “urgent”" in page_text(run)
    assert named_in(markup(run.folder)) == []
    assert str(PHONES[0]) not in markup(run.folder)


def test_a_study_s_sql_is_masked_but_what_it_asks_to_see_is_shown(fit, page_text, tmp_path):
    features = f"""-- Ask {NAMES[0]} or {EMAILS[0]} about this.
        select _row, split_part(col1, ' ', 2) as family, col1 like '%Oyelowe' as is_oyelowe,
            if(col1 = '{NAMES[1]}', 'flagged', 'plain') as watch, mobile // 10 as prefix
        from source"""
    table = visits()[["col1", "mobile", "load"]]
    table["load"] += 30 * table.col1.str.contains("Zorvath") + 60 * (table.col1 == NAMES[1])
    section = """[[sections]]\ntitle = "Mine"\nsql = "select max(col1) as last from source" """
    walk = f"""\n[[walks]]\nmodel = "tree"\nwhere = "_row = {table.col1.eq(NAMES[0]).idxmax()}" """
    study = write_study(
        tmp_path, table, target="load", settings=TREE + section + walk, features=features
    )
    before, _, after = page_text(fit(study)).rpartition("A closer look")
    own, _, after = after.partition("Where it is wrong")
    after, _, walked = after.partition("One row, step by step")
    walked, _, method = walked.partition("How it was made")
    assert max(NAMES) in own
    assert named_in(walked) == ["Zorvath"]
    assert_names_nobody(before + after + method)
    assert "watch is flagged" in after


def test_without_rows_nothing_rests_on_fewer_than_ten(fit, page_text):
    table = homes(400)
    table.loc[:3, ["district", "price"]] = "lighthouse", 98_765.0
    table.loc[4, ["area", "age"]] = 7_654.0, 432
    new = table.drop(columns="price").assign(district="windmill", area=9_999.0)
    run = fit(table, target="price", predict=new[:5], show_rows=False, metric="mae")
    text = page_text(run)
    for single in ("lighthouse", "windmill", "98,765", "7654", "432 ", "100k", "largest errors"):
        assert single not in text
    sizes = [int(n.replace(",", "")) for n in re.findall(r"([\d,]+) rows? ·", text)]
    assert min(sizes) >= 10
    *clouds, _ = run.figures()["predicted_against_actual"].axes[0].lines
    assert 0 < sum(np.isnan(cloud.get_xdata()).sum() for cloud in clouds) <= 8


def test_without_rows_small_classes_and_cells_are_left_out(fit, page_text):
    table = homes(400)
    table["band"] = np.where(table.pop("price") > 330, "dear", "cheap")
    table.loc[:5, "band"] = "palace"
    text = page_text(fit(table, target="band", show_rows=False))
    assert "palace" not in text
    matrix = text.partition("Called")[2].partition("SQL")[0]
    assert "<10" in matrix
    assert not re.search(r"(?<!class) [1-9] ", matrix)


def test_the_titanic_s_names_are_masked_and_its_titles_are_not(demo_run, page_text):
    run = demo_run("titanic")
    assert masked(run) == {"Name"}
    assert "when 'Mr' then 0" in page_text(run)
    assert "PassengerId 903 goes down" in page_text(run)
