"""The seasons of each kind of period, and how far back its features look."""

from dataclasses import dataclass

from woodduck.forecasting.panel.grid import Every


@dataclass(frozen=True)
class Rhythm:
    # Periods in a season; 1 where there is none.
    season: int
    # The periods whose mean is a series' recent level, and those that show its spread.
    cycle: int
    window: int
    # What the seasonal naive forecast repeats.
    words: str
    # Parts of the date that are features. Longer cycles are too rare in a history to learn.
    calendar: tuple[str, ...] = ()

    @property
    def has_shape(self) -> bool:
        """Whether the last four seasons are recent enough to give the usual shape."""
        return 1 < self.season <= self.window / 4

    @property
    def scale_lag(self) -> int:
        """MASE's scale is the change over this many periods. As in M4, weeks have no season."""
        return self.season if self.has_shape else 1


LAST_VALUE = "the last value"
RHYTHMS: dict[Every, Rhythm] = {
    "hour": Rhythm(24, 24, 168, "the same hour of the last day", ("hour", "isodow")),
    "day": Rhythm(7, 7, 56, "the same day of the last week", ("isodow",)),
    "week": Rhythm(52, 13, 65, "the same week of the last year"),
    "month": Rhythm(12, 12, 48, "the same month of the last year"),
    "quarter": Rhythm(4, 4, 16, "the same quarter of the last year"),
    "year": Rhythm(1, 3, 12, LAST_VALUE),
    "step": Rhythm(1, 3, 12, LAST_VALUE),
}
