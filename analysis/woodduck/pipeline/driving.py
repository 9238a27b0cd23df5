"""List the drivers of the chosen model: input columns, and features from lookup tables."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from woodduck.checks.columns import Column, read_columns
from woodduck.checks.sentinels import blanked
from woodduck.estimators.inputs import Floats
from woodduck.evaluation.drivers import Driver, Kind
from woodduck.features.lookups import credited_name, lookup_tables
from woodduck.features.steps import FEATURES
from woodduck.pipeline.featuring import Features
from woodduck.pipeline.problem import Problem
from woodduck.predictor.sample import SAMPLE
from woodduck.sqltext import identifiers
from woodduck.warehouse import Database

_MOST_SHUFFLED = 40


def list_drivers(db: Database, problem: Problem, features: Features, use: Floats) -> list[Driver]:
    """In a wide table, keep to those whose inputs the model makes the most `use` of."""
    tables, sources = lookup_tables(db), features.sources
    # A driver is known here by its lookup table, if it has one, and its column or feature.
    usage: Counter[tuple[str | None, str]] = Counter()
    own_inputs: dict[tuple[str | None, str], list[int]] = {}
    for place, read in enumerate(features.training.inputs):
        table = tables.get(read.feature)
        keys = [(table, name) for name in ([read.feature] if table else sources[read.feature])]
        usage.update(dict.fromkeys(keys, use[place]))
        if len(keys) == 1:
            own_inputs.setdefault(keys[0], []).append(place)
    columns: dict[tuple[str | None, str], Column] = {
        (None, c.name): blanked(c, features.screened.roles[c.name].sentinels)
        for c in problem.columns
    }
    # A naive guess is made from the target, which is no driver.
    leading = [key for key, _ in usage.most_common() if key[0] or key in columns][:_MOST_SHUFFLED]
    looked_up = _read_features(db, [name for table, name in leading if table])
    columns |= {(tables[column.name], column.name): column for column in looked_up}
    roles = dict(db.rows("select name, role from columns"))
    return [
        Driver(
            name=credited_name(name, table) if table else name,
            field=name,
            kind=_kind(columns[table, name], {} if table else roles),
            values=_values(columns[table, name]),
            columns=sources[name] if table else (name,),
            inputs=tuple(own_inputs.get((table, name), ())),
            lookup=table,
        )
        for table, name in leading
    ]


def _read_features(db: Database, names: Sequence[str]) -> list[Column]:
    items = identifiers(["_row", *names])
    return read_columns(db, f"(select {items} from {FEATURES} semi join {SAMPLE} using (_row))")


def _values(column: Column) -> Floats:
    """A list or a struct can be shuffled, but has no values to chart."""
    return np.full(len(column.values), np.nan) if column.family == "nested" else column.values


def _kind(column: Column, roles: Mapping[str, str]) -> Kind:
    if column.family in ("text", "boolean") or roles.get(column.name) == "category":
        return "category"
    return "date" if column.family == "date" else "number"
