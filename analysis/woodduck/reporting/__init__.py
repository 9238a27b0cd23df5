"""Draw the report from the warehouse alone."""

from pathlib import Path

from woodduck.reporting.page import compose, render
from woodduck.reporting.pdf import write_pdf
from woodduck.reporting.run import Run
from woodduck.reporting.verdict import score_sentence
from woodduck.warehouse import Database
from woodduck.wording.prose import plain

__all__ = ["headline", "write_report"]


def headline(db: Database) -> str:
    """Say in one plain sentence how well the chosen model did, against the baseline."""
    return plain(score_sentence(Run(db)))


def write_report(db: Database, folder: Path, *, pdf: bool) -> list[str]:
    """Write report.html, and report.pdf if asked. Return messages for the user."""
    run = Run(db)
    report = compose(run)
    run.guard.masks.aliases.store_new()
    (folder / "report.html").write_text(render(report, paper=False), encoding="utf-8")
    if not pdf:
        return []
    layouts = (render(report, paper=True, reordered=reordered) for reordered in (False, True))
    return write_pdf(layouts, folder / "report.pdf")
