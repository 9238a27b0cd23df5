"""Read the data, decide what is predicted, and set the holdout aside."""

from collections.abc import Sequence

import numpy as np

from woodduck import sources
from woodduck.arrays import Floats, Integers
from woodduck.columns.column import SAMPLE, Column, read_columns
from woodduck.errors import WoodduckError, did_you_mean, find_columns, first_few
from woodduck.findings import Finding
from woodduck.problem.metric_choice import with_own_metrics
from woodduck.problem.problem import Problem
from woodduck.problem.sample import Sample, draw_sample
from woodduck.problem.several import (
    Pinned,
    most_careful,
    refuse_shared_answers,
    refuse_unscored,
    study_of_each,
)
from woodduck.problem.target import Target, read_target
from woodduck.related.gathering import from_label, with_related
from woodduck.related.loading import Loaded
from woodduck.related.refreshing import at_their_moments, latest_rows, out_of_date
from woodduck.related.tables import Relations
from woodduck.settings.study import Study
from woodduck.sources.names import find_column
from woodduck.splits.choice import choose_split, repeated_test_rows, store_split, swamping_groups
from woodduck.splits.structure import Split
from woodduck.sqltext import identifier
from woodduck.warehouse import Database
from woodduck.warehouse.targets import add_schemas, each_target


def pose(db: Database, study: Study, pinned: Pinned | None = None) -> list[Problem]:
    """Return a problem for each target. They share the reading, the sample and the split."""
    reading, related, first_test_row = _read(db, study)
    relations = related.relations
    study = study.model_copy(update={"as_of": relations.as_of, "label": relations.label})
    names = [*reading.types, *relations.columns]
    study = with_spellings(study, reading.target, names)
    studies = study_of_each(db, study, pinned or {}, first_test_row)
    studies = [with_spellings(one, one.target, names) for one in studies]
    targets, remarks = zip(
        *(_target(db, one, reading, first_test_row) for one in studies), strict=True
    )
    refuse_shared_answers(targets)
    other_trees = _check_tree(study, targets)
    samples, sampling = draw_sample(db, study, targets, first_test_row)
    columns = read_columns(db, SAMPLE, skip=study.all_targets)
    in_test = None if study.test is None else samples[0].row_ids >= first_test_row
    split = most_careful(
        [
            choose_split(db, one, columns, *_labels(target, sample), in_test, relations.join_keys())
            for one, target, sample in zip(studies, targets, samples, strict=True)
        ]
    )
    new = _rows_to_predict(db, study, reading, relations)
    add_schemas(db, study.several)
    problems = []
    for place, _ in enumerate(each_target(db)):
        findings = [*reading.findings, *related.findings, *remarks[place], *sampling]
        findings += other_trees.get(targets[place].name, [])
        every = {
            target.name: (target, own.target) for target, own in zip(targets, samples, strict=True)
        }
        whole = studies[place], reading, related, targets[place], samples[place], columns, split
        problem = Problem(*whole, findings, first_test_row, new, every if study.several else {})
        problems.append(_settled(db, problem.where_labelled()))
    return with_own_metrics(db, problems)


def _target(
    db: Database, study: Study, reading: sources.Reading, first_test_row: int
) -> tuple[Target, list[Finding]]:
    _refuse_related_columns(study, list(reading.types))
    target, findings = read_target(db, study, first_test_row)
    _check_binary_settings(study, target)
    return target, findings


def _labels(target: Target, sample: Sample) -> tuple[Column, Floats, Integers]:
    """The target's column, its outcome and its strata, for choosing a split."""
    values = sample.target
    return target.column(values), target.outcome(values), target.task.strata(np.nan_to_num(values))


def _settled(db: Database, problem: Problem) -> Problem:
    """Store a problem's split, and add what is to be said of it."""
    target, sample, split = problem.target, problem.sample, problem.split
    if problem.study.several:
        refuse_unscored(target, split)
    store_split(
        db,
        split,
        sample.row_ids,
        usable=target.usable,
        rows=target.rows,
        first_test_row=problem.first_test_row,
        label=problem.study.label,
    )
    problem.findings.extend(
        [
            *out_of_date(db, problem.relations, f"(from source where {target.usable})"),
            *repeated_test_rows(problem.columns, sample.target, split),
            *_untrained_classes(target, sample, split),
            *swamping_groups(split),
        ]
    )
    return problem


def _read(db: Database, study: Study) -> tuple[sources.Reading, Loaded, int]:
    """Create source. Also return the `_row` from which it holds the rows of --test."""
    count = "select count(*) from source"
    if study.label:
        return *from_label(db, study), db.value(count)
    reading = sources.read_source(db, study.data, study, target=study.target)
    first_test_row = db.value(count)
    if study.test is not None:
        sources.append_rows(db, study.test, reading, study, optional=study.drop)
    spelled = study.model_copy(update={"target": reading.target})
    related = with_related(db, spelled)
    for name in related.relations.required if study.test is not None else []:
        if not db.value(f"{count} where _row >= {first_test_row} and {identifier(name)} notnull"):
            raise WoodduckError(
                f"{sources.describe(study.test)} has no {name}, by which its rows find their "
                "related rows. Add it."
            )
    return reading, related, first_test_row


def _rows_to_predict(
    db: Database, study: Study, reading: sources.Reading, relations: Relations
) -> sources.NewRows | None:
    if study.predict is None:
        return latest_rows(db, relations) if relations.makes_rows else None
    rows = at_their_moments(db, relations, sources.read_new_rows(db, study.predict, reading, study))
    if lacking := [name for name in relations.required if name not in rows.typed]:
        raise WoodduckError(
            f"{sources.describe(study.predict)} lacks {first_few(lacking)}, which says whose a row "
            "is, or when. Add it."
        )
    return rows


def _refuse_related_columns(study: Study, own: Sequence[str]) -> None:
    single = [(key, getattr(study, key)) for key in ("time", "group", "weight", "exposure")]
    for option, name in [*single, *(("by", name) for name in study.by)]:
        if name and name not in own:
            raise WoodduckError(f"--{option} names {name!r}. It needs a column of the data itself.")


def with_spellings(study: Study, target: str, columns: Sequence[str]) -> Study:
    spellings = {column.lower(): column for column in columns}

    data = sources.describe(study.main_data)
    others = (find_column(name, columns, role="Target", source=data) for name in study.several[1:])
    lead = study.several[0] if study.several and study.several[0] in columns else target
    several = (lead, *others) if study.several else ()

    def spelled(name: str, option: str) -> str:
        found = spellings.get(name.strip().lower())
        if found is None:
            raise WoodduckError(
                f"--{option} names {name!r}, which is not a column of "
                f"{data}.{did_you_mean(name, columns)}",
                about=[option],
            )
        if found in (target, *several) and option != "keep":
            raise WoodduckError(f"--{option} names the target, {found!r}. Name another column.")
        return found

    drop = [spelled(name, "drop") for name in study.drop]
    keep = [spelled(name, "keep") for name in study.keep]
    if both := set(drop) & set(keep):
        raise WoodduckError(f"--drop and --keep both name {min(both)!r}. Remove one of them.")
    single = {key: getattr(study, key) for key in ("time", "group", "weight", "exposure")}
    names = {option: spelled(name, option) for option, name in single.items() if name is not None}
    private = find_columns(study.private, columns, key="private")
    public = find_columns(study.public, columns, key="public")
    if shown := [name for name in private if name in public]:
        raise WoodduckError(f"private and public both name {first_few(shown)}. Remove one of each.")
    lists = {"drop": drop, "keep": keep, "private": private, "public": public}
    lists["by"] = list(dict.fromkeys(spelled(name, "by") for name in study.by))
    return study.model_copy(update={"target": target, "several": several, **lists, **names})


def _check_binary_settings(study: Study, target: Target) -> None:
    binary = ("positive", "threshold", "costs", "cost", "gain", "top")
    keys = [key for key in binary if getattr(study, key) is not None]
    if keys and target.task.positive is None:
        raise WoodduckError(
            f"{keys[0]} is for a binary task, and this one is {target.task.name}. Remove it."
        )
    if study.costs and (study.cost or study.gain):
        raise WoodduckError("Set either [costs] or cost and gain: they are two forms of one thing.")
    if bool(study.cost) != bool(study.gain):
        raise WoodduckError(
            "Give both --cost, what acting on a row costs, and --gain, what acting on a positive "
            "row brings."
        )
    if study.cost and study.gain and study.gain <= study.cost:
        raise WoodduckError(
            f"With a gain of {study.gain:g} and a cost of {study.cost:g}, acting never pays. Give "
            "--gain as what a positive row brings before the cost is taken off."
        )
    if study.threshold and study.mistake_costs:
        raise WoodduckError(
            "Set either threshold or costs, not both: the costs choose a threshold."
        )


def _check_tree(study: Study, targets: Sequence[Target]) -> dict[str, list[Finding]]:
    """Return what to say of each target that can't have the tree that was asked for."""
    if study.tree in ("c45", "chaid") and study.models:
        raise WoodduckError(
            "--tree picks among woodduck's own models, and this study lists its own. Remove it, "
            f'and add a model with estimator = "{study.tree.upper()}".'
        )
    numbers = [one.name for one in targets if study.tree == "c45" and not one.task.classifies]
    if len(numbers) == len(targets):
        raise WoodduckError(
            f"--tree c45 is for classes, and woodduck reads {first_few(numbers)} as numbers. Pass "
            "--tree chaid or --tree cart, or --task multiclass if each value is a class."
        )
    message = "C4.5 is for classes, so the tree for {} is a CART tree."
    return {name: [Finding("other_tree", message.format(name), (name,))] for name in numbers}


def _untrained_classes(target: Target, sample: Sample, split: Split) -> list[Finding]:
    held, trained = sample.target[split.holdout], sample.target[split.training]
    codes = set(np.setdiff1d(held, trained)) if target.task.classifies else set()
    if not (unseen := [label for code, label in enumerate(target.task.labels) if code in codes]):
        return []
    message = (
        f"Only holdout rows have the class {first_few(unseen)}, so the models that were scored "
        "could not learn it, and the score suffers. The final models learn from all rows."
    )
    return [Finding("untrained_class", message, (target.name,), warning=True)]
