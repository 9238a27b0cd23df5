"""Translate an expression from DuckDB's syntax tree, or refuse it by name."""

import re
from collections.abc import Callable, Sequence

from woodduck.prediction.export.postgres.functions import call
from woodduck.prediction.export.postgres.values import (
    FOREIGN,
    NULL,
    STRING,
    Value,
    cast,
    refuse,
    try_cast,
    type_of,
    unified,
)
from woodduck.sqltext import Node, literal

# Finds a column by the parts of its name.
Resolver = Callable[[Sequence[str]], Value]
_COMPARISONS = {
    "COMPARE_EQUAL": "=",
    "COMPARE_NOTEQUAL": "<>",
    "COMPARE_LESSTHAN": "<",
    "COMPARE_GREATERTHAN": ">",
    "COMPARE_LESSTHANOREQUALTO": "<=",
    "COMPARE_GREATERTHANOREQUALTO": ">=",
    "COMPARE_DISTINCT_FROM": "is distinct from",
    "COMPARE_NOT_DISTINCT_FROM": "is not distinct from",
}
_TESTS = {"OPERATOR_IS_NULL": "is null", "OPERATOR_IS_NOT_NULL": "is not null"}
_MEMBERSHIPS = {"COMPARE_IN": "in", "COMPARE_NOT_IN": "not in"}


def translate(node: Node, resolve: Resolver) -> Value:
    def each(nodes: Sequence[Node]) -> list[Value]:
        return [translate(child, resolve) for child in nodes]

    kind = node["type"]
    match node["class"]:
        case "COLUMN_REF":
            column = resolve(node["column_names"])
            if column.type == FOREIGN:
                refuse(f"the type of the column {node['column_names'][-1]}")
            return column
        case "CONSTANT":
            return _constant(node)
        case "CAST":
            name = node["type_expr"]["type_name"]
            if type_of(name) == FOREIGN:
                refuse(f"a cast to {name}")
            child = translate(node["child"], resolve)
            return (try_cast if node["try_cast"] else cast)(child, type_of(name))
        case "FUNCTION":
            arguments = node.get("arguments", [])
            if any("name" in argument for argument in arguments):
                refuse(f"{node['function_name']}() with named arguments")
            return call(node["function_name"].lower(), each([a["expression"] for a in arguments]))
        case "COMPARISON" if kind in _COMPARISONS:
            return compare(_COMPARISONS[kind], *each([node["left"], node["right"]]))
        case "BETWEEN":
            value, low, high = each([node["input"], node["lower"], node["upper"]])
            return _both("and", [compare(">=", value, low), compare("<=", value, high)])
        case "CONJUNCTION":
            return _both(kind.removeprefix("CONJUNCTION_").lower(), each(node["children"]))
        case "CASE":
            return _case(node, resolve)
        case "OPERATOR":
            return _operator(kind, each(node["children"]))
        case "WINDOW":
            refuse(f"the window function {node['function_name']}()")
    refuse(_in_words(node["class"]))


def compare(operator: str, left: Value, right: Value) -> Value:
    left, right = unified([left, right])
    # DuckDB orders text by its bytes.
    order = ' collate "C"' * (left.type == "text" and operator in ("<", ">", "<=", ">="))
    return Value(f"({left.sql} {operator} {right.sql}{order})", "boolean")


def _both(word: str, tests: Sequence[Value]) -> Value:
    return Value("(" + f" {word} ".join(cast(t, "boolean").sql for t in tests) + ")", "boolean")


def _constant(node: Node) -> Value:
    kind, text = node["literal"]["kind"], node["literal"].get("text", "")
    if kind == "STRING":
        return Value(_text(text), STRING, text)
    if kind == "NULL_LITERAL":
        return Value("null", NULL)
    if kind == "BOOLEAN":
        return Value(text.lower(), "boolean")
    if kind not in ("INTEGER", "NUMERIC"):
        refuse(f"a {_in_words(kind)} literal")
    text = text.replace("_", "")
    sql = f"({text})" if text.startswith("-") else text
    if "e" in text.lower():
        return Value(f"{sql}::float8", "float8", text)
    return Value(sql, "bigint" if kind == "INTEGER" else "numeric", text)


def _text(text: str) -> str:
    """Spell out tabs and line breaks, which an editor or a copy could change."""
    if not re.search(r"[\t\r\n]", text):
        return literal(text)
    return "e" + literal(
        text.translate(str.maketrans({"\\": r"\\", "\t": r"\t", "\r": r"\r", "\n": r"\n"}))
    )


def _operator(kind: str, values: Sequence[Value]) -> Value:
    if kind in _TESTS:
        return Value(f"({values[0].sql} {_TESTS[kind]})", "boolean")
    if kind == "OPERATOR_NOT":
        return Value(f"(not {cast(values[0], 'boolean').sql})", "boolean")
    if kind in _MEMBERSHIPS:
        value, *listed = (value.sql for value in unified(values))
        return Value(f"({value} {_MEMBERSHIPS[kind]} ({', '.join(listed)}))", "boolean")
    return call("coalesce", values) if kind == "OPERATOR_COALESCE" else refuse(_in_words(kind))


def _case(node: Node, resolve: Resolver) -> Value:
    checks = node["case_checks"]
    branches = [*(check["then_expr"] for check in checks), node["else_expr"]]
    *results, otherwise = unified([translate(branch, resolve) for branch in branches])
    subject, tests = _simple_case([check["when_expr"] for check in checks], resolve)
    whens = " ".join(f"when {t.sql} then {r.sql}" for t, r in zip(tests, results, strict=True))
    return Value(
        f"(case {subject}{whens} else {otherwise.sql} end)::{otherwise.type}", otherwise.type
    )


def _simple_case(tests: Sequence[Node], resolve: Resolver) -> tuple[str, list[Value]]:
    """The parser spells `case x when 1` out as `x = 1`. Undo that, so x is worked out once."""
    if all(test["type"] == "COMPARE_EQUAL" and test["left"] == tests[0]["left"] for test in tests):
        sides = [tests[0]["left"], *(test["right"] for test in tests)]
        subject, *values = unified([translate(side, resolve) for side in sides])
        return f"{subject.sql} ", values
    return "", [cast(translate(test, resolve), "boolean") for test in tests]


def _in_words(kind: str) -> str:
    return kind.lower().replace("_", " ")
