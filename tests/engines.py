"""Run exported SQL on a bare DuckDB, and on a PostgreSQL server of our own."""

import io
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

from woodduck.sqltext import identifier, identifiers, literal

POSTGRES_FOLDERS = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)


def on_duckdb(sql, file, table="new_rows", options=""):
    """DuckDB types the file as it sees fit, in a time zone that is not UTC."""
    with duckdb.connect() as connection:
        connection.execute("set TimeZone = 'Asia/Seoul'")
        rows = f"read_csv({literal(str(file))}{options})"
        connection.execute(f"create table {identifier(table)} as from {rows}")
        return connection.execute(sql).df()


@dataclass(frozen=True)
class Postgres:
    programs: Path
    socket_folder: str

    def query(self, sql):
        command = [self.programs / "psql", "-X", "-q", "--csv", "-v", "ON_ERROR_STOP=1"]
        command += ["-h", self.socket_folder, "-p", "5432", "-U", "tester", "-d", "postgres"]
        environment = {"PGCLIENTENCODING": "UTF8", "PGTZ": "Asia/Seoul"}
        done = subprocess.run(
            [*command, "-P", "null=(null)"],
            input=sql.encode(),
            capture_output=True,
            env=environment,
            check=False,
        )
        assert done.returncode == 0, done.stderr.decode()[:2000]
        output = io.BytesIO(done.stdout)
        return pd.read_csv(output, dtype=str, na_values="(null)", keep_default_na=False)

    def on_file(self, sql, file, table="new_rows", types=None):
        """Columns are text, as the file has them, but for those in `types`."""
        names = pd.read_csv(file, nrows=0).columns
        columns = ", ".join(f"{identifier(n)} {(types or {}).get(n, 'text')}" for n in names)
        # A table keeps its rows in no order, so a view gives them in the file's.
        listed = identifiers(names)
        return self.query(
            f"create temp table loaded (line serial, {columns});\n"
            f"\\copy loaded ({listed}) from {literal(str(file))} csv header\n"
            f"create temp view {identifier(table)} as select {listed} from loaded order by line;\n"
            f"analyze loaded;\n{sql}"
        )


@contextmanager
def postgres_server(initdb):
    """It listens only on a socket in a private folder. PostgreSQL refuses to run as root."""
    programs = Path(initdb).resolve().parent
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="pg") as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, capture_output=True)

        run("initdb", "-U", "tester", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        settings = f"-c listen_addresses='' -c fsync=off -p 5432 -k {folder}"
        run("pg_ctl", "-w", "-l", f"{folder}/log", "-o", settings, "start")
        try:
            yield Postgres(programs, folder)
        finally:
            run("pg_ctl", "-w", "-m", "immediate", "stop")


def largest_gap(exported, predicted):
    """Require the same columns and labels; return the largest gap, relative above 1."""
    assert list(exported.columns) == list(predicted.columns)
    assert len(exported) == len(predicted)
    answers = list(predicted.columns[list(predicted.columns).index("prediction") :])
    if answers[1].startswith("probability_"):
        labels = [
            frame[answers[0]].astype(str).replace({"t": "True", "f": "False"}).tolist()
            for frame in (exported, predicted)
        ]
        assert labels[0] == labels[1]
        answers = answers[1:]
    got, wanted = (frame[answers].astype(float).to_numpy() for frame in (exported, predicted))
    gaps = np.abs(got - wanted) / np.maximum(1, np.abs(wanted))
    return float(np.where(np.isnan(got) & np.isnan(wanted), 0, gaps).max())
