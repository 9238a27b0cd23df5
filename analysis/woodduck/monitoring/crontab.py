"""Check a cron expression, and write a command as a crontab holds it."""

import itertools
import re
import shlex
from collections.abc import Sequence
from datetime import datetime, timedelta

from cronsim import CronSim, CronSimError

from woodduck.errors import WoodduckError

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
# cronsim also reads seconds, L, W, # and 5/10, which not every cron does.
_VALUE = r"(?:[0-9]+|[A-Za-z]{3})"
_ITEM = rf"(?:{_VALUE}|(?:\*|{_VALUE}-{_VALUE})(?:/[0-9]+)?)"
_FIELDS = re.compile(" ".join([rf"{_ITEM}(?:,{_ITEM})*"] * 5))


def five_fields(expression: str) -> str:
    fields = " ".join(expression.split())
    fields = _NICKNAMES.get(fields.lower(), fields)
    advice = (
        "Give five fields in quotes: minute, hour, day of month, month and day of week. "
        '"0 6 * * *" is every day at 06:00.'
    )
    if not _FIELDS.fullmatch(fields):
        raise WoodduckError(f"{expression!r} is not a cron expression. {advice}")
    try:
        CronSim(fields, datetime.now())
    except CronSimError as error:
        raise WoodduckError(f"{expression!r} is not a cron expression: {error}. {advice}") from None
    return fields


def times_in_a_year(fields: str, start: datetime) -> list[datetime]:
    end = start + timedelta(days=365)
    return list(itertools.takewhile(lambda time: time <= end, CronSim(fields, start)))


def crontab_line(fields: str, command: Sequence[str]) -> str:
    if broken := [word for word in command if "\n" in word or "\r" in word]:
        raise WoodduckError(f"A crontab can't hold the line break in {broken[0]!r}. Rename it.")
    return " ".join([fields, *map(_quoted, command)])


def _quoted(word: str) -> str:
    """Cron ends a command at a bare %, and halves two backslashes, before any shell reads it.

    Outside quotes, an escaped % means the same to cron and to a shell that the line is pasted in.
    """
    parts = re.findall(r"%|[^%\\]*\\|[^%\\]+", word)
    return "".join(r"\%" if part == "%" else shlex.quote(part) for part in parts)
