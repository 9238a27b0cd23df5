"""Each piece of advice in a refusal works when it is followed."""

import duckdb
import numpy as np
import pytest

import woodduck
from tables import TREE, homes, write_study
from woodduck import WoodduckError

HOMES = homes(120)
ROWS = np.arange(len(HOMES))
BANDS = HOMES.assign(price=np.where(HOMES.price > 330, "high", "low"))
FLAGS = HOMES.assign(price=(HOMES.price > 330).astype(int))
THREE = HOMES.assign(price=np.array(["a", "b", "c"])[ROWS % 3])
IDS = HOMES.assign(price=[f"r{n}" for n in ROWS], other=HOMES.price)
# Too many remarks for the reader to take the column as numbers.
REMARKS = HOMES.assign(price=np.where(ROWS % 3, HOMES.price.astype(str), "on request"))
CODES = HOMES.assign(price=np.where(ROWS % 2, (ROWS // 2 % 25 * 7).astype(str), "unsorted"))
WEIGHTED = HOMES.assign(hours=1.0 + ROWS % 4)
DATED = HOMES.assign(day=np.datetime64("2024-01-01") + ROWS, shop=ROWS % 12)


def case(says, followed, data=HOMES, **options):
    """`followed` holds the options that change; None leaves one out."""
    return pytest.param(data, options, says, followed, id=says)


@pytest.mark.parametrize(
    ("data", "options", "says", "followed"),
    [
        case("Choose another column", {"target": "area"}, HOMES.assign(price=1)),
        case("id.*a .sql file.$", {"target": "other"}, IDS),
        case("pass --task regression.$", {"task": "regression"}, task="multiclass"),
        case(
            "--task regression, and leave out --metric",
            {"task": "regression", "metric": None},
            metric="accuracy",
        ),
        case("--type price=number", {"types": {"price": "number"}}, REMARKS),
        case("pass --task multiclass", {"task": "multiclass"}, CODES),
        case("Pass --task multiclass", {"task": "multiclass"}, THREE, task="binary"),
        case("Remove --task", {"task": None}, WEIGHTED, task="binary", exposure="hours"),
        case("leave out --task to", {"task": None}, BANDS, task="regression"),
        case(
            "leave out --exposure and --metric",
            {"exposure": None, "metric": None},
            BANDS,
            exposure="area",
            metric="poisson",
        ),
        case("Change --metric", {"metric": "mae"}, task="regression", metric="f1"),
        case("choose poisson", {"metric": "poisson"}, WEIGHTED, exposure="hours", metric="rmsle"),
        case("Did you mean 'high'", {"positive": "high"}, BANDS, positive="hihg"),
        case("binary task.*Remove it", {"threshold": None}, threshold=0.3),
        case(
            "either threshold or costs",
            {"threshold": None},
            BANDS,
            threshold=0.3,
            costs={"false_positive": 1, "false_negative": 5},
        ),
        case("Remove one of them", {"keep": None}, drop="age", keep="age"),
        case("Did you mean 'area'", {"drop": "area"}, drop="aera"),
        case("must hold numbers", {"weight": "area"}, weight="district"),
        case(
            "or 0 to leave them out",
            {"data": WEIGHTED.assign(hours=ROWS % 4)},
            WEIGHTED.assign(hours=ROWS % 4 - 1),
            weight="hours",
        ),
        case("with --split", {"split": "group"}, DATED, time="day", group="shop"),
        case("with --split.", {"split": "time"}, DATED, time="day", group="shop"),
        case("--group COL", {"group": "shop"}, DATED, split="group"),
        case("--time COL", {"time": "age"}, split="time"),
        case("dates or numbers", {"time": "day"}, DATED, time="district"),
        case("Lower --holdout", {"holdout": 0.2}, DATED, group="shop", holdout=0.9),
        case("Give --split random", {"split": "random"}, group="district"),
        case("--keep COL", {"keep": "row"}, HOMES[["price"]].assign(row=IDS.price)),
        case("or a leak with --keep", {"keep": "cost"}, HOMES[["price"]].assign(cost=HOMES.price)),
        case("--drop fewer", {"drop": "age"}, drop=["age", "area", "district"]),
        case("such as 4GB", {"memory": "4GB"}, memory=4),
        case(
            "use --predict",
            {"test": None, "predict": HOMES.assign(price=None)},
            test=HOMES.assign(price=None),
        ),
        case(
            "'high.', 'low.', where training has 'high', 'low'",
            {"test": BANDS[:40]},
            BANDS[40:],
            test=BANDS[:40].assign(price=BANDS.price + "."),
        ),
        case(
            "has 'cheap', where training has 'low'",
            {"test": BANDS[:40]},
            BANDS[40:],
            test=BANDS[:40].replace("low", "cheap"),
        ),
        case(
            "has '3', '2', where",
            {"test": FLAGS[:40]},
            FLAGS[40:],
            test=FLAGS[:40].assign(price=FLAGS.price + 2),
        ),
        case("'high'.*, where training has '0', '1'", {"test": FLAGS[:40]}, FLAGS, test=BANDS[:40]),
    ],
)
def test_following_the_advice_works(data, options, says, followed):
    options = {"target": "price"} | options
    with pytest.raises(WoodduckError, match=says):
        woodduck.check(data, **options)
    options |= followed
    assert woodduck.check(options.pop("data", data), **options).features


USUAL = "select avg(area) as usual_area from train.source"
ABOVE = "select _row, area - {} as above from source"


@pytest.mark.parametrize(
    ("steps", "says", "followed"),
    [
        (
            {"features": ABOVE.format("avg(area) over ()")},
            "in a step of its own",
            {"usual": USUAL, "features": ABOVE.format("usual_area") + " cross join usual"},
        ),
        (
            {"features": ABOVE.format("avg(area) over ()")},
            "whole_batch = true",
            {"settings": "whole_batch = true"},
        ),
        ({"features": "select area from source"}, "Add _row", {"features": ABOVE.format(0)}),
        ({"usual": USUAL}, "no features.sql", {"features": ABOVE.format(0)}),
        ({"settings": "folder = 'x'"}, "set 'out'", {"settings": "out = 'x'"}),
        (
            {"settings": "[[sections]]\ntitle = 'x'\nsql = 'select 1'\nseed = 1"},
            "Move it above",
            {"settings": "seed = 1\n[[sections]]\ntitle = 'x'\nsql = 'select 1'"},
        ),
    ],
)
def test_following_the_advice_on_a_study_works(tmp_path, steps, says, followed):
    with pytest.raises(WoodduckError, match=says):
        woodduck.check(write_study(tmp_path, HOMES, **steps))
    assert woodduck.check(write_study(tmp_path, HOMES, **steps | followed)).features


def test_keep_makes_codes_values_again():
    table = HOMES.copy()
    table.loc[::10, ["price", "age"]] = -9999
    found, kept = (woodduck.check(table, target="price", keep=k) for k in ([], ["price", "age"]))
    assert "pass --keep price" in found.findings[-1].message
    assert (found.rows, kept.rows, kept.features) == (108, 120, ["area", "age", "district"])


def test_a_rare_new_class_in_the_test_is_only_a_finding():
    test = BANDS[:40].assign(price=BANDS.price.mask(ROWS < 3, "unsold"))
    checked = woodduck.check(BANDS[40:], target="price", test=test)
    assert "untrained_class" in [finding.kind for finding in checked.findings]


@pytest.mark.parametrize(
    ("price", "says", "derived"),
    [
        (DATED.day, "derive one in a .sql file", "dayofweek(price)"),
        (IDS.price, "group its values in a .sql file", "length(price) > 3"),
    ],
)
def test_a_target_can_be_derived_in_sql_as_advised(tmp_path, price, says, derived):
    HOMES.assign(price=price).to_csv(tmp_path / "homes.csv", index=False)
    with pytest.raises(WoodduckError, match=says):
        woodduck.check(tmp_path / "homes.csv", target="price")
    (tmp_path / "homes.sql").write_text(f"select * replace ({derived} as price) from 'homes.csv'")
    assert woodduck.check(tmp_path / "homes.sql", target="price").rows == len(HOMES)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    study = write_study(tmp_path_factory.mktemp("advice"), HOMES, settings=TREE)
    return woodduck.run(study, out=study / "out", pdf=False)


@pytest.mark.parametrize(
    ("options", "says", "followed"),
    [
        ({"data": HOMES.drop(columns="age")}, "may be blank", {"data": HOMES.assign(age=None)}),
        ({"model": "tre"}, "Did you mean 'tree'", {"model": "tree"}),
        ({"output": "new.doc"}, "one of .*parquet", {"output": "new.parquet"}),
    ],
)
def test_following_the_advice_on_new_rows_works(run, monkeypatch, options, says, followed):
    monkeypatch.chdir(run.folder.parents[2])
    with pytest.raises(WoodduckError, match=says):
        run.predict(**{"data": HOMES} | options)
    predicted = run.predict(**{"data": HOMES} | followed)
    assert len(duckdb.sql("from 'new.parquet'") if "output" in followed else predicted) == 120


def test_a_study_keeps_the_name_that_tells_a_repeated_target_apart(tmp_path):
    homes().rename(columns={"age": "price"}).to_csv(tmp_path / "homes.csv", index=False)
    study = woodduck.init(tmp_path / "study", data=tmp_path / "homes.csv", target="price_1")
    assert woodduck.check(study).rows == 300
