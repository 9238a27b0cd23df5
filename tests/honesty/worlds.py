"""Seeded worlds in which the truth is known. Each gives a table, and fresh rows from the same world.

Fresh rows are later ones, or those of new groups, wherever the world has time or groups.
"""

import numpy as np
import pandas as pd

FRESH_ROWS = 5000
# Later rows run on for as long as the holdout does.
LATER_SHARE = 0.2


def _measurements(rng, rows):
    """Return a few columns, and a signal of about unit size in them."""
    table = pd.DataFrame(rng.normal(size=(rows, 4)).round(2), columns=list("abcd"))
    table["kind"] = rng.choice(["red", "green", "blue", "grey"], rows, p=[0.4, 0.3, 0.2, 0.1])
    one, two, three = rng.uniform(0.3, 0.8, 3)
    signal = one * table.a + two * np.sin(2 * table.b) + three * table.c * (table.kind == "red")
    return table, (signal + 0.5 * (table.kind == "blue")).to_numpy()


def _independent(rng, sizes, target):
    rows = int(rng.choice(sizes))
    table, signal = _measurements(rng, rows + FRESH_ROWS)
    table["y"] = target(signal)
    return table[:rows], table[rows:]


def _chance(rng, log_odds):
    return np.where(rng.random(len(log_odds)) < 1 / (1 + np.exp(-log_odds)), "yes", "no")


def independent_rows(rng):
    return _independent(rng, [300, 1000, 3000], lambda signal: 50 + 10 * rng.normal(signal, 0.7))


def two_classes(rng):
    return _independent(rng, [300, 1000, 3000], lambda signal: _chance(rng, 2 * signal - 0.5))


def rare_classes(rng):
    return _independent(rng, [2000, 4000], lambda signal: _chance(rng, 1.5 * signal - 4.6))


def mostly_zero(rng):
    def spend(signal):
        buys = _chance(rng, signal - 1.8) == "yes"
        return (buys * rng.lognormal(5 + 0.4 * signal, 0.8)).round(2)

    return _independent(rng, [2000, 4000], spend)


def long_tailed(rng):
    spread = rng.uniform(0.5, 1.1)
    return _independent(rng, [1000, 3000], lambda s: rng.lognormal(6 + 0.7 * s, spread).round(2))


def pure_noise(rng):
    def amounts(signal):
        return rng.normal(50, 10, len(signal))

    def classes(signal):
        return _chance(rng, 0 * signal - 0.5)

    return _independent(rng, [300, 1000, 3000], amounts if rng.random() < 0.5 else classes)


def _in_time(rng, periods, level):
    """`level` gives each of some series' levels over the periods, as columns."""
    series, total = int(rng.choice([1, 3])), round(periods * (1 + LATER_SHARE))
    table, signal = _measurements(rng, total * series)
    table["date"] = np.repeat(pd.date_range("2020-01-01", periods=total), series)
    if series > 1:
        table["store"] = np.tile(["north", "south", "west"], total)
    table["y"] = 500 + level(total, series).ravel() + 5 * rng.normal(signal, 1)
    return table[: periods * series], table[periods * series :]


def trends(rng):
    def level(total, series):
        return np.linspace(0, rng.uniform(-60, 60), total)[:, None] + rng.normal(0, 10, series)

    return _in_time(rng, int(rng.choice([400, 1000])), level)


def seasons(rng):
    def level(total, series):
        days = np.arange(total)[:, None]
        yearly = rng.uniform(5, 25) * np.sin(2 * np.pi * days / 365.25 + rng.uniform(0, 6))
        return yearly + rng.normal(0, 6, 7)[days % 7] + rng.normal(0, 10, series)

    return _in_time(rng, int(rng.choice([800, 1200])), level)


def random_walks(rng):
    def level(total, series):
        return rng.normal(0, rng.uniform(1, 3), (total, series)).cumsum(axis=0)

    return _in_time(rng, int(rng.choice([400, 1000])), level)


def snapshots(rng):
    """The same customers in each of a few months, whose outcome all share the month's luck."""
    months, customers = int(rng.choice([6, 10])), 400
    table, signal = _measurements(rng, (months + 2) * customers)
    table["month"] = np.repeat(
        pd.date_range("2024-01-01", periods=months + 2, freq="MS"), customers
    )
    table["customer"] = [f"c{n % customers}" for n in range(len(table))]
    luck = np.repeat(rng.normal(0, 0.25, months + 2), customers)
    table["y"] = _chance(rng, 1.5 * signal + luck - 1.5)
    return table[: months * customers], table[months * customers :]


def hidden_groups(rng):
    """Several lines of each order, with no id. The lines share their order's columns and luck."""
    orders, lines = int(rng.choice([200, 600])), int(rng.choice([3, 6]))
    table, signal = _measurements(rng, orders + FRESH_ROWS // lines)
    table["y"] = 50 + 10 * rng.normal(signal, 1)
    table = table.loc[table.index.repeat(lines)].reset_index(drop=True)
    table["quantity"] = rng.integers(1, 9, len(table))
    table["y"] += table.quantity + rng.normal(0, rng.uniform(1, 8), len(table))
    return table[: orders * lines].sample(frac=1, random_state=0), table[orders * lines :]


WORLDS = [
    independent_rows,
    two_classes,
    trends,
    seasons,
    random_walks,
    snapshots,
    hidden_groups,
    rare_classes,
    mostly_zero,
    long_tailed,
    pure_noise,
]
