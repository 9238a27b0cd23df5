"""What to tell a study whose features draw on a file of events."""

import re
from dataclasses import dataclass
from datetime import date

from woodduck.errors import first_few
from woodduck.features.frozen.reads import FileRead
from woodduck.findings import Finding
from woodduck.sqltext import readable_identifier
from woodduck.wording.formats import in_toml
from woodduck.wording.prose import counted, listed


@dataclass(frozen=True)
class Events:
    """A file whose rows have times, and are joined many to one."""

    read: FileRead
    time: str
    # Each of its keys, with the input column that it is matched with.
    on: dict[str, str]
    features: list[str]


def refusal(events: Events, as_of: str, *, ends: date, rows_span: tuple[date, date]) -> str:
    read, (first, last), name = events.read, rows_span, _table_name(events.read)
    which, since = ("last", last) if ends > last else ("first", first)
    table = readable_identifier(name)
    return (
        f"{read.step.file} reads {read.paths[0]}, whose {events.time} runs to {ends}, "
        f"{counted((ends - since).days, 'day')} past the rows' {which} {as_of} ({since}). Rows "
        f"later than a row's own {as_of} go into {first_few(events.features)}, so the score would "
        "rest on a future that predictions can't see. Make the file a related table, in "
        "study.toml:\n"
        f"    as_of = {in_toml(as_of)}\n\n"
        f"    [tables.{name}]\n"
        f"    data = {in_toml(read.paths[0])}\n"
        f"    on = {_on(events.on)}\n"
        f"    time = {in_toml(events.time)}\n"
        f"In place of {read.step.file}, read each row's earlier events, and join them on _row:\n"
        f"    -- earlier_{name}.sql\n"
        f"    select _row, count(*) as n from past.{table} group by _row\n"
        "If rows are predicted at another of their dates, name that one as as_of. If the file's "
        "rows are known in advance, as plans are, join them in a .sql file that you give as the "
        "data."
    )


def undated_rows(events: Events) -> Finding:
    read = events.read
    message = (
        f"{read.step.file} reads {read.name}, which has several dated rows for each "
        f"{listed(list(events.on))}. The input's rows have no date, so woodduck can't tell whether "
        f"later events go into {listed(events.features)}. If they do, the score is too good. Add "
        "the date of each prediction as a column, name it as as_of, and make the file "
        f"[tables.{_table_name(read)}] in study.toml."
    )
    return Finding("undated_events", message, tuple(events.features), warning=True)


def _table_name(read: FileRead) -> str:
    """The file's stem, or for a glob such as *.csv the step's name, as a bare key of TOML."""
    stems = (read.name.partition(".")[0], read.step.name, "events")
    return next(filter(None, ("_".join(re.findall("[a-z0-9]+", s.lower())) for s in stems)))


def _on(keys: dict[str, str]) -> str:
    if any(theirs.lower() != ours.lower() for theirs, ours in keys.items()):
        pairs = (f"{_key(theirs)} = {in_toml(ours)}" for theirs, ours in keys.items())
        return "{ " + ", ".join(pairs) + " }"
    names = ", ".join(map(in_toml, keys))
    return names if len(keys) == 1 else f"[{names}]"


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else in_toml(name)
