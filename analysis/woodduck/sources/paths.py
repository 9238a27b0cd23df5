"""Which files a path names."""

import glob
import re
from pathlib import Path

from woodduck.errors import WoodduckError, did_you_mean


def matching_files(pattern: Path) -> list[Path]:
    """Return the file of that very name, or else those that it matches, with 2 before 10."""
    if pattern.is_file():
        return [pattern]
    # A folder that exists is meant as it is spelt, brackets and all.
    folder = next(parent for parent in pattern.parents if parent.is_dir()) if pattern.name else None
    if folder is None or not glob.has_magic(str(pattern)):
        return []
    found = glob.glob(str(pattern.relative_to(folder)), root_dir=folder, recursive=True)  # noqa: PTH207
    files = [folder / name for name in sorted(found, key=_natural_order)]
    # Excel leaves a ~$ file beside each open workbook.
    return [file for file in files if file.is_file() and not file.name.startswith("~$")]


def existing_files(pattern: Path) -> list[Path]:
    if files := matching_files(pattern):
        return files
    if pattern.is_dir():
        raise WoodduckError(
            f"{pattern} is a folder. Name a file, or several as in '{pattern / '*.csv'}'."
        )
    if pattern.exists():
        raise WoodduckError(f"{pattern} is not an ordinary file. Save its rows to one first.")
    neighbours = [file.name for file in pattern.parent.glob("*")]
    problem = "matches no file" if glob.has_magic(pattern.name) else "does not exist"
    raise WoodduckError(f"{pattern} {problem}.{did_you_mean(pattern.name, neighbours)}")


def is_sql(path: Path) -> bool:
    return path.suffix.lower() == ".sql"


def sas_catalog(path: Path) -> Path | None:
    """SAS keeps a table's value labels in a file beside it."""
    if path.suffix.lower() != ".sas7bdat":
        return None
    catalogs = (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat"))
    return next(filter(Path.is_file, catalogs), None)


def _natural_order(name: str) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name
