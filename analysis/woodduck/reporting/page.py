"""Put the sections in order, and lay them out as one page of HTML."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING

import jinja2
from markupsafe import Markup

from woodduck.reporting.blocks import Chart, Pair, ReportSection
from woodduck.reporting.charts.output import InlineSvg, figure_of, inline_svg
from woodduck.reporting.charts.plot import Plot
from woodduck.reporting.forecast.contents import FORECAST_SECTIONS
from woodduck.reporting.forecast.facts import ForecastFacts
from woodduck.reporting.highlight import highlighted
from woodduck.reporting.page_one import text_scale
from woodduck.reporting.run import RunFacts
from woodduck.reporting.sections import answer, data, drivers, errors, method, models, study, trees
from woodduck.reporting.sections.by_group import by_group
from woodduck.reporting.sections.question import moments_of
from woodduck.reporting.sections.walks import one_row_at_a_time
from woodduck.reporting.sections.what_changed import what_changed
from woodduck.reporting.several.comparison import MOST_NAMED
from woodduck.reporting.several.contents import sections_of_several
from woodduck.wording.prose import as_html, clipped, counted, listed, plain, together

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# In reading order. A section that has nothing to say returns None.
SECTIONS: tuple[Callable[[RunFacts], ReportSection | None], ...] = (
    answer.the_answer,
    what_changed,
    data.the_data,
    models.the_models,
    study.from_the_study,
    errors.where_it_is_wrong,
    by_group,
    drivers.what_drives_it,
    trees.a_readable_tree,
    one_row_at_a_time,
    method.how_it_was_made,
)
# A name of one word is told from an ordinary word only where it is set apart.
_FEATURE_NAME = re.compile(r"\b\w*_\w*|(?<=<var>)\w+(?=</var>)")
# A file's name has at most 255 bytes, four to a character, and on Windows is no device's.
_LONGEST_NAME, _DEVICE = 60, re.compile(r"con|prn|aux|nul|(com|lpt)\d")
# This leaves room in a name for the chart's title.
_LONGEST_TARGET = 30


@dataclass(frozen=True)
class Report:
    title: str
    byline: str
    sections: list[ReportSection]
    stylesheet: Markup
    # Features whose own names repeat a masked value, and what they are called instead.
    renamed: Mapping[str, str]

    def figures(self) -> dict[str, "Figure"]:
        return {
            name: figure_of(plot, self._masked, title)
            for name, (plot, title) in self._plots().items()
        }

    @cached_property
    def svgs(self) -> dict[Plot, InlineSvg]:
        """Drawn once, for the screen and for paper."""
        return {plot: inline_svg(plot, self._masked) for plot, _ in self._plots().values()}

    def _masked(self, text: str) -> str:
        return plain(re.sub(r"\w+", lambda word: self.renamed.get(word[0], word[0]), text))

    def _plots(self) -> dict[str, tuple[Plot, str]]:
        """Each plot with its title, by a name that is made of the title and suits a file."""
        plots: dict[str, tuple[Plot, str]] = {}
        for whose, block in ((s.target, block) for s in self.sections for block in s.blocks):
            for chart in block.items if isinstance(block, Pair) else [block]:
                if isinstance(chart, Chart) and isinstance(chart.drawing, Plot):
                    title = together(whose and f"{clipped(whose, _LONGEST_TARGET)}:", chart.title)
                    words = re.findall(r"[^\W_]+", self._masked(title).casefold())
                    name = stem = "_".join(words)[:_LONGEST_NAME] or "chart"
                    number = 1
                    while name in plots or _DEVICE.fullmatch(name):
                        name = f"{stem}_{(number := number + 1)}"
                    plots[name] = chart.drawing, title
        return plots


def compose(run: RunFacts) -> Report:
    info = run.info
    started = f"{info.started.day} {info.started:%B %Y, %H:%M} UTC"
    if isinstance(run, ForecastFacts):
        doing, sections = "Forecasting", [build(run) for build in FORECAST_SECTIONS]
    elif run.alone:
        doing, sections = "Predicting", [build(run) for build in SECTIONS]
    else:
        doing, sections = "Predicting", sections_of_several(run)
    names = [own.info.target for own in run.targets]
    targets = counted(len(names), "target") if names[MOST_NAMED:] else listed(names)
    return Report(
        title=info.title or f"{doing} {targets}",
        byline=" · ".join(filter(None, [*_what_was_read(run), started])),
        sections=list(filter(None, sections)),
        # CSS reads "\/" as "/", but HTML can't take it for the end of the style element.
        stylesheet=Markup((info.stylesheet or "").replace("</", "<\\/")),
        renamed=run.listings.renamed,
    )


def _what_was_read(run: RunFacts) -> list[str | None]:
    relations, rows = run.relations, counted(run.info.rows_read, "row")
    if not relations.makes_rows:
        tables = counted(len(relations.tables), "related table") if relations.tables else None
        return [run.info.data, rows, tables]
    # The rows are no file's own. With no entities, the data is one of the related tables.
    others = len(relations.tables) - (not relations.entities)
    files = together(run.info.data, others and f"and {counted(others, 'other table')}")
    return [files, f"{rows} made from {counted(moments_of(run).moments, 'snapshot')}"]


def render(report: Report, *, paper: bool, reordered: bool = False) -> str:
    """On paper nothing unfolds, so what would is left out."""
    template = templates().get_template("report.html")
    scale = text_scale(report.sections[0]) if paper else 1
    page = template.render(report=report, paper=paper, reordered=reordered, scale=scale)
    if not report.renamed:
        return page
    return _FEATURE_NAME.sub(lambda name: report.renamed.get(name[0], name[0]), page)


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("woodduck.templates", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {"prose": as_html, "plain": plain, "highlighted": highlighted}
    return environment
