"""Numbers and dates with the digits that a reader needs, and no more."""

import json
import math
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta

BLANK = "–"
EPOCH = datetime(1970, 1, 1)
DAY = 86_400

Format = Callable[[float | None], str]


def decimals_for(size: float, digits: int = 3) -> int:
    """Return how many decimals show that many significant digits of a number of this size."""
    if not size or not math.isfinite(size):
        return 0
    return max(0, digits - 1 - int(f"{size:.{digits - 1}e}".partition("e")[2]))


def fixed(value: float | None, decimals: int, *, grouped: bool = True) -> str:
    if value is None or math.isnan(value):
        return BLANK
    if math.isinf(value):
        text = "∞" if value > 0 else "-∞"
    elif abs(value) >= 1e15 or (decimals > 8 and 0 < abs(value) < 1e-4):
        text = f"{value:.3g}"
    else:
        shown = min(decimals, 12) if value or decimals <= 8 else 0
        text = f"{value:z{',' if grouped else ''}.{shown}f}"
    return text.replace("-", "−")


def number(value: float | None, digits: int = 3) -> str:
    return fixed(value, decimals_for(value or 0, digits))


def count(value: float | None) -> str:
    return fixed(value, 0)


def signed(value: float | None, show: Format = number) -> str:
    text = show(value)
    return f"+{text}" if value and value > 0 and text != show(0) else text


def trimmed(value: float | None, decimals: int | None = None) -> str:
    """Write a value from the data: no trailing zeros, and no comma in what may be a year."""
    if decimals is None:
        decimals = decimals_for(value or 0, 4)
    text = fixed(value, decimals, grouped=abs(value or 0) >= 10_000)
    return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text


def alike(values: Iterable[float | None], digits: int = 3) -> Format:
    """Return one format for numbers that will be compared, so that their digits line up."""
    finite = [value for value in values if value and math.isfinite(value)]
    sizes = sorted(abs(value) for value in finite) or [0]
    decimals = min(
        decimals_for(sizes[len(sizes) // 4], digits), decimals_for(sizes[-1], digits + 2)
    )
    if all(size == round(size) for size in sizes):
        decimals = 0
    return lambda value: fixed(value, decimals)


def compact(value: float | None) -> str:
    """Write a large number in little room."""
    for size, suffix in ((1e12, "T"), (1e9, "B"), (1e6, "M")):
        if value and size <= abs(value) < size * 1000:
            return number(value / size) + suffix
    return number(value)


def percent(share: float | None, decimals: int = 0) -> str:
    """Never round some to none, or most to all."""
    if share is None or not math.isfinite(share):
        return BLANK
    step = 10.0**-decimals
    if 0 < share * 100 < step / 2:
        return f"<{fixed(step, decimals)}%"
    if 0 < 100 - share * 100 <= step / 2:
        return f">{fixed(100 - step, decimals)}%"
    return fixed(share * 100, decimals) + "%"


def moment(seconds: float) -> datetime:
    """Return the time that many seconds after 1970, within the years that Python can hold."""
    return EPOCH + timedelta(seconds=min(max(seconds, -62e9), 253e9))


def day(seconds: float) -> str:
    when = moment(seconds)
    return f"{when.day} {when:%b} {when.year}"


def short_time(text: str, *, keep_midnight: bool = False) -> str:
    """Drop the zeros that end a timestamp."""
    text = text.removesuffix("+00")
    text = text if keep_midnight else text.removesuffix(" 00:00:00")
    return text.removesuffix(":00") if text.count(":") == 2 else text


def in_toml(text: str) -> str:
    """Quote a text for a line of study.toml that a message suggests."""
    return json.dumps(text, ensure_ascii=False)
