"""A finished run, and the verbs that only read it."""

import html
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import duckdb

from woodduck import sqltext
from woodduck.errors import WoodduckError, first_line
from woodduck.runs.folder import REPORT_FILE, SUMMARY_FILE, WAREHOUSE_FILE, find_run
from woodduck.warehouse import Database, open_warehouse

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from woodduck.api.explanations import Explanation

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Run:
    """One run's folder. It needs neither the study nor the training data."""

    folder: Path
    # What the run that made it had to say: warnings, and what to install.
    messages: list[str] = field(default_factory=list, repr=False, compare=False)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The contents of summary.json."""
        summary: dict[str, Any] = json.loads((self.folder / SUMMARY_FILE).read_bytes())
        return summary

    @property
    def report(self) -> Path:
        return self.folder / REPORT_FILE

    def query(self, sql: str | None = None) -> "pd.DataFrame":
        """Run a SELECT on the warehouse. Without one, list its tables."""
        with self.answering(sql) as result:
            return result.df()

    @contextmanager
    def answering(self, sql: str | None) -> Iterator[duckdb.DuckDBPyConnection]:
        """Like `query`, but the result is fetched by the caller, as it likes."""
        with self.warehouse() as db:
            try:
                yield db.connection.execute(sql or _tables_sql(db))
            except duckdb.Error as error:
                raise sqltext.located_error(error, file="The query") from None

    @overload
    def predict(
        self, data: Any = None, model: str | None = None, *, output: None = None, **reading: Any
    ) -> "pd.DataFrame": ...

    @overload
    def predict(
        self, data: Any = None, model: str | None = None, *, output: PathLike, **reading: Any
    ) -> list[str]: ...

    def predict(
        self,
        data: Any = None,
        model: str | None = None,
        *,
        output: PathLike | None = None,
        top: int | str | None = None,
        reasons: int | None = None,
        **reading: Any,
    ) -> "pd.DataFrame | list[str]":
        """Return a file's or a frame's rows with their predictions, and `attrs["messages"]`.

        `top=500` or `top="10%"` keeps only the highest rows, in order. `reasons=3` adds `reason_1`
        to `reason_3`: what raises each row most, in words.
        A forecast takes newer history, and returns one row for each series and step after it.
        With `output`, write CSV, Parquet or xlsx in bounded memory, and return the messages.
        `reading` takes the options of `run` that say how a file is read, such as `sheet`; or
        `cluster`, to spread Parquet files over a Dask cluster. Related tables are read again, from
        `tables={"orders": ...}` or from where the run read them. Under [label], no `data` means
        every active entity at the latest moment.
        """
        from woodduck.api.cluster import predict_on_cluster
        from woodduck.api.predicting import (
            listing_for,
            predict_file,
            predict_frame,
        )

        with self.warehouse() as db:
            listing = listing_for(db, top, reasons)
            if address := reading.pop("cluster", None):
                if output is None:
                    raise WoodduckError("A cluster writes to a file. Name it with `output`.")
                return predict_on_cluster(
                    db, data, model, address, reading, listing, Path(output).expanduser()
                )
            if output is None:
                return predict_frame(db, data, model, reading, listing)
            return predict_file(db, data, model, reading, listing, Path(output).expanduser())

    def explain(
        self, data: Any = None, where: str = "true", model: str | None = None, **reading: Any
    ) -> "pd.DataFrame":
        """Return, for each row that the SQL `where` picks, a base and each column's contribution.

        A row's contributions add up to its `total`, which is its prediction on `scale`.
        """
        import pandas as pd

        explanation = self.explanation(data, where, model, **reading)
        frame = pd.DataFrame(explanation.lines(), columns=list(explanation.FIELDS))
        frame.attrs["messages"] = explanation.messages
        return frame

    def explanation(
        self, data: Any = None, where: str = "true", model: str | None = None, **reading: Any
    ) -> "Explanation":
        """Like `explain`, but as plain objects, one for each row."""
        from woodduck.api.explanations import explanation_of

        with self.warehouse() as db:
            return explanation_of(db, data, where, model, reading)

    def transform(self, data: Any, target: str | None = None, **reading: Any) -> "pd.DataFrame":
        """Return the features that the models read for new rows, in order and with their index.

        Numbers are floats, and categories have training's levels. `reading` is as in `predict`.
        To fit a model on the rows that the run learned from, use `training_features`.
        """
        from woodduck.api.transforming import transform_frame

        with self.warehouse() as db:
            return transform_frame(db, data, target, reading)

    def training_features(self, target: str | None = None) -> "pd.DataFrame":
        """Return the labelled rows' features, cross-fitted as models saw them, then the target."""
        from woodduck.api.transforming import training_frame

        with self.warehouse() as db:
            return training_frame(db, target)

    def export(self, table: str, dialect: str = "duckdb", model: str | None = None) -> str:
        """Return one SELECT that predicts the rows of a table, in duckdb or postgres."""
        from woodduck.prediction.export.query import export_sql

        with self.warehouse() as db:
            return export_sql(db, table, dialect, model)

    def figures(self) -> dict[str, "Figure"]:
        """Return the report's charts with axes as matplotlib figures, masked as they are there."""
        from woodduck import reporting

        with self.warehouse() as db:
            return reporting.figures(db)

    def render(self, to: PathLike, *, pdf: bool = True, figures: str | None = None) -> list[str]:
        """Draw the report again into a folder, and return any messages about it.

        With `figures="png"` or `"svg"`, also write each of `figures()` there.
        """
        from woodduck import reporting

        if figures and figures not in ("png", "svg"):
            raise WoodduckError(f"Figures can't be written as {figures!r}. Choose png or svg.")
        folder = Path(to)
        if (folder / WAREHOUSE_FILE).exists():
            raise WoodduckError(
                f"{folder} is a run, which never changes. Render to another folder."
            )
        with self.warehouse() as db:
            folder.mkdir(parents=True, exist_ok=True)
            return reporting.write_report(db, folder, pdf=pdf, figures=figures)

    def warehouse(self) -> Database:
        file = self.folder / WAREHOUSE_FILE
        try:
            return open_warehouse(file)
        except duckdb.Error as error:
            raise WoodduckError(f"{file} can't be opened. {first_line(error)}") from None

    def _repr_html_(self) -> str:
        page = html.escape(self.report.read_text(encoding="utf-8"))
        return f'<iframe srcdoc="{page}" sandbox style="width:100%;height:80vh;border:0"></iframe>'


def _tables_sql(db: Database) -> str:
    query = "select schema_name, table_name from duckdb_tables() where database_name = 'warehouse'"
    counts = (
        f"select {sqltext.literal(schema)} as schema_name, {sqltext.literal(name)} as table_name, "
        f'count(*) as "rows" from warehouse.{schema}.{sqltext.identifier(name)}'
        for schema, name in db.rows(query)
    )
    return sqltext.load("runs/tables", counts=" union all ".join(counts))


def open(out: PathLike) -> Run:
    """Open an output folder's latest run, or one run's folder."""
    return Run(find_run(Path(out).expanduser()))


def query(out: PathLike, sql: str | None = None) -> "pd.DataFrame":
    """Run a SELECT on a run's warehouse. Without one, list its tables."""
    return open(out).query(sql)


@overload
def predict(
    out: PathLike,
    data: Any = None,
    model: str | None = None,
    *,
    output: None = None,
    **reading: Any,
) -> "pd.DataFrame": ...


@overload
def predict(
    out: PathLike, data: Any = None, model: str | None = None, *, output: PathLike, **reading: Any
) -> list[str]: ...


def predict(
    out: PathLike, data: Any = None, model: str | None = None, **options: Any
) -> "pd.DataFrame | list[str]":
    """Predict new rows with a run. See `Run.predict`."""
    predicted: pd.DataFrame | list[str] = open(out).predict(data, model, **options)
    return predicted


def explain(
    out: PathLike, data: Any = None, where: str = "true", model: str | None = None, **reading: Any
) -> "pd.DataFrame":
    """Say what each column adds to some rows' predictions. See `Run.explain`."""
    return open(out).explain(data, where, model, **reading)


def export(out: PathLike, table: str, dialect: str = "duckdb", model: str | None = None) -> str:
    """Return a run's features and model as one SELECT over a table."""
    return open(out).export(table, dialect, model)


def render(
    out: PathLike, to: PathLike, *, pdf: bool = True, figures: str | None = None
) -> list[str]:
    """Draw a run's report again, with no fitting, and return any messages about it."""
    return open(out).render(to, pdf=pdf, figures=figures)
