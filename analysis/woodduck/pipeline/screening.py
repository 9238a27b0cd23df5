"""Decide which features models may read. Generated and hand-written SQL pass the same checks."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from woodduck.checks.columns import Column, read_columns
from woodduck.checks.identities import Leak
from woodduck.checks.leaks import find_leaks
from woodduck.checks.roles import Role, leak_role, unreadable_role
from woodduck.checks.series import find_series
from woodduck.checks.signal import explained_by
from woodduck.checks.suspicion import why_suspicious
from woodduck.errors import WoodduckError
from woodduck.estimators.inputs import Input
from woodduck.features.lineage import trace
from woodduck.features.runner import WORK, Learned
from woodduck.features.steps import FEATURES, needed_for
from woodduck.features.values import family_of, spelled_together
from woodduck.findings import Finding
from woodduck.pipeline.problem import Problem
from woodduck.pipeline.roles import DROPPED, Roles, target_column
from woodduck.predictor.sample import FeatureMaker
from woodduck.reporting.prose import listed
from woodduck.sqltext import identifier

_NOT_READ = Role("unused", "No feature is made from it.")


@dataclass(frozen=True)
class Feature:
    name: str
    type: str
    sources: tuple[str, ...]
    is_category: bool
    # Why models don't read it.
    excluded: Role | None


@dataclass(frozen=True)
class Screened:
    features: list[Feature]
    roles: dict[str, Role]
    # Each group of input columns that all but settles the target, and how.
    suspicious: dict[tuple[str, ...], str]
    findings: list[Finding]

    @property
    def used(self) -> list[Feature]:
        return [feature for feature in self.features if not feature.excluded]

    @property
    def used_columns(self) -> set[str]:
        return {name for feature in self.used for name in feature.sources}

    @property
    def excluded(self) -> dict[str, str]:
        """Each column or feature that was kept from the models, and why."""
        unused = self.roles.keys() - self.used_columns
        reasons = {n: r.reason for n, r in self.roles.items() if n in unused and r != _NOT_READ}
        return reasons | {
            feature.name: feature.excluded.reason
            for feature in self.features
            if feature.excluded and feature.name not in self.roles
        }

    def inputs(
        self, one_hot: set[str], time_column: str | None, *, as_written: bool
    ) -> list[Input]:
        """The columns of the matrix, before any category's levels are learned."""
        inputs = []
        # The year shares the slope with its date, so it must go on as far.
        trends = (time_column, f"{time_column}_year") if time_column else ()
        for feature in self.used if as_written else sorted(self.used, key=lambda f: f.name):
            if not feature.is_category:
                inputs.append(Input(feature.name, trend=feature.name in trends))
            if feature.is_category or feature.name in one_hot:
                inputs.append(Input(feature.name, (), on_request=not feature.is_category))
        return inputs


def screen(
    problem: Problem, roles: Roles, maker: FeatureMaker, learned: Learned, table: str
) -> Screened:
    """`table` holds the training part's features."""
    columns = read_columns(maker.runner.db, table)
    sources = _sources(problem, maker, learned)
    usable = {name for names in sources.values() for name in names} - roles.barred.keys()
    # Where features look at other rows, yesterday's part of a sum is an honest predictor.
    leaking = {} if maker.whole_batch else roles.leaking(usable)
    barred = leaking | roles.barred
    excluded = {
        column.name: role
        for column in columns
        if (role := _exclusion(column, _telling(sources[column.name], problem), barred, roles))
    }
    left_out = {
        n for n, role in roles.automatic().items() if role.role == "leak"
    } - usable | leaking.keys()
    leaks = [leak for leak in roles.leaks if leak.certain and left_out & set(leak.columns)]
    kept = {
        c.name for c in columns if c.name in roles.kept or set(sources[c.name]) & set(roles.kept)
    }
    remaining = [column for column in columns if column.name not in excluded]
    blanks = {c.name: c.missing[problem.split.training] for c in problem.columns}
    # Being blank makes a column suspicious at most, however well that tells the target.
    kept |= {
        c.name
        for c in remaining
        for name in sources[c.name]
        if np.array_equal(c.values, blanks[name])
    }
    uncovered = find_leaks([c for c in remaining if c.name not in kept], target_column(problem))
    uncovered = [leak for leak in uncovered if leak.certain]
    # woodduck's own features hide nothing. If they give the target, the user's columns do.
    generated = not problem.study.step_files
    for leak in () if generated else uncovered:
        excluded |= dict.fromkeys(leak.columns, leak_role(leak))
        leaks.append(leak)

    features = [
        Feature(name, kind, tuple(sources[name]), family_of(kind) == "text", excluded.get(name))
        for name, kind in maker.runner.db.column_types(table).items()
        if name in sources
    ]
    final_roles = _final_roles(roles, features, generated=generated)
    final_roles = {name: final_roles[name] for name in problem.in_file_order(final_roles)}
    if all(feature.excluded for feature in features):
        _refuse_no_features(final_roles, excluded)
    leaks = [replace(leak, columns=tuple(problem.in_file_order(leak.columns))) for leak in leaks]
    findings = [Finding("leak", _leak_message(leak), leak.columns, True) for leak in leaks]
    findings += _flagged_sentinels(final_roles)
    remaining = [column for column in columns if column.name not in excluded]
    suspicious = _suspicious(problem, roles, remaining, sources)
    for leak in uncovered if generated else ():
        names = tuple(dict.fromkeys(name for part in leak.columns for name in sources[part]))
        suspicious.setdefault(
            names, f"{problem.target.name} can be worked out almost exactly from {listed(names)}"
        )
    suspicious = {tuple(problem.in_file_order(names)): why for names, why in suspicious.items()}
    return Screened(features, final_roles, suspicious, findings)


def _telling(sources: Sequence[str], problem: Problem) -> Sequence[str]:
    """In `lag(x) over (partition by customer)`, the group only says which rows to look at."""
    others = [name for name in sources if name != problem.split.group_column]
    return others if others and problem.study.whole_batch else sources


def _leak_message(leak: Leak) -> str:
    names = listed(leak.columns, most=len(leak.columns))
    if len(leak.columns) == 1:
        return f"{names} is left out, as it gives the answer away: {leak.identity}."
    return f"{names} are left out, as together they give the answer away: {leak.identity}."


def _flagged_sentinels(roles: Mapping[str, Role]) -> list[Finding]:
    """A code in a feature may be a real top value, so this doesn't say what it means."""
    holders = defaultdict(list)
    for name, role in roles.items():
        if role.sentinels:
            holders[spelled_together(role.sentinels)].append(name)
    return [
        Finding(
            "sentinel",
            f"In {listed(names)}, the value {codes} repeats far outside all others, as a code or a "
            "cap would. Models read it as a flag, not as an amount. To have it read as an amount, "
            "name the column with --keep.",
            tuple(names),
        )
        for codes, names in holders.items()
    ]


def _sources(problem: Problem, maker: FeatureMaker, learned: Learned) -> dict[str, list[str]]:
    steps = needed_for([FEATURES], maker.runner.steps, learned=True)
    made = {
        step.name: list(
            maker.runner.db.column_types(
                f"{learned.schemas[0] if step.learns else WORK}.{identifier(step.name)}"
            )
        )
        for step in steps
    }
    return trace(steps, problem.in_file_order([column.name for column in problem.columns]), made)


def _exclusion(
    column: Column, sources: Sequence[str], barred: Mapping[str, Role], roles: Roles
) -> Role | None:
    for name in sources:
        if name in barred:
            reason = barred[name].reason
            return (
                barred[name]
                if name == column.name
                else Role(barred[name].role, f"It is made from {name}. {reason}")
            )
    if column.family == "nested":
        return unreadable_role(column)
    if len(sources) == 1 and (role := roles.found[sources[0]]).role == "identifier":
        still_unique = len(column.distinct) > 0.9 * len(column.present)
        return role if still_unique and column.family != "date" else None
    return None


def _final_roles(roles: Roles, features: Sequence[Feature], *, generated: bool) -> dict[str, Role]:
    used = defaultdict(list)
    for feature in features:
        for name in () if feature.excluded else feature.sources:
            used[name].append(feature.name)
    stopped = {
        name: f.excluded
        for f in features
        if f.excluded
        for name in f.sources
        if len(f.sources) == 1
    }
    final = {}
    for name, automatic in roles.automatic().items():
        found = roles.found[name]
        if name in used:
            role = found.role if found.treatment else "category"
            final[name] = found if generated else Role(role, _made_into(name, used[name]))
        else:
            final[name] = (stopped.get(name) or _NOT_READ) if automatic.treatment else automatic
    return final


def _made_into(column: str, features: Sequence[str]) -> str:
    if list(features) == [column]:
        return "Read by the study's SQL."
    more = f" and {len(features) - 4} more" if len(features) > 4 else ""
    return f"Made into {', '.join(features[:4])}{more}."


def _suspicious(
    problem: Problem, roles: Roles, columns: Sequence[Column], sources: Mapping[str, list[str]]
) -> dict[tuple[str, ...], str]:
    used = {name for column in columns for name in sources[column.name]}
    found: dict[tuple[str, ...], str] = {}
    if not problem.study.whole_batch:
        for leak in roles.leaks:
            staying = tuple(name for name in leak.columns if name in used)
            # With one part dropped, a formula that may be honest gives nothing away.
            if staying and (leak.certain or staying == leak.columns):
                found[staying] = leak.identity
    found |= {(n,): role.suspect for n, role in roles.found.items() if role.suspect and n in used}
    outcome = problem.outcome(problem.split.training)
    values = problem.sample.target[problem.split.training]
    target = Column(problem.target.name, "VARCHAR" if problem.classes else "DOUBLE", values)
    time, by_time = set(problem.split.time_parts), 0.0
    if problem.split.time_column:
        moments = problem.split.structure.units[problem.split.training].astype(float)
        by_time = explained_by(Column("", "DOUBLE", moments), outcome)
        # Which series a row belongs to is known ahead, as its time is.
        keys = [c.take(problem.split.training) for c in problem.columns if c.name in used - time]
        time |= {key.name for key in find_series(keys, np.unique(moments, return_inverse=True)[1])}
    for column in sorted(columns, key=lambda column: len(sources[column.name])):
        names = tuple(sources[column.name])
        if set(names) <= time or any(set(flagged) & set(names) for flagged in found):
            continue
        if why := why_suspicious(column, outcome, target, by_time, logged=bool(problem.scale)):
            made = column.name if problem.study.step_files else "one feature"
            found[names] = why if len(names) == 1 else f"{made} is made from them, and {why}"
    return found


def _refuse_no_features(roles: Mapping[str, Role], excluded: Mapping[str, Role]) -> None:
    reasons = [f"\n  {name}: {role.reason}" for name, role in {**excluded, **roles}.items()]
    advice = "Add other columns"
    if any(role.role in ("identifier", "leak") for role in roles.values()):
        advice += ", or keep an id or a leak with --keep COL"
    if DROPPED in roles.values():
        advice += ", or --drop fewer"
    raise WoodduckError(f"No column is left to predict from.{''.join(reasons[:30])}\n{advice}.")
