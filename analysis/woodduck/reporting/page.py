"""Put the sections in order, and lay them out as one page of HTML."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache

import jinja2
from markupsafe import Markup

from woodduck.reporting.blocks import Section
from woodduck.reporting.highlight import highlighted
from woodduck.reporting.run import Run
from woodduck.reporting.sections import answer, data, drivers, errors, method, models, study, trees
from woodduck.reporting.sections.walks import one_row_at_a_time
from woodduck.reporting.sections.what_changed import what_changed
from woodduck.wording.prose import as_html, counted, plain

# In reading order. A section that has nothing to say returns None.
SECTIONS: tuple[Callable[[Run], Section | None], ...] = (
    answer.the_answer,
    what_changed,
    data.the_data,
    models.the_models,
    study.from_the_study,
    errors.where_it_is_wrong,
    drivers.what_drives_it,
    trees.a_readable_tree,
    one_row_at_a_time,
    method.how_it_was_made,
)
# A name of one word is told from an ordinary word only where it is set apart.
_FEATURE_NAME = re.compile(r"\b\w*_\w*|(?<=<var>)\w+(?=</var>)")


@dataclass(frozen=True)
class Report:
    title: str
    byline: str
    sections: list[Section]
    stylesheet: Markup
    # Features whose own names repeat a masked value, and what they are called instead.
    renamed: Mapping[str, str]


def compose(run: Run) -> Report:
    info = run.info
    started = f"{info.started.day} {info.started:%B %Y, %H:%M} UTC"
    return Report(
        title=info.title or f"Predicting {info.target}",
        byline=" · ".join(filter(None, [info.data, counted(info.rows_read, "row"), started])),
        sections=[section for build in SECTIONS if (section := build(run))],
        # CSS reads "\/" as "/", but HTML can't take it for the end of the style element.
        stylesheet=Markup((info.stylesheet or "").replace("</", "<\\/")),
        renamed=run.listings.renamed,
    )


def render(report: Report, *, paper: bool, reordered: bool = False) -> str:
    """On paper nothing unfolds, so what would is left out."""
    template = _templates().get_template("report.html")
    page = template.render(report=report, paper=paper, reordered=reordered)
    if not report.renamed:
        return page
    return _FEATURE_NAME.sub(lambda name: report.renamed.get(name[0], name[0]), page)


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("woodduck.templates", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters |= {"prose": as_html, "plain": plain, "highlighted": highlighted}
    return templates
