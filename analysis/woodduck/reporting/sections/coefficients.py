"""The best linear model, feature by feature: what a step in real units does to the prediction."""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from woodduck.reporting.blocks import Block, DataTable, TableColumn, figures, words
from woodduck.reporting.charts.drawing import bar
from woodduck.reporting.rows import ModelRow
from woodduck.reporting.run import RunFacts
from woodduck.reporting.subjects import Subject, feature_subject
from woodduck.sqltext import literal
from woodduck.wording.formats import DAY, count, decimals_for, fixed, signed, trimmed
from woodduck.wording.prose import capitalised, counted, named, together

MOST_LINES, MOST_PER_FEATURE = 10, 3
# A line is shown if it has this part of the pull of its feature's strongest line.
NOTABLE = 0.2
NEGLIGIBLE = 0.03
# The coefficient of a level rarer than this is mostly chance.
RARE_SHARE = 0.02
_PERIODS = (("year", 365.25 * DAY), ("month", 30.4375 * DAY), ("day", DAY), ("hour", 3600))


class _TermRow(NamedTuple):
    """Only a category's has a `level`, and only a number's has `low` and `until`."""

    feature: str
    output: int
    kind: str
    level: str
    spread: float
    low: float
    until: float
    net: float


class _Line(NamedTuple):
    change: str
    amount: float
    pull: float


class _Feature(NamedTuple):
    """`pull` is about the standard deviation of all that it adds to one raw output."""

    name: str
    output: int
    pull: float
    lines: list[_Line]


def coefficients(run: RunFacts) -> Iterator[Block]:
    if not (linear := run.fitted("linear")):
        return
    model = min(linear, key=lambda model: run.loss(model, "cv"))
    terms = run.query(_TermRow, "coefficients", model=literal(model.model))
    features = [
        max(
            (_feature(run, list(own)) for _, own in groupby(rows, lambda row: row.output)),
            key=lambda feature: feature.pull,
        )
        for _, rows in groupby(terms.rows, lambda row: row.feature)
    ]
    if not (shown := _strongest(features)):
        return
    takeaway = together(
        f"In the model {named(model.model)}, the feature that pulls hardest is {shown[0].name}.",
        len(shown) < len(features)
        and f"The table shows {len(shown)} of its {counted(len(features), 'feature')}.",
        run.positive and f"The odds are those of {run.positive}.",
    )
    note = (
        "Each change holds the other features fixed, so features that move together can offset "
        "each other. A slope is the average over its range. The pull is how far the whole feature "
        "typically moves a prediction."
    )
    title, columns = "The linear model's coefficients", list(_columns(run, model, shown))
    yield DataTable(title, takeaway, columns, queries=[terms.sql], note=note)


def _strongest(features: Sequence[_Feature]) -> list[_Feature]:
    ranked = sorted((f for f in features if f.lines and f.pull), key=lambda f: -f.pull)
    ranked = [feature for feature in ranked if feature.pull >= NEGLIGIBLE * ranked[0].pull]
    lengths = accumulate(len(feature.lines) for feature in ranked)
    return [f for f, length in zip(ranked, lengths, strict=True) if length <= MOST_LINES]


def _columns(run: RunFacts, model: ModelRow, shown: Sequence[_Feature]) -> Iterator[TableColumn]:
    rows = [(feature, line) for feature in shown for line in feature.lines]
    # A feature is named, and has its bar, on its first line only.
    heads = [feature if line is feature.lines[0] else None for feature, line in rows]
    yield words("Feature", [capitalised(head.name) if head else "" for head in heads])
    yield words("Change", [line.change for _, line in rows])
    if model.link == "softmax":
        yield words("Class", [run.class_name(feature.output) for feature, _ in rows])
    yield from _amounts(run, model, [line.amount for _, line in rows])
    yield words(
        "Pull", [bar(head.pull, [shown[0].pull], width=80) if head else "" for head in heads]
    )


def _amounts(run: RunFacts, model: ModelRow, amounts: Sequence[float]) -> Iterator[TableColumn]:
    multiplies = model.transform or model.link != "identity"
    yield figures("Coefficient" if multiplies else f"Adds to {run.target}", [*map(signed, amounts)])
    if multiplies:
        amount = f"1 + {run.target}" if model.transform else run.target
        what = "the odds" if run.task.classifies else amount
        yield figures(f"Multiplies {what} by", [*map(_factor, amounts)])


def _factor(coefficient: float) -> str:
    """Keep two digits of the factor's distance from 1."""
    factor = math.exp(min(coefficient, 700))
    if not 0.001 <= factor <= 1000:
        return "over 1,000" if factor > 1 else "under 0.001"
    return fixed(factor, max(decimals_for(factor), min(decimals_for(factor - 1, 2), 6)))


def _feature(run: RunFacts, terms: Sequence[_TermRow]) -> _Feature:
    subject = feature_subject(run, terms[0].feature)
    if pieces := [term for term in terms if term.kind == "number"]:
        lines = list(_slopes(subject, pieces))
        blanks = [term for term in terms if term.kind == "missing"]
        lines += [_Line(subject.blank, term.net, abs(term.net * term.spread)) for term in blanks]
    else:
        lines = [_contrast(subject, terms)]
    strongest = sorted((line.pull for line in lines), reverse=True)[:MOST_PER_FEATURE]
    least = max(strongest[-1], NOTABLE * strongest[0])
    notable = [line for line in lines if line.pull >= least and line.amount]
    pull = math.hypot(*(line.pull for line in lines))
    return _Feature(subject.name, terms[0].output, pull, notable)


def _slopes(subject: Subject, pieces: Sequence[_TermRow]) -> Iterator[_Line]:
    """Join neighbouring pieces of a bent line that run the same way."""
    first = pieces[0]
    if subject.whole and subject.maximum - subject.minimum == 1:
        ends = subject.maximum, subject.minimum
        high, low = (subject.codes.get(end, trimmed(end)) for end in ends)
        change = high if subject.codes_are_verbs else f"{high} rather than {low}"
        yield _Line(change, first.net, abs(first.net * first.spread))
        return
    step, size = _step(subject, first.spread)
    if len(pieces) == 1:
        yield _Line(step, first.net * size, abs(first.net * first.spread))
        return
    # A term varies over its own piece and all later ones, so the difference is the piece's own.
    later = [piece.spread for piece in pieces[1:]] + [0]
    pulls = [piece.net * (piece.spread - rest) for piece, rest in zip(pieces, later, strict=True)]
    for _, stretch in groupby(zip(pieces, pulls, strict=True), lambda pair: pair[0].net > 0):
        joined, own = zip(*stretch, strict=True)
        start, end = joined[0].low, joined[-1].until
        slope = sum(piece.net * (piece.until - piece.low) for piece in joined) / (end - start)
        span = " and ".join(subject.codes.get(at) or subject.amount(at) for at in (start, end))
        yield _Line(f"{step}, between {span}", slope * size, abs(sum(own)))


def _step(subject: Subject, spread: float) -> tuple[str, float]:
    """Return a round step that is big enough to show, and small enough to occur."""
    if subject.is_date:
        period, size = next((p for p in _PERIODS if p[1] <= 2 * spread), _PERIODS[-1])
        return f"one {period} later", size
    if subject.codes:
        return "one step on", 1.0
    size = 10.0 ** math.floor(math.log10(spread)) if spread > 0 else 1.0
    if 0.5 <= spread < 20 or (subject.whole and size < 1):
        size = 1.0
    return f"{count(size) if size >= 1 else trimmed(size)} more", size


def _contrast(subject: Subject, terms: Sequence[_TermRow]) -> _Line:
    """Compare a category's highest level with its lowest."""
    # A mark's spread gives its share, or the rest if it is the commonest level and over half.
    shares = [(1 - math.sqrt(max(0, 1 - 4 * term.spread**2))) / 2 for term in terms]
    commonest = next(iter(subject.levels), None)
    places = [at for at, term in enumerate(terms) if term.level == commonest]
    shares[places[0] if places else 0] += max(0, 1 - sum(shares))
    levels = list(zip(terms, shares, strict=True))
    mean = sum(term.net * share for term, share in levels)
    pull = math.sqrt(sum((term.net - mean) ** 2 * share for term, share in levels))
    common = [term for term, share in levels if share >= RARE_SHARE]
    ranked = sorted(common if len(common) > 1 else terms, key=lambda term: term.net)
    marks = {"missing": "missing", "other": "a rare value"}
    high, low = (
        marks.get(term.kind) or subject.levels.get(term.level, term.level)
        for term in (ranked[-1], ranked[0])
    )
    return _Line(f"{high} rather than {low}", ranked[-1].net - ranked[0].net, pull)
