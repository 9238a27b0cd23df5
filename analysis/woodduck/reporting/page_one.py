"""Choose the size of text at which page one fits its sheet of paper."""

import math

from woodduck.reporting.blocks import (
    Block,
    Chart,
    DataTable,
    KeyFigures,
    Pair,
    Paragraph,
    Points,
    ReportSection,
)
from woodduck.reporting.charts.plot import Plot

# In CSS pixels, as templates/paper.css sets them: the room under the title, and a line of text.
_ROOM, _LINE = 915, 18
_LETTERS_IN_A_LINE = 120
# The opening sentence is this much larger than the rest.
_LEAD = 1.24
# Smaller text is too hard to read, so a page that needs it runs over instead.
_SCALES = (1.0, 0.95, 0.9, 0.85, 0.8)


def text_scale(section: ReportSection) -> float:
    """Heights are estimated, as measuring them would mean laying the PDF out twice."""
    fitting = (s for s in _SCALES if sum(_height(b, s) for b in section.blocks) <= _ROOM)
    return next(fitting, _SCALES[-1])


def _height(block: Block, scale: float) -> float:
    def text(words: str, size: float = scale) -> float:
        return math.ceil(len(words) * size / _LETTERS_IN_A_LINE) * _LINE * size

    line = _LINE * scale
    match block:
        case Paragraph():
            return text(block.text, scale * (_LEAD if block.style == "lead" else 1)) + line / 2
        case Points():
            return sum(map(text, block.items)) + line * (3 if block.style else 1.7)
        case KeyFigures():
            return 6.5 * line + text(block.note)
        case DataTable():
            return (2 * block.length + 7) * line
        case Pair(items=[Chart(drawing=Plot() as plot)]):
            return plot.height + 4.5 * _LINE
        case Chart(drawing=Plot() as plot):
            return plot.height + 5.5 * _LINE + text(block.takeaway) + text(block.note) + line
    return 0
