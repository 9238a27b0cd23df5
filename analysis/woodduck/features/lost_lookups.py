"""Notice a step that looks up other rows' targets, which cross-fitting takes away."""

from collections.abc import Iterator

from woodduck.arrays import Integers
from woodduck.features.maker import FeatureMaker
from woodduck.features.runner import Learned
from woodduck.findings import Finding
from woodduck.sqltext import identifier
from woodduck.wording.formats import percent
from woodduck.wording.prose import listed

# A learned table with a row for this share of the training rows lists them; it sums nothing up.
_ROW_FOR_ROW = 0.5
# Any encoding is blank in the first tenth of a time split, which has nothing before it.
_MANY_MORE_BLANKS, _MORE_BLANKS = 0.25, 0.02


def lost_lookups(
    maker: FeatureMaker, learned: Learned, training: Integers, cross_fitted: str
) -> Iterator[Finding]:
    """`cross_fitted` is the table of the training rows' features."""
    db, runner = maker.db, maker.runner
    if not runner.cross_fitted:
        return
    sizes = {
        step.file: db.value(f"select count(*) from {learned[0]}.{identifier(step.name)}")
        for step in runner.steps
        if step.name in runner.cross_fitted
    }
    listing = [file for file, rows in sizes.items() if rows >= _ROW_FOR_ROW * len(training)]
    blanks = "select 1 - count(columns(*)) / count(*) from {}"
    names = list(db.column_types(cross_fitted))
    [after] = db.rows(blanks.format(cross_fitted))
    with maker.features(learned, training) as features:
        [before] = db.rows(blanks.format(features))
    lost, name, share = max((a - b, n, a) for n, a, b in zip(names, after, before, strict=True))
    if not listing and lost < _MANY_MORE_BLANKS:
        return
    files = listing or list(sizes)
    result = "its lookups often find nothing"
    if lost >= _MORE_BLANKS:
        result = (
            f"{name} is blank in {percent(share)} of the training rows, where it would be in "
            f"{percent(share - lost)}"
        )
    message = (
        f"{listed(files)} looks up the target of other rows. A training row may see only the "
        f"targets of other folds, so {result}, and the model learns less than it could. If it is "
        "an earlier value that you will know in time, add it as a column in a .sql file that you "
        "give as the data, with lag(). To forecast a series, give --horizon instead."
    )
    yield Finding("cross_fitted_lookup", message, warning=True)
