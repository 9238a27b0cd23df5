"""Draw the labelled rows that models are fitted and scored on: all, but in large tables."""

from collections.abc import Iterator, Sequence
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
from woodduck.tasks.scoring import Scorer
from woodduck.warehouse import Database


@dataclass(frozen=True)
class Sample:
    """The rows of the table SAMPLE, known everywhere else by their positions here."""

    row_ids: Integers
    # The target, or the number of each row's class.
    target: Floats
    weight: Floats | None
    # Where classes were sampled unequally: the table's rows that each stands for.
    stands_for: Floats | None = None

    def take(self, rows: Array) -> "Sample":
        stands_for = None if self.stands_for is None else self.stands_for[rows]
        return Sample(self.row_ids[rows], *self.labels(rows), stands_for)

    def labels(self, positions: Array) -> tuple[Floats, Floats | None]:
        """The target and the weight of some rows."""
        return self.target[positions], None if self.weight is None else self.weight[positions]

    def scorer(self, positions: Array, threshold: float | None = None) -> Scorer:
        """Without intervals."""
        return Scorer(*self.labels(positions), threshold=threshold, row_ids=self.row_ids[positions])

    @contextmanager
    def listing(self, db: Database, positions: Array) -> Iterator[str]:
        """Yield a table of some rows' `_row`."""
        with db.scratch_table({"_row": self.row_ids[positions]}) as table:
            yield table


def draw_sample(
    db: Database, study: Study, targets: Sequence[Target], first_test_row: int
) -> tuple[list[Sample], list[Finding]]:
    """Return the same rows with each target's values, which are NaN where a row lacks it.

    One target's rare classes are sampled more densely, and weighted so that scores stay true.
    """
    outputs = max(target.task.outputs for target in targets)
    most = most_rows(study, columns=len(db.column_types("source")), outputs=outputs)
    usable = " or ".join(f"({target.usable})" for target in targets)
    total = db.value(f"select count(*) from source where {usable}")
    test_rows = max(_count_test_rows(db, study, target, first_test_row) for target in targets)
    rarest = min(targets, key=lambda target: min(target.class_rows or [total]))
    # Rows that have only other targets are a stratum too.
    counts = np.array([*(rarest.class_rows or [rarest.rows]), total - rarest.rows])
    counts = counts if counts[-1] else counts[:-1]
    # The data and the test file each get a sample of their own.
    parts = (total - test_rows, test_rows)
    shares = np.array([class_shares(counts * max(rows, 1) / total, most) for rows in parts])
    by_class = bool(np.ptp(shares, axis=1).any())
    code = value_sql(rarest) if rarest.class_rows else 0
    stratum = f"if({rarest.usable}, {code}, {len(counts) - 1})::integer" if by_class else 0
    query = sqltext.load("runs/sample", sample=SAMPLE, usable=f"({usable})", stratum=stratum)
    own, test = shares.tolist()
    db.run(query, seed=study.seed, first_test_row=first_test_row, shares=own, test_shares=test)
    for target in targets if targets[1:] else ():
        # Steps that learn see every target, and must not take a code for a value.
        column = identifier(target.name)
        db.run(f"update {SAMPLE} set {column} = null where ({target.usable}) is not true")
    items = ", ".join(f"{value_sql(t)}::double as target_{k}" for k, t in enumerate(targets))
    query = f"select _row, {weight_sql(study)} as weight, {stratum} as stratum, {items}"
    row_ids, weight, strata, *values = db.arrays(
        f"{query} from {SAMPLE} as given order by _row"
    ).values()
    stands_for = None
    if by_class:
        kept = shares[(row_ids >= first_test_row).astype(int), strata]
        weight, stands_for = weight / kept, 1 / kept
    weights = weight if study.weight or by_class else None
    samples = [Sample(row_ids, own, weights, stands_for) for own in values]
    if len(row_ids) == total:
        return samples, []
    message = (
        f"Models were fitted and scored on a random {len(row_ids):,} of the {total:,} "
        "labelled rows. Counts and histograms cover all rows."
    )
    if by_class:
        message += (
            " Rare classes were kept whole, or thinned less, and each row is weighted by the rows "
            "that it stands for."
        )
    return samples, [Finding("sampled", message, warning=True)]


def weight_sql(study: Study) -> str:
    return f"given.{identifier(study.weight)}::double" if study.weight else "1::double"


def value_sql(target: Target) -> str:
    value, labels = f"given.{identifier(target.name)}", ", ".join(map(literal, target.task.labels))
    return f"enum_code({value}::varchar::enum({labels}))" if labels else value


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
