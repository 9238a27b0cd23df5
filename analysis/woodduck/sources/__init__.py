"""Read users' tables.

`loading` opens any input as a raw table, by the reader that `formats` names. `survey` counts how
its text is written, `kinds` and `notation` make a rule for each column from that, and `conversion`
writes a rule as SQL.
"""

from woodduck.sources.conversion import conversion_sql
from woodduck.sources.identity import Data, describe, fingerprint
from woodduck.sources.new_rows import NewRows, append_rows, read_new_rows
from woodduck.sources.rules import Reading
from woodduck.sources.script import files_read
from woodduck.sources.training import read_source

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
]
