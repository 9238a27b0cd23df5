"""Decide which features models may read. Generated and hand-written SQL pass the same checks."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from woodduck.columns.column import Column
from woodduck.errors import TooLittleError
from woodduck.features.draft import Draft, Feature
from woodduck.features.feature_set import Screened
from woodduck.features.roles import DROPPED, NOT_READ, Role, unreadable_role
from woodduck.features.text.scoring import TEXT_TYPE
from woodduck.findings import Finding
from woodduck.leaks.identities import Leak
from woodduck.leaks.restatements import find_leaks
from woodduck.leaks.suspects import find_suspects
from woodduck.problem.problem import Problem
from woodduck.problem.target import FEWEST_ROWS
from woodduck.sources import describe
from woodduck.warehouse.types import family_of, spelled_together
from woodduck.wording.prose import listed

_Names = Sequence[str]


@dataclass(frozen=True)
class Roles:
    # What each column is, leaks aside.
    found: dict[str, Role]
    # The columns that no feature may be made from, whatever the SQL says.
    barred: dict[str, Role]
    leaks: list[Leak]
    kept: Collection[str]

    def leaking(self, available: Collection[str]) -> dict[str, Role]:
        """The columns to exclude. With one of its parts out of reach, an identity is no leak."""
        return {
            name: _leak_role(leak)
            for leak in self.leaks
            if leak.certain and set(leak.columns) <= set(available)
            for name in leak.columns
            if name not in self.kept
        }

    def automatic(self) -> dict[str, Role]:
        return self.found | self.leaking(self.found.keys() - self.barred.keys()) | self.barred


def bar_leaks(problems: Sequence[Problem], found: dict[str, Role]) -> list[Roles]:
    """Search the input columns for leaks. What surely gives one target away is no use to any."""
    each = [find_leaks(_columns(one), _target_column(one)) for one in problems]
    certain = [leak for leaks in each for leak in leaks if leak.certain]
    certain += [leak for one in problems for leak in _joint_leaks(one)]
    shared = {leak.columns: leak for leak in certain}
    return [
        _barring(problem, found, list(({leak.columns: leak for leak in own} | shared).values()))
        for problem, own in zip(problems, each, strict=True)
    ]


def _columns(problem: Problem) -> list[Column]:
    return [column.take(problem.split.training) for column in problem.columns]


def _joint_leaks(problem: Problem) -> Iterator[Leak]:
    """A column may be made of several targets, as a total is of its parts."""
    others = [
        Column(name, "DOUBLE", values[problem.split.training])
        for name, (one, values) in problem.several.items()
        if name != problem.target.name and not one.task.classifies
    ]
    if not others or problem.task.classifies:
        return
    whole = np.flatnonzero(~np.any([other.missing for other in others], axis=0))
    if len(whole) < FEWEST_ROWS:
        return
    columns = {column.name: column.take(whole) for column in (*_columns(problem), *others)}
    target = _target_column(problem).take(whole)
    for leak in find_leaks(list(columns.values()), target):
        inputs = tuple(name for name in leak.columns if name not in problem.several)
        if leak.certain and 0 < len(inputs) < len(leak.columns):
            # People read "total = a + b" more easily than "a = total - b".
            parts = [target, *(columns[name] for name in leak.columns if name != inputs[0])]
            solved = find_leaks(sorted(parts, key=lambda part: part.name), columns[inputs[0]])
            yield Leak(inputs, [*solved, leak][0].identity)


def _barring(problem: Problem, found: dict[str, Role], leaks: list[Leak]) -> Roles:
    """Also set aside the columns that have another job."""
    study = problem.study
    barred = dict.fromkeys(problem.lacking, Role("unused", "The rows to predict don't have it."))
    barred |= {name: Role("unused", why) for name, why in problem.related.barred.items()}
    barred |= dict.fromkeys(study.drop, DROPPED)
    group = problem.split.group_column
    for name, role in [
        (study.weight, Role("weight", "It weights the rows.")),
        (study.exposure, Role("exposure", "The predicted rate is multiplied by it.")),
        (group, Role("group", "It names the groups that the split keeps whole.")),
    ]:
        if name and name not in study.keep:
            barred[name] = role
    roles = Roles(found, barred, leaks, study.keep)
    # That they give the answer away is why new rows lack them, and the better reason.
    return replace(roles, barred=barred | roles.leaking(problem.lacking))


def screen(problem: Problem, roles: Roles, draft: Draft) -> Screened:
    """Exclude what is made from barred or leaking columns, then what leaks as a feature."""
    sources = {feature.name: feature.sources for feature in draft.features}
    barred, leaks = _barred_from(problem, roles, draft.features)
    excluded = {
        column.name: role
        for column in draft.columns
        if (role := _exclusion(problem, roles, barred, column, sources[column.name]))
    }
    remaining = [column for column in draft.columns if column.name not in excluded]
    uncovered = _leaking_features(problem, remaining, sources)
    # woodduck's own features hide nothing. If they give the target, the user's columns do.
    specs = {feature.name: feature.spec for feature in draft.features}
    hidden = [
        leak
        for leak in uncovered
        if not draft.generated or any(specs[name].table for name in leak.columns)
    ]
    excluded |= {name: _leak_role(leak) for leak in hidden for name in leak.columns}
    remaining = [column for column in remaining if column.name not in excluded]
    leaks, uncovered = leaks + hidden, [leak for leak in uncovered if leak not in hidden]
    features = [replace(one, excluded=excluded.get(one.name)) for one in draft.features]
    final = _final_roles(problem, roles, features, generated=draft.generated is not None)
    if not remaining:
        _refuse_no_features(final, excluded)
    remaining = [column for column in remaining if column.type != TEXT_TYPE]
    suspects = find_suspects(problem, remaining, sources, roles.found, roles.leaks, uncovered)
    findings = [*_findings(problem, leaks, final), *draft.findings]
    return Screened(features, final, roles.barred.keys() | _leaks_among(final), suspects, findings)


def _target_column(problem: Problem) -> Column:
    """The training part's target. Classes that are numbers can be a sum too."""
    values, target = problem.sample.target[problem.split.training], problem.target
    if family_of(target.type) != "number":
        return target.column(values)
    if labels := target.task.labels:
        values = np.array(labels, dtype=float)[target.task.strata(values)]
    return Column(target.name, "DOUBLE", values)


def _leaks_among(roles: Mapping[str, Role]) -> set[str]:
    return {name for name, role in roles.items() if role.role == "leak"}


def _barred_from(
    problem: Problem, roles: Roles, features: Sequence[Feature]
) -> tuple[dict[str, Role], list[Leak]]:
    """Return the columns that these features may not read, and the leaks that are left out."""
    usable = {name for feature in features for name in feature.sources} - roles.barred.keys()
    # Where features look at other rows, yesterday's part of a sum is an honest predictor.
    leaking = {} if problem.study.whole_batch else roles.leaking(usable)
    left_out = _leaks_among(roles.automatic()) - usable | leaking.keys()
    leaks = [leak for leak in roles.leaks if leak.certain and left_out & set(leak.columns)]
    return leaking | roles.barred, leaks


def _exclusion(
    problem: Problem, roles: Roles, barred: Mapping[str, Role], feature: Column, sources: _Names
) -> Role | None:
    if problem.study.whole_batch:
        # In `lag(x) over (partition by customer)`, the group only says which rows to look at.
        sources = [name for name in sources if name != problem.split.group_column] or sources
    for name in (name for name in sources if name in barred):
        made = Role(barred[name].role, f"It is made from {name}. {barred[name].reason}")
        return barred[name] if name == feature.name else made
    if feature.type == TEXT_TYPE:
        return None
    if feature.family == "nested":
        return unreadable_role(feature)
    role = roles.found.get(sources[0]) if len(sources) == 1 else None
    if role and role.role == "identifier":
        # A feature of an identifier is still one, if it tells the rows apart.
        return role if feature.mostly_unique and feature.family != "date" else None
    return None


def _leaking_features(
    problem: Problem, features: Sequence[Column], sources: Mapping[str, _Names]
) -> list[Leak]:
    blanks = {column.name: column.missing[problem.split.training] for column in problem.columns}

    def is_exempt(feature: Column) -> bool:
        """Being blank makes a column a suspect at most, however well that tells the target."""
        behind = sources[feature.name]
        is_kept = bool({feature.name, *behind} & set(problem.study.keep))
        return is_kept or any(
            np.array_equal(feature.values, blanks[name]) for name in behind if name in blanks
        )

    found = find_leaks([one for one in features if not is_exempt(one)], _target_column(problem))
    return [leak for leak in found if leak.certain]


def _final_roles(
    problem: Problem, roles: Roles, features: Sequence[Feature], *, generated: bool
) -> dict[str, Role]:
    made, stopped = defaultdict(list), {}
    for feature in features:
        if not feature.excluded:
            for name in feature.sources:
                made[name].append(feature.name)
        elif len(feature.sources) == 1:
            stopped[feature.sources[0]] = feature.excluded
    final = roles.automatic()
    for name, found in roles.found.items():
        if name in made and not (name in problem.relations.join_keys() and not found.treatment):
            role = found.role if found.treatment else "category"
            final[name] = found if generated else Role(role, _made_into(name, made[name]))
        elif final[name].treatment:
            final[name] = stopped.get(name, NOT_READ)
    return {name: final[name] for name in problem.in_file_order(roles.found)}


def _findings(
    problem: Problem, leaks: Sequence[Leak], roles: Mapping[str, Role]
) -> Iterator[Finding]:
    for leak in leaks:
        names = tuple(problem.in_file_order(leak.columns))
        verdict = "are left out, as together they give" if names[1:] else "is left out, as it gives"
        message = f"{listed(names, most=len(names))} {verdict} the answer away: {leak.identity}."
        yield Finding("leak", message, names, warning=True)
    holders = defaultdict(list)
    for name, role in roles.items():
        if role.sentinels:
            holders[spelled_together(role.sentinels)].append(name)
    for codes, holding in holders.items():
        # A code in a feature may be a real top value, so this doesn't say what it means.
        message = (
            f"In {listed(holding)}, the value {codes} repeats far outside all others, as a code or "
            "a cap would. Models read it as a flag, not as an amount. To have it read as an "
            "amount, name the column with --keep."
        )
        yield Finding("sentinel", message, tuple(holding))
    if lacking := problem.lacking:
        file = describe(problem.study.predict)
        message = f"Left out of the models, as {file} doesn't have them: {', '.join(lacking)}."
        yield Finding("not_in_predict", message, tuple(lacking))


def _leak_role(leak: Leak) -> Role:
    return Role("leak", f"It gives the answer away: {leak.identity}.")


def _made_into(column: str, features: _Names) -> str:
    if list(features) == [column]:
        return "Read by the study's SQL."
    more = f" and {len(features) - 4} more" if len(features) > 4 else ""
    return f"Made into {', '.join(features[:4])}{more}."


def _refuse_no_features(roles: Mapping[str, Role], excluded: Mapping[str, Role]) -> None:
    reasons = [f"\n  {name}: {role.reason}" for name, role in {**excluded, **roles}.items()]
    advice = "Add other columns"
    if any(role.role in ("identifier", "leak") for role in roles.values()):
        advice += ", or keep an id or a leak with --keep COL"
    if DROPPED in roles.values():
        advice += ", or --drop fewer"
    raise TooLittleError(f"No column is left to predict from.{''.join(reasons[:30])}\n{advice}.")
