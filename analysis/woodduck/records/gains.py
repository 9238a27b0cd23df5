"""Store what acting on a binary model's likeliest rows would catch and earn."""

from woodduck.evaluation.gains import decision_records, gain_records, has_gains
from woodduck.records.models import FittedRun
from woodduck.warehouse import Database


def store_gains(db: Database, fitted: FittedRun) -> None:
    problem, honest = fitted.problem, fitted.without_suspects
    if not has_gains(problem, fitted.tested):
        return
    rows = db.value("select count(*) from source where _row < $end", end=problem.first_test_row)
    for tested in (fitted.tested, *([honest.tested] if honest else [])):
        db.insert("gains", gain_records(tested))
        db.insert("decisions", decision_records(problem, tested, rows))
