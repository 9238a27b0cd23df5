"""Translate an expression from DuckDB's syntax tree, or refuse it by name."""

import re
from collections.abc import Callable, Sequence

from woodduck.prediction.export.postgres import values
from woodduck.prediction.export.postgres.functions import call
from woodduck.prediction.export.postgres.values import NULL, STRING, Value, cast, refuse, unified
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
_OPERANDS = ("left", "right", "input", "lower", "upper")


def translate(node: Node, resolve: Resolver) -> Value:
    match node["class"]:
        case "COLUMN_REF":
            column, name = resolve(node["column_names"]), node["column_names"][-1]
            is_foreign = column.type == values.FOREIGN
            return refuse(f"the type of the column {name}") if is_foreign else column
        case "CONSTANT":
            return _constant(node)
        case "CAST":
            return _cast(node, resolve)
        case "FUNCTION" | "WINDOW":
            return _function(node, resolve)
        case "CASE":
            return _case(node, resolve)
        case "COMPARISON" | "BETWEEN" | "CONJUNCTION" | "OPERATOR":
            operands = node.get("children") or [node[key] for key in _OPERANDS if key in node]
            return _operator(node["type"], [translate(operand, resolve) for operand in operands])
    refuse(_in_words(node["class"]))


def _cast(node: Node, resolve: Resolver) -> Value:
    name = node["type_expr"]["type_name"]
    if (kind := values.type_of(name)) == values.FOREIGN:
        refuse(f"a cast to {name}")
    return (values.try_cast if node["try_cast"] else cast)(translate(node["child"], resolve), kind)


def _function(node: Node, resolve: Resolver) -> Value:
    name, arguments = node["function_name"], node.get("arguments", [])
    if node["class"] == "WINDOW":
        refuse(f"the window function {name}()")
    if any("name" in argument for argument in arguments):
        refuse(f"{name}() with named arguments")
    return call(name.lower(), [translate(each["expression"], resolve) for each in arguments])


def compare(operator: str, left: Value, right: Value) -> Value:
    left, right = unified([left, right])
    # DuckDB orders text by its bytes.
    order = ' collate "C"' if left.type == "text" and operator in ("<", ">", "<=", ">=") else ""
    return Value(f"({left.sql} {operator} {right.sql}{order})", "boolean")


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
    spelt = str.maketrans({"\\": r"\\", "\t": r"\t", "\r": r"\r", "\n": r"\n"})
    return "e" + literal(text.translate(spelt))


def _operator(kind: str, operands: Sequence[Value]) -> Value:
    if kind in _COMPARISONS:
        return compare(_COMPARISONS[kind], *operands)
    if kind == "COMPARE_BETWEEN":
        value, low, high = operands
        sql = f"{compare('>=', value, low).sql} and {compare('<=', value, high).sql}"
    elif kind.startswith("CONJUNCTION_"):
        word = kind.removeprefix("CONJUNCTION_").lower()
        sql = f" {word} ".join(cast(test, "boolean").sql for test in operands)
    elif kind in _TESTS:
        sql = f"{operands[0].sql} {_TESTS[kind]}"
    elif kind == "OPERATOR_NOT":
        sql = f"not {cast(operands[0], 'boolean').sql}"
    elif kind in _MEMBERSHIPS:
        member, *listed = (value.sql for value in unified(operands))
        sql = f"{member} {_MEMBERSHIPS[kind]} ({', '.join(listed)})"
    else:
        return (
            call("coalesce", operands) if kind == "OPERATOR_COALESCE" else refuse(_in_words(kind))
        )
    return Value(f"({sql})", "boolean")


def _case(node: Node, resolve: Resolver) -> Value:
    checks = node["case_checks"]
    branches = [*(check["then_expr"] for check in checks), node["else_expr"]]
    *results, otherwise = unified([translate(branch, resolve) for branch in branches])
    subject, tests = _simple_case([check["when_expr"] for check in checks], resolve)
    whens = " ".join(f"when {t.sql} then {r.sql}" for t, r in zip(tests, results, strict=True))
    kind = otherwise.type
    return Value(f"(case {subject}{whens} else {otherwise.sql} end)::{kind}", kind)


def _simple_case(tests: Sequence[Node], resolve: Resolver) -> tuple[str, list[Value]]:
    """The parser spells `case x when 1` out as `x = 1`. Undo that, so x is worked out once."""
    if all(test["type"] == "COMPARE_EQUAL" and test["left"] == tests[0]["left"] for test in tests):
        sides = [tests[0]["left"], *(test["right"] for test in tests)]
        subject, *options = unified([translate(side, resolve) for side in sides])
        return f"{subject.sql} ", options
    return "", [cast(translate(test, resolve), "boolean") for test in tests]


def _in_words(kind: str) -> str:
    return kind.lower().replace("_", " ")
