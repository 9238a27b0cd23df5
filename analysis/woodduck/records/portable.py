"""A fitted model as plain data, which predicts with no run folder and no training rows."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from woodduck import sources
from woodduck.arrays import Floats
from woodduck.features.feature_set import FeatureFit, Features
from woodduck.features.runner import OFFSETS, StepRunner
from woodduck.features.steps import FEATURES, SOURCE, Step, needed_for
from woodduck.features.storage import feature_records
from woodduck.findings import Finding
from woodduck.models.inputs import Input
from woodduck.models.model import Blend, Model
from woodduck.models.selection import FinalModels, Selection
from woodduck.prediction.predictor import Bare, Predictor
from woodduck.prediction.scoring import answer_batches
from woodduck.prediction.typing_rows import as_source, select_rows
from woodduck.problem.problem import Problem
from woodduck.related.tables import Relations
from woodduck.settings.reading import ReadingSettings
from woodduck.sqltext import identifier, literal
from woodduck.warehouse import Database

_TYPED = "memory.main.converted_rows"


@dataclass(frozen=True)
class PackedTable:
    # Parquet has fewer types than DuckDB, so they are kept beside it.
    types: Mapping[str, str]
    parquet: bytes

    @classmethod
    def of(cls, db: Database, relation: str) -> Self:
        with _scratch_file(db) as file:
            db.run(f"copy (from {relation}) to {literal(str(file))} (format parquet)")
            return cls(db.column_types(relation), file.read_bytes())

    def unpack(self, db: Database, name: str) -> None:
        items = ", ".join(f"{identifier(c)}::{t} as {identifier(c)}" for c, t in self.types.items())
        with _scratch_file(db) as file:
            file.write_bytes(self.parquet)
            rows = f"read_parquet({literal(str(file))}, hive_partitioning = false)"
            db.run(f"create table {identifier(name)} as select {items} from {rows}")


@contextmanager
def _scratch_file(db: Database) -> Iterator[Path]:
    file = Path(db.value("select current_setting('temp_directory')"), "table.parquet")
    yield file
    file.unlink()


@dataclass(frozen=True)
class PortableModel:
    name: str
    # For classes, the label of each column of its predictions.
    labels: Sequence[str]
    reading: sources.Reading
    required: Sequence[str]
    steps: Sequence[Step]
    tables: Mapping[str, PackedTable]
    inputs: Sequence[Input]
    models: Mapping[str, Model | Blend]
    # Each column that was kept from the models, and why; and what fitting noticed.
    excluded: Mapping[str, str]
    findings: Sequence[Finding]

    @classmethod
    def of(
        cls,
        problem: Problem,
        features: Features,
        fit: FeatureFit,
        selection: Selection,
        final: FinalModels,
    ) -> Self:
        db, screened = features.maker.db, features.screened
        steps = needed_for([FEATURES, OFFSETS], features.maker.runner.steps, learned=True)
        db.insert("feature_columns", feature_records(features, fit.rows))
        names = ["feature_columns", *(step.name for step in steps if step.learns)]
        if texts := features.maker.texts:
            texts.store()
            names.append("word_weights")
        tables = {name: PackedTable.of(db, identifier(name)) for name in names}
        tables[FEATURES] = PackedTable.of(db, f"(from {fit.table} limit 0)")
        models: dict[str, Model | Blend] = {name: one.model for name, one in final.fitted.items()}
        if selection.blend and selection.chosen == selection.blend_name:
            models[selection.chosen] = selection.blend
        guessed = (features.sources[c.repeats.offset] for c in final.candidates if c.repeats)
        read = screened.used_columns.union(*guessed, filter(None, [problem.study.exposure]))
        return cls(
            selection.chosen,
            problem.task.labels,
            replace(problem.reading, findings=[]),
            problem.required(read),
            steps,
            tables,
            fit.rows.inputs,
            models,
            screened.excluded,
            [*screened.findings, *problem.findings],
        )

    def predict(self, frame: sources.Data, threads: int) -> tuple[Floats, list[Finding]]:
        """Return a column for an amount, or one for each class; and what didn't convert."""
        with Database(writable=True, threads=threads) as db:
            for name, table in self.tables.items():
                table.unpack(db, name)
            rows = sources.read_new_rows(db, frame, self.reading, ReadingSettings.checked({}))
            # For a few rows, planning their conversion costs more than all else, so do it once.
            db.run(f"create table {_TYPED} as {select_rows(rows.typed, rows.relation)}")
            rows = replace(rows, relation=_TYPED, typed={n: identifier(n) for n in rows.typed})
            predictor = self._predictor(db)
            _stand_in_for_source(predictor, rows)
            typed, findings = as_source(predictor, rows)
            answers = np.vstack(list(answer_batches(predictor, f"from ({typed})")))
            return answers, [*rows.findings, *findings]

    def _predictor(self, db: Database) -> Predictor:
        target = self.reading.target
        return Predictor(
            name=self.name,
            runner=StepRunner(db, self.steps, target),
            inputs=self.inputs,
            models=self.models,
            outcome=Bare(list(self.labels) or [target]),
            types={name: kind for name, kind in self.reading.types.items() if name != target},
            required=self.required,
            whole_batch=False,
            relations=Relations(),
            home=db.home,
        )


def _stand_in_for_source(predictor: Predictor, rows: sources.NewRows) -> None:
    """Whether a column of whole numbers may take fractions is tried on source, which is gone."""
    values = {
        name: f"try_cast({rows.typed.get(name, 'null')} as {kind})"
        for name, kind in predictor.types.items()
    }
    predictor.db.run(f"create view {SOURCE} as {select_rows(values, rows.relation)}")
