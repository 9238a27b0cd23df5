"""Work out a metric's SQL for many resamples, or many sets of predictions, in one query."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count, islice

import duckdb
import numpy as np

from woodduck import sqltext
from woodduck.arrays import Array, Floats, Integers
from woodduck.errors import WoodduckError, first_line
from woodduck.problem.own_metrics.expression import SOURCE, WORDS, Expression
from woodduck.runs.faults import ends_any_run
from woodduck.sqltext import identifier, identifiers, literal
from woodduck.tasks.metrics.classes import classes_of
from woodduck.tasks.scoring import Scorer
from woodduck.tasks.task import Task
from woodduck.warehouse import Database

# Predictions, and the threshold that turns them into calls.
Variant = tuple[Floats, float | None]
# Some of a scorer's rows, by their places; the group of each; and what is predicted for all.
_Part = tuple[Integers, Integers, Variant]
_CELLS_A_QUERY = 2_000_000
# What isn't made of sums reads every row of every resample, so a large table gets fewer of those.
_RESAMPLED_ROWS, _FEWEST_RESAMPLES = 1_500_000, 81
_TABLES = count()


class Aggregate:
    def __init__(
        self, db: Database, expression: Expression, task: Task, target: str, *, by_sums: bool
    ) -> None:
        """`by_sums` says that it is a function of sums, which are quick and can be weighted."""
        self.expression, self.by_sums, self._db, self._task = expression, by_sums, db, task
        self._source, self._target = f"{db.home}.source", target
        self._table, self._copied = f"memory.main.metric_rows_{next(_TABLES)}", np.empty(0, int)
        self._words = ""

    def resampled(self, rows: Scorer, variant: Variant) -> Floats:
        """Its value on the rows, and then in each of their resamples."""
        places = np.arange(len(rows.actual))
        if self.by_sums:
            sums = self._grouped(rows, [(places, rows.blocks, variant)], rows.times.shape[1])
            return self._from_sums(np.asarray(rows.times @ sums, dtype=float))
        most = max(_FEWEST_RESAMPLES, _RESAMPLED_ROWS // len(places))
        drawn = (
            (k, np.repeat(places, rows.times[k, rows.blocks].astype(int))) for k in rows.draws(most)
        )
        parts = ((own, np.full(len(own), k), variant) for k, own in drawn)
        return self._grouped(rows, parts, len(rows.times))[:, 0]

    def each(self, rows: Scorer, variants: Sequence[Variant]) -> Floats:
        places = np.arange(len(rows.actual))
        parts = ((places, np.full(len(places), k), one) for k, one in enumerate(variants))
        found = self._grouped(rows, parts, len(variants))
        return self._from_sums(found) if self.by_sums else found[:, 0]

    def as_written(self, rows: Scorer, variant: Variant) -> list[tuple[object, ...]]:
        """Run the user's own text, so that an error can point into it."""
        places = np.arange(len(rows.actual))
        sql = sqltext.without_semicolon(self.expression.sql)
        with self._scored(rows, [(places, places, variant)]) as scored:
            return self._db.rows(f"select\n{sql}\nfrom {scored} limit 2")

    def _grouped(self, rows: Scorer, parts: Iterable[_Part], groups: int) -> Floats:
        """A row for each group: its sums, or else its value."""
        items = [f"({self.expression.text})::double"]
        if self.by_sums:
            weight = "1" if self.expression.reads("weight") else "scored._weight"
            items = [f"coalesce(sum({weight} * {t}), 0)" for t in self.expression.in_sums[0]]
        named = ", ".join(f"{item} as item_{k}" for k, item in enumerate(items))
        found = np.full((groups, len(items)), 0.0 if self.by_sums else np.nan)
        waiting, size = iter(parts), len(rows.actual) * self._task.outputs
        while batch := list(islice(waiting, max(1, _CELLS_A_QUERY // size))):
            with self._explained(), self._scored(rows, batch) as scored:
                query = f"select scored._group, {named} from {scored} group by scored._group"
                which, *columns = self._db.arrays(query).values()
            found[which] = np.column_stack(columns)
        return found

    def _from_sums(self, sums: Floats) -> Floats:
        # A NaN would arrive as NULL, which the SQL might pass over.
        columns = {f"sum_{k}": column.copy() for k, column in enumerate(sums.T)}
        with self._explained(), self._db.registered("metric_sums", columns) as view:
            query = f"select ({self.expression.in_sums[1]})::double as value from {view}"
            values = self._db.arrays(query)["value"]
        return np.where(np.isnan(sums).any(axis=1), np.nan, values)

    @contextmanager
    def _scored(self, rows: Scorer, parts: Sequence[_Part]) -> Iterator[str]:
        """Yield what follows FROM."""
        assert rows.row_ids is not None, "An own metric needs a scorer that knows its rows."
        self._copy(rows.row_ids)
        each = [self._cells(rows, *part) for part in parts]
        columns = {name: np.concatenate([one[name] for one in each]) for name in each[0]}
        with self._db.registered("metric_cells", columns) as view, self._db.single_threaded():
            scored = f"(select _row, _group, _weight, {self._words} from {view}) as scored"
            yield f"{scored} join {self._table} as source using (_row)"

    def _cells(
        self, rows: Scorer, places: Integers, groups: Integers, variant: Variant
    ) -> dict[str, Array]:
        assert rows.row_ids is not None
        (predictions, threshold), classifies = variant, self._task.classifies
        predicted = classes_of(predictions, threshold) if classifies else predictions[:, 0]
        cells = {"_row": rows.row_ids, "_weight": rows.weight, "actual": rows.actual}
        cells["predicted"] = predicted
        if classifies and self.expression.reads("probability"):
            cells |= {f"chance_{k}": column for k, column in enumerate(predictions.T)}
        return {name: column[places] for name, column in cells.items()} | {"_group": groups}

    def _copy(self, row_ids: Integers) -> None:
        """Keep the columns that it reads at hand, as source may be far larger than a sample."""
        db = self._db
        if not self._words:
            types = db.column_types(self._source)
            read = [n for n in types if n == "_row" or self._reads_column(n)]
            empty = f"select {identifiers(read)} from {self._source} limit 0"
            db.run(f"create table {self._table} as {empty}")
            self._words = self._words_sql(types[self._target])
        if len(missing := np.unique(row_ids[~np.isin(row_ids, self._copied)])):
            read = list(db.column_types(self._table))
            with db.registered("metric_wanted", {"_row": missing}) as wanted:
                rows = f"{self._source} semi join {wanted} using (_row) order by _row"
                db.run(f"insert into {self._table} select {identifiers(read)} from {rows}")
            self._copied = np.append(self._copied, missing)

    def _reads_column(self, name: str) -> bool:
        if name.lower() in WORDS:
            return any(p[:2] == (SOURCE, name.lower()) for p in self.expression.references)
        return self.expression.reads(name, SOURCE)

    def _words_sql(self, kind: str) -> str:
        words = {"actual": "actual", "predicted": "predicted", "weight": "_weight"}
        if labels := self._task.labels:
            known = f"([{', '.join(map(literal, labels))}]::{kind}[])"
            words |= {word: f"{known}[{word}::integer + 1]" for word in ("actual", "predicted")}
            chances = ", ".join(f"chance_{k}" for k in range(len(labels)))
            is_binary = self._task.positive is not None
            words["probability"] = "chance_1" if is_binary else f"map({known}, [{chances}])"
        read = (word for word in words if self.expression.reads(word))
        return ", ".join(f"{words[word]} as {identifier(word)}" for word in read)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except duckdb.Error as error:
            if ends_any_run(error):
                raise
            raise WoodduckError(f"{self.expression.where}: {first_line(error)}") from None
