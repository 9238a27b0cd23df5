"""Plots as inline SVG, as figures and as files. Only here is matplotlib loaded, and only on use."""

import io
import logging
import re
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from markupsafe import Markup

from woodduck.reporting.charts.drawing import GRID, GUIDE, INK, MUTED, TEXT_SIZE
from woodduck.reporting.charts.plot import Plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_THEME = {
    "font.size": TEXT_SIZE,
    "text.color": INK,
    # Otherwise two dollar signs make a formula.
    "text.parse_math": False,
    "svg.fonttype": "none",
    "axes.edgecolor": GUIDE,
    "axes.linewidth": 1,
    "axes.axisbelow": True,
    "axes.facecolor": "none",
    "axes.titley": 1,
    **{f"axes.spines.{side}": False for side in ("left", "right", "top")},
    "grid.color": GRID,
    "grid.linewidth": 1,
    "xtick.color": GUIDE,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "ytick.left": False,
    "ytick.major.pad": 2.5,
    "lines.scale_dashes": False,
    "legend.frameon": False,
    "legend.borderpad": 0,
    "legend.borderaxespad": 0,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 0.9,
    "legend.labelspacing": 0.35,
}
# matplotlib's settings, its log and the filters of warnings all belong to the whole process.
_ONE_AT_A_TIME = threading.RLock()
_TAG = re.compile(r"<[^>]+>")
_STYLE = re.compile(r' style="([^"]*)"')
# Ids that nothing refers to, the font (which the page sets), and digits that no screen can show.
_NEEDLESS = re.compile(r'(?<=<g) id="[^"]*"|font-family: [^;"]*(; )?|(?<=\.\d\d)\d+|\s+(?=\s)')


class InlineSvg(NamedTuple):
    view_box: str
    shapes: Markup
    # The full text of each label that had to be cut.
    shortened: dict[str, str]


@contextmanager
def themed(salt: str = "woodduck") -> Iterator[list[warnings.WarningMessage]]:
    """Load matplotlib in silence, and set the user's own settings aside. Collect its warnings."""
    log = logging.getLogger("matplotlib")
    with _ONE_AT_A_TIME, warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        level = log.level
        log.setLevel(logging.ERROR)
        try:
            import matplotlib
            import matplotlib.backends.backend_svg

            from woodduck.reporting.charts.figures import fonts

            with matplotlib.rc_context():
                settings: Any = matplotlib.rcParams
                settings.update(
                    {
                        k: v
                        for k, v in matplotlib.rcParamsDefault.items()
                        if k != "backend" and v != settings[k]
                    }
                )
                settings.update(_THEME | {"font.family": fonts(), "svg.hashsalt": salt})
                yield warned
        finally:
            log.setLevel(level)


def figure_of(plot: Plot, masked: Callable[[str], str], title: str) -> "Figure":
    with themed():
        from woodduck.reporting.charts.figures import DrawnPlot

        return DrawnPlot(plot, masked, title).figure


def save(figure: "Figure", path: Path) -> bool:
    """Return whether every character will show. An SVG's text takes its reader's fonts."""
    with themed() as warned:
        figure.savefig(path, dpi=200, metadata={"Date": None})
    return path.suffix == ".svg" or not any("Glyph" in str(each.message) for each in warned)


def inline_svg(plot: Plot, masked: Callable[[str], str], name: str) -> InlineSvg:
    """The name keeps its ids apart from those of the page's other charts."""
    with themed(salt=name):
        from matplotlib.backends.backend_svg import FigureCanvasSVG

        from woodduck.reporting.charts.figures import DrawnPlot

        drawn = DrawnPlot(plot, masked)
        FigureCanvasSVG(drawn.figure).print_svg(text := io.StringIO())
    # What comes before the first group is metadata, and a style rule that would reach the page.
    head, start, body = text.getvalue().removesuffix("</svg>\n").partition("<g ")
    shapes = _TAG.sub(_plain_tag, re.sub(r">\s+<", "><", start + body))
    return InlineSvg(re.findall(r'viewBox="(.*?)"', head)[0], Markup(shapes), drawn.shortened)


def _plain_tag(tag: re.Match[str]) -> str:
    """Turn its style into attributes, as WeasyPrint is slow over a style, and warns of each."""

    def attributes(style: re.Match[str]) -> str:
        return "".join(f' {k}="{v}"' for k, v in re.findall(r"([\w-]+): ([^;]+)", style[1]))

    return _STYLE.sub(attributes, _NEEDLESS.sub("", tag[0]))
