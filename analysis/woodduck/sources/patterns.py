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
_LETTER = r"(?:[A-Za-z]|[^ -~−–½¼¾])"
# An encoding's detector can't tell one sign from another, so these may arrive as any letter.
MISREAD_SIGNS = "[£¥€]"
UNKNOWN_SIGN = r"[^ -~−–⺀-힣]{1,3}"
LETTERED_UNIT = r"[A-Z][A-Za-z/]{0,2}\.?"
UNIT_BEFORE = rf"{CURRENCY}|{UNKNOWN_SIGN}|{LETTERED_UNIT}"
UNIT_AFTER = (
    rf"{CURRENCY}|%|/?{_LETTER}(?:{_LETTER}|[/$%]){{0,11}}(?:\.? ?{_LETTER}{{1,6}})?\.?|[cmk]*m[23]"
)
# Parts a unit that stands on both sides of its numbers, as in $…/hr.
AROUND = "…"
MAGNITUDES = {"k": "e3", "K": "e3", "M": "e6", "B": "e9", "bn": "e9"}
BOUND = r"^[<>≤≥]=? ?|\+$"
# A spreadsheet's accounting formats. Without a currency, only the padding tells it from a blank.
ACCOUNTING_ZERO = (
    rf"\s*(?:(?:{CURRENCY}|{UNKNOWN_SIGN})\s*[-–]|[-–]\s*(?:{CURRENCY}|{UNKNOWN_SIGN}))\s*| ?-   "
)
CHOICES = r"[1-9]\d?(?:, ?[1-9]\d?)*"

# Full-width letters, digits and signs, as East Asian keyboards type them, and their plain forms.
PLAIN_FORMS = " " + "".join(map(chr, range(0x21, 0x7F)))
WIDE_FORMS = "\u3000" + "".join(map(chr, range(0xFF01, 0xFF5F)))
NARROWED = str.maketrans(WIDE_FORMS, PLAIN_FORMS)

MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_MONTH = rf"(?:{MONTHS})(?:r?uary|ch|il|e|y|ust|t|t?ember|ober)?\.?"
_NTH = r"\d\d?(?:st|nd|rd|th|\.)?"
_DAYS = (
    r"\d{4}[-/.년年] ?\d\d?[-/.월月] ?\d\d?[.일日]?",
    r"\d\d?[-/]\d\d?[-/](?:\d{4}|\d\d)",
    r"\d\d?\. ?\d\d?\. ?\d{4}|\d\d\.\d\d\.\d\d",
    rf"{_NTH}[-/ ]?{_MONTH}[-/, ]*(?:\d{{4}}|\d\d)",
    rf"{_MONTH}[- ](?:{_NTH}[-, ]+)?\d{{4}}",
    r"(?:19|20)\d\d-\d\d",
)
_DAY = "|".join(_DAYS)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?"
OFFSET = r"[+-]\d\d(?::?\d\d)?"
# Group 1 is the day.
MOMENT = rf"(?i)^{_WEEKDAY}({_DAY})(?:[T ,]+{CLOCK} ?(?:Z|UTC|GMT)?(?:{OFFSET})?)?$"
# A spreadsheet's count of days, from 1954 to 2064, or 20240131.
DAY_NUMBER = r"[2-5]\d{4}(?:\.\d+)?|(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d"
# What a reader would take for a date, though MOMENT may not.
_DATE_WORD = rf"(?:{_MONTH}|[QWM]\d\d?\b)"
_YEAR = r"(?:19|20)\d\d"
_DATE_STARTS = (
    rf"{_DATE_WORD}[-/. ']*\d",
    rf"\d{{1,4}}[-/. ]*{_DATE_WORD}",
    rf"{_YEAR}[-/.年년]\d\d?(?:\D|$)",
    rf"\d\d?[-/](?:\d\d?[-/])?{_YEAR}\b",
    rf"{_YEAR}\d{{4}}[T ]\d",
    rf"\d\d?\.? (?:de )?\S{{3,10}} (?:de )?{_YEAR}\b",
    rf"{CLOCK} \d+[-/.]",
)
DATE_LIKE = rf"(?i)^{_WEEKDAY}(?:{'|'.join(_DATE_STARTS)}).{{0,28}}$"

# Each unit's spellings, and its seconds. Months and years are as long as SQL takes them to be.
DURATION_UNITS = {
    "years?|yrs?": 31_557_600,
    "months?|mons?|mos?": 2_592_000,
    "weeks?|wks?|w": 604_800,
    "days?|d|日|일|天": 86_400,
    "hours?|hrs?|h|std|時間|시간|小时": 3_600,
    "minutes?|mins?|m|分钟|分|분": 60,
    "seconds?|secs?|sek|s|秒|초": 1,
    "ms": 0.001,
}
AMOUNT = r"\d+(?:\.\d+)?"
_TERM = rf"-?{AMOUNT} ?(?:{'|'.join(DURATION_UNITS)})\.?,? ?(?:and )?"
_ELAPSED = r"[+-]?\d+:[0-5]\d(?::[0-5]\d)?(?:\.\d+)?"
# For lower-case text. The last form is that of ISO 8601.
DURATION = (
    rf"(?:{_TERM})+(?:{_ELAPSED})?|{_ELAPSED}|0"
    rf"|-?p(?:\d+dt?|t)(?:{AMOUNT}h)?(?:{AMOUNT}m)?(?:{AMOUNT}s)?"
)
