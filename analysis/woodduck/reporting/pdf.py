"""Print the report with WeasyPrint."""

import contextlib
import io
import logging
from collections.abc import Iterable
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

_FULL_ENOUGH = 0.62
_NO_PANGO = (
    "report.pdf was not written, because the Pango library is missing; report.html is complete. "
    "Install it with 'apt install libpango-1.0-0 libpangoft2-1.0-0' or 'brew install pango', "
    "or pass --no-pdf."
)
_NO_GLYPHS = (
    "Some characters are empty boxes in report.pdf, because no font here has them. Install the "
    "Noto fonts ('apt install fonts-noto-cjk' for Chinese, Japanese and Korean, 'fonts-noto-core' "
    "for other scripts), then run 'woodduck render'."
)


def write_pdf(layouts: Iterable[str], path: Path) -> list[str]:
    """Print the first layout that leaves no gap, or the last. Return messages for the user."""
    try:
        # Without Pango, the import prints a banner among the command's results.
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            import weasyprint
    except OSError:
        return [_NO_PANGO]
    logger, log = logging.getLogger("weasyprint"), BufferingHandler(capacity=1_000_000)
    logger.addHandler(log)
    try:
        only_embedded = weasyprint.URLFetcher(allowed_protocols={"data"})
        for html in layouts:
            document = weasyprint.HTML(string=html, url_fetcher=only_embedded).render()
            if not any(map(_ends_early, document.pages)):
                break
        document.write_pdf(path)
    finally:
        logger.removeHandler(log)
    return [_NO_GLYPHS] if any(".notdef" in record.getMessage() for record in log.buffer) else []


def _ends_early(page: Any) -> bool:
    """Whether a section with a tall opening moved to the next page, and left a gap on this one."""
    if "before-tall" not in page.anchors or "tall" in page.anchors:
        return False
    return bool(page.anchors["before-tall"][1] < _FULL_ENOUGH * page.height)
