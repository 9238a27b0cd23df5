"""Store the final fit: its steps as tables, and its features."""

from collections.abc import Collection, Sequence

import numpy as np

from woodduck.arrays import Floats
from woodduck.features.feature_set import FeatureFit, Features
from woodduck.features.frozen.staleness import store_lookup_files
from woodduck.features.maker import FeatureMaker
from woodduck.features.runner import is_offset_step
from woodduck.features.steps import FEATURES, SOURCE, Step
from woodduck.features.text.scoring import with_scores
from woodduck.findings import Finding
from woodduck.models.inputs import MISSING, Input, Rows
from woodduck.sqltext import identifier, identifiers
from woodduck.warehouse import Database, Record, comment, numbered
from woodduck.warehouse.types import LARGEST_NUMBER

_SORTED_ROWS = 2_000_000


def store_features(db: Database, features: Features, final: FeatureFit) -> list[Finding]:
    """Run every step on all rows, and say what each step and feature is."""
    findings = _run_on_all_rows(db, features.maker, final)
    runner = features.maker.runner
    store_steps(
        db, runner.steps, generated=features.generated is not None, cross_fitted=runner.cross_fitted
    )
    store_lookup_files(db, runner.steps, runner.folder)
    db.insert("feature_columns", feature_records(features, final.rows))
    discovered = features.generated.discovered if features.generated else {}
    records = numbered(
        {"feature": name, "expression": found.description, "gain": found.gain}
        for name, found in discovered.items()
    )
    db.insert("discovered_features", (r for r in records if r["feature"] in features.sources))
    return findings


def _run_on_all_rows(db: Database, maker: FeatureMaker, final: FeatureFit) -> list[Finding]:
    maker.runner.apply(final.learned, maker.every_row, into=db.home, everything=True)
    if maker.texts:
        maker.texts.store()
        scored = with_scores(db, maker.texts.texts, FEATURES, "word_weights", final.table)
        db.run(f"create or replace table {FEATURES} as from {scored} order by _row")
    types = db.column_types(FEATURES)
    if maker.runner.cross_fitted:
        # These are the values that the models were fitted on.
        db.run(f"delete from {FEATURES} where _row in (select _row from {final.table})")
        db.run(f"insert into {FEATURES} select {identifiers(types)} from {final.table}")
    if maker.learns and db.value(f"select count(*) from {FEATURES}") <= _SORTED_ROWS:
        db.run(f"create or replace table {FEATURES} as select * from {FEATURES} order by _row")
    return _blank_non_finite(db, [name for name in types if types[name] in ("DOUBLE", "FLOAT")])


def store_steps(
    db: Database,
    steps: Sequence[Step],
    *,
    generated: bool,
    cross_fitted: Collection[str] = (),
    rows: str = SOURCE,
) -> None:
    """`rows` names the table that their `_row` refers to."""
    records = []
    for step in steps:
        meanings = dict.fromkeys(db.column_types(identifier(step.name)), f"Made by {step.file}.")
        if "_row" in meanings:
            meanings["_row"] = f"The row in {rows}."
        comment(db, step.name, step.meaning, meanings)
        records.append(
            {
                "name": step.name,
                "kind": "learns" if step.learns else "applies",
                "cross_fitted": step.name in cross_fitted,
                "for_features": not is_offset_step(step.name),
                "generated": generated or is_offset_step(step.name),
                "reads": sorted(step.reads | step.related)
                + sorted(f"train.{name}" for name in step.trains_on),
                "sql": step.sql,
            }
        )
    db.insert("sql_steps", numbered(records))


def feature_records(features: Features, rows: Rows) -> list[Record]:
    records: dict[str, Record] = {
        feature.name: {
            "feature": feature.name,
            "type": feature.type,
            "sources": list(feature.sources),
            "recipe": feature.spec.kind,
            "argument": feature.spec.argument,
            "description": feature.spec.description,
            "reason": feature.excluded.reason if feature.excluded else None,
        }
        for feature in features.screened.features
    }
    for read, values in zip(rows.inputs, rows.matrix.T, strict=True):
        if not read.offset:
            records[read.feature] |= as_read(read, values)
    for text in features.maker.texts.texts if features.maker.texts else ():
        for output, score in enumerate(text.scores):
            records[score] |= {"text_feature": text.feature, "text_output": output}
    # Those that models read come first, in the order of the matrix.
    order = dict.fromkeys([*(read.feature for read in rows.inputs if not read.offset), *records])
    offsets = (
        {"feature": one.name, "type": "DOUBLE", "kind": "offset", "sources": list(one.sources)}
        for one in features.offsets
    )
    return numbered([*(records[name] for name in order), *offsets])


def as_read(read: Input, values: Floats) -> Record:
    if read.levels is not None:
        own = {"kind": "category", "missing": int((values == MISSING).sum())}
        return {"levels": list(read.levels)} | ({} if read.on_request else own)
    present = values[~np.isnan(values)]
    record: Record = {"kind": "number", "missing": len(values) - len(present)}
    if len(present):
        record["whole"] = bool((present == np.round(present)).all())
        record |= {"minimum": float(present.min()), "maximum": float(present.max())}
    return record


def _blank_non_finite(db: Database, names: list[str]) -> list[Finding]:
    if not names:
        return []
    tests = {name: f"abs({identifier(name)}) >= {LARGEST_NUMBER}" for name in names}
    [counts] = db.rows(
        f"select {', '.join(f'count_if({test})' for test in tests.values())} from {FEATURES}"
    )
    found = {name: count for name, count in zip(names, counts, strict=True) if count}
    for name in found:
        db.run(f"update {FEATURES} set {identifier(name)} = null where {tests[name]}")
    where = ", ".join(f"{count:,} in {name}" for name, count in found.items())
    message = f"Infinite, undefined or huge numbers count as missing: {where}."
    return [Finding("non_finite", message, tuple(found))] if found else []
