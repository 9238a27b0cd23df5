"""A C4.5 or CHAID tree's first question, worked out in that algorithm's own terms."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import NamedTuple

import numpy as np

from woodduck.arrays import Floats
from woodduck.reporting.blocks import Block, Cell, DataTable, TableColumn, figures, words
from woodduck.reporting.conditions import asked_about
from woodduck.reporting.run import RunFacts
from woodduck.reporting.trees.nodes import C45, Tree
from woodduck.sqltext import literal
from woodduck.wording.formats import Format, alike, count, decimals_for, fixed, number
from woodduck.wording.prose import counted, listed, named, together

# More than these make a table, or a sum in a sentence, too long to follow.
_MOST_QUESTIONS, _MOST_CLASSES, _MOST_TERMS = 8, 8, 5
# A float can't hold a smaller p-value, and its logarithm is then an estimate.
_LEAST_LOG_P = -300


class _Offer(NamedTuple):
    feature: str
    chosen: bool
    figures: Mapping[str, float]


class _Working(NamedTuple):
    takeaway: str
    # One row for each branch, and a last one for all of them.
    columns: list[TableColumn]
    # What a unit of weight counts for.
    scale: float = 1.0


def first_question(run: RunFacts, tree: Tree) -> Iterator[Block]:
    result = run.query(_Offer, "first_question", model=literal(tree.model.model))
    chosen = next((offer for offer in result.rows if offer.chosen), None)
    if not chosen or not tree.root.children:
        return
    name, branches = asked_about(run, chosen.feature).name, tree.root.children
    # Branches that share a box have no figures of their own to show.
    if not any(math.isnan(b.stored.impurity) for b in branches):
        work = _gain if tree.algorithm == C45 else _chi_squared if run.task.classifies else _f_test
        takeaway, columns, scale = work(run, tree, chosen.figures)
        labels = [*(Cell(branch.branch) for branch in branches), Cell("All", strong=True)]
        yield DataTable(
            f"The first question of {tree.algorithm}, worked out",
            takeaway,
            [words(name, labels), *columns],
            queries=[tree.sql, result.sql],
            note=together(_weighting(run, tree, scale), "Figures are rounded."),
        )
    compare = _by_gain_ratio if tree.algorithm == C45 else _by_p_value
    order = _gain_order if tree.algorithm == C45 else _p_order
    best = sorted(result.rows, key=lambda offer: (not offer.chosen, order(offer)))
    shown = sorted(best[:_MOST_QUESTIONS], key=order)
    takeaway, columns = compare(run, chosen, result.rows, shown)
    names = [_subject(run, offer) for offer in shown]
    yield DataTable(
        f"Why {tree.algorithm} asks first about {name}",
        takeaway,
        [words("Question about", names), *columns],
        queries=[result.sql],
        note=f"{len(shown)} of the {count(len(best))} on offer." if best[len(shown) :] else "",
    )


def _subject(run: RunFacts, offer: _Offer) -> Cell:
    """A mark, such as that a column is missing, goes by the column's name and needs its answers."""
    subject = asked_about(run, offer.feature)
    is_mark = run.features[offer.feature].recipe in ("missing", "sentinel", "word")
    answers = listed([*subject.codes.values()][::-1], "or") if is_mark else ""
    return Cell(subject.name, answers, strong=offer.chosen)


def _weighting(run: RunFacts, tree: Tree, scale: float) -> str:
    root = tree.root.stored
    nodes = [child.stored for child in tree.root.children]
    if all(math.isclose(node.weight, node.samples) for node in nodes):
        return ""
    total = f", scaled to add up to {count(scale * root.weight)}" * (not math.isclose(scale, 1))
    by = "exposure, times any weight" if run.info.exposure_column else "weights"
    return f"Rows count by their {by}{total}."


def _cells(tree: Tree) -> Floats:
    """Each branch's weight in each class."""
    return np.array([np.multiply(b.stored.value, b.stored.weight) for b in tree.root.children])


def _totalled(title: str, values: Sequence[float], show: Format | None = None) -> TableColumn:
    show = show or alike(np.round(values, 9).tolist())
    return figures(title, [*map(show, values), Cell(show(sum(values)), strong=True)])


def _class_columns(
    run: RunFacts, tree: Tree, counts: Floats, expected: Floats | None = None
) -> list[TableColumn]:
    """Return none if there are many classes, or too few rows of one in some branch."""
    if len(run.classes) > _MOST_CLASSES or any(
        tree.has_rare_class(branch.stored) for branch in tree.root.children
    ):
        return []
    show = alike(counts.round(9).ravel().tolist())
    columns = []
    for k, own in enumerate(counts.T.tolist()):
        asides = [""] * len(own) if expected is None else [f"({number(e)})" for e in expected[:, k]]
        cells = [*map(Cell, map(show, own), asides), Cell(show(sum(own)), strong=True)]
        columns.append(figures(named(run.class_name(k)), cells))
    return columns


def _gain(run: RunFacts, tree: Tree, found: Mapping[str, float]) -> _Working:
    root, branches = tree.root.stored, [child.stored for child in tree.root.children]
    show = partial(fixed, decimals=max(4, decimals_for(found["gain"])))
    shares = [branch.weight / root.weight for branch in branches]
    after = sum(share * branch.impurity for share, branch in zip(shares, branches, strict=True))
    terms = [f"{show(s)} × {show(b.impurity)}" for s, b in zip(shares, branches, strict=True)]
    cost, gain = found.get("threshold_cost"), show(found["gain"])
    takeaway = together(
        "Entropy says how mixed the classes are, in bits; 0 means all alike. Before the question",
        f"it is {show(root.impurity)}. After it, the branches' entropies, weighted by share,",
        f"come to {' + '.join(terms) + ' = ' if len(terms) <= _MOST_TERMS else ''}{show(after)}.",
        cost and f"Having tried many thresholds costs {show(cost)}.",
        f"So the gain is {' − '.join(map(show, [root.impurity, after, *filter(None, [cost])]))}",
        f"= {gain}. The split information is the entropy of the shares themselves,",
        f"{show(found['split_information'])}, and the gain ratio is",
        f"{gain} / {show(found['split_information'])} = {show(found['gain_ratio'])}.",
    )
    entropies = [
        *(Cell(show(b.impurity)) for b in branches),
        Cell(show(root.impurity), strong=True),
    ]
    columns = [_totalled("Share", shares, show), figures("Entropy", entropies)]
    return _Working(takeaway, [*_class_columns(run, tree, _cells(tree)), *columns])


def _chi_squared(run: RunFacts, tree: Tree, found: Mapping[str, float]) -> _Working:
    counts = _cells(tree)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    parts = ((counts - expected) ** 2 / np.where(expected, expected, 1)).sum(axis=1)
    # The test may have rescaled the weights, and the statistic grows in step with them.
    scale = found["statistic"] / parts.sum() if parts.any() else 1.0
    classes = _class_columns(run, tree, scale * counts, scale * expected)
    groups, seen = len(counts), int(counts.any(axis=0).sum())
    takeaway = together(
        "If the answer told nothing, each branch would have the classes in the same shares as all",
        f"rows do, which gives the expected counts{' in brackets' if classes else ''}.",
        "Chi-squared adds up (count − expected)² / expected over every branch and class, to",
        f"{number(found['statistic'], 4)}, with ({groups} − 1) × ({seen} − 1) =",
        f"{counted(found['degrees_of_freedom'], 'degree')} of freedom.",
        _adjustment(found, groups),
    )
    sizes, adds = (scale * counts.sum(axis=1)).tolist(), (scale * parts).tolist()
    show = partial(fixed, decimals=decimals_for(found["statistic"], 4))
    columns = [*classes, _totalled("Count", sizes), _totalled("Adds to chi-squared", adds, show)]
    return _Working(takeaway, columns, scale)


def _f_test(run: RunFacts, tree: Tree, found: Mapping[str, float]) -> _Working:
    root, branches = tree.root.stored, [child.stored for child in tree.root.children]
    groups, residual = len(branches), found["residual_degrees_of_freedom"]
    scale = (residual + groups) / root.weight
    sizes = [scale * branch.weight for branch in branches]
    between = [scale * b.weight * (b.value[0] - root.value[0]) ** 2 for b in branches]
    within = [scale * branch.weight * branch.impurity for branch in branches]
    squares = partial(fixed, decimals=decimals_for(min(sum(between), sum(within)), 4))
    takeaway = together(
        "F sets the spread between the branches' means against that within the branches.",
        f"Each is a sum of squares{', after log1p' if tree.model.transform else ''}, divided by",
        f"its degrees of freedom: {groups} − 1 and {count(residual + groups)} − {groups}.",
        f"So F = ({squares(sum(between))} / {groups - 1}) / ({squares(sum(within))} /",
        f"{count(residual)})",
        f"= {number(found['statistic'], 4)}."
        if math.isclose(
            found["statistic"] * sum(within) * (groups - 1), sum(between) * residual, rel_tol=1e-3
        )
        else f"has no bound, and {number(found['statistic'])} stands in for it.",
        _adjustment(found, groups),
    )
    mean = alike([node.value[0] for node in (root, *branches)], 4)
    means = [Cell(mean(node.value[0]), strong=node is root) for node in (*branches, root)]
    columns = [
        _totalled("Count", sizes),
        figures("Mean of log1p" if tree.model.transform else "Mean", means),
        _totalled("Squares between", between, squares),
        _totalled("Squares within", within, squares),
    ]
    return _Working(takeaway, columns, scale)


def _adjustment(found: Mapping[str, float], groups: int) -> str:
    ways = found["bonferroni"]
    if ways == 1:
        return (
            f"The p-value is {_p(found)}. There was only one way to make {groups} groups of its "
            "levels, so the Bonferroni multiplier is 1."
        )
    return (
        f"The p-value is {_p(found)}. There were {count(ways)} ways to merge its levels into "
        f"{groups} groups, and that Bonferroni multiplier makes the adjusted p-value "
        f"{_adjusted(found)}{'' if found['log10_adjusted_p_value'] else ', the most it can be'}."
    )


def _p(found: Mapping[str, float]) -> str:
    if found["p_value"] > 10.0**_LEAST_LOG_P:
        return _from_log(math.log10(found["p_value"]))
    return _from_log(found["log10_adjusted_p_value"] - math.log10(found["bonferroni"]))


def _adjusted(found: Mapping[str, float]) -> str:
    return _from_log(found["log10_adjusted_p_value"])


def _from_log(log: float) -> str:
    if log < _LEAST_LOG_P:
        return f"about 1e−{round(-log)}"
    return number(10**log) if log >= -3 else f"{10**log:.2e}".replace("-0", "-").replace("-", "−")


def _gain_order(offer: _Offer) -> float:
    return -offer.figures["gain_ratio"]


def _p_order(offer: _Offer) -> float:
    return offer.figures["log10_adjusted_p_value"]


def _column(title: str, shown: Sequence[_Offer], name: str, show: Format) -> TableColumn:
    return _written(title, shown, lambda found: show(found[name]))


def _written(
    title: str, shown: Sequence[_Offer], write: Callable[[Mapping[str, float]], str]
) -> TableColumn:
    return figures(title, [Cell(write(offer.figures), strong=offer.chosen) for offer in shown])


def _by_gain_ratio(
    run: RunFacts, chosen: _Offer, offers: Sequence[_Offer], shown: Sequence[_Offer]
) -> tuple[str, list[TableColumn]]:
    own = chosen.figures
    show, average = partial(fixed, decimals=max(4, decimals_for(own["gain"]))), own["average_gain"]
    higher = [
        offer
        for offer in offers
        if offer.figures["gain_ratio"] > own["gain_ratio"] and offer.figures["gain"] < average
    ]
    of_all = math.isclose(average, fmean(offer.figures["gain"] for offer in offers))
    takeaway = together(
        "C4.5 takes the highest gain ratio, among the questions whose gain",
        f"{'reaches' if own['gain'] >= average else 'reaches or all but reaches'} the average,",
        f"{show(average)}.",
        higher and f"That rules out {counted(len(higher), 'question')} with a higher ratio.",
        not of_all and "The average leaves out categories with a level for every few rows.",
        any(offer.figures.get("threshold_cost") for offer in shown)
        and "A number's gain is that of its best threshold, less the cost of trying many.",
    )
    short = ["under average" * (o.figures["gain"] < average and not o.chosen) for o in shown]
    return takeaway, [
        _column("Gain", shown, "gain", show),
        _column("Split information", shown, "split_information", show),
        _column("Gain ratio", shown, "gain_ratio", show),
        words("Its gain is", short),
    ]


def _by_p_value(
    run: RunFacts, chosen: _Offer, offers: Sequence[_Offer], shown: Sequence[_Offer]
) -> tuple[str, list[TableColumn]]:
    takeaway = (
        "In each feature, CHAID first merges levels that don't differ or are too small; a number's "
        "levels are ranges, and only neighbouring ranges merge. It then takes the smallest "
        "adjusted p-value: the p-value times the Bonferroni multiplier, and at most 1."
    )
    statistic = alike([offer.figures["statistic"] for offer in shown])
    return takeaway, [
        _column("Chi-squared" if run.task.classifies else "F", shown, "statistic", statistic),
        _written("Degrees of freedom", shown, _freedom),
        _written("p-value", shown, _p),
        _column("Multiplier", shown, "bonferroni", count),
        _written("Adjusted p-value", shown, _adjusted),
    ]


def _freedom(found: Mapping[str, float]) -> str:
    both = ("degrees_of_freedom", "residual_degrees_of_freedom")
    return " and ".join(count(found[name]) for name in both if name in found)
