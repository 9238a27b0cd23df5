"""Draw the labelled rows that models are fitted and scored on: all, but in large tables."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from woodduck import sqltext
from woodduck.arrays import Array, Floats, Integers, class_shares
from woodduck.columns.column import SAMPLE
from woodduck.errors import WoodduckError, first_few
from woodduck.findings import Finding
from woodduck.problem.target import FEWEST_ROWS, Target
from woodduck.runs.resources import most_rows
from woodduck.settings.study import Study
from woodduck.sources import describe
from woodduck.sqltext import identifier, literal
from woodduck.warehouse import Database


@dataclass(frozen=True)
class Sample:
    """The rows of the table SAMPLE, known everywhere else by their positions here."""

    row_ids: Integers
    # The target, or the number of each row's class.
    target: Floats
    weight: Floats | None

    def labels(self, positions: Array) -> tuple[Floats, Floats | None]:
        """The target and the weight of some rows."""
        return self.target[positions], None if self.weight is None else self.weight[positions]

    @contextmanager
    def listing(self, db: Database, positions: Array) -> Iterator[str]:
        """Yield a table of some rows' `_row`."""
        with db.scratch_table({"_row": self.row_ids[positions]}) as table:
            yield table


def draw_sample(
    db: Database, study: Study, target: Target, first_test_row: int
) -> tuple[Sample, list[Finding]]:
    """Rare classes are sampled more densely, and weighted so that all scores stay true."""
    most = most_rows(study, columns=len(db.column_types("source")), outputs=target.task.outputs)
    test_rows = _count_test_rows(db, study, target, first_test_row)
    counts = np.array(target.class_rows or [target.rows])
    # The data and the test file each get a sample of their own.
    parts = (target.rows - test_rows, test_rows)
    shares = np.array([class_shares(counts * max(rows, 1) / target.rows, most) for rows in parts])
    value = f"given.{identifier(target.name)}"
    if labels := target.task.labels:
        value = f"enum_code({value}::varchar::enum({', '.join(map(literal, labels))}))"
    by_class = bool(np.ptp(shares, axis=1).any())
    stratum = value if by_class else 0
    query = sqltext.load("runs/sample", sample=SAMPLE, usable=target.usable, stratum=stratum)
    own, test = shares.tolist()
    db.run(query, seed=study.seed, first_test_row=first_test_row, shares=own, test_shares=test)
    weighting = f"given.{identifier(study.weight)}" if study.weight else "1"
    items = f"_row, {value}::double as target, {weighting}::double as weight"
    query = f"select {items} from {SAMPLE} as given order by _row"
    row_ids, values, weight = db.arrays(query).values()
    if by_class:
        weight = weight / shares[(row_ids >= first_test_row).astype(int), values.astype(int)]
    sample = Sample(row_ids, values, weight if study.weight or by_class else None)
    if len(row_ids) == target.rows:
        return sample, []
    message = (
        f"Models were fitted and scored on a random {len(row_ids):,} of the {target.rows:,} "
        "labelled rows. Counts and histograms cover all rows."
    )
    if by_class:
        message += (
            " Rare classes were kept whole, or thinned less, and each row is weighted by the rows "
            "that it stands for."
        )
    return sample, [Finding("sampled", message, warning=True)]


def _count_test_rows(db: Database, study: Study, target: Target, first_test_row: int) -> int:
    rows: int = db.value(
        f"select count(*) from source where _row >= {first_test_row} and {target.usable}"
    )
    unread = db.rows(
        "select rows, examples from unconverted_values where name = $name and file = $file",
        name=target.name,
        file=describe(study.test),
    )
    if study.test is not None and unread and unread[-1][0] > rows:
        known = first_few(target.task.labels) or "numbers"
        raise WoodduckError(
            f"In most rows of --test, {target.name!r} is unlike training's: the test has "
            f"{first_few(unread[-1][1])}, where training has {known}. Spell them alike in both."
        )
    if study.test is not None and (not rows or target.rows - rows < FEWEST_ROWS):
        raise WoodduckError(
            f"--test has {rows} rows with a usable {target.name!r}, and the data has "
            f"{target.rows - rows}. The test needs one, and the data {FEWEST_ROWS}. "
            "For rows without a target, use --predict."
        )
    return rows
