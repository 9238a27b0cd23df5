"""Time the report, imports included: python tests/benchmarks/rendering.py OUT [OUT ...]"""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

REPEATS = 3


def seconds(out, folder, *options):
    command = [sys.executable, "-m", "woodduck", "render", out, "--to", folder, *options]
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def main(outs):
    print("| Run | HTML s | PDF s, on top | HTML kB | PDF kB | Pages |\n|---|---|---|---|---|---|")
    for out in outs:
        with tempfile.TemporaryDirectory() as folder:
            html = min(seconds(out, folder, "--no-pdf") for _ in range(REPEATS))
            both = min(seconds(out, folder) for _ in range(REPEATS))
            page, pdf = Path(folder, "report.html"), Path(folder, "report.pdf")
            facts = subprocess.run(["pdfinfo", pdf], check=True, capture_output=True, text=True)
            pages = re.search(r"Pages: +(\d+)", facts.stdout)[1]
            sizes = " | ".join(str(round(path.stat().st_size / 1000)) for path in (page, pdf))
        print(f"| {Path(out).name} | {html:.2f} | {both - html:.2f} | {sizes} | {pages} |")


if __name__ == "__main__":
    main(sys.argv[1:])
