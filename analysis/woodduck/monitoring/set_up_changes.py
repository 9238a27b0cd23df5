"""How two runs were set up differently: their data, their settings and their SQL."""

import difflib
import json
from collections.abc import Iterator
from typing import Any

from woodduck.warehouse import Database, Record

# What a run settles by itself, unless it is told.
_SETTLED = ("task", "metric", "split", "effort", "seed", "rows_read")


def changed_settings(first: Database, second: Database) -> Record:
    """Each key that differs, with its two values. None is the default."""
    was, now = dict(_settings(first)), dict(_settings(second))
    keys = (key for key in sorted(was | now) if was.get(key) != now.get(key))
    return {key: {"a": was.get(key), "b": now.get(key)} for key in keys}


def changed_sql(first: Database, second: Database) -> dict[str, str]:
    """Each step that differs, as a unified diff."""
    query = "select name, sql from sql_steps order by not for_features, position"
    was, now = dict(first.rows(query)), dict(second.rows(query))
    diffs = {}
    for name in now | was:
        a, b = (steps.get(name, "").splitlines() for steps in (was, now))
        diff = difflib.unified_diff(a, b, f"A/{name}.sql", f"B/{name}.sql", n=2, lineterm="")
        diffs[name] = "\n".join(diff)
    return {name: diff for name, diff in diffs.items() if diff}


def _settings(db: Database) -> Iterator[tuple[str, Any]]:
    [info] = db.records("from run_info")
    yield from _flattened(json.loads(info["settings"] or "{}"))
    yield from ((key, info[key]) for key in _SETTLED)
    yield "data_fingerprint", info["fingerprint"] and info["fingerprint"][:12]
    yield from _flattened({"versions": json.loads(info["versions"] or "{}")})


def _flattened(table: Record, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
