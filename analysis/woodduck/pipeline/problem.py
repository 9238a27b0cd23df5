"""Read the data, decide what is predicted, and set the holdout aside."""

from collections.abc import Sequence
from dataclasses import dataclass

from woodduck import sources, sqltext
from woodduck.checks.columns import Column, read_columns
from woodduck.checks.signal import outcome_of
from woodduck.checks.target import FEWEST_ROWS, Target, read_target, usable_sql
from woodduck.config.study import Study
from woodduck.errors import WoodduckError, did_you_mean
from woodduck.estimators.inputs import Floats, Integers
from woodduck.estimators.model import Transform, to_scale
from woodduck.features.values import LARGEST_NUMBER, family_of
from woodduck.findings import Finding
from woodduck.pipeline.resources import most_rows
from woodduck.pipeline.splitting import (
    choose_split,
    repeated_test_rows,
    store_split,
    untrained_classes,
)
from woodduck.predictor.sample import SAMPLE, Sample
from woodduck.splits import Split
from woodduck.sqltext import identifier, literal
from woodduck.warehouse import Database


@dataclass(frozen=True)
class Problem:
    # With every column's name as the table spells it.
    study: Study
    reading: sources.Reading
    target: Target
    sample: Sample
    # The sample's columns, but for the target.
    columns: list[Column]
    split: Split
    findings: list[Finding]

    @property
    def classes(self) -> int:
        return len(self.target.classes)

    @property
    def scale(self) -> Transform:
        return scale_of(self.target)

    @property
    def is_sampled(self) -> bool:
        return len(self.sample.row_ids) < self.target.rows

    def outcome(self, positions: Integers) -> Floats:
        target = to_scale(self.sample.target[positions], self.scale)
        return outcome_of(target, classifies=self.classes > 0)


def scale_of(target: Target) -> Transform:
    return "log1p" if target.metric == "rmsle" else None


def pose_problem(db: Database, study: Study) -> Problem:
    reading = sources.read_source(db, study.data, study, target=study.target)
    first_test_row = db.value("select count(*) from source")
    if study.test is not None:
        sources.append_rows(db, study.test, reading, study, optional=study.drop)
    types = db.column_types("source")
    study = _with_spellings(study, reading.target, list(reading.types))
    _unsign_zeros(db, study.target, types[study.target])
    if study.weight:
        _check_weights(db, study.weight, types[study.weight], study.target)
    target = read_target(db, study.target, types[study.target], study)
    _check_binary_settings(study, target)
    findings = [*reading.findings, *target.findings]

    sample = _draw_sample(db, study, target, first_test_row, width=len(types))
    if len(sample.row_ids) < target.rows:
        message = (
            f"Models were fitted and scored on a random {len(sample.row_ids):,} of the "
            f"{target.rows:,} labelled rows. Counts and histograms cover all rows."
        )
        findings.append(Finding("sampled", message, warning=True))
    columns = read_columns(db, SAMPLE, skip=[target.name])
    outcome = outcome_of(to_scale(sample.target, scale_of(target)), classifies=bool(target.classes))
    given = None if study.test is None else sample.row_ids >= first_test_row
    split = choose_split(db, study, target, sample, columns, outcome, given)
    store_split(db, split, target, sample, first_test_row)
    findings += repeated_test_rows(columns, sample, split) + untrained_classes(
        target, sample, split
    )
    return Problem(study, reading, target, sample, columns, split, findings)


def _with_spellings(study: Study, target: str, columns: Sequence[str]) -> Study:
    spellings = {column.lower(): column for column in columns}

    def spelled(name: str, option: str) -> str:
        found = spellings.get(name.strip().lower())
        if found is None:
            raise WoodduckError(
                f"--{option} names {name!r}, which is not a column of "
                f"{sources.describe(study.data)}.{did_you_mean(name, columns)}"
            )
        if found == target:
            raise WoodduckError(f"--{option} names the target, {target!r}. Name another column.")
        return found

    single = {"time": study.time, "group": study.group, "weight": study.weight}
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


def _draw_sample(
    db: Database, study: Study, target: Target, first_test_row: int, width: int
) -> Sample:
    most = most_rows(study, columns=width, classes=len(target.classes))
    test_rows = db.value(
        f"select count(*) from source where _row >= {first_test_row} and {target.usable}"
    )
    if study.test is not None and (not test_rows or target.rows - test_rows < FEWEST_ROWS):
        raise WoodduckError(
            f"--test has {test_rows} rows with a usable {target.name!r}, and the data has "
            f"{target.rows - test_rows}. The test needs one, and the data {FEWEST_ROWS}. "
            "For rows without a target, use --predict."
        )
    db.run(
        sqltext.load("runs/sample", sample=SAMPLE, usable=target.usable),
        seed=study.seed,
        first_test_row=first_test_row,
        share=most / (target.rows - test_rows),
        test_share=most / max(test_rows, 1),
    )
    value = f"given.{identifier(target.name)}"
    if target.classes:
        value = f"enum_code({value}::varchar::enum({', '.join(map(literal, target.classes))}))"
    query = f"select _row, {value}::double as target from {SAMPLE} as given order by _row"
    row_ids, values = db.arrays(query).values()
    if not study.weight:
        return Sample(row_ids, values, None)
    query = f"select given.{identifier(study.weight)}::double as w from {SAMPLE} as given"
    return Sample(row_ids, values, db.arrays(f"{query} order by _row")["w"])


def _check_weights(db: Database, name: str, kind: str, target: str) -> None:
    column = identifier(name)
    if family_of(kind) != "number":
        raise WoodduckError(f"The weight column {name!r} must hold numbers. Name another column.")
    fine = f"coalesce({column} >= 0 and {column}::double < {LARGEST_NUMBER}, false)"
    labelled = usable_sql(target, db.column_types("source")[target])
    [(bad, first)] = db.rows(
        f"select count(*), min(_row) from source where {labelled} and not {fine}"
    )
    if bad:
        raise WoodduckError(
            f"The weight column {name!r} is blank, negative or infinite in {bad:,} rows, first in "
            f"data row {first + 1:,}. Give them a weight, or 0 to leave them out."
        )
