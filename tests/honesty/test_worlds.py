"""A few worlds of each kind. tests/benchmarks/honesty_table.py runs enough to measure the rates."""

import pandas as pd
import pytest

from honesty.claims import check_claims
from honesty.worlds import WORLDS

SEEDS = 3
pytestmark = pytest.mark.xdist_group("worlds")


@pytest.fixture(scope="module")
def checked():
    return pd.DataFrame(
        {"world": world.__name__} | check_claims(world, seed, effort="quick")
        for world in WORLDS
        for seed in range(SEEDS)
    )


def test_fresh_rows_get_about_the_score_that_was_claimed(checked):
    assert checked.ratio.median() <= 1.1
    # One world's claim is as uncertain as its interval says, but no kind is flattered throughout.
    assert checked.groupby("world").ratio.min().max() <= 1.15


def test_the_claimed_interval_allows_for_the_real_error(checked):
    assert checked.allowed.mean() >= 0.85


def test_prediction_intervals_cover_fresh_rows(checked):
    assert checked.coverage.mean() >= 0.85
    assert checked.groupby("world").coverage.max().min() >= 0.85


def test_totals_hold(checked):
    assert checked.adds_up.dropna().mean() >= 0.9


def test_noise_is_not_said_to_be_predictable_and_signal_is(checked):
    said = checked.groupby("world").predictable.mean()
    assert said["pure_noise"] == 0
    assert said["independent_rows"] == said["trends"] == 1
