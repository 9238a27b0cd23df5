"""Notice a step that looks up other rows' targets, which cross-fitting takes away."""

from collections.abc import Iterator

from woodduck.estimators.inputs import Integers
from woodduck.features.runner import Learned
from woodduck.findings import Finding
from woodduck.predictor.sample import CROSS_FITTED, FeatureMaker
from woodduck.reporting.formats import percent
from woodduck.reporting.prose import listed
from woodduck.sqltext import identifier

# A learned table with a row for this share of the training rows lists them; it sums nothing up.
_ROW_FOR_ROW = 0.5
# Any encoding is blank in the first tenth of a time split, which has nothing before it.
_MANY_MORE_BLANKS = 0.25
_MORE_BLANKS = 0.02


def lost_lookups(maker: FeatureMaker, learned: Learned, training: Integers) -> Iterator[Finding]:
    """Call this straight after the training features were cross-fitted."""
    db, runner = maker.runner.db, maker.runner
    if not maker.cross_fits:
        return
    listing = [
        step.file
        for step in runner.steps
        if step.name in runner.cross_fitted
        and db.value(f"select count(*) from {learned.schemas[0]}.{identifier(step.name)}")
        >= _ROW_FOR_ROW * len(training)
    ]
    blanks = "select 1 - count(columns(*)) / count(*) from {}"
    names = list(db.column_types(CROSS_FITTED))
    [after] = db.rows(blanks.format(CROSS_FITTED))
    [before] = db.rows(blanks.format(maker.features(learned, maker.rows_sql(training))))
    lost, name, share = max((a - b, n, a) for n, a, b in zip(names, after, before, strict=True))
    if not listing and lost < _MANY_MORE_BLANKS:
        return
    files = listing or [step.file for step in runner.steps if step.name in runner.cross_fitted]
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
        "give as the data, with lag()."
    )
    yield Finding("cross_fitted_lookup", message, warning=True)
