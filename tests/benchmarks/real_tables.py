"""Rebuild 75 real tables from two public collections, with a manifest for each part.

    git clone https://github.com/vincentarelbundock/Rdatasets
    git clone https://github.com/rfordatascience/tidytuesday
    python tests/benchmarks/real_tables.py Rdatasets tidytuesday FOLDER

Each collection credits its tables' sources. Development may look only at the tuned part. Once the
untuned part's results have shaped a change, all of it counts as tuned, and new ones replace it.
"""

import io
import subprocess
import sys
from pathlib import Path

import pandas as pd

TABLES = Path(__file__).with_suffix(".csv")
# By the letter that opens a table's source: the commit that was used, and the file's path.
COLLECTIONS = {
    "R": ("1dcc2bf5f955cc1224a3e1307256e1fe86b68dae", "csv/{0}.csv"),
    "T": ("f55f1f30735a689efa3de1877b9d641d934eaf0f", "data/{0:.4}/{0}.csv"),
}


def rebuild(clones, folder):
    folder.mkdir(parents=True, exist_ok=True)
    tables = pd.read_csv(TABLES, keep_default_na=False).sort_values("name")
    for table in tables.itertuples():
        letter, name = table.source.split(":")
        commit, path = COLLECTIONS[letter]
        command = ["git", "-C", clones[letter], "show", f"{commit}:{path.format(name)}"]
        file = io.BytesIO(subprocess.check_output(command))
        rows = pd.read_csv(file, dtype=str, encoding_errors="replace")
        # R's row numbers would give away how a file was sorted.
        rows = rows.loc[:, ~rows.columns.str.fullmatch("rownames|Unnamed: 0")]
        rows.to_csv(folder / f"{table.name}.csv", index=False)
    for part, own in tables.groupby("part"):
        own.assign(file=own.name + ".csv").to_csv(folder / f"{part}.csv", index=False)


if __name__ == "__main__":
    rebuild(dict(zip(COLLECTIONS, sys.argv[1:3], strict=True)), Path(sys.argv[3]))
