"""List the chosen model's drivers, and measure each."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from woodduck.arrays import Floats, some_of
from woodduck.columns.column import Column, read_columns
from woodduck.columns.sentinels import blanked
from woodduck.evaluation.drivers.partial_dependence import PartialDependence
from woodduck.evaluation.drivers.permutation_importance import PermutationImportance
from woodduck.evaluation.drivers.twins import Twins
from woodduck.evaluation.drivers.what_if import LOOKED_UP, Driver, DriverKind, WhatIf
from woodduck.evaluation.holdout import Tested
from woodduck.features.feature_set import Features
from woodduck.features.lookups import credited_name
from woodduck.features.roles import Role
from woodduck.models.model import members
from woodduck.problem.problem import Problem
from woodduck.sqltext import identifiers
from woodduck.warehouse import Record

_MOST_SHUFFLED = 40
# Enough to measure a strong tie between two columns to within a few hundredths.
_TWIN_ROWS = 3_000
# A driver's lookup table, if it has one, and its column or feature.
_Key = tuple[str | None, str]


def explain_drivers(
    problem: Problem, features: Features, tested: Tested
) -> dict[str, list[Record]]:
    """Return the rows of `importance` and `effects`."""
    lookups = {f.name: f.spec.table for f in features.screened.used if f.spec.table}
    if not (drivers := _list_drivers(problem, features, tested, lookups)):
        return {"importance": [], "effects": []}
    what_if, training = WhatIf(problem, features, tested, lookups), problem.split.training
    importance = PermutationImportance(problem, what_if, drivers)
    some = some_of(len(training), _TWIN_ROWS)
    twins = Twins(drivers, training[some], features.training.rows.take(some))
    effects = PartialDependence(problem.task, what_if, importance, twins)
    return {"importance": importance.records(twins), "effects": list(effects.records())}


def _list_drivers(
    problem: Problem, features: Features, tested: Tested, lookups: Mapping[str, str]
) -> list[Driver]:
    """In a wide table, keep to those whose inputs the model makes the most use of."""
    roles, sources = features.screened.roles, features.sources
    specs = {feature.name: feature.spec for feature in features.screened.used}
    usage, own_inputs = _usage(tested, sources, lookups)
    columns: dict[_Key, Column] = {
        (None, c.name): blanked(c, roles[c.name].sentinels) for c in problem.columns
    }
    columns |= {(lookups[c.name], c.name): c for c in _read_lookups(features, list(lookups))}
    # A naive guess is made from the target, which is no driver.
    # Nor is a key or a moment that the model makes no use of.
    idle = {(None, name) for name in problem.relations.required if not usage[None, name]}
    ranked = (key for key, _ in usage.most_common())
    leading = [key for key in ranked if key in columns and key not in idle][:_MOST_SHUFFLED]
    return [
        Driver(
            name=credited_name(name, specs[name]) if table else name,
            field=name,
            kind=_kind(columns[table, name], None if table else roles[name]),
            values=_values(columns[table, name]),
            columns=sources[name] if table else (name,),
            inputs=tuple(own_inputs[table, name]),
            lookup=table,
        )
        for table, name in leading
    ]


def _usage(
    tested: Tested, sources: Mapping[str, Sequence[str]], lookups: Mapping[str, str]
) -> tuple[Counter[_Key], dict[_Key, list[int]]]:
    """Roughly how much each driver moves the output, and the inputs that are made from it alone."""
    inputs, models = tested.rows.inputs, members(tested.models, tested.selection.chosen)
    moved = [model.movement(len(inputs)) for model in models.values()]
    use = np.sum([one / (one.sum() or 1.0) for one in moved], axis=0)
    usage: Counter[_Key] = Counter()
    own_inputs: dict[_Key, list[int]] = defaultdict(list)
    for place, read in enumerate(inputs):
        table = lookups.get(read.feature)
        keys = [(table, name) for name in ([read.feature] if table else sources[read.feature])]
        usage.update(dict.fromkeys(keys, use[place]))
        if len(keys) == 1:
            own_inputs[keys[0]].append(place)
    return usage, own_inputs


def _read_lookups(features: Features, names: Sequence[str]) -> list[Column]:
    if not names:
        return []
    maker, items = features.maker, identifiers(["_row", *names])
    with maker.features(features.training.learned, np.arange(len(maker.sample.row_ids))) as made:
        maker.db.run(f"create or replace table {LOOKED_UP} as select {items} from {made}")
    return read_columns(maker.db, LOOKED_UP)


def _values(column: Column) -> Floats:
    """A list or a struct can be shuffled, but has no values to chart."""
    return np.full(len(column.values), np.nan) if column.family == "nested" else column.values


def _kind(column: Column, role: Role | None) -> DriverKind:
    if column.family in ("text", "boolean") or (role and role.role == "category"):
        return "category"
    return "date" if column.family == "date" else "number"
