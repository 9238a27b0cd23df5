"""Measure the figures in docs/performance.md, and write them there."""

import argparse
import importlib
import re
import sys
import tempfile
from pathlib import Path

from measure import ROOT

PAGE = ROOT / "docs" / "performance.md"
# Each is a module here, and a marked block of the page.
PARTS = [
    "honesty_table",
    "fresh_tables",
    "racing",
    "text_racing",
    "forecast_racing",
    "fresh_forecasts",
    "many_series",
    "related_racing",
    "fresh_related",
    "many_events",
    "tree_peers",
    "scale",
    "interfaces",
    "reading",
    "prediction",
    "reasons",
    "operations",
    "cluster",
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; default: all"
    )
    parser.add_argument("--peers", type=Path, default=Path(), help="where the peers are installed")
    parser.add_argument("--table-data", type=Path, help="see real_tables.py")
    parser.add_argument("--efforts", default="quick,standard,best", help="for races on tables")
    parser.add_argument("--series-data", type=Path, help="see fresh_forecasts.py")
    parser.add_argument("--related-data", type=Path, help="see fresh_related.py")
    parser.add_argument("--text-data", type=Path, help="the manifest of more tables of text")
    options = parser.parse_args()
    sys.path.append(str(ROOT / "tests"))
    for part in options.parts or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            figures = importlib.import_module(part).figures(Path(scratch), options)
        print(figures, flush=True)
        before, _, after = re.split(f"<!-- /?{part} -->\n", PAGE.read_text(encoding="utf-8"))
        PAGE.write_text(
            f"{before}<!-- {part} -->\n\n{figures}\n<!-- /{part} -->\n{after}", encoding="utf-8"
        )


if __name__ == "__main__":
    main()
