"""The text of an input .sql file: its variables, and the files that it reads."""

import os
import re
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb

from woodduck import sqltext, system
from woodduck.errors import WoodduckError
from woodduck.sources.paths import matching_files

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_COMMENT = r"--[^\n]*|/\*.*?\*/"
_STRING = r"'(?:[^']|'')*'"
_PIECE = re.compile(rf"""{_COMMENT}|{_STRING}|"[^"]*"|{_VARIABLE.pattern}""", re.DOTALL)
_ATTACH_FILE = re.compile(
    rf"(?i)attach\s+(?:database\s+|if\s+not\s+exists\s+)*({_STRING})(?!.*\btype\s+(?!duckdb|sqlite))",
    re.DOTALL,
)
_PASSWORD = re.compile(r"(?i)((?:password|pwd|secret|token)\s*=\s*|://[^/:\s]+:)[^\s@;\"]+")
_SERVER = re.compile(
    r"(?i)(\bload\s+|\btype\s+|')(postgres|mysql|odbc)|(postgres|mysql|odbc)_\w+\("
)
_READS_FILES = re.compile(r"read_\w+|parquet_\w+|glob")
_VARIES = re.compile(
    r"now|today|random|uuid\w*|gen_random_uuid|(get_)?current_(date|(local)?time(stamp)?)"
    r"|localtime(stamp)?|transaction_timestamp"
)


@dataclass(frozen=True)
class Script:
    """SQL with each ${NAME} filled in from the environment. Any of them may be a secret."""

    sql: str
    variables: dict[str, str]

    def without_secrets(self, message: str) -> str:
        for name, value in sorted(self.variables.items(), key=lambda item: -len(item[1])):
            for spelling in filter(None, (value.replace("'", "''"), value, *_parts(value))):
                alone = rf"(?<![A-Za-z0-9]){re.escape(spelling)}(?![A-Za-z0-9])"
                found = re.escape(spelling) if len(spelling) > 3 else alone
                message = re.sub(found, f"${{{name}}}", message, flags=re.IGNORECASE)
        return _PASSWORD.sub(r"\1***", message)


def read_script(path: Path) -> Script:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeError:
        raise WoodduckError(f"{path.name} is not UTF-8 text. Save it as UTF-8.") from None
    variables: dict[str, str] = {}

    def value(found: re.Match[str]) -> str:
        name = found[1]
        if name not in os.environ:
            raise WoodduckError(f"{path.name} uses ${{{name}}}. Set that environment variable.")
        return variables.setdefault(name, os.environ[name])

    def fill(piece: re.Match[str]) -> str:
        """A value is always text, inside quotes or not, so it can't change the statement."""
        if piece[1]:
            return sqltext.literal(value(piece))
        if piece[0].startswith("'"):
            return _VARIABLE.sub(lambda found: value(found).replace("'", "''"), piece[0])
        return piece[0]

    return Script(_PIECE.sub(fill, text), variables)


def files_read(sql_text: str, folder: Path) -> list[Path] | None:
    """Return the files that some SQL reads, or None if more than files decides its result."""
    try:
        statements = duckdb.extract_statements(sql_text)
    except duckdb.Error:
        return None
    names: list[str] = []
    for statement in statements:
        found = _names_read(statement.query)
        if found is None or any(re.match(r"\w{2,}:", name) for name in found):
            return None
        names += found
    paths = (folder / Path(name).expanduser() for name in names)
    return sorted({file for path in paths for file in matching_files(path)})


@contextmanager
def paths_from(folder: Path | None, *queries: str) -> Iterator[None]:
    """Make the paths in some queries relative to a folder.

    DuckDB tries the working directory before its file_search_path, so only moving there will do.
    """
    if folder is None or not any(map(may_read_files, queries)):
        yield
        return
    with system.WORKING_DIRECTORY, chdir(folder):
        yield


def may_read_files(sql_text: str) -> bool:
    try:
        return any(_names_read(one.query) != [] for one in duckdb.extract_statements(sql_text))
    except duckdb.Error:
        return False


def reads_server(sql_text: str) -> bool:
    """Whether some SQL names one of DuckDB's extensions for database servers."""
    return bool(_SERVER.search(re.sub(_COMMENT, " ", sql_text, flags=re.DOTALL)))


def _names_read(statement: str) -> list[str] | None:
    bare = re.sub(rf"^(?:\s|{_COMMENT})+", "", statement, flags=re.DOTALL)
    if re.match(r"(?i)(load|use)\b", bare):
        return []
    if attached := _ATTACH_FILE.match(bare):
        name = attached[1][1:-1].replace("''", "'")
        return [name, f"{name}.wal", f"{name}-wal"]
    try:
        tree = sqltext.parse_select(statement, file="")
    except WoodduckError:
        return None
    names = []
    for node in sqltext.walk(tree):
        if (own := _names_in(node)) is None:
            return None
        names += own
    return names


def _names_in(node: sqltext.Node) -> list[str] | None:
    called = node.get("function_name") or ".".join(node.get("column_names", []))
    if _VARIES.fullmatch(called.lower()) or "sample" in node:
        return None
    if node.get("type") == "BASE_TABLE":
        name = ".".join(node["qualified_name"]["path"])
        return [name] if "." in name else []
    if node.get("type") != "TABLE_FUNCTION":
        return []
    function = node["function"]["function_name"].lower()
    if function in sqltext.PURE_FUNCTIONS:
        return []
    arguments = node["function"].get("arguments")
    reads_files = arguments and _READS_FILES.fullmatch(function)
    return (_constant_strings(arguments[0]["expression"]) or None) if reads_files else None


def _constant_strings(node: sqltext.Node) -> list[str] | None:
    items = [node]
    if node.get("function_name") == "list_value":
        items = [argument["expression"] for argument in node.get("arguments", [])]
    strings = [item.get("literal", {}).get("text") for item in items]
    return strings if all(strings) else None


def _parts(value: str) -> list[str]:
    """A driver may quote one field of a connection string."""
    return [part for part in re.split(r"[\s=:@/;'\"]+", value) if len(part) > 3]
