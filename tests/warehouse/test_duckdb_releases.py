"""What another release of DuckDB may change is harmless, or stops the run."""

import duckdb
import pytest

from woodduck import WoodduckError, sqltext
from woodduck.features.steps import parse_steps
from woodduck.warehouse import Database

# Every word of the tree that a rule on steps looks for.
WORDS = """
type class BASE_TABLE TABLE_FUNCTION function function_name schema_name table_name qualified_name
path alias column_name_alias column_names using_columns STAR POSITIONAL_REFERENCE PIVOT ref_type
NATURAL cte_name cte_map map key value kind STRING text
"""


class Renamed:
    """A real connection, whose SQL and answers have a word replaced."""

    def __init__(self, connection, old, new):
        self._connection, self._old, self._new = connection, old, new

    def __getattr__(self, name):
        return getattr(self._connection, name)

    def cursor(self):
        return self

    def execute(self, sql, parameters=None):
        self._connection.execute(sql.replace(self._old, self._new), parameters)
        return self

    def fetchall(self):
        rows = self._connection.fetchall()
        return [(self._changed(row[0]), *row[1:]) for row in rows]

    def _changed(self, value):
        return value.replace(self._old, self._new) if isinstance(value, str) else value


def test_a_changed_syntax_tree_stops_the_steps_rather_than_their_rules(monkeypatch):
    connection = duckdb.connect()
    for word in WORDS.split():
        monkeypatch.setattr(sqltext, "_parser", lambda w=word: Renamed(connection, f'"{w}"', '"x"'))
        sqltext._check_parser.cache_clear()
        with pytest.raises(WoodduckError, match=r"no SQL can be checked.*pip install"):
            parse_steps({"features": "select _row from source"}, target="y")


def test_the_optimizer_that_breaks_try_cast_is_off_and_need_not_exist(monkeypatch):
    setting = "select current_setting('disabled_optimizers')"
    with Database() as db:
        assert db.value(setting) == "type_pushdown"
    connect = duckdb.connect
    monkeypatch.setattr(
        duckdb, "connect", lambda **options: Renamed(connect(**options), "type_pushdown", "gone")
    )
    with Database() as db:
        assert db.value(setting) == ""
