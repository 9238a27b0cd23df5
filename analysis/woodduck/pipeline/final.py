"""Store the final fit: its steps as tables, and its features."""

from woodduck.features.offsets import is_offset_step
from woodduck.features.runner import WAREHOUSE
from woodduck.features.steps import FEATURES
from woodduck.features.values import LARGEST_NUMBER
from woodduck.findings import Finding
from woodduck.pipeline.feature_records import store_feature_columns
from woodduck.pipeline.featuring import FeatureFit, Features
from woodduck.pipeline.records import describe_columns
from woodduck.predictor.sample import CROSS_FITTED
from woodduck.sqltext import identifier, identifiers
from woodduck.warehouse import Database

_SORTED_ROWS = 2_000_000


def store_steps(db: Database, features: Features, final: FeatureFit) -> list[Finding]:
    """Run every step on all rows. Call this straight after the final features were made."""
    maker, runner = features.maker, features.maker.runner
    runner.apply(final.learned, maker.every_row, into=WAREHOUSE, everything=True)
    types = db.column_types(FEATURES)
    if maker.cross_fits:
        # These are the values that the models were fitted on.
        db.run(f"delete from {FEATURES} where _row in (select _row from {CROSS_FITTED})")
        db.run(f"insert into {FEATURES} select {identifiers(types)} from {CROSS_FITTED}")
    if maker.learns and db.value(f"select count(*) from {FEATURES}") <= _SORTED_ROWS:
        db.run(f"create or replace table {FEATURES} as select * from {FEATURES} order by _row")
    findings = _blank_non_finite(
        db, [name for name, kind in types.items() if kind in ("DOUBLE", "FLOAT")]
    )

    for step in runner.steps:
        columns = db.column_types(identifier(step.name))
        meanings = {name: f"Made by {step.file}." for name in columns}
        describe_columns(
            db,
            step.name,
            step.meaning,
            meanings | ({"_row": "The row in source."} if "_row" in columns else {}),
        )
    db.insert(
        "sql_steps",
        (
            {
                "position": position,
                "name": step.name,
                "kind": "learns" if step.learns else "applies",
                "cross_fitted": step.name in runner.cross_fitted,
                "for_features": not is_offset_step(step.name),
                "generated": features.generated is not None or is_offset_step(step.name),
                "reads": sorted(step.reads) + sorted(f"train.{name}" for name in step.trains_on),
                "sql": step.sql,
            }
            for position, step in enumerate(runner.steps)
        ),
    )
    store_feature_columns(db, features, final)
    first = len(features.screened.features)
    db.insert(
        "feature_columns",
        (
            {"position": place, "feature": offset.name, "type": "DOUBLE", "kind": "offset"}
            | {"sources": list(offset.sources)}
            for place, offset in enumerate(features.offsets, start=first)
        ),
    )
    return findings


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
