"""Names for generated features and steps."""

import re
from collections.abc import Iterable


class Names:
    """Hands out plain names that differ from each other, and from those already taken."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = {name.lower() for name in taken}

    def new(self, *words: str) -> str:
        plain = (re.sub(r"[\W_]+", "_", word).strip("_")[:24].rstrip("_") for word in words)
        stem = "_".join(filter(None, plain)).lower() or "feature"
        name, number = stem, 1
        while name in self._taken:
            number += 1
            name = f"{stem}_{number}"
        self._taken.add(name)
        return name
