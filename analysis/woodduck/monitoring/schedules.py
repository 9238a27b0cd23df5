"""Check a cron expression, and write it for a crontab or for Windows' Task Scheduler."""

import itertools
import re
import shlex
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from subprocess import list2cmdline
from typing import cast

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
_WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
# The limit of schtasks' /TR.
_LONGEST_COMMAND = 261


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


def schtasks_command(fields: str, name: str, command: Sequence[str]) -> str:
    """Return a line for the Command Prompt, or raise to say why there is none."""
    cron, action = CronSim(fields, datetime.now()), list2cmdline(command)
    when = [*_days(cron), *_times(cron)]
    # schtasks turns ' into ", and the prompt and the scheduler both expand %NAME%.
    if odd := re.search("['%]", action):
        raise WoodduckError(f"schtasks would misread the {odd[0]} in a path.")
    if len(action) > _LONGEST_COMMAND:
        raise WoodduckError(f"schtasks takes a command of {_LONGEST_COMMAND} characters at most.")
    line = list2cmdline(["schtasks", "/Create", "/TN", f"woodduck {name}", "/TR", action, *when])
    # The prompt takes \" for a quote too, so to it an inner path is bare, and its signs need a ^.
    pieces = line.split('"')
    pieces[::2] = [re.sub(r"[&|<>^()]", r"^\g<0>", bare) for bare in pieces[::2]]
    return '"'.join(pieces)


def _days(cron: CronSim) -> list[str]:
    # five_fields has refused the forms that are no numbers.
    days, weekdays = cron.days, sorted({cast(int, day) % 7 for day in cron.weekdays})
    any_day, any_weekday, any_month = len(days) == 31, len(weekdays) == 7, len(cron.months) == 12
    if not cron.day_and:
        # When both fields are given, cron runs on a day that matches either.
        any_day = any_weekday = any_day or any_weekday
    if any_day and any_month:
        listed = ",".join(_WEEKDAYS[day] for day in weekdays)
        return ["/SC", "DAILY"] if any_weekday else ["/SC", "WEEKLY", "/D", listed]
    if any_weekday and not any_day and len(days) == 1:
        months = ",".join(_MONTHS[month - 1] for month in sorted(cron.months))
        return ["/SC", "MONTHLY", "/D", str(*days), *([] if any_month else ["/M", months])]
    raise WoodduckError(
        "schtasks can't express these days: it takes every day, days of the week, or one day of "
        "the month."
    )


def _times(cron: CronSim) -> list[str]:
    times = sorted(60 * hour + minute for hour in cron.hours for minute in cron.minutes)
    start, steps = ["/ST", _clock(times[0])], {later - time for time, later in pairwise(times)}
    if len(steps) > 1:
        raise WoodduckError("schtasks can't express these times: it takes only evenly spaced ones.")
    if not steps:
        return start
    return [*start, "/RI", str(steps.pop()), "/DU", _clock(times[-1] - times[0] + 1)]


def _clock(minutes: int) -> str:
    return f"{minutes // 60:02}:{minutes % 60:02}"
