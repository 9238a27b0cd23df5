"""Take the rows that one step would sum up, for some training rows, within a budget of pairs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from woodduck.arrays import Integers, Mask, some_of
from woodduck.columns.column import SAMPLE, SECONDS_A_DAY
from woodduck.features.related.periods import WINDOWS
from woodduck.problem.problem import Problem
from woodduck.related.pairs import Window, past_sql
from woodduck.related.tables import SOURCE, Relations
from woodduck.warehouse import Database

# The pairs that a table's step may cost. Past this, it looks back only so far.
_PAIRS_A_ROW, _FEWEST_PAIRS = 150, 20_000_000
# To estimate those: even with one key for all, these make few enough pairs.
_PROBED_ROWS, _PROBED_EVENTS = 2_000, 20_000
# Candidates are tried on this many rows, fewer if their pairs pass the budget.
_TRIED_ROWS = {"quick": 4_000, "standard": 8_000, "best": 20_000}
_FEWEST_TRIED, _TRIED_PAIRS_A_ROW = 2_000, 60
# One row with this share of the budget would crowd out the others.
_CROWDING = 0.05


@dataclass(frozen=True)
class Tried:
    """The training rows on which candidate features are compared."""

    positions: Integers
    # Which of them are in the later half, or without a time split in a random one.
    is_later: Mask
    # A table of them, like source.
    rows: str
    # For each table of events, how many days it looks back; None for all of its history.
    reach: Mapping[str, float | None]


def tried_rows(db: Database, problem: Problem) -> Tried:
    relations, training = problem.relations, problem.split.training
    events = [name for name, table in relations.tables.items() if table.kind == "events"]
    most = _TRIED_ROWS[problem.study.effort]
    positions = training[some_of(len(training), most)]
    probed = _listed(db, problem, positions[some_of(len(positions), _PROBED_ROWS)])
    reach = {name: _reach(db, relations, name, probed) for name in events}
    rows, pairs = _listed(db, problem, positions), np.zeros(len(positions))
    for name in events:
        window = None if (days := reach[name]) is None else Window.before(days * SECONDS_A_DAY)
        query = f"select _row, count(*) from ({past_sql(relations, name, rows, window)}) group by 1"
        row_ids, counts = db.arrays(query).values()
        places = np.searchsorted(problem.sample.row_ids[positions], row_ids)
        pairs[places] = np.maximum(pairs[places], counts)
    budget = most * _TRIED_PAIRS_A_ROW
    order = np.random.default_rng(0).permutation(
        np.flatnonzero(pairs <= max(_CROWDING * budget, np.median(pairs)))
    )
    count = max(_FEWEST_TRIED, np.searchsorted(np.cumsum(pairs[order]), budget))
    positions = positions[np.sort(order[:count])]
    lots = np.random.default_rng(0).random(len(positions))
    times = problem.split.units[positions] + lots if problem.split.time_column else lots
    return Tried(positions, times > np.median(times), _listed(db, problem, positions), reach)


def _listed(db: Database, problem: Problem, positions: Integers) -> str:
    table = f"memory.main.tried_rows_{len(positions)}"
    with problem.sample.listing(db, positions) as listed:
        db.run(f"create or replace table {table} as from {SAMPLE} semi join {listed} using (_row)")
    return table


def _reach(db: Database, relations: Relations, name: str, probed: str) -> float | None:
    table = relations.tables[name]
    rows, some, events = (
        db.value(f"select count(*) from {one}") for one in (SOURCE, probed, table.relation)
    )
    budget = max(_FEWEST_PAIRS, _PAIRS_A_ROW * rows)
    if rows * events <= budget:
        return None
    stride = 1 + events // _PROBED_EVENTS
    thinned = replace(table, relation=f"(from {table.relation} where hash(_row) % {stride} = 0)")
    pairs = past_sql(relations.with_table(thinned), name, probed)
    within = "".join(f", count_if(epoch(_age) <= {days * SECONDS_A_DAY})" for days in WINDOWS)
    [(total, *counts)] = db.rows(f"select count(*){within} from ({pairs})")
    affordable = budget / (stride * rows / some)
    if total <= affordable:
        return None
    return max(
        (d for d, n in zip(WINDOWS, counts, strict=True) if n <= affordable), default=WINDOWS[0]
    )
