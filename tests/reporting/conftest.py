import numpy as np
import pandas as pd
import pytest

import woodduck

LONG = "a very long category that goes on and on, " * 3
LEVELS = ["北京", "東京", "서울", "$5-$10", "<b>x</b>", "</table>", LONG + "one", LONG + "two"]
WIDE = ", ".join(f"{1234567 + n} as wide_column_{n}" for n in range(25))


@pytest.fixture(scope="session")
def awkward(tmp_path_factory):
    """A run whose names, values and settings hold markup, other scripts and long labels."""
    random, rows = np.random.default_rng(0), 600
    level, size = random.integers(len(LEVELS), size=rows), random.normal(size=rows)
    score = level - 3.5 + size + random.normal(size=rows)
    table = pd.DataFrame(
        {
            "<i>place</i> & 価格": np.array(LEVELS)[level],
            'size "$$"': size,
            "contact": [f"person{n}@example.org" for n in range(rows)],
            "outcome": np.where(score > 0, "<script>a & b</script>", "아니요"),
        }
    )
    folder = tmp_path_factory.mktemp("awkward")
    (folder / "own.css").write_text("h1 { color: rgb(1, 2, 3) } /* </style><p>escaped */")
    sections = [
        {"title": "Wide", "sql": f"select 'first' as label, {WIDE};"},
        {"title": "Bars", "sql": "select name, rows from target_classes", "show": "bar"},
        {"title": "Line", "sql": "select n, n * n as a, n as b from range(9) t(n)", "show": "line"},
        {"title": "Dots", "sql": "select _row, fold from splits", "show": "scatter"},
    ]
    return woodduck.run(
        table,
        target="outcome",
        effort="quick",
        out=folder / "out",
        title="</title> 報告 & co",
        sections=sections,
        stylesheet=folder / "own.css",
    )
