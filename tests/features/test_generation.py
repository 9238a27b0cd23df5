"""The SQL that woodduck writes."""

import numpy as np
import pandas as pd
import pytest

import woodduck
from tables import findings, holdout_score, homes, one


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
