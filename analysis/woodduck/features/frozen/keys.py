"""Which of a file's columns the steps match with which of the input's, erring towards more."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from woodduck import sqltext
from woodduck.columns.column import name_words
from woodduck.features.steps import Step
from woodduck.sqltext import Node

_EQUALITIES = {"COMPARE_EQUAL", "COMPARE_NOT_DISTINCT_FROM"}
# A join on these alone reads a calendar, not the events of a customer or a shop.
_CALENDAR_WORDS = {"year", "yr", "quarter", "season", "month", "week", "weekday", "day", "hour"}
_CALENDAR_WORDS |= {"date", "time", "dow", "of", "iso", "fiscal"}


def joined_keys(
    steps: Sequence[Step], file: Collection[str], source: Collection[str]
) -> list[tuple[str, str]]:
    """Return pairs of a `file` column and a `source` column, those of one name first."""
    nodes = [node for step in steps for node in sqltext.walk(step.tree)]
    aliases = [(n["alias"].lower(), _names(n)) for n in nodes if "class" in n and "alias" in n]
    pairs = set()
    for sides in (sides for node in nodes for sides in _matched(node, source)):
        left, right = (_behind(side, aliases) for side in sides)
        pairs |= {pair for a in left for b in right for pair in ((a, b), (b, a))}
    keys = [
        (theirs, ours)
        for theirs in file
        for ours in source
        if (theirs.lower(), ours.lower()) in pairs and not _is_calendar(ours)
    ]
    return sorted(keys, key=lambda key: key[0].lower() != key[1].lower())


def _matched(node: Node, source: Collection[str]) -> Iterator[tuple[set[str], set[str]]]:
    """Yield the names on the two sides of each equality that a node states."""
    shared = source if node.get("ref_type") == "NATURAL" else node.get("using_columns", [])
    for name in shared:
        yield {name.lower()}, {name.lower()}
    if node.get("type") in _EQUALITIES:
        yield _names(node["left"]), _names(node["right"])
    if node.get("subquery_type") == "ANY":
        yield _names(node["child"]), _names(node["subquery"]["node"].get("select_list"))


def _names(expression: Any) -> set[str]:
    return {n["column_names"][-1].lower() for n in sqltext.walk(expression) if "column_names" in n}


def _behind(names: set[str], aliases: Sequence[tuple[str, set[str]]]) -> set[str]:
    """Add the columns that the names may stand for."""
    more = names.union(*(columns for alias, columns in aliases if alias in names))
    return names if more == names else _behind(more, aliases)


def _is_calendar(name: str) -> bool:
    words = set(name_words(name))
    return bool(words) and words <= _CALENDAR_WORDS
