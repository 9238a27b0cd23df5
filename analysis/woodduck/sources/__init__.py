"""Read users' tables: `training` those to learn from, and `new_rows` those to predict or test on.

`formats` opens a file as a raw table, `grid` finds the table among the cells of a CSV file or a
sheet, and `column_types` decides how each column's text is read.
"""

from woodduck.sources.column_types.conversion import conversion_sql
from woodduck.sources.identity import Data, describe, fingerprint
from woodduck.sources.new_rows import NewRows, append_rows, read_new_rows
from woodduck.sources.script import files_read
from woodduck.sources.training import read_source, read_table
from woodduck.sources.type_rules import Reading

__all__ = [
    "Data",
    "NewRows",
    "Reading",
    "append_rows",
    "conversion_sql",
    "describe",
    "files_read",
    "fingerprint",
    "read_new_rows",
    "read_source",
    "read_table",
]
