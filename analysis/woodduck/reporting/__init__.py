"""Draw the report from the warehouse alone."""

from pathlib import Path
from typing import TYPE_CHECKING

from woodduck.reporting.charts.output import save, themed
from woodduck.reporting.page import compose, render, templates
from woodduck.reporting.pdf import write_pdf
from woodduck.reporting.run import Run
from woodduck.reporting.verdict import score_sentence
from woodduck.warehouse import Database
from woodduck.wording.prose import plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["figures", "headline", "preload", "write_report"]

_NO_GLYPHS = (
    "Some characters are empty boxes in the figures, because matplotlib knows no font that has "
    "them. Use --figures svg, whose text takes the reader's fonts."
)


def headline(db: Database) -> str:
    """Say in one plain sentence how well the chosen model did, against the baseline."""
    return plain(score_sentence(Run(db)))


def preload() -> None:
    """Load matplotlib and the templates early, in time that would be spent waiting."""
    with themed():
        for name in templates().list_templates(extensions=["html", "css"]):
            templates().get_template(name)


def figures(db: Database) -> dict[str, "Figure"]:
    return compose(Run(db)).figures()


def write_report(db: Database, folder: Path, *, pdf: bool, figures: str | None = None) -> list[str]:
    """Write report.html, and if asked report.pdf and the figures. Return messages for the user."""
    run = Run(db)
    report, messages = compose(run), []
    run.guard.masks.aliases.store_new()
    (folder / "report.html").write_text(render(report, paper=False), encoding="utf-8")
    if figures:
        legible = [save(f, folder / f"{name}.{figures}") for name, f in report.figures().items()]
        if not all(legible):
            messages.append(_NO_GLYPHS)
    if pdf:
        layouts = (render(report, paper=True, reordered=reordered) for reordered in (False, True))
        messages += write_pdf(layouts, folder / "report.pdf")
    return messages
