"""An export runs on the table and in the session that the user has."""

import re

import duckdb
import numpy as np
import pandas as pd
import pytest

import engines
import woodduck
from woodduck.sqltext import identifier

QUESTION = "전반적으로 저희 서비스에 얼마나 만족하셨는지 알려 주십시오"
LABELS = [f"{QUESTION}: {answer}" for answer in ("예", "아니요")]
SETTINGS = [
    "set DateStyle = German; set TimeZone = 'America/St_Johns'; set IntervalStyle = iso_8601;",
    "set DateStyle = 'SQL, YMD'; set standard_conforming_strings = off; set IntervalStyle = sql_standard;",
    "set DateStyle = 'Postgres, MDY'; set extra_float_digits = -14; set IntervalStyle = postgres_verbose; begin read only;",
]


def fitted(folder, rows, estimator, **options):
    file = folder / "rows.csv"
    rows.to_csv(file, index=False)
    models = [{"name": "line", "estimator": estimator}]
    options |= {"target": "y", "models": models, "split": "random", "pdf": False}
    return woodduck.run(file, out=folder / "out", **options), file


def answers(frame):
    return frame.iloc[:, list(frame.columns).index("prediction") :]


def assert_agree(exported, predicted):
    assert engines.largest_gap(answers(exported), answers(predicted)) < 1e-9


@pytest.fixture(scope="module")
def untidy(tmp_path_factory):
    """Every column matters, and no header is tidy."""
    random = np.random.default_rng(0)
    headers = [" Crates ", "net  kg", "", "Other", "other", "Other", "Other", "cafe\u0301 (%)"]
    values = random.uniform(0, 9, (120, len(headers))).round(3)
    rows = pd.DataFrame(values, columns=headers)
    rows["y"] = values @ np.arange(1, 9) + random.normal(size=120)
    rows["net  kg"] = [f"{value:.3f} kg".replace(".", ",") for value in rows["net  kg"]]
    run, file = fitted(tmp_path_factory.mktemp("untidy"), rows, "Ridge")
    assert run.query("select count(*) from columns where used").iat[0, 0] >= len(headers)
    return run, file, run.predict(file), rows.assign(**{"net  kg": values[:, 1]})


def with_names(rows, names, folder):
    rows.set_axis(names, axis="columns").to_csv(folder / "named.csv", index=False)
    return folder / "named.csv"


@pytest.mark.parametrize("naming", ["read_csv", "tidy", "padded", "lower"])
def test_headers_may_be_the_files_own_or_the_tidy_ones(untidy, postgres, tmp_path, naming):
    run, file, predicted, rows = untidy
    loaded = duckdb.read_csv(str(file)).columns
    tidy = list(run.query("select name from columns order by position").name)
    names = {
        "read_csv": loaded,
        "tidy": tidy,
        "padded": [" Crates ", "net  kg ", *loaded[2:]],
        "lower": [name.lower() for name in tidy],
    }[naming]
    typed = dict.fromkeys(names, "float8")
    sql = run.export("new_rows", "postgres")
    assert_agree(postgres.on_file(sql, with_names(rows, names, tmp_path), types=typed), predicted)
    with duckdb.connect() as connection:
        connection.register("new_rows", rows.set_axis(names, axis="columns"))
        assert_agree(connection.execute(run.export("new_rows")).df(), predicted)


def test_a_missing_column_stops_the_query(untidy, postgres, tmp_path):
    run, file, _, rows = untidy
    file = with_names(rows, ["boxes", *duckdb.read_csv(str(file)).columns[1:]], tmp_path)
    with pytest.raises(AssertionError, match="The table has 0 columns named Crates"):
        postgres.on_file(run.export("new_rows", "postgres"), file)
    with pytest.raises(duckdb.BinderException, match="Crates"):
        engines.on_duckdb(run.export("new_rows"), file)


@pytest.mark.parametrize("table", ["user", "order", "Select", "current_user", "1st", "é" * 40])
def test_a_table_may_have_any_name(untidy, postgres, tmp_path, table):
    run, file, predicted, rows = untidy
    assert_agree(engines.on_duckdb(run.export(table), file, table), predicted)
    file = with_names(rows, duckdb.read_csv(str(file)).columns, tmp_path)
    types = {"net  kg": "float8"}
    exported = postgres.on_file(run.export(table, "postgres"), file, table.lower(), types)
    assert_agree(exported, predicted)


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    """Names and labels that differ only past 63 bytes, backslashes, dates and durations."""
    random, count = np.random.default_rng(0), 200
    moments = pd.Timestamp("2021-01-01") + pd.to_timedelta(random.integers(0, 9000, count), "h")
    rows = pd.DataFrame(
        {
            f"{QUESTION} 1": random.normal(size=count),
            f"{QUESTION} 2": random.normal(size=count),
            f"1 {QUESTION}": random.choice([f"c{n}" for n in range(40)], count),
            "folder": random.choice(["C:\\", "it's\\n", "-- e'x"], count),
            "day": moments.strftime("%Y-%m-%d"),
            "at": moments[::-1].strftime("%Y-%m-%d %H:%M:%S+02:00"),
            "named": random.permutation(moments.strftime("%d-%b-%y")),
            "wait": [f"{n // 24} days {n % 24}:30:00" for n in random.integers(0, 90, count)],
            "Lap": [f"{n // 24} days {n % 24}:00:07" for n in random.integers(0, 90, count)],
            "paid": [f"${value:,.2f}" for value in random.uniform(0, 3000, count)],
        }
    )
    score = rows.iloc[:, 0] - rows.iloc[:, 1] + (rows.folder == "C:\\") + random.normal(size=count)
    rows["y"] = np.where(score > 0, *LABELS)
    folder = tmp_path_factory.mktemp("survey")
    rows.to_csv(folder / "rows.csv", index=False)
    first, second, code = map(identifier, rows.columns[:3])
    steps = {
        f"{'usual_' * 11}1": f"select {code}, avg({first}) as {first} from train.source group by 1",
        f"{'usual_' * 11}2": "select folder, count(*) / 50 as seen from train.source group by 1",
        "features": f"""
            select _row, source.{first}, {second}, usual.{first} as "{QUESTION} 3", seen, folder,
                month(day) as m, hour("at") as h, day(named) as d, paid / 1000 as paid,
                wait / 1e5 as wait, lap / 1e5 as lap
            from source left join {"usual_" * 11}1 as usual using ({code})
            left join {"usual_" * 11}2 using (folder)
        """,
    }
    for name, sql in steps.items():
        (folder / f"{name}.sql").write_text(sql, encoding="utf-8")
    (folder / "study.toml").write_text('data = "rows.csv"\ntarget = "y"\nsplit = "random"')
    models = [{"name": "line", "estimator": "LogisticRegression"}]
    run = woodduck.run(folder, out=folder / "out", pdf=False, models=models)
    return run, rows, run.predict(folder / "rows.csv")


@pytest.mark.parametrize("settings", SETTINGS)
def test_long_names_stay_apart_under_any_settings(survey, postgres, tmp_path, settings):
    run, rows, predicted = survey
    sql = run.export("new_rows", "postgres")
    short = {name: new for new, name in re.findall('-- "(.*)" stands for "(.*)"', sql)}
    assert len(set(short.values())) == 4
    file = with_names(rows, [short.get(name, name.lower()) for name in rows], tmp_path)
    types = {"day": "date", "at": "timestamptz", short[f"{QUESTION} 1"]: "float8"}
    types |= {"wait": "interval", "lap": "interval"}
    exported = postgres.on_file(settings + sql, file, types=types)
    assert_agree(exported, predicted.rename(columns=short))
