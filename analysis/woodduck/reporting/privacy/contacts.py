"""The shapes of what reaches a person: addresses of all kinds, telephone and account numbers."""

import re

EMAIL = re.compile(r"(?<![\w.+'-])[\w.+'-]+@[\w-]+(?:\.[\w-]+)*\.[^\W\d_]{2,}")
# Bare digits are not enough: it takes a country code, an area code or the usual grouping.
PHONE = re.compile(
    r"(?<![\w.+-])(?:"
    r"\+\d(?:[ ()./-]{0,2}\d){7,14}"
    r"|\(\d{2,5}\) ?\d{3,5}[ .-]?\d{3,4}"
    r"|(?:\d{1,3}-)?\d{3}(?P<gap>[ .-])\d{3,4}(?P=gap)\d{4}"
    r"|0[1-9](?:[ /-]?\d){8,10}"
    r"|0\d(?:\.\d\d){4}"
    r")(?: ?x\d+)?(?![\w-]|[.:]\d)"
)
# A Windows account: a domain, a backslash and a login.
DOMAIN_LOGIN = re.compile(r"[\w.-]+\\[^\W\d_][\w-]*(?:\.[\w-]{4,})?")
LOCAL_PHONE = re.compile(r"[2-9]\d\d-\d{4}")
_OCTET = r"(?:25[0-5]|2[0-4]\d|1?\d?\d)"
NETWORK_ADDRESS = re.compile(
    # A first part of one digit is more often a version's.
    rf"(?<![\w.])(?=\d\d){_OCTET}(?:\.{_OCTET}){{3}}(?!\w|\.\d)"
    r"|\b(?:[0-9a-f]{1,4}:){5,7}[0-9a-f]{1,4}\b|\b[0-9a-f]{4}(?::[0-9a-f]{1,4})*::[0-9a-f:]+",
    re.IGNORECASE,
)
ACCOUNT = re.compile(
    r"(?<![\w-])(?:"
    r"[A-Z]{2}\d\d ?[A-Z\d]{4}(?: ?\d{4}){2}(?: ?[A-Z\d]{1,4}){0,5}"  # IBAN
    r"|[\dX*]{4}([ -])[\dX*]{4}\1[\dX*]{4}\1\d{4}"  # Payment card
    r"|\d{3}-\d\d-\d{4}"  # United States
    r"|[A-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]"  # United Kingdom
    r"|\d{3}\.\d{3}\.\d{3}-\d\d"  # Brazil
    r"|\d{6}-[1-4]\d{6}"  # South Korea
    r")(?![\w-])"
)
STREET_ADDRESS = re.compile(
    r"\b\d+[a-z]?,? (?:[\w.'-]+ ){1,4}(?:st|street|rd|road|ave|avenue|ln|lane|dr|drive|blvd"
    r"|boulevard|way|ct|court|pl|place|close|terrace|crescent|square|parkway|circle|row)\b"
    r"|\b\d+,? (?:rue|avenue|boulevard|chemin|allée|impasse) \w"
    r"|(?:stra(?:ss|ß)e|str\.|weg|gasse|platz|allee|straat|laan|gatan|vägen|vej) \d+"
    r"|^(?:calle|avenida|rua|via|viale|piazza|ul\.|ул\.) \D+\d"
    r"|\b(?:apt|suite|p\.?o\.? box)\.? \d"
    r"|[가-힣](?:로|길) ?\d+|[路街]\d+号|\d丁目",
    re.IGNORECASE,
)
# What is looked for inside sentences and free text.
ANY_CONTACT = (EMAIL, PHONE, NETWORK_ADDRESS, ACCOUNT)
_CARD_LENGTHS = range(13, 20)


def has_contact(text: str) -> bool:
    return any(shape.search(text) for shape in ANY_CONTACT)


def is_card_number(digits: str) -> bool:
    """Whether the last digit is Luhn's check digit, as on every payment card."""
    if not digits.isdecimal() or len(digits) not in _CARD_LENGTHS:
        return False
    doubled = (sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (sum(map(int, digits[::-2])) + sum(doubled)) % 10 == 0
