"""Read Stata, SPSS and SAS files, with their value labels."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pandas
import pyreadstat

from woodduck.errors import WoodduckError
from woodduck.sources.formats.frames import load_frame
from woodduck.sources.paths import sas_catalog
from woodduck.sources.raw_table import RawTable, ReadJob

_FAULTS = (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError)


def _load(read: Callable[..., Any], job: ReadJob, path: Path) -> RawTable:
    # These formats state their encoding, but old files often state it wrongly.
    options = {"encoding": job.settings.encoding} if job.settings.encoding else {}
    try:
        frame, about = read(path, **options)
        labels = about.variable_value_labels
        if catalog := sas_catalog(path):
            formats = pyreadstat.read_sas7bcat(catalog, job.settings.encoding)[1].value_labels
            used = about.variable_to_label.items()
            labels = {name: formats[format] for name, format in used if format in formats}
    except _FAULTS as error:
        is_encoding = isinstance(error, UnicodeError) or "encoding" in str(error)
        advice = "Give --encoding, such as windows-1252" if is_encoding else "Save it again"
        raise WoodduckError(f"{path.name} can't be read: {error}. {advice}.") from None
    for name in labels.keys() & set(frame.columns):
        frame[name] = _labelled(frame[name], labels[name])
    return load_frame(job, frame)


def _labelled(column: "pandas.Series[Any]", labels: Mapping[Any, str]) -> "pandas.Series[Any]":
    """A scale that is labelled only at its ends, or an age with "89 or older", stays numbers."""
    codes = set(column.dropna())
    bare = codes - labels.keys()
    used = codes - bare
    if len(bare) > len(used) and all(isinstance(code, int | float) for code in codes):
        used = {code for code in used if not min(bare) - 1 <= code <= max(bare) + 1}
    if not used:
        return column
    words = {code: labels[code] if code in used else str(code).removesuffix(".0") for code in codes}
    return column.map(words)


load_stata = partial(_load, pyreadstat.read_dta)
load_spss = partial(_load, pyreadstat.read_sav)
load_spss_portable = partial(_load, lambda path, **_: pyreadstat.read_por(path))
load_sas = partial(_load, pyreadstat.read_sas7bdat)
load_sas_transport = partial(_load, pyreadstat.read_xport)
