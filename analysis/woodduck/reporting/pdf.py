"""Print the report with WeasyPrint."""

import io
import logging
import threading
from collections.abc import Iterable
from contextlib import redirect_stderr, redirect_stdout
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

from woodduck import system

_FULL_ENOUGH = 0.62
# The import's redirection and WeasyPrint's log both belong to the whole process.
_ONE_AT_A_TIME = threading.RLock()
_NO_PANGO = (
    "report.pdf was not written, because the Pango library is missing; report.html is complete. "
    "{install}, then run again. Or pass --no-pdf."
)
_NO_GLYPHS = (
    "Some characters are empty boxes in report.pdf, because no font here has them. Install the "
    "Noto fonts (on Debian, 'apt install fonts-noto-cjk' for Chinese, Japanese and Korean, "
    "'fonts-noto-core' for other scripts), then run 'woodduck render'."
)


def write_pdf(layouts: Iterable[str], path: Path) -> list[str]:
    """Print the first layout that leaves no gap, or the last. Return messages for the user."""
    with _ONE_AT_A_TIME:
        if not (weasyprint := load_weasyprint()):
            return [_NO_PANGO.format(install=system.how_to_install_pango())]
        return _print(weasyprint, layouts, path)


def load_weasyprint() -> Any:
    """Return None if Pango is missing."""
    system.look_in_homebrew()
    printed = io.StringIO()
    try:
        # Without Pango, the import prints a banner among the command's results.
        with _ONE_AT_A_TIME, redirect_stdout(printed), redirect_stderr(io.StringIO()):
            import weasyprint
    except OSError:
        return None
    # Other threads may have printed meanwhile.
    print(printed.getvalue(), end="")
    return weasyprint


def _print(weasyprint: Any, layouts: Iterable[str], path: Path) -> list[str]:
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
