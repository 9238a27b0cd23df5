"""Which text a spreadsheet would run as a formula. DuckDB and Python both read these patterns."""

import re

FORMULA = r"^(?:[\t\r]|[ \n]*[=+@-])"
# Signs alone, and signed numbers as people write them, compute nothing.
HARMLESS = (
    r" *(?:[=+@-]+|[+-] ?[$€£¥]?[.,]?[0-9](?:[0-9.,]| [0-9]{3})*(?:[eE][+-]?[0-9]+)? ?[%$€£¥]?"
    r"|[+-](?i:inf|infinity)) *"
)


def as_text(text: str) -> str:
    """Put an apostrophe before a formula, which is how spreadsheets mark text."""
    return f"'{text}" if re.match(FORMULA, text) and not re.fullmatch(HARMLESS, text) else text
