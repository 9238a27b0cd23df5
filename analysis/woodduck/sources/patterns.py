"""How people spell numbers, dates and missing values. DuckDB and Python both read these."""

# Missing in any column. Case matters, as Nan is a name and Na an element.
NA = "NA"
MISSING_BUT_NA = r"N/A|n/a|NaN|nan|NULL|null|<NA>|\?|\\N|#N/A|#[A-Z/0]+[!?]"
# Missing among numbers and dates, though real values among words.
NO_VALUE = (
    rf"(?i:{MISSING_BUT_NA}|n\.?[ad]\.?|n/d|nat|none|nil|missing|unknown|undefined"
    r"|not available|\(null\)|\(blank\)|[-–—.?*#…]*)"
)
NON_FINITE = r"[+-]?(?i:inf|infinity|nan)"

# What a cast reads rightly as it stands.
PLAIN_WHOLE = r"[+-]?(?:0|[1-9]\d{0,17})"
PLAIN_NUMBER = r"[+-]?(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?"
PLAIN_DATE = r"\d{4}-\d\d-\d\d"
PLAIN_TIMESTAMP = rf"{PLAIN_DATE}(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?Z?)?)?"
PLAIN_BLANK = r"NA|N/A|n/a|NULL|null|\?|"

_SPACED = r"[1-9]\d{0,2}(?:[ ']\d{3})+"
# With a decimal point, and with a decimal comma. Indian grouping has pairs: 12,34,567.
_WHOLE_PART = {
    "point": rf"(?:[1-9]\d{{0,2}}(?:,\d{{2,3}})*,\d{{3}}|{_SPACED}|\d+)",
    "comma": rf"(?:[1-9]\d{{0,2}}(?:\.\d{{3}})+|{_SPACED}|\d+)",
}
WHOLE = {mark: rf"[+-]? ?{digits}" for mark, digits in _WHOLE_PART.items()}
NUMBER = {
    mark: rf"[+-]? ?(?:{_WHOLE_PART[mark]}(?:{sign}\d*)?|{sign}\d+)(?:[eE][+-]?\d+)?"
    for mark, sign in {"point": r"\.", "comma": ","}.items()
}
CURRENCY = r"[A-Z]{0,2}[$€£¥₩₹₽₺₪₫฿￥￦]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|Rs\.?|kr\.?|zł|Kč"
UNIT = rf"{CURRENCY}|%|(?:[A-Za-z]|[^ -~０-９])(?:[A-Za-z/]|[^ -~０-９]){{0,11}}"

MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_MONTH = rf"(?:{MONTHS})(?:r?uary|ch|il|e|y|ust|t|t?ember|ober)?\.?"
_NTH = r"\d\d?(?:st|nd|rd|th|\.)?"
_DAY = "|".join(
    [
        r"\d{4}[-/.년年] ?\d\d?[-/.월月] ?\d\d?[.일日]?",
        r"\d\d?[-/]\d\d?[-/](?:\d{4}|\d\d)",
        r"\d\d?\. ?\d\d?\. ?\d{4}|\d\d\.\d\d\.\d\d",
        rf"{_NTH}[-/ ]?{_MONTH}[-/, ]*(?:\d{{4}}|\d\d)",
        rf"{_MONTH}[- ](?:{_NTH}[-, ]+)?\d{{4}}",
        r"(?:19|20)\d\d-\d\d",
    ]
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?"
OFFSET = r"[+-]\d\d(?::?\d\d)?"
# Group 1 is the day.
MOMENT = rf"(?i)^{_WEEKDAY}({_DAY})(?:[T ,]+{CLOCK} ?(?:Z|UTC|GMT)?(?:{OFFSET})?)?$"
# A spreadsheet's count of days, from 1954 to 2064, or 20240131.
DAY_NUMBER = r"[2-5]\d{4}(?:\.\d+)?|(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d"
