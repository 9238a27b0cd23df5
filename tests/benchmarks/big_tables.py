"""Seeded tables of any size, made inside DuckDB."""

import duckdb


def uniform(salt):
    return f"((hash(range, {salt}) % 1000003 + 0.5) / 1000003)"


def write_table(file, *, rows, columns, classes=0, levels=20):
    """`columns` counts the target y, a date, a category of `levels` levels and plain numbers."""
    numbers = [f"round(100 * {uniform(n)}, 2) as x{n}" for n in range(columns - 3)]
    signal = f"x0 * x1 / 100 + 30 * sin(x2 / 10) + hash(shop) % 20 + 20 * {uniform(-1)}"
    target = (
        f"'k' || floor(({signal}) * {classes} / 100 + 1000)::int % {classes}"
        if classes
        else f"round({signal}, 2)"
    )
    query = f"""
        select
            date '2020-01-01' + floor(1500 * {uniform(-2)})::int as day,
            's' || floor({levels} * {uniform(-3)})::int as shop,
            {", ".join(numbers)},
            {target} as y
        from range({rows})
    """
    duckdb.connect().execute(
        f"set enable_progress_bar = false; copy ({query}) to '{file}'"
    ).fetchall()
    return file
