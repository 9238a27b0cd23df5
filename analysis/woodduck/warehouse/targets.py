"""Several targets in one warehouse. The first has the main schema, and each other one like it."""

import re
from collections.abc import Iterator, Sequence

from woodduck.warehouse.database import MAIN, Database
from woodduck.warehouse.schema import create_schema

# What reading the data left, which is the same for every target.
_READ_ONCE = ("skipped_lines", "unconverted_values")
_LONGEST_NAME = 40


def add_schemas(db: Database, names: Sequence[str]) -> None:
    """Call this once source is read."""
    schemas = ["main"]
    for name in names[1:]:
        schema = "target_" + re.sub(r"[^a-z0-9]+", "_", name.lower())[:_LONGEST_NAME].strip("_")
        schemas.append(f"{schema}_{len(schemas)}" if schema in schemas else schema)
    for place, name in enumerate(names):
        db.insert("targets", [{"position": place, "name": name, "schema": schemas[place]}])
    for schema in schemas[1:]:
        db.run(f"create schema warehouse.{schema}")
        with db.using(f"warehouse.{schema}"):
            create_schema(db)
            db.run("create view source as from main.source")
            for table in (*_READ_ONCE, "targets"):
                db.run(f"insert into {table} from {MAIN}.{table}")


def schemas(db: Database) -> dict[str, str]:
    """Each of several targets, and its schema. A run with one target has none."""
    return dict(db.rows("select name, 'warehouse.' || schema from targets order by position"))


def each_target(db: Database) -> Iterator[str]:
    """Turn the database to each target in turn, and yield its name; a lone one's is empty."""
    for name, schema in (schemas(db) or {"": MAIN}).items():
        with db.using(schema):
            yield name
