"""Write a cron schedule as the command that adds it to Windows' Task Scheduler."""

import re
from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise
from subprocess import list2cmdline

from cronsim import CronSim

from woodduck.errors import WoodduckError

_WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
# The limit of schtasks' /TR.
_LONGEST_COMMAND = 261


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
    days = sorted(day for day in cron.days if isinstance(day, int))
    weekdays = sorted({day % 7 for day in cron.weekdays if isinstance(day, int)})
    any_day, any_weekday, any_month = len(days) == 31, len(weekdays) == 7, len(cron.months) == 12
    if not cron.day_and:
        # When both fields are given, cron runs on a day that matches either.
        any_day = any_weekday = any_day or any_weekday
    if any_day and any_month and any_weekday:
        return ["/SC", "DAILY"]
    if any_day and any_month:
        return ["/SC", "WEEKLY", "/D", ",".join(_WEEKDAYS[day] for day in weekdays)]
    if any_weekday and not any_day and len(days) == 1:
        months = ",".join(_MONTHS[month - 1] for month in sorted(cron.months))
        return ["/SC", "MONTHLY", "/D", str(days[0]), *([] if any_month else ["/M", months])]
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
