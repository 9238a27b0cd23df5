"""How a table's rows make series, and the tables that hold those."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, Self

from woodduck.findings import Finding
from woodduck.forecasting.panel.clocks import Clock
from woodduck.forecasting.panel.grid import Every as Every  # noqa: PLC0414
from woodduck.forecasting.panel.grid import Grid


@dataclass(frozen=True)
class Layout:
    """It is stored with a run, so that newer history is read in the same way."""

    target: str
    # The name of the time column.
    time: str
    every: Every
    series: tuple[str, ...]
    horizon: int
    absent: Literal["zero", "unknown"]
    # Other columns: those that the future has, those that never change in a series, and the rest.
    known: tuple[str, ...]
    static: tuple[str, ...]
    past_only: tuple[str, ...]
    holidays: str | None
    clock: Clock = field(default_factory=Clock)
    grid: Grid = field(default_factory=Grid)
    # Whether a series may have several rows in a period, which are summed.
    sums: bool = False
    # The numbers that stand for a missing target.
    sentinels: tuple[float, ...] = ()

    def to_json(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str) -> Self:
        def with_tuples(stored: dict[str, Any]) -> dict[str, Any]:
            return {key: tuple(v) if isinstance(v, list) else v for key, v in stored.items()}

        stored = json.loads(text, object_hook=with_tuples)
        return cls(**stored | {"clock": Clock(**stored["clock"]), "grid": Grid(**stored["grid"])})


@dataclass(frozen=True)
class Panel:
    """Four tables in `schema`.

    - series: _series (from 0), _name, _first and _last (periods with a value), _live, and the
      series and static columns.
    - periods: _period (from 0 to the origin plus the horizon), the time column, _expected (false
      where no series ever has a row, as at weekends), and HOLIDAY if there is a calendar.
    - observations: _series, _period, the target as DOUBLE, and the known and past-only columns, in
      the order of series and period. Past the origin, only the known columns are filled.
    - requests: _request (the order), _series, _period, and the series and time columns as they are
      to be written, for each row of predictions.csv. _series is NULL for a series with no history.
    """

    schema: str
    layout: Layout
    # The last complete period.
    origin: int
    findings: list[Finding]
