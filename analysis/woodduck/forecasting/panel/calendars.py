"""Name the public holiday in each period."""

import re
from datetime import date, timedelta
from typing import Any

from woodduck.arrays import Integers
from woodduck.errors import WoodduckError, first_few
from woodduck.forecasting.panel.grid import DAY, Grid

_EPOCH = date(1970, 1, 1)


def holiday_code(code: str) -> str:
    """Return a country, or a country and a region, as the holidays package spells them."""
    import holidays

    country, region = [*re.split("[-_ ]", code.strip().upper(), maxsplit=1), ""][:2]
    try:
        regions = holidays.country_holidays(country).subdivisions
    except (NotImplementedError, TypeError, AttributeError):
        raise WoodduckError(
            f"--holidays {code} names no country with a calendar. Give an ISO code such as US or "
            "GB, or one with a region, such as DE-BY."
        ) from None
    spellings = {name.upper(): name for name in regions}
    if region and region not in spellings:
        offered = f", or add one of {first_few(regions, 60)}" if regions else ""
        raise WoodduckError(
            f"--holidays {code} names no region of {country}. Give {country} alone{offered}."
        )
    return f"{country}-{spellings[region]}" if region else country


def holiday_names(code: str, grid: Grid, ticks: Integers) -> list[str]:
    """The first holiday in each period, or nothing. A week runs from the day that names it."""
    if grid.every in ("quarter", "year", "step"):
        raise WoodduckError(
            f"--holidays needs hours, days, weeks or months, not {grid.every}s. Leave it out."
        )
    edge = grid.times if grid.every == "week" else grid.starts
    starts, stops = edge(ticks) // DAY, (edge(ticks + 1) - 1) // DAY + 1
    if grid.every == "week":
        stops = starts + 7
    first, last = (_EPOCH + timedelta(int(day)) for day in (starts[0], stops[-1]))
    calendar = _calendar(code, range(first.year, last.year + 1))
    names = {(day - _EPOCH).days: name for day, name in calendar.items()}
    return [
        next((names[day] for day in range(start, stop) if day in names), "")
        for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)
    ]


def _calendar(code: str, years: range) -> Any:
    import holidays

    country, _, region = code.partition("-")
    # Without a language, the names would follow the machine's locale.
    own = holidays.country_holidays(country)
    language = "en_US" if "en_US" in own.supported_languages else own.default_language
    return holidays.country_holidays(country, region or None, years, language=language)
