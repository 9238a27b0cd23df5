"""Made-up people, whose surnames no word list holds and no sentence of the report contains."""

import numpy as np

GIVEN = ["Ines", "Kofi", "Priya", "Tomasz", "Yuki", "Helga", "Rashid", "Noor", "Pedro", "Gwen"]
FAMILY = ["Zorvath", "Quillby", "Ixtalan", "Brumwick", "Oyelowe", "Vantreck"]
NAMES = [f"{given} {family}" for family in FAMILY for given in GIVEN]
LOGINS = [name.lower().replace(" ", ".") for name in NAMES]
EMAILS = [f"{login}@corp.example" for login in LOGINS]
PHONES = np.random.default_rng(5).integers(6_100_000_000, 6_900_000_000, len(NAMES)).tolist()


def named_in(text):
    return [part for part in GIVEN + FAMILY if f" {part.lower()} " in _spaced(text)]


def _spaced(text):
    return " " + "".join(c if c.isalpha() else " " for c in text.lower()) + " "
