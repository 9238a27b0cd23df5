"""Give columns distinct names, by one rule for every format, and find them again."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from woodduck.errors import WoodduckError, did_you_mean, first_few
from woodduck.sources.patterns import NARROWED

MOST_COLUMNS = 5_000


def tidy(name: str) -> str:
    """Remove the differences that a reader of the name can't see."""
    visible = name.replace("\ufeff", "").replace("\u200b", "").replace("\0", "")
    return " ".join(unicodedata.normalize("NFC", visible).split())


def key(name: str) -> str:
    return tidy(name).translate(NARROWED).lower()


def words(name: str) -> list[str]:
    """The words of a name in lower case, be it spelt order_date, OrderDate or Order Date."""
    return re.findall(r"[^\W\d_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())


def check_width(width: int, source: str) -> None:
    if width > MOST_COLUMNS:
        raise WoodduckError(
            f"{source} has {width:,} columns, and the limit is {MOST_COLUMNS:,}. "
            "Save the columns that matter, with one row per case."
        )


def distinct_names(headers: Sequence[str]) -> list[str]:
    """A blank name becomes column_<place>; a repeated one gets _2, _3, ..."""
    written = {key(header) for header in headers}
    taken = {"_row"}
    names = []
    for place, header in enumerate(headers, 1):
        name = stem = tidy(header) or f"column_{place}"
        copy = 1
        while key(name) in taken or (name != tidy(header) and key(name) in written):
            copy += 1
            name = f"{stem}_{copy}"
        taken.add(key(name))
        names.append(name)
    return names


def find_column(name: str, names: Iterable[str], *, role: str, source: str) -> str:
    """Return a column's name as the table spells it."""
    spellings = {key(known): known for known in names}
    if key(name) in spellings:
        return spellings[key(name)]
    known = list(spellings.values())
    hint = did_you_mean(name, known) or (
        f" Its columns are {first_few(known)}. "
        "If those are not its column names, give --header-row or --separator."
    )
    raise WoodduckError(f"{role} {name!r} is not a column of {source}.{hint}")


def find_target(
    name: str, headers: Sequence[str], parts: Sequence[Sequence[str]] = (), *, source: str
) -> str:
    """`parts` has the cells that each name was joined from. One that is unique will do."""
    names = distinct_names(headers)
    offered = _offered_names(names, headers)
    places = [place for place, header in enumerate(headers) if key(header) == key(name)]
    if len(places) > 1:
        raise WoodduckError(
            f"Target {name!r} is ambiguous: {len(places)} columns of {source} have that name. "
            f"Give --target one of {first_few([offered[n] for n in places], 20)}, from the left."
        )
    if places := places or [n for n, own in enumerate(offered) if key(own) == key(name)]:
        return names[places[0]]
    under = [full for full, own in zip(offered, parts, strict=False) if key(name) in map(key, own)]
    if not under:
        return find_column(name, names, role="Target", source=source)
    if len(under) > 1:
        raise WoodduckError(
            f"Target {name!r} heads several columns of {source}. Give --target one of "
            f"{first_few(under, 20)}."
        )
    return names[offered.index(under[0])]


def _offered_names(names: list[str], headers: Sequence[str]) -> list[str]:
    copies = Counter(map(key, headers))
    # The first of several keeps their name, so it needs a number to be asked for by.
    numbered = distinct_names([*names, *(f"{own}_1" for own in names)])[len(names) :]
    return [numbered[n] if copies[key(own)] > 1 else own for n, own in enumerate(names)]
