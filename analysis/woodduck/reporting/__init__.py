"""Draw the report from the warehouse alone."""

from pathlib import Path
from typing import TYPE_CHECKING

from woodduck.reporting.charts.output import inline_svg, save
from woodduck.reporting.charts.plot import Axis, Plot
from woodduck.reporting.decision import Decision
from woodduck.reporting.forecast.facts import ForecastFacts, facts_of
from woodduck.reporting.forecast.verdict import headline as forecast_headline
from woodduck.reporting.page import compose, render, templates
from woodduck.reporting.pdf import load_weasyprint, write_pdf
from woodduck.reporting.several.contents import facts_of_each
from woodduck.reporting.verdict import score_sentence
from woodduck.warehouse import Database
from woodduck.wording.prose import plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["advice", "figures", "headline", "preload", "write_report"]

_NO_GLYPHS = (
    "Some characters are empty boxes in the figures, because matplotlib knows no font that has "
    "them. Use --figures svg, whose text takes the reader's fonts."
)


def headline(db: Database) -> str:
    """Say plainly how well the chosen model did, against the baseline."""
    run = facts_of(db)
    return plain(forecast_headline(run) if isinstance(run, ForecastFacts) else score_sentence(run))


def advice(db: Database) -> list[str]:
    """For two classes: what page one says of the top rows, and of acting on them."""
    run = facts_of(db)
    if not run.positive:
        return []
    decision = Decision(run)
    said = [decision.finding()] if decision.leads else []
    said += [*decision.advice(), *decision.comparison()]
    return list(map(plain, said))


def preload(*, pdf: bool = False) -> None:
    """Load the libraries, fonts and templates early, in time that would be spent waiting."""
    inline_svg(Plot(Axis([0, 1]), Axis([0, 1]), rings="warm"), plain)
    for name in templates().list_templates(extensions=["html", "css"]):
        templates().get_template(name)
    if pdf:
        load_weasyprint()


def figures(db: Database) -> dict[str, "Figure"]:
    return compose(facts_of_each(db)).figures()


def write_report(db: Database, folder: Path, *, pdf: bool, figures: str | None = None) -> list[str]:
    """Write report.html, and if asked report.pdf and the figures. Return messages for the user."""
    run = facts_of_each(db)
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
