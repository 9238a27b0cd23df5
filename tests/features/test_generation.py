"""The SQL that woodduck writes."""

import duckdb
import numpy as np
import pandas as pd
import pytest

import woodduck
from tables import findings, holdout_score, homes, one
from woodduck.features.generation import Discovery, Outcome, generate


def mixed(rows=1200):
    rng = np.random.default_rng(1)
    table = homes(rows)
    table["seller code"] = [f"s{n}" for n in rng.integers(0, 300, rows)]
    table["listed"] = pd.Timestamp("2022-01-01") + pd.to_timedelta(
        rng.integers(0, 20_000, rows), "h"
    )
    words = rng.choice(["sunny", "damp", "quiet"], rows)
    table["advert"] = [f"A {word} flat, number {n}!" for n, word in enumerate(words)]
    table["floor"] = np.where(
        table.price > table.price.median() + rng.normal(0, 60, rows), np.nan, table.age % 7
    )
    table["price"] += 80 * (words == "sunny") + 60 * (table.listed.dt.hour < 6)
    return table


def test_each_kind_of_column_gets_its_features_and_init_gives_the_same_result(tmp_path, fit):
    mixed().to_csv(tmp_path / "homes.csv", index=False)
    automatic = fit(tmp_path / "homes.csv", target="price")
    features = set(automatic.query("select feature from feature_columns").feature)
    assert features >= {
        "listed_hour",
        "listed_weekday",
        "seller_code_effect",
        "advert_has_sunny",
        "floor_missing",
    }
    roles = (
        automatic.query("select name, role from columns where reason != ''").set_index("name").role
    )
    assert roles[["listed", "advert", "seller code", "area", "price"]].tolist() == [
        "date", "text", "category", "number", "target",
    ]  # fmt: skip

    study = woodduck.init(
        tmp_path / "study", data=tmp_path / "homes.csv", target="price", effort="quick"
    )
    edited = fit(study, out=tmp_path / "again")
    for query in ("from features order by _row", "from predictions order by model, _row"):
        pd.testing.assert_frame_equal(edited.query(query), automatic.query(query))


def test_the_titles_are_found_in_titanics_names(tmp_path):
    study = woodduck.init(tmp_path / "titanic", example="titanic")
    features = woodduck.check(study / "train.csv.gz", target="Survived").features
    assert {"name_has_mr", "name_has_mrs", "name_has_miss"} <= set(features)


@pytest.mark.parametrize("target", ["mass [kg]", 'a"b', "select", "価格"])
def test_awkward_names_keep_their_spelling(fit, target):
    names = ["it's", "x, y", "line\nbreak -- {key}", "level", "weight", target]
    table = mixed(500)[["area", "advert", "seller code", "listed", "district", "price"]]
    run = fit(table.set_axis(names, axis=1), target=target)
    assert run.summary["target"] == target
    assert run.query("select name from columns where used or role = 'target'").name.nunique() == 6
    assert len(run.predict(table.set_axis(names, axis=1).head(3))) == 3


def test_a_many_level_code_has_a_bounded_encoding_and_its_own_caution(fit):
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 2000, 12_000)
    table = pd.DataFrame({"product": [f"p{code}" for code in codes], "x": rng.normal(size=12_000)})
    table["y"] = rng.normal(size=2000)[codes] + table.x + rng.normal(0, 0.7, 12_000)
    run = fit(table, target="y")
    assert (run.summary["split"], run.summary["excluded"]) == ("random", {})
    assert one(run, "select count(*) from feature_columns") <= 6
    assert holdout_score(run, run.summary["model"], "r2") > 0.65
    assert findings(run, "unseen_codes")[0]["columns"] == ["product"]


def test_a_helpful_ratio_is_discovered_named_and_credited(fit):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"homes": rng.lognormal(5, 1, 3000), "noise": rng.normal(size=3000)})
    per_home = rng.uniform(2, 8, 3000)
    table["rooms"] = table.homes * per_home
    table["value"] = np.sin(per_home) + rng.normal(0, 0.3, 3000)
    run = fit(table, target="value")
    best = run.query("from discovered_features order by position").iloc[0]
    assert (best.feature, best.expression) == ("rooms_per_homes", "rooms / homes")
    assert best.gain > 0.3
    assert "rooms::double / nullif(homes, 0) as rooms_per_homes" in one(
        run, "select sql from sql_steps"
    )
    assert run.summary["score"] < 0.34


def test_nothing_is_discovered_in_noise(fit):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 8)), columns=list("abcdefgy"))
    assert one(fit(table, target="y"), "select count(*) from discovered_features") == 0


@pytest.mark.parametrize("sizes", [8, 150])
def test_a_quantity_with_a_unit_keeps_its_order_for_new_sizes(fit, sizes):
    rng = np.random.default_rng(0)
    known = np.sort(rng.choice(np.arange(800, 3000, 2), sizes, replace=False))
    engine = rng.integers(0, sizes, 1500)
    price = known[engine] / 100 + rng.normal(0, 7 if sizes > 10 else 1, sizes)[engine]
    table = pd.DataFrame({"engine": [f"{cc:,} CC" for cc in known[engine]]})
    run = fit(table.assign(price=price + rng.normal(0, 4, 1500)), target="price")
    new = pd.DataFrame({"engine": [f"{cc + 1:,} CC" for cc in known[[1, -2]]]})
    small, large = run.predict(new).prediction
    assert large - small > 3
    assert run.query("from feature_columns").recipe.nunique() > 1


def test_a_name_that_repeats_is_read_as_words_and_as_a_category():
    rng = np.random.default_rng(0)
    models = [f"{make} {a}{b}" for make in ("Aro", "Brix") for a in "abcdefg" for b in "hijklm"]
    table = pd.DataFrame({"model": rng.choice(models, 2500)})
    table["price"] = 3 * table.model.str.startswith("Aro") + rng.normal(size=2500)
    features = woodduck.check(table, target="price").features
    assert {"model", "model_effect", "model_has_aro"} <= set(features)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        (
            "booked",
            lambda rng: 20240100 + 100 * rng.integers(0, 12, 2000) + rng.integers(1, 29, 2000),
        ),
        ("arrival_week_number", lambda rng: rng.integers(1, 53, 2000)),
        ("built", lambda rng: rng.integers(1950, 2020, 2000)),
        ("departs", lambda rng: 100 * rng.integers(5, 23, 2000) + rng.integers(0, 60, 2000)),
        ("tick", lambda rng: np.arange(2000) // 10 * 0.5),
    ],
)
def test_nothing_is_discovered_from_a_clock(tmp_path, name, values):
    rng = np.random.default_rng(0)
    clock = values(rng)
    table = pd.DataFrame({name: clock, "lead": rng.normal(0, clock.std(), 2000)})
    table["y"] = np.sin(4 * (clock - table.lead) / clock.std()) + rng.normal(0, 0.1, 2000)
    assert not is_discovered_in(table, tmp_path)


def test_times_of_day_make_a_duration_though_the_file_is_sorted_by_one(tmp_path):
    rng = np.random.default_rng(0)
    start = np.sort(rng.integers(0, 1200, (10, 200))).ravel()
    end = start + rng.integers(10, 200, 2000)
    table = pd.DataFrame({"left": start, "came": end}).map(lambda m: m // 60 * 100 + m % 60)
    assert is_discovered_in(table.assign(y=rng.normal(end - start, 10)), tmp_path)


def is_discovered_in(table, folder):
    folder.mkdir(exist_ok=True)
    table.to_csv(folder / "rows.csv", index=False)
    study = woodduck.init(folder / "study", data=folder / "rows.csv", target="y", split="random")
    return "Found by search" in (study / "features.sql").read_text()


def test_a_group_s_mean_is_learned_once():
    found = [Discovery("group_gap", "area", "town"), Discovery("group_mean", "area", "town")]
    steps = generate([], found, [Outcome("y")], columns=["area", "town", "y"]).steps
    assert list(steps) == ["area_by_town", "features"]


@pytest.mark.parametrize("target", ["price", "band"])
def test_the_first_format_s_features_are_described_from_their_sql(fit, target):
    table = mixed(500).replace({"advert": {"sunny": "it's-sunny"}}, regex=True)
    if target == "band":
        table["band"] = pd.qcut(table.pop("price"), 3, labels=["a'1", "b 2", "c"]).astype(str)
    run = fit(
        table,
        target=target,
        models=[
            {
                "name": "tree",
                "estimator": f"DecisionTree{'Classifier' if target == 'band' else 'Regressor'}",
            }
        ],
    )
    # The first format scored no texts.
    query = (
        "select feature, recipe, argument, description from feature_columns "
        "where not contains(feature, '_words') order by position"
    )
    stored = run.query(query)
    assert {"column", "word", "length", "date_part", "share", "effect"} <= set(stored.recipe)
    with duckdb.connect(run.folder / "warehouse.duckdb") as db:
        db.execute("update run_info set format = 1; drop table naive_scores")
        for column in ("recipe", "argument", "description"):
            db.execute(f"alter table feature_columns drop {column}")
        for table, column in (
            ("sql_steps", "for_features"),
            ("importance", "twins"),
            ("effects", "levels"),
            ("models", "blend"),
        ):
            db.execute(f"alter table {table} drop {column}")
    pd.testing.assert_frame_equal(run.query(query), stored)


def test_nothing_is_discovered_from_numbers_that_are_labels(tmp_path):
    rng = np.random.default_rng(0)
    sellers = rng.permutation(np.arange(100, 190))[rng.zipf(1.3, 2000) % 90]
    table = pd.DataFrame({"via": sellers, "lead": rng.normal(0, sellers.std(), 2000)})
    table["y"] = np.sin(4 * (sellers - table.lead) / sellers.std()) + rng.normal(0, 0.1, 2000)
    assert not is_discovered_in(table, tmp_path)
    assert is_discovered_in(table.assign(via=table.via + 0.5), tmp_path / "amounts")


@pytest.mark.parametrize(
    ("choices", "separator"), [("12345", ","), (["TV", "Social media", "Radio", "Post"], "; ")]
)
def test_each_choice_of_a_list_gets_a_flag(fit, choices, separator):
    rng = np.random.default_rng(0)
    picked = rng.random((300, len(choices))) < 0.4
    answers = [separator.join(np.array(list(choices))[row]) or None for row in picked]
    towns = [f"Town{n}, Land{n % 2}" for n in rng.integers(0, 6, 300)]
    spend = 30 * picked[:, 1] + rng.normal(0, 10, 300)
    run = fit(pd.DataFrame({"heard": answers, "town": towns, "spend": spend}), target="spend")
    flags = run.query(
        "select sources[1] as source, argument from feature_columns where recipe = 'word'"
    )
    assert set(flags.source) == {"heard"}
    assert sorted(flags.argument) == sorted(choice.lower() for choice in choices)


def test_a_column_of_uncalculated_formulas_is_not_called_blank(fit, tmp_path):
    homes(60).assign(twice="=A2*2").to_excel(tmp_path / "homes.xlsx", index=False)
    run = fit(tmp_path / "homes.xlsx", target="price")
    assert "never calculated" in one(run, "select reason from columns where name = 'twice'")
