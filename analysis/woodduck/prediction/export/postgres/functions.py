"""The functions and operators that are translated. Each is tested on a PostgreSQL server."""

import re
from collections.abc import Callable, Sequence

from woodduck.prediction.export.postgres.values import (
    MOMENTS,
    NUMBERS,
    STRING,
    Value,
    cast,
    refuse,
    unified,
)
from woodduck.sqltext import literal

# ICU knows every alphabet whatever the server's locale, but gives these letters special forms.
LOWER = "(lower(translate({0}, 'İΣ', 'iσ') collate \"und-x-icu\") collate \"C\")"
_UPPER = "(upper(translate({0}, 'ß', 'ẞ') collate \"und-x-icu\") collate \"C\")"
_SPACES = r"U&' \00a0\1680\2000\2001\2002\2003\2004\2005\2006\2007\2008\2009\200a\202f\205f\3000'"
# DuckDB rounds a half away from zero, and PostgreSQL to the even number.
_ROUND = "(trunc({0}) + trunc(2 * ({0} - trunc({0}))))"
_LOG = "(case when {0} > 0 then %s when {0} = 0 then '-inf' when {0} < 0 then 'nan' end)"
_EXP = "(case when {0} > 709.78 then {0} * 'inf' when {0} < -745 then 0 else exp({0}) end)"
_POWER = (
    "(case when {0} < 0 and {1} <> trunc({1}) then 'nan' when {0} = 0 and {1} < 0 then 'inf' "
    "else power({0}, {1}) end)"
)

# Names; the types of the arguments; the type of the result; the SQL, where {name} is the one used.
_PLAIN = [
    ("lower lcase", "text", "text", LOWER),
    ("upper ucase", "text", "text", _UPPER),
    ("length len char_length", "text", "bigint", "length({0})::bigint"),
    ("strpos instr position", "text text", "bigint", "strpos({0}, {1})::bigint"),
    ("contains", "text text", "boolean", "(strpos({0}, {1}) > 0)"),
    ("starts_with prefix", "text text", "boolean", "starts_with({0}, {1})"),
    ("ends_with suffix", "text text", "boolean", "(right({0}, length({1})) = {1})"),
    ("left right", "text bigint", "text", "{name}({0}, {1}::integer)"),
    ("trim", "text", "text", f"btrim({{0}}, {_SPACES})"),
    ("trim", "text text", "text", "btrim({0}, {1})"),
    ("ltrim rtrim", "text", "text", f"{{name}}({{0}}, {_SPACES})"),
    ("ltrim rtrim", "text text", "text", "{name}({0}, {1})"),
    ("replace translate", "text text text", "text", "{name}({0}, {1}, {2})"),
    ("split_part", "text text bigint", "text", "split_part({0}, {1}, {2}::integer)"),
    ("lpad", "text bigint text", "text", "lpad({0}, {1}::integer, {2})"),
    ("nfc_normalize", "text", "text", "normalize({0})"),
    ("~~", "text text", "boolean", "({0} like {1} escape '')"),
    ("!~~", "text text", "boolean", "({0} not like {1} escape '')"),
    ("~~*", "text text", "boolean", f"({LOWER} like {LOWER.format('{1}')} escape '')"),
    ("!~~*", "text text", "boolean", f"({LOWER} not like {LOWER.format('{1}')} escape '')"),
    ("//", "bigint bigint", "bigint", "({0} / {1})"),
    ("% mod", "bigint bigint", "bigint", "({0} % {1})"),
    ("-", "date date", "bigint", "({0} - {1})::bigint"),
    ("+ -", "date bigint", "date", "({0} {name} {1}::integer)"),
    ("round", "bigint", "bigint", "{0}"),
    ("round", "float8", "float8", _ROUND),
    ("round", "float8 bigint", "float8", f"({_ROUND.format('({0} * 10 ^ {1})')} / 10 ^ {{1}})"),
    ("floor sin cos radians", "float8", "float8", "{name}({0})"),
    ("ceil ceiling", "float8", "float8", "ceil({0})"),
    ("sign", "float8", "bigint", "sign({0})::bigint"),
    ("pi", "", "float8", "pi()"),
    # Where PostgreSQL stops with an error, DuckDB gives an infinity or NaN.
    ("ln", "float8", "float8", _LOG % "ln({0})"),
    ("log log10", "float8", "float8", _LOG % "log({0})"),
    ("sqrt", "float8", "float8", "(case when {0} < 0 then 'nan' else sqrt({0}) end)"),
    ("exp", "float8", "float8", _EXP),
    ("pow power ** ^", "float8 float8", "float8", _POWER),
    ("isfinite", "float8", "boolean", "(abs({0}) < 'inf')"),
    ("isinf", "float8", "boolean", "(abs({0}) = 'inf')"),
    ("isnan", "float8", "boolean", "({0} = 'nan')"),
]
_WIDENS = {"text": (STRING,), "float8": ("bigint", "numeric")}
_TRUNCATIONS = ("year", "quarter", "month", "week", "day", "hour", "minute")
_DATE_PARTS = {part: part for part in (*_TRUNCATIONS, "second", "epoch", "isodow", "dow", "doy")}
# DuckDB's other names for some of them.
_DATE_PARTS |= {"dayofweek": "dow", "weekday": "dow", "dayofyear": "doy"}
_DATE_PARTS |= {"dayofmonth": "day", "weekofyear": "week"}
# What both engines' patterns mean alike. Classes such as \d are spelt out, as they are ASCII here.
_PATTERN_PART = re.compile(
    r"\\[^A-Za-z0-9]|\\[dwsnt]|\[\^?(?:\\[^A-Za-z0-9]|\\[dwsnt]|[^\]\[\\])+\]|\(\?:|\((?!\?)"
    r"|(?:[*+?]|\{\d\d?(?:,\d?\d?)?\})(?!\?)|[^\\\[(*+?{]"
)
_CLASSES = {r"\d": "0-9", r"\w": "0-9A-Za-z_", r"\s": r" \t\n\f\r"}


def call(name: str, arguments: Sequence[Value]) -> Value:
    for names, wanted, result, sql in _PLAIN:
        kinds = wanted.split()
        if name not in names.split() or len(kinds) != len(arguments):
            continue
        pairs = list(zip(arguments, kinds, strict=True))
        if all(value.type in (kind, *_WIDENS.get(kind, ())) for value, kind in pairs):
            return Value(sql.format(*(cast(*pair).sql for pair in pairs), name=name), result)
    found = _SPECIAL[name](name, arguments) if name in _SPECIAL else None
    types = ", ".join("text" if value.type == STRING else value.type for value in arguments)
    return found or refuse(f"{name}({types})")


def _arithmetic(name: str, arguments: Sequence[Value]) -> Value | None:
    if any(value.type not in NUMBERS[1:] for value in arguments):
        return None
    left, *others = unified(arguments)
    if not others:
        return Value(f"abs({left.sql})" if name == "abs" else f"({name} {left.sql})", left.type)
    [right] = others
    if name != "/":
        return Value(f"({left.sql} {name} {right.sql})", left.type)
    kind = "real" if left.type == "real" else "float8"
    above, below = cast(left, kind).sql, cast(right, kind).sql
    if right.constant and float(right.constant):
        return Value(f"({above} / {below})", kind)
    return Value(f"(case when {below} = 0 then {above} * 'inf' else {above} / {below} end)", kind)


def _of_one_type(name: str, arguments: Sequence[Value]) -> Value | None:
    values = unified(arguments)
    ordered = ' collate "C"' if values[0].type == "text" and name in ("greatest", "least") else ""
    listed = ", ".join(value.sql + ordered for value in values)
    return Value(f"{name.replace('ifnull', 'coalesce')}({listed})", values[0].type)


def _nullif(name: str, arguments: Sequence[Value]) -> Value | None:
    left, right = unified(arguments)
    same = arguments[0].type in (left.type, STRING)
    return Value(f"nullif({left.sql}, {right.sql})", left.type) if same else None


def _if(name: str, arguments: Sequence[Value]) -> Value | None:
    test, (yes, no) = cast(arguments[0], "boolean"), unified(arguments[1:])
    return Value(f"(case when {test.sql} then {yes.sql} else {no.sql} end)", yes.type)


def _joined(name: str, arguments: Sequence[Value]) -> Value | None:
    texts = [cast(value, "text").sql for value in arguments]
    sql = f"({' || '.join(texts)})" if name == "||" else f"concat({', '.join(texts)})"
    return Value(sql, "text")


def _texts(name: str, arguments: Sequence[Value]) -> Value | None:
    """A list can only be passed on, to be scored by its words."""
    if not arguments or any(value.type not in ("text", STRING) for value in arguments):
        return None
    return Value(f"array[{', '.join(value.sql for value in arguments)}]::text[]", "text[]")


def _character(name: str, arguments: Sequence[Value]) -> Value | None:
    code = arguments[0].constant
    # PostgreSQL's text never holds a NUL.
    return Value("''" if code == "0" else f"chr({int(code)})", "text") if code else None


def _substring(name: str, arguments: Sequence[Value]) -> Value | None:
    text, *places = arguments
    if text.type != "text" or not all(re.fullmatch(r"[1-9]\d*", p.constant or "") for p in places):
        return None
    return Value(f"substr({', '.join(value.sql for value in arguments)})", "text")


def _date_part(name: str, arguments: Sequence[Value]) -> Value | None:
    *named, moment = [Value("", STRING, name), *arguments] if name in _DATE_PARTS else arguments
    part = _DATE_PARTS.get((named[0].constant or "").lower()) if len(named) == 1 else None
    if not part or moment.type not in (*MOMENTS, "time"):
        return None
    value = moment.sql if moment.type == "time" else cast(moment, "timestamp").sql
    if part == "epoch":
        return Value(f"extract(epoch from {value})::float8", "float8")
    return Value(f"floor(extract({part} from {value}))::bigint", "bigint")


def _by_unit(name: str, arguments: Sequence[Value]) -> Value | None:
    unit, moments = (arguments[0].constant or "").lower(), arguments[1:]
    if any(moment.type not in MOMENTS for moment in moments):
        return None
    if name == "date_trunc" and unit in _TRUNCATIONS:
        return Value(f"date_trunc('{unit}', {cast(moments[0], 'timestamp').sql})", "timestamp")
    if name != "date_trunc" and unit == "day":
        return call("-", [cast(moment, "date") for moment in reversed(moments)])
    return None


def _regexp(name: str, arguments: Sequence[Value]) -> Value | None:
    text, pattern, *others = arguments
    parts = _PATTERN_PART.findall(pattern.constant or "")
    if text.type != "text" or "".join(parts) != pattern.constant:
        return None
    shape = "".join(map(_pattern_part, parts))
    if name in ("regexp_matches", "regexp_full_match"):
        shape = shape if name == "regexp_matches" else f"^(?:{shape})$"
        return None if others else Value(f"({text.sql} ~ {literal(shape)})", "boolean")
    # Of two alternatives DuckDB takes the first and PostgreSQL the longer, unless all must match.
    whole = parts[:2] == ["^", "("] and parts[-2:] == [")", "$"] and parts.count(")") == 1
    if "|" in parts and not whole:
        return None
    return (_extracted if name == "regexp_extract" else _replaced)(text.sql, shape, others)


def _extracted(text: str, shape: str, others: Sequence[Value]) -> Value | None:
    group = (others[0].constant or "") if others else "0"
    if len(others) > 1 or not group.isdecimal():
        return None
    found = f"(regexp_match({text}, {literal(f'({shape})')}))[{int(group) + 1}]"
    return Value(f"coalesce({found}, left({text}, 0))", "text")


def _replaced(text: str, shape: str, others: Sequence[Value]) -> Value | None:
    new, *flags = [value.constant for value in others] or [None]
    if new is None or "\\" in new or flags not in ([], ["g"]):
        return None
    rest = ", ".join(value.sql for value in others)
    return Value(f"regexp_replace({text}, {literal(shape)}, {rest})", "text")


def _pattern_part(part: str) -> str:
    if part.startswith("["):
        return re.sub(r"\\.", lambda escape: _CLASSES.get(escape[0], escape[0]), part)
    return f"[{_CLASSES[part]}]" if part in _CLASSES else r"[^\n]" if part == "." else part


_SPECIAL: dict[str, Callable[[str, Sequence[Value]], Value | None]] = {
    **dict.fromkeys(("+", "-", "*", "/", "abs"), _arithmetic),
    **dict.fromkeys(("coalesce", "ifnull", "greatest", "least"), _of_one_type),
    "nullif": _nullif,
    "if": _if,
    **dict.fromkeys(("||", "concat"), _joined),
    "list_value": _texts,
    "chr": _character,
    **dict.fromkeys(("substr", "substring"), _substring),
    **dict.fromkeys(("date_part", "datepart", *_DATE_PARTS), _date_part),
    **dict.fromkeys(("date_trunc", "date_diff", "datediff"), _by_unit),
    **{f"regexp_{job}": _regexp for job in ("matches", "full_match", "extract", "replace")},
}
