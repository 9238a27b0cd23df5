"""Print a comparison of two runs: for a person to read, or as JSON."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from woodduck.cli.printing import print_table
from woodduck.wording.formats import alike, signed

Compared = dict[str, Any]
_MOST_SQL_LINES = 60
_VERDICTS = {"better": "B is better", "worse": "B is worse", "tie": "could be chance"}


def print_comparison(compared: Compared) -> None:
    for one in compared.get("targets", {"": compared}).values():
        _print_lines(one["headline"], *one["notes"], "")
        _print_scores(one)
    settings = [
        (key, *("(default)" if v is None else _as_setting(v) for v in both.values()))
        for key, both in compared["settings"].items()
    ]
    if settings:
        print_table(["setting", "A", "B"], iter(settings))
    else:
        print("The settings are the same.")
    lines = "\n".join(compared["sql"].values()).splitlines() or ["The SQL is the same."]
    _print_lines("", *lines[:_MOST_SQL_LINES])
    if more := len(lines[_MOST_SQL_LINES:]):
        print(f"For the other {more:,} lines, add --format json.")


def _print_scores(one: Compared) -> None:
    parts = {"holdout": one} | ({"validation": one["validation"]} if one["validation"] else {})
    show = alike((part[side] for part in parts.values() for side in ("score_a", "score_b")), 4)
    names = ["rows", "B less A", "95% interval", ""]

    def cells(part: Compared) -> Iterator[Any]:
        interval = " to ".join(signed(end, show) for end in part["interval"])
        yield from (part["rows"], signed(part["difference"], show), interval)
        yield _VERDICTS[part["verdict"]]

    rows = ((name, show(p["score_a"]), show(p["score_b"]), *cells(p)) for name, p in parts.items())
    print_table([f"{one['metric']} ({one['better']} is better)", "A", "B", *names], rows)
    print()
    if segments := one["gained"] + one["lost"]:
        rows = ((part["column"], part["group"], *cells(part)) for part in segments)
        print_table(["where", "is", *names], rows)
    else:
        print("No group of holdout rows gained or lost beyond chance.")
    print()


def _as_setting(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _print_lines(*lines: str) -> None:
    """Control characters in the data must not reach the terminal."""
    for line in lines:
        print("".join(c if c.isprintable() else " " for c in line))


COMPARISON_FORMATS: dict[str, Callable[[Compared], None]] = {
    "table": print_comparison,
    "json": lambda compared: print(json.dumps(compared, ensure_ascii=False, indent=2)),
}
