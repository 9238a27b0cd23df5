"""Read the data, decide what is predicted, and set the holdout aside."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from woodduck import sources
from woodduck.checks.columns import Column, read_columns
from woodduck.checks.signal import outcome_of
from woodduck.checks.target import Target, read_target, target_sentinels, usable_sql
from woodduck.config.study import Study
from woodduck.errors import WoodduckError, did_you_mean
from woodduck.estimators.inputs import Floats, Integers
from woodduck.estimators.model import Transform, to_scale
from woodduck.features.values import LARGEST_NUMBER, family_of, is_one_of
from woodduck.findings import Finding
from woodduck.pipeline.sampling import draw_sample
from woodduck.pipeline.splitting import (
    choose_split,
    repeated_test_rows,
    store_split,
    swamping_groups,
    untrained_classes,
)
from woodduck.predictor.sample import SAMPLE, Sample
from woodduck.splits import Split
from woodduck.sqltext import identifier
from woodduck.tasks.metrics import METRICS, Metric
from woodduck.warehouse import Database


@dataclass(frozen=True)
class Problem:
    # With every column's name as the table spells it.
    study: Study
    reading: sources.Reading
    target: Target
    sample: Sample
    # The sample's columns, but for the target, in the order of their names.
    columns: list[Column]
    split: Split
    findings: list[Finding]
    # The `_row` from which source holds the rows of --test.
    first_test_row: int

    @property
    def classes(self) -> int:
        return len(self.target.classes)

    @property
    def metric(self) -> Metric:
        return METRICS[self.target.metric]

    @property
    def scale(self) -> Transform:
        """The scale on which checks and encodings look at the target."""
        return scale_of(self.target)

    @property
    def is_sampled(self) -> bool:
        return len(self.sample.row_ids) < self.target.rows

    def in_file_order(self, names: Collection[str]) -> list[str]:
        """For showing. What isn't an input column comes last."""
        places = {name: place for place, name in enumerate(self.reading.types)}
        return sorted(names, key=lambda name: places.get(name, len(places)))

    def outcome(self, positions: Integers) -> Floats:
        target = to_scale(self.sample.target[positions], self.scale)
        return outcome_of(target, classifies=self.classes > 0)


def scale_of(target: Target) -> Transform:
    return "log1p" if METRICS[target.metric].counts_ratios else None


def pose_problem(db: Database, study: Study) -> Problem:
    reading = sources.read_source(db, study.data, study, target=study.target)
    first_test_row = db.value("select count(*) from source")
    if study.test is not None:
        sources.append_rows(db, study.test, reading, study, optional=study.drop)
    types = db.column_types("source")
    study = _with_spellings(study, reading.target, list(reading.types))
    _unsign_zeros(db, study.target, types[study.target])
    sentinels = target_sentinels(db, study.target, types[study.target], study, first_test_row)
    for option in ("weight", "exposure"):
        if name := getattr(study, option):
            _check_multiplier(db, option, name, study.target, sentinels)
    target = read_target(db, study, types[study.target], sentinels, first_test_row)
    _check_binary_settings(study, target)
    findings = [*reading.findings, *target.findings]

    sample, sampling = draw_sample(db, study, target, first_test_row, width=len(types))
    findings += sampling
    columns = read_columns(db, SAMPLE, skip=[target.name])
    outcome = outcome_of(to_scale(sample.target, scale_of(target)), classifies=bool(target.classes))
    given = None if study.test is None else sample.row_ids >= first_test_row
    split = choose_split(db, study, target, sample, columns, outcome, given)
    store_split(db, split, target, sample, first_test_row)
    findings += repeated_test_rows(columns, sample, split) + untrained_classes(
        target, sample, split
    )
    findings += swamping_groups(split)
    return Problem(study, reading, target, sample, columns, split, findings, first_test_row)


def _with_spellings(study: Study, target: str, columns: Sequence[str]) -> Study:
    spellings = {column.lower(): column for column in columns}

    def spelled(name: str, option: str) -> str:
        found = spellings.get(name.strip().lower())
        if found is None:
            raise WoodduckError(
                f"--{option} names {name!r}, which is not a column of "
                f"{sources.describe(study.data)}.{did_you_mean(name, columns)}"
            )
        if found == target and option != "keep":
            raise WoodduckError(f"--{option} names the target, {target!r}. Name another column.")
        return found

    single = {
        "time": study.time,
        "group": study.group,
        "weight": study.weight,
        "exposure": study.exposure,
    }
    drop = [spelled(name, "drop") for name in study.drop]
    keep = [spelled(name, "keep") for name in study.keep]
    if both := set(drop) & set(keep):
        raise WoodduckError(f"--drop and --keep both name {min(both)!r}. Remove one of them.")
    names = {option: spelled(name, option) for option, name in single.items() if name is not None}
    return study.model_copy(update={"target": target, "drop": drop, "keep": keep, **names})


def _unsign_zeros(db: Database, name: str, kind: str) -> None:
    """Rounding leaves -0.0 behind, which as a label would differ from 0.0."""
    column = identifier(name)
    signed = f"select bool_or({column} = 0 and signbit({column})) from source"
    if kind in ("DOUBLE", "FLOAT") and db.value(signed):
        unsigned = f"if({column} = 0, abs({column}), {column})"
        db.run(f"alter table source alter {column} type {kind} using {unsigned}")


def _check_binary_settings(study: Study, target: Target) -> None:
    given = [key for key in ("positive", "threshold", "costs") if getattr(study, key) is not None]
    if given and target.task != "binary":
        raise WoodduckError(
            f"{given[0]} is for a binary task, and this one is {target.task}. Remove it."
        )
    if study.threshold and study.costs:
        raise WoodduckError(
            "Set either threshold or costs, not both: the costs choose a threshold."
        )


def _check_multiplier(
    db: Database, option: str, name: str, target: str, sentinels: Sequence[float]
) -> None:
    column, types = identifier(name), db.column_types("source")
    if family_of(types[name]) != "number":
        raise WoodduckError(f"The {option} column {name!r} must hold numbers. Name another column.")
    fine = f"coalesce({column} >= 0 and {column}::double < {LARGEST_NUMBER}, false)"
    coded = is_one_of(identifier(target), sentinels)
    labelled = f"{usable_sql(target, types[target])} and not {coded}"
    [(bad, first)] = db.rows(
        f"select count(*), min(_row) from source where {labelled} and not {fine}"
    )
    if bad:
        raise WoodduckError(
            f"The {option} column {name!r} is blank, negative or infinite in {bad:,} rows, first "
            f"in data row {first + 1:,}. Give them a value, or 0 to leave them out."
        )
