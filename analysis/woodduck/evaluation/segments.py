"""Find the groups of holdout rows in which the chosen model's error is reliably highest.

Half of the holdout is searched, and the other half must confirm what was found. A search of
thousands of conditions always finds something; rows that it never saw are a fair test of it.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from woodduck.arrays import Array, Floats, Integers, Mask
from woodduck.sqltext import identifier, literal, load, readable_identifier
from woodduck.warehouse import Database, numbered, stored_task
from woodduck.warehouse.types import family_of

MOST_COLUMNS = 40
MOST_LEVELS = 24
NUMBER_BANDS = 10
CANDIDATES = 8
MOST_SEGMENTS = 5
FEWEST_ROWS_PER_HALF = 10
LARGEST_SHARE = 0.4
LEAST_RATIO = 1.25
# The chance of reporting any segment when the error is the same everywhere.
FALSE_ALARM = 0.02
# A second condition makes a segment harder to read, so it must raise the score by this factor.
SECOND_CONDITION_GAIN = 1.1
# The main driver wins over a column that only stands in for it, unless that scores this much more.
DRIVER_PREFERENCE = 1.2
# Two segments that share more of the smaller one's rows than this say the same.
MOST_OVERLAP = 0.6
TIME_BLOCKS = 20
DATE_PARTS = {"hour": "hour", "weekday": "isodow", "month": "month", "year": "year"}


@dataclass(frozen=True)
class _Aspect:
    """What rows can be grouped by: a column, a part of a date, or a related table's feature."""

    name: str
    part: str | None
    ordered: bool
    # Its importance as a share of the greatest.
    standing: float
    is_feature: bool = False

    def sql(self, column: str) -> str:
        if self.part:
            return f"{DATE_PARTS[self.part]}({column})"
        return f"{column}::double" if self.ordered else f"{column}::varchar"


class _Bands:
    """An aspect's values, coded as a few bands. The last code is for missing values."""

    def __init__(self, aspect: _Aspect, values: Array) -> None:
        self.aspect = aspect
        if aspect.ordered:
            present = np.isfinite(values)
            self.edges = _edges(values[present])
            self.size = len(self.edges) + 2
            self.codes = np.where(present, np.searchsorted(self.edges, values), self.size - 1)
            first, last = np.triu_indices(self.size - 1)
        else:
            cells = [value if isinstance(value, str) else None for value in values.tolist()]
            common = Counter(cell for cell in cells if cell is not None).most_common(MOST_LEVELS)
            self.levels = [level for level, _ in common]
            rare, self.size = len(common), len(common) + 2
            codes = {level: code for code, level in enumerate(self.levels)}
            self.codes = np.array([rare + 1 if c is None else codes.get(c, rare) for c in cells])
            first = last = np.arange(rare)
        # A condition is a run of bands, from a first to a last.
        self.first, self.last = np.append(first, self.size - 1), np.append(last, self.size - 1)

    def totals(self, rows: Integers, values: Floats | None = None) -> Floats:
        """Sum the values, or count the rows, that meet each condition."""
        sums = np.bincount(self.codes[rows], values, minlength=self.size)
        running = np.concatenate([[0.0], np.cumsum(sums)])
        return np.asarray(running[self.last + 1] - running[self.first])


@dataclass(frozen=True)
class _Condition:
    bands: _Bands
    first: int
    last: int

    def mask(self) -> Mask:
        return (self.bands.codes >= self.first) & (self.bands.codes <= self.last)

    def record(self) -> dict[str, Any]:
        bands = self.bands
        record: dict[str, Any] = {"name": bands.aspect.name, "part": bands.aspect.part}
        record["missing"] = self.first == bands.size - 1
        if record["missing"]:
            return record
        if not bands.aspect.ordered:
            return record | {"level": bands.levels[self.first]}
        edges = [None, *bands.edges.tolist(), None]
        return record | {"above": edges[self.first], "at_most": edges[self.last + 1]}

    def sql(self) -> str:
        """A condition on source."""
        if self.bands.aspect.is_feature:
            return f"_row in (select _row from features where {self._test()})"
        return self._test()

    def _test(self) -> str:
        aspect, record = self.bands.aspect, self.record()
        value = aspect.sql(readable_identifier(aspect.name))
        if aspect.ordered and not aspect.part:
            value = f"if(isfinite({value}), {value}, null)"
        if record["missing"]:
            return f"{value} is null"
        signs = {"level": "=", "above": ">", "at_most": "<="}
        tests = [(sign, record.get(key)) for key, sign in signs.items()]
        bounds = [f"{value} {sign} {literal(bound)}" for sign, bound in tests if bound is not None]
        return " and ".join(bounds)


@dataclass(frozen=True)
class _Segment:
    score: float
    conditions: tuple[_Condition, ...]

    def mask(self) -> Mask:
        return np.asarray(np.logical_and.reduce([part.mask() for part in self.conditions]))


def store_segments(db: Database) -> None:
    """Fill `segments` and `segment_conditions`."""
    aspects = list(_aspects(db))
    if not aspects:
        return
    found = db.arrays(_rows_query(db, aspects))
    error, weight, searched = found["error"], found["weight"], found["searched"]
    if min(weight[searched].sum(), weight[~searched].sum()) <= 0 or not error @ weight > 0:
        return
    average = float(np.average(error, weights=weight))
    # As a multiple of the average, an error can be squared without overflowing.
    relative = error / average
    bands = [_Bands(aspect, found[f"aspect_{place}"]) for place, aspect in enumerate(aspects)]
    candidates = _distinct(_search(bands, relative, weight, searched))
    needed = NormalDist().inv_cdf(1 - FALSE_ALARM / max(1, len(candidates)))
    confirmed = []
    for segment in candidates:
        mask = segment.mask()
        if _evidence(relative, weight, mask & ~searched, ~mask & ~searched) >= needed:
            ratio = float(np.average(relative[mask], weights=weight[mask]))
            if ratio >= LEAST_RATIO:
                confirmed.append((ratio, mask, segment))
    confirmed.sort(key=lambda entry: -entry[0])
    for rank, (ratio, mask, segment) in enumerate(confirmed[:MOST_SEGMENTS]):
        summary = {
            "segment": rank,
            "filter": " and ".join(condition.sql() for condition in segment.conditions),
            "rows": int(mask.sum()),
            "error": ratio * average,
            "ratio": ratio,
            "share": ratio * float(weight[mask].sum() / weight.sum()),
        }
        db.insert("segments", [summary])
        conditions = ({"segment": rank} | condition.record() for condition in segment.conditions)
        db.insert("segment_conditions", numbered(conditions))


def _aspects(db: Database) -> Iterator[_Aspect]:
    query = load("profile/segment_columns", most=MOST_COLUMNS, reliance=load("history/reliance"))
    for name, type_, role, standing, is_feature in db.rows(query):
        if family_of(type_) == "date":
            yield from (_Aspect(name, part, True, standing) for part in DATE_PARTS)
        else:
            ordered = role == "number" and family_of(type_) == "number"
            yield _Aspect(name, None, ordered, standing, is_feature)


def _rows_query(db: Database, aspects: Sequence[_Aspect]) -> str:
    time, group = db.rows("select time_column, group_column from run_info")[0]
    # Neighbours in time, and rows of one group, err together, so they can't confirm each other.
    half = "hash(p._row)"
    if group:
        half = f"hash(s.{identifier(group)})"
    elif time:
        half = f"ntile({TIME_BLOCKS}) over (order by s.{identifier(time)}, p._row)"
    made = "inner join features as f on p._row = f._row"
    wrong = "(p.predicted != p.actual)::double"
    values = (
        aspect.sql(f"{'f' if aspect.is_feature else 's'}.{identifier(aspect.name)}")
        + ("::double" if aspect.part else "")
        for aspect in aspects
    )
    return load(
        "profile/segment_rows",
        error=wrong if stored_task(db).classifies else "abs(p.predicted - p.actual)",
        half=half,
        features=made if any(aspect.is_feature for aspect in aspects) else "",
        aspects=", ".join(f"{value} as aspect_{place}" for place, value in enumerate(values)),
    )


def _edges(values: Floats) -> Floats:
    """Return the upper ends of all bands but the last: each value if few, else round deciles."""
    distinct = np.unique(values)
    if len(distinct) <= MOST_LEVELS:
        return distinct[:-1]
    shares = [*np.arange(1, NUMBER_BANDS) / NUMBER_BANDS, 0.05, 0.95]
    cuts = np.unique(np.quantile(values, shares, method="lower"))
    spread = cuts[-1] - cuts[0] or distinct[-1] - distinct[0]
    return np.unique([round(cut, 1 - int(np.floor(np.log10(spread / 2)))) for cut in cuts.tolist()])


def _search(
    aspects: Sequence[_Bands], error: Floats, weight: Floats, searched: Mask
) -> list[_Segment]:
    """Take each aspect's best condition, and narrow the best of those by a second one."""
    excess = weight * (error - np.average(error[searched], weights=weight[searched]))
    largest = LARGEST_SHARE * searched.sum()

    def best(within: Mask, start: tuple[_Condition, ...], most: float) -> Iterator[_Segment]:
        rows = np.flatnonzero(within)
        row_excess, row_variance = excess[rows], weight[rows] ** 2
        for bands in aspects:
            if start and bands is start[0].bands:
                continue
            counts, variance = bands.totals(rows), bands.totals(rows, row_variance)
            allowed = (counts >= FEWEST_ROWS_PER_HALF) & (counts <= most) & (variance > 0)
            noise = np.sqrt(np.where(allowed, variance, 1))
            scores = allowed * bands.totals(rows, row_excess) / noise
            top = int(scores.argmax())
            if scores[top] > 0:
                condition = _Condition(bands, int(bands.first[top]), int(bands.last[top]))
                yield _Segment(float(scores[top]), (*start, condition))

    singles = _ranked(list(best(searched, (), largest)))
    # A condition that is too wide to be a segment may still be half of one.
    starts = _ranked(list(best(searched, (), searched.sum() - 1)))[: 2 * CANDIDATES]
    pairs = []
    for start in starts:
        for pair in _ranked(list(best(searched & start.mask(), start.conditions, largest)))[:1]:
            pairs.append(_Segment(pair.score / SECOND_CONDITION_GAIN, pair.conditions))
    return _ranked(singles[: 2 * CANDIDATES] + pairs)


def _ranked(segments: list[_Segment]) -> list[_Segment]:
    def preference(segment: _Segment) -> float:
        standing = np.mean([part.bands.aspect.standing**0.5 for part in segment.conditions])
        return segment.score * float(DRIVER_PREFERENCE**standing)

    return sorted(segments, key=preference, reverse=True)


def _distinct(segments: Sequence[_Segment]) -> list[_Segment]:
    """Drop each segment that is mostly the same rows as a better one, or that holds most of one."""
    kept: list[tuple[_Segment, Mask]] = []
    for segment in segments:
        mask = segment.mask()
        size = mask.sum()
        if all((mask & other).sum() <= min(size, other.sum()) * MOST_OVERLAP for _, other in kept):
            kept.append((segment, mask))
    return [segment for segment, _ in kept[:CANDIDATES]]


def _evidence(error: Floats, weight: Floats, inside: Mask, outside: Mask) -> float:
    """Return by how many standard errors the mean error inside exceeds the mean outside."""
    means, variances, sizes = [], [], []
    for mask in (inside, outside):
        weights = weight[mask]
        if np.count_nonzero(weights) < FEWEST_ROWS_PER_HALF:
            return 0.0
        means.append(np.average(error[mask], weights=weights))
        variances.append(np.average((error[mask] - means[-1]) ** 2, weights=weights))
        sizes.append(weights.sum() ** 2 / (weights**2).sum())
    # A few rows can agree by luck, so they are never taken to vary less than the others do.
    noise = np.sqrt(max(variances) / sizes[0] + variances[1] / sizes[1])
    return float((means[0] - means[1]) / max(noise, 1e-9))
