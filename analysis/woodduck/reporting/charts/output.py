"""Plots as inline SVG, as figures and as files. Only here is matplotlib loaded, and only on use."""

import io
import logging
import re
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from xml.etree.ElementTree import Element, fromstring

from markupsafe import Markup

from woodduck.reporting.charts.drawing import GRID, GUIDE, INK, MUTED, TEXT_SIZE
from woodduck.reporting.charts.plot import Plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_THEME = {
    "font.size": TEXT_SIZE,
    "text.color": INK,
    "axes.labelcolor": INK,
    "figure.titleweight": "bold",
    # Otherwise two dollar signs make a formula.
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "woodduck",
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
    "ytick.major.pad": 3.5,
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
_POINT = re.compile(r"(-?[\d.]+) (-?[\d.]+)")
_LINK = "{http://www.w3.org/1999/xlink}href"
_DROPPED = ("style", "font-family", "clip-path", "d", _LINK)


class InlineSvg(NamedTuple):
    view_box: str
    shapes: Markup
    # The full text of each label that had to be cut.
    shortened: dict[str, str]


@contextmanager
def themed() -> Iterator[list[warnings.WarningMessage]]:
    """Load matplotlib in silence, and set the user's own settings aside. Collect its warnings."""
    log = logging.getLogger("matplotlib")
    with _ONE_AT_A_TIME, warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        level = log.level
        log.setLevel(logging.ERROR)
        try:
            import matplotlib

            from woodduck.reporting.charts.figures import fonts

            settings: Any = {**matplotlib.rcParamsDefault, **_THEME, "font.family": fonts()}
            # The backend is the one setting that a context doesn't put back.
            del settings["backend"]
            with matplotlib.rc_context(settings):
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


def inline_svg(plot: Plot, masked: Callable[[str], str]) -> InlineSvg:
    """Keep only paths and text. WeasyPrint is slow over groups, links and styles, and ids clash."""
    with themed():
        from matplotlib.backends.backend_svg import FigureCanvasSVG

        from woodduck.reporting.charts.figures import DrawnPlot

        drawn = DrawnPlot(plot, masked)
        drawn.figure.set_frameon(False)
        FigureCanvasSVG(drawn.figure).print_svg(written := io.StringIO())
    svg = fromstring(written.getvalue())
    shapes = [
        Markup('<path d="{}"{}/>').format("".join(path for _, path in alike), attributes)
        for attributes, alike in groupby(_paths(svg), lambda path: path[0])
    ]
    for text in svg.iterfind(".//{*}text"):
        shapes.append(Markup("<text{}>{}</text>").format(_attributes(text), text.text))
    return InlineSvg(svg.attrib["viewBox"], Markup().join(shapes), drawn.shortened)


def _paths(svg: Element) -> Iterator[tuple[Markup, str]]:
    """Yield each path's attributes and outline, with every marker written out in its place."""
    markers = {f"#{path.get('id')}": path.get("d") for path in svg.iterfind(".//{*}path[@id]")}
    for shape in svg.iterfind(".//*[@style]"):
        if (outline := markers.get(shape.get(_LINK, ""), shape.get("d"))) and not shape.get("id"):
            x, y = (float(shape.attrib.pop(name, 0)) for name in "xy")
            yield _attributes(shape), _moved(outline, x, y)


def _moved(outline: str, x: float, y: float) -> str:
    moved = _POINT.sub(lambda at: f"{float(at[1]) + x:.1f},{float(at[2]) + y:.1f}", outline)
    return re.sub(r"\s+(?=[A-Za-z]|$)|(?<=[A-Za-z])\s+", "", moved)


def _attributes(element: Element) -> Markup:
    """The page sets the font, no text is turned, and nothing needs clipping."""
    own = dict(re.findall(r"([\w-]+): ([^;]+)", element.attrib["style"])) | element.attrib
    if own.get("transform", "").startswith("rotate"):
        del own["transform"]
    kept = (pair for pair in own.items() if pair[0] not in _DROPPED)
    return Markup().join(Markup(' {}="{}"').format(*pair) for pair in kept)
