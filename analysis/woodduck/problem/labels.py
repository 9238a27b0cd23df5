"""Refuse labels that would become classes by mistake."""

import re
import shlex
from collections.abc import Collection

from woodduck import sqltext
from woodduck.errors import WoodduckError, first_few
from woodduck.sqltext import identifier
from woodduck.warehouse import Database

# A number with a leading zero is a code.
_NUMBER = re.compile(r"[-+]?(0|[1-9][\d,]*)(\.\d+)?")
# More different numbers than this are amounts, not the names of classes.
_MOST_NUMBERED_CLASSES = 20
# A class of this share, and this many rows, neither vanishes nor appears by chance.
_SIZEABLE_SHARE, _SIZEABLE_ROWS = 0.1, 5


def texts_among(labels: Collection[str]) -> list[str]:
    return [label for label in labels if not _NUMBER.fullmatch(label)]


def refuse_numbers_as_text(name: str, labels: Collection[str], *, may_be_classes: bool) -> None:
    others = texts_among(labels)
    if others and len(labels) - len(others) > max(_MOST_NUMBERED_CLASSES, len(others)):
        labelling = " If its values are labels, pass --task multiclass." if may_be_classes else ""
        raise WoodduckError(
            f"The target {name!r} holds mostly numbers, but also text such as "
            f"{first_few(others, 3)}. Correct those values, or leave their rows out with "
            f"--type {shlex.quote(f'{name}=number')}.{labelling}",
            about=["task"] if may_be_classes else [],
        )


def refuse_foreign_labels(db: Database, name: str, usable: str, first_test_row: int) -> None:
    """Stop if most test labels are new, or if one sizeable class has taken another's place."""
    query = sqltext.load("runs/test_labels", column=identifier(name), usable=usable)
    found = db.rows(query, first_test_row=first_test_row)
    trained, tested = ({row[0]: row[side] for row in found if row[side]} for side in (1, 2))
    new = [label for label in tested if label not in trained]
    gone = [label for label in trained if label not in tested]
    rows, total = sum(map(tested.__getitem__, new)), sum(tested.values())
    missed = total * sum(map(trained.__getitem__, gone)) / max(1, sum(trained.values()))
    is_swap = min(rows, missed) >= max(_SIZEABLE_ROWS, _SIZEABLE_SHARE * total)
    if trained and (rows > total / 2 or is_swap):
        raise WoodduckError(
            f"In {rows:,} of the {total:,} rows of --test, {name!r} has a label that training "
            f"lacks: the test has {first_few(new)}, where training has "
            f"{first_few(gone or list(trained))}. Spell the labels alike in both."
        )
