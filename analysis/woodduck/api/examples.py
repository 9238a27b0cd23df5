"""The example studies that ship with the package."""

from importlib.resources import files
from pathlib import Path

from woodduck.errors import WoodduckError

_FOLDER = Path(str(files("woodduck.sql"))) / "examples"
EXAMPLES = sorted(study.parent.name for study in _FOLDER.glob("*/study.toml"))


def example_folder(name: str) -> Path:
    if name.lower() not in EXAMPLES:
        raise WoodduckError(f"There is no example {name!r}. Choose from {', '.join(EXAMPLES)}.")
    return _FOLDER / name.lower()
