"""Split rows by the moment at which each is predicted."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from woodduck.arrays import Integers, Mask
from woodduck.columns.column import SAMPLE, Column, joint_codes
from woodduck.errors import WoodduckError
from woodduck.settings.study import Study
from woodduck.splits.structure import Split, Structure, validation_folds
from woodduck.sqltext import identifier, literal
from woodduck.warehouse import Database

# A fold in time must learn from this share of the training part, or it says little of the model.
_LEAST_LEARNED = 0.3
_FEWEST_TRAINING_ROWS = 10


def split_by_moments(
    db: Database,
    study: Study,
    columns: Sequence[Column],
    strata: Integers,
    in_test: Mask | None,
    keys: Sequence[str],
) -> Split | None:
    """Return None if the study asks for another split, or all its rows have one moment."""
    asks_otherwise = study.split not in (None, "time") or study.time not in (None, study.as_of)
    if not study.as_of or asks_otherwise or (study.group and not study.split):
        return None
    by_name = {column.name: column for column in columns}
    moment = by_name[study.as_of]
    if len(np.unique(moment.codes if in_test is None else moment.codes[~in_test])) < 2:
        return None
    structure = Structure("time", moment.codes, strata, study.seed, _known_from(db, study, moment))
    holdout = structure.holdout(study.holdout) if in_test is None else in_test
    gap = ~holdout & ~structure.known_before(holdout)
    if (~holdout & ~gap).sum() < _FEWEST_TRAINING_ROWS:
        raise WoodduckError(_too_short(study))
    reason = f"Rows are split by {moment.name}, earlier from later, as each is predicted then."
    if in_test is not None:
        reason = "The holdout is the test file. In validation, r" + reason[1:]
    split = Split(
        "time" if in_test is None else "file",
        reason,
        structure,
        holdout,
        *validation_folds(structure, holdout, study.effort, gap),
        time_column=moment.name,
        group_column=study.group,
        time_parts=(moment.name,),
    )
    learned = (len(training) for training, _ in split.validations())
    least = _LEAST_LEARNED * len(split.training)
    if scored := tuple(k for k, rows in zip(split.scored, learned, strict=True) if rows >= least):
        return replace(split, scored=scored)
    units = joint_codes([by_name[name] for name in keys]) if keys else np.arange(len(strata))
    return _validated_at_random(split, Structure("group", units, strata, study.seed), study, gap)


def _validated_at_random(split: Split, by_entity: Structure, study: Study, gap: Mask) -> Split:
    """The training part is too short to hold a later part of its own."""
    structure = by_entity
    if by_entity.take(split.training).unit_count < _FEWEST_TRAINING_ROWS:
        structure = replace(by_entity, units=np.arange(len(gap)))
    folds, scored = validation_folds(structure, split.holdout, study.effort, gap)
    reason = f"{split.reason} The training part has too few moments, so its folds are random."
    moments, structure = split.structure.units, replace(structure, kind="random")
    return replace(
        split, reason=reason, structure=structure, folds=folds, scored=scored, ranked_times=moments
    )


def _known_from(db: Database, study: Study, moment: Column) -> Integers | None:
    if not study.label:
        return None
    end = f"epoch({identifier(moment.name)} + interval {literal(study.label.within)})"
    ends = db.arrays(f"select {end} as seconds from {SAMPLE} order by _row")["seconds"]
    return np.asarray(np.searchsorted(moment.distinct, ends))


def _too_short(study: Study) -> str:
    if not study.label:
        return (
            f"Too few rows have an earlier {study.as_of} than the holdout's to learn from. Add "
            "earlier rows, or give --split random."
        )
    return (
        f"The history is too short for windows of {study.label.within}: hardly any is over before "
        "the holdout's first snapshot. Shorten within under [label], or give more history."
    )
