"""Judge by its header and a sample of its values whether a column names or reaches people."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from statistics import median

from woodduck.reporting.privacy import contacts
from woodduck.reporting.privacy.headers import Topic, topic_of
from woodduck.reporting.privacy.names import (
    has_both_names,
    is_full_name,
    is_name,
    is_shaped_like_name,
)
from woodduck.reporting.privacy.words import is_unspaced, known, words_in
from woodduck.warehouse.types import Family

# Enough to tell a half from a fifth.
_JUDGED_VALUES = 60
# The rest may be placeholders, typing errors or formats that are not known here.
MOST = 0.5
NEARLY_ALL = 0.9
# Little else has an @ and a domain, so a minority is enough.
_EMAIL_SHARE = 0.2
# No list holds every name. Places and brands match it too, but far less often than this.
_NAME_SHARE = 0.5
# Under a header that says "name", a few known ones settle whose names they are.
_HINTED_NAME_SHARE = 0.2
# Among queues and placeholders, this many full names are people. Fewer may be brands or towns.
_FEWEST_FULL_NAMES, _FULL_NAME_SHARE = 3, 0.25
# To overrule a header that names things, values must be many and clear.
_FEWEST_AGAINST_HEADER, _AGAINST_HEADER_SHARE = 8, 0.6
# One match, as of the town Victoria beside one other, is chance.
_FEWEST_NAMES = 2
# Longer values are free text: what is personal in them is masked word by word.
_LONGEST_DETAIL = 12
# Shorter numbers are serials, counts and codes.
_FEWEST_PHONE_DIGITS, _FEWEST_ACCOUNT_DIGITS, _FEWEST_UNNAMED_DIGITS = 6, 5, 9
# Fewer amounts can all be of one length by chance.
_FEWEST_UNNAMED_NUMBERS = 5
# Adults' birth dates span a generation, and end this long ago.
_GENERATION_YEARS, _YOUNGEST_YEARS = 20, 15
# Shorter words match a name by chance, and shorter values are no addresses.
_SHORTEST_NAME, _SHORTEST_ADDRESS = 4, 6
# Seconds and milliseconds since 1970, and dates with their hours run together.
_MOMENT = re.compile(r"1\d{9}(?:\d{3})*|(?:19|20)\d\d[01]\d[0-3]\d\d*")


class Holds(StrEnum):
    NAMES = "names"
    LOGINS = "logins"
    EMAILS = "e-mail addresses"
    ADDRESSES = "street addresses"
    NETWORK_ADDRESSES = "network addresses"
    PHONES = "telephone numbers"
    ACCOUNTS = "account or identity numbers"
    BIRTHS = "dates of birth"
    # The study lists it under `private`.
    PRIVATE = "private values"


NAMING = (Holds.NAMES, Holds.LOGINS, Holds.EMAILS)


@dataclass(frozen=True)
class Sampled:
    """A column, with some of its different values as text."""

    name: str
    family: Family
    values: Sequence[str]

    def share(self, test: Callable[[str], object]) -> float:
        return sum(bool(test(value)) for value in self.judged) / max(1, len(self.judged))

    @property
    def judged(self) -> Sequence[str]:
        """Take them evenly, as the file may be sorted."""
        return self.values[:: 1 + len(self.values) // _JUDGED_VALUES]


def guess_table(columns: Sequence[Sampled], *, today: date) -> dict[str, Holds]:
    """Judge each column alone, and then the doubtful ones by the company that they keep."""
    found = {column.name: holds for column in columns if (holds := guess(column))}
    headers = " ".join(column.name for column in columns)
    if not found and known("traits").isdisjoint(words_in(headers)):
        return {}
    values = (value for c in columns if found.get(c.name) in NAMING for value in c.values)
    names = set(words_in(" ".join(value.partition("@")[0] for value in values)))
    names -= known("kinds", "titles", "things", "ordinary", "landmarks")
    doubtful = (column for column in columns if column.name not in found)
    return found | {c.name: holds for c in doubtful if (holds := _among_people(c, names, today))}


def guess(column: Sampled) -> Holds | None:
    if not column.values:
        return None
    topic = topic_of(column.name)
    if topic is Topic.BIRTH and _holds_dates(column):
        return Holds.BIRTHS
    if column.family == "number" and column.share(str.isdecimal) >= NEARLY_ALL:
        return _by_digits(column, topic)
    if column.family != "text":
        return None
    return _by_shape(column, topic) or _by_digits(column, topic) or _by_words(column, topic)


def _holds_dates(column: Sampled) -> bool:
    """A year or a weight at birth has fewer digits than a date."""
    fewest = len("311299")
    if column.family == "number":
        return column.share(lambda value: value.isdecimal() and len(value) >= fewest) > MOST
    return column.share(lambda value: _digits(value) >= fewest - 1) > MOST


def _by_shape(column: Sampled, topic: Topic) -> Holds | None:
    if median(len(value.split()) for value in column.judged) > _LONGEST_DETAIL:
        return None
    if column.share(_mainly(contacts.EMAIL)) >= _EMAIL_SHARE:
        return Holds.EMAILS
    if topic is Topic.THINGS:
        return None
    shapes: dict[Holds, Callable[[str], object]] = {
        Holds.NETWORK_ADDRESSES: _mainly(contacts.NETWORK_ADDRESS),
        Holds.LOGINS: contacts.DOMAIN_LOGIN.fullmatch,
        Holds.ACCOUNTS: _mainly(contacts.ACCOUNT),
        Holds.PHONES: _mainly(contacts.PHONE),
        Holds.ADDRESSES: contacts.STREET_ADDRESS.search,
    }
    if column.share(contacts.LOCAL_PHONE.fullmatch) >= NEARLY_ALL:
        return Holds.PHONES
    return next((holds for holds, test in shapes.items() if column.share(test) >= MOST), None)


def _mainly(shape: re.Pattern[str]) -> Callable[[str], bool]:
    """Test that matches fill most of a value, so that it is no sentence that mentions one."""
    return lambda value: len(shape.sub("", value)) <= MOST * len(value)


def _by_digits(column: Sampled, topic: Topic) -> Holds | None:
    digits = median(map(_digits, column.judged))
    if topic is Topic.PHONE and digits >= _FEWEST_PHONE_DIGITS:
        return Holds.PHONES
    # One customer has a number, but a number of customers is a count.
    is_one_person = topic is Topic.PERSON and not column.name.lower().endswith("s")
    if is_one_person and digits >= _FEWEST_PHONE_DIGITS:
        return Holds.ACCOUNTS
    if topic in (Topic.ACCOUNT, Topic.LOGIN) and digits >= _FEWEST_ACCOUNT_DIGITS:
        return Holds.ACCOUNTS
    if topic in (Topic.THINGS, Topic.MEASURES) or len(column.values) < _FEWEST_UNNAMED_NUMBERS:
        return None
    unnamed = topic is not Topic.KEY and digits > _FEWEST_UNNAMED_DIGITS
    cards = column.share(contacts.is_card_number) >= NEARLY_ALL
    return Holds.ACCOUNTS if cards or (unnamed and _are_issued_numbers(column)) else None


def _are_issued_numbers(column: Sampled) -> bool:
    """Numbers that are handed out have one length, and are neither round nor times."""
    length = len(column.values[0])
    return (
        length >= _FEWEST_UNNAMED_DIGITS
        and len(column.values) >= _FEWEST_UNNAMED_NUMBERS
        and column.share(lambda value: value.isdecimal() and len(value) == length) == 1
        and column.share(lambda value: value.endswith("00") or _MOMENT.fullmatch(value)) < MOST
    )


def _by_words(column: Sampled, topic: Topic) -> Holds | None:
    if topic is Topic.THINGS:
        # A server or a vendor may be a person after all.
        many = len(column.values) >= _FEWEST_AGAINST_HEADER
        return Holds.NAMES if many and column.share(is_full_name) >= _AGAINST_HEADER_SHARE else None
    people = sum(map(has_both_names, column.judged))
    if people >= max(_FEWEST_FULL_NAMES, _FULL_NAME_SHARE * len(column.judged)):
        return Holds.NAMES
    if column.share(_is_kind) >= MOST:
        return None
    if topic is Topic.ADDRESS and column.share(_is_long_or_numbered) >= MOST:
        return Holds.ADDRESSES
    if topic is Topic.STREET:
        return Holds.ADDRESSES if column.share(_digits) >= MOST else None
    return _names_or_logins(column, topic)


def _names_or_logins(column: Sampled, topic: Topic) -> Holds | None:
    if topic in (Topic.LOGIN, Topic.PERSONAL_NAME):
        return Holds.LOGINS if topic is Topic.LOGIN else Holds.NAMES
    if not _are_people(column, topic):
        return None
    spelt_as_names = column.share(lambda value: is_shaped_like_name(value) and not value.islower())
    return Holds.NAMES if spelt_as_names >= MOST else Holds.LOGINS


def _are_people(column: Sampled, topic: Topic) -> bool:
    if topic is Topic.PERSON and column.share(words_in) >= MOST:
        return column.share(_is_organisation) < MOST
    if column.share(lambda value: value.startswith("@")) >= MOST:
        return True
    names, judged = column.share(is_name), len(column.judged)
    needed = _HINTED_NAME_SHARE if topic in (Topic.NAME, Topic.OF_A_PERSON) else _NAME_SHARE
    return names >= needed and round(names * judged) >= min(_FEWEST_NAMES, judged)


def _among_people(column: Sampled, names: set[str], today: date) -> Holds | None:
    topic = topic_of(column.name)
    if topic in (Topic.THINGS, Topic.MEASURES) or not column.values:
        return None
    if column.family == "date":
        return Holds.BIRTHS if names and _span_a_generation(column, today) else None
    if topic is not Topic.KEY and _are_issued_numbers(column):
        return Holds.ACCOUNTS
    if column.family != "text" or column.share(_is_kind) >= MOST:
        return None
    if topic is Topic.NAME and column.share(_could_be_name) >= NEARLY_ALL:
        return Holds.NAMES
    if column.share(lambda value: _is_made_of(value, names)) > MOST:
        return Holds.NAMES if column.share(str.islower) < MOST else Holds.LOGINS
    return None


def _could_be_name(value: str) -> bool:
    return is_shaped_like_name(value) and known("things", "landmarks").isdisjoint(words_in(value))


def _span_a_generation(column: Sampled, today: date) -> bool:
    years = [int(value[:4]) for value in column.values if value[:4].isdecimal()] or [today.year]
    long_ago = max(years) <= today.year - _YOUNGEST_YEARS
    return long_ago and max(years) - min(years) >= _GENERATION_YEARS


def _is_made_of(value: str, names: set[str]) -> bool:
    """Whether most of its words are among the names, with an initial before or after, or not."""
    words = words_in(value)
    stems = ({w, w[1:], w[:-1]} if len(w) > _SHORTEST_NAME else {w} for w in words)
    matches = sum(not names.isdisjoint(forms) for forms in stems)
    return len("".join(words)) >= _SHORTEST_NAME and matches >= MOST * len(words)


def _is_kind(value: str) -> bool:
    """Whether it says what sort of person somebody is, as "Second owner" and "Y" do."""
    if len(value) == 1:
        return not is_unspaced(value)
    words = set(words_in(value))
    if not words or _digits(value):
        return False
    has_kind = not words.isdisjoint(known("kinds"))
    return words <= known("kinds", "titles") or (has_kind and not is_name(value))


def _is_organisation(value: str) -> bool:
    return not known("things").isdisjoint(words_in(value)) and not is_name(value)


def _is_long_or_numbered(value: str) -> bool:
    has_parts = " " in value or _digits(value) > 0 or is_unspaced(value)
    return has_parts and len(value) >= _SHORTEST_ADDRESS


def _digits(value: str) -> int:
    return sum(map(str.isdecimal, value))
