"""Single trees: drawn, explained, listed as rules, and scored by depth."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from woodduck.models.candidates import JOINT_TREE
from woodduck.reporting.blocks import (
    Block,
    Chart,
    DataTable,
    Points,
    ReportSection,
    figures,
    in_pairs,
    words,
)
from woodduck.reporting.charts.plot import Axis, Plot
from woodduck.reporting.rows import CloudPoint
from woodduck.reporting.run import RunFacts
from woodduck.reporting.trees.comparison import side_by_side
from woodduck.reporting.trees.diagram import in_parts
from woodduck.reporting.trees.first_question import first_question
from woodduck.reporting.trees.nodes import CART, MOST_NODES, Node, Tree, algorithm_of
from woodduck.sqltext import identifier, load
from woodduck.tasks.metrics import METRICS
from woodduck.wording.formats import count, fixed, percent
from woodduck.wording.prose import counted, listed, named, together

DEPTH, CUT_DEPTH, MOST_TREES, MOST_ON_PAPER, MOST_POINTS = 4, 2, 8, 2, 50_000
LEVELS_IN_RULE = 12
# Many answers widen a tree quickly. This many ends fill about three pages.
MOST_ENDS, MOST_PRINTED_PARTS = 40, 4


class _DepthScore(NamedTuple):
    depth: int
    metric: str
    training: float
    validation: float


@dataclass(frozen=True)
class Unfolding(Block):
    """A tree as nested lists that open on screen."""

    template = "blocks/unfolding.html"
    title: str
    root: Node


def a_readable_tree(run: RunFacts) -> ReportSection | None:
    # With nothing to ask about, a tree is only a constant.
    grown = [one for one in run.fitted("tree") if one.tree_weight and one.model != JOINT_TREE]
    if not grown:
        return None
    # The first tree of each algorithm is shown in full.
    algorithms = [algorithm_of(model) for model in grown]
    leading = [grown[algorithms.index(algorithm)] for algorithm in dict.fromkeys(algorithms)]
    in_order = [*leading, *(model for model in grown if model not in leading)]
    trees = [Tree(run, model) for model in in_order[:MOST_TREES]]
    compared = list(side_by_side(run, trees[: len(leading)]))
    steps = in_pairs(list(_staircases(run, trees)))
    by_depth = _by_depth(run, "" if set(algorithms) == {CART} else f"{CART} ")
    depths = run.details(in_pairs(list(by_depth)))
    (drawn, key, rest), *rivals = (_in_full(run, tree, trees[0]) for tree in trees[: len(leading)])
    later = [block for parts in rivals for part in parts for block in part]
    tables_first = [b for diagram, own, tables in rivals for b in (*tables, *diagram, *own)]
    others = list[Block]()
    for place, tree in enumerate(trees[len(leading) :], start=1):
        depth = DEPTH if tree.depth <= DEPTH else CUT_DEPTH
        others += _drawn(run, tree, depth, on_paper=place < MOST_ON_PAPER)
    return ReportSection(
        "A tree that you can read",
        [*steps, *drawn, *key, *rest, *compared, *later, *others, *depths],
        # Where the diagram must wait for a new page, the small blocks fill the one before.
        reordered=[*depths, *key, *steps, *drawn, *rest, *compared, *tables_first, *others],
    )


def _in_full(run: RunFacts, tree: Tree, first: Tree) -> tuple[list[Block], ...]:
    """Return a tree's diagram, its key, and its working and rules."""
    points = [*_key(run, tree)]
    title = "How to read the diagram" + ("" if tree is first else f" of {tree.algorithm}")
    if tree.algorithm == CART:
        points += [*_working(run, tree), *_cart_cost(tree)]
    drawn = list(_drawn(run, tree, DEPTH, on_paper=True))
    if not tree.depth:
        return drawn, [], []
    # The rules repeat the diagram, so paper has room only for those of a lone target's first tree.
    rules = replace(_rules(run, tree), on_paper=run.alone and tree is first)
    return drawn, [Points(title, points)], [*first_question(run, tree), rules]


def _drawn(run: RunFacts, tree: Tree, depth: int, *, on_paper: bool) -> Iterator[Block]:
    depth = tree.root.deepest_with(MOST_ENDS, depth)
    drawings = in_parts(tree.root, depth, classifies=run.task.classifies)
    goes_on = any(node.question for node in tree.root.ends(depth))
    title, takeaway = (
        f"Diagram of {tree.title}",
        _takeaway(run, tree, len(drawings), goes_on=goes_on),
    )
    for place, drawing in enumerate(drawings, start=1):
        yield Chart(
            f"{title}, part {place} of {len(drawings)}" if drawings[1:] else title,
            takeaway if place == 1 else "The next branches, again from the first question.",
            drawing,
            queries=[tree.sql],
            on_paper=on_paper and place <= MOST_PRINTED_PARTS,
        )
    if goes_on:
        part = "" if tree.is_whole else f", to its first {MOST_NODES} nodes"
        yield Unfolding(f"Unfold {named(tree.model.model)}{part}", tree.root, on_paper=False)


def _key(run: RunFacts, tree: Tree) -> Iterator[str]:
    classes = " / ".join(named(row.name) for row in run.classes)
    yield together(
        "Start at the left, answer each question, and follow yes or no to a shaded leaf, which is"
        if tree.algorithm == CART
        else "Start at the left. At each question, go on to the box whose top line has your "
        "answer, until you reach a shaded leaf, which is",
        "the prediction.",
        run.info.exposure_column
        and f"That is a rate, per unit of {named(run.info.exposure_column)}.",
        "A wider line carries more rows.",
        tree.root.mix and f"Counts are {classes}.",
        "Trees are drawn as refitted on all labelled rows."
        if run.info.rows_sampled == run.info.rows_labelled
        else "Trees are drawn as refitted on the whole sample.",
    )
    if tree.algorithm != CART:
        yield (
            "A value that none of a question's branches names takes the largest of them. A new "
            "value counts as a rare one."
        )
    elif any(feature.kind == "category" for feature in run.features.values()):
        yield (
            "Questions name only values that training saw. A new or unexpectedly missing value "
            "takes the side that the warehouse table tree_nodes gives it."
        )


def _working(run: RunFacts, tree: Tree) -> Iterator[str]:
    root, show, working = tree.root.stored, tree.impurity, ""
    if run.task.classifies and len(root.value) <= 4:
        shares = [fixed(share, 3) for share in root.value if share]
        working = {
            "gini": "1 − " + " − ".join(f"{share}²" for share in shares) + " = ",
            "entropy": " ".join(f"− {share} × log₂ {share}" for share in shares) + " = ",
        }.get(tree.criterion, "")
    meaning = "how mixed a node's classes are"
    if not run.task.classifies:
        scale = ", after log1p" if tree.model.transform else ""
        scale = ", as half their Poisson deviance" if tree.criterion == "deviance" else scale
        meaning = f"how far a node's targets lie from its value{scale}"
    yield (
        f"The impurity ({tree.criterion}) says {meaning}; 0 means all alike. In the first node it "
        f"is {working}{show(root.impurity)}."
    )


def _cart_cost(tree: Tree) -> Iterator[str]:
    root, show = tree.root.stored, tree.impurity
    if sides := [child.stored for child in tree.root.children]:
        terms = [f"{count(s.weight)}/{count(root.weight)} × {show(s.impurity)}" for s in sides]
        cost = sum(side.weight * side.impurity for side in sides) / root.weight
        by = "rows" if math.isclose(root.weight, root.samples) else "weights"
        yield (
            "The CART method picks the question with the lowest cost: its two sides' impurities, "
            f"weighted by their {by}. The first one costs {' + '.join(terms)} = {show(cost)}."
        )


def _takeaway(run: RunFacts, tree: Tree, parts: int, *, goes_on: bool) -> str:
    score = run.format()(run.score(model=tree.model).value)
    reach = "" if tree.is_whole else f", as far as the tree's first {MOST_NODES} nodes"
    return together(
        f"It has {counted(tree.leaves, 'leaf', 'leaves')} and depth {tree.depth}, and its holdout",
        f"{run.metric.title} is {score}",
        "(it is the chosen model)."
        if tree.model is run.chosen
        else f"(the chosen model's is {run.format()(run.score().value)}).",
        (naive := run.naive_score()) is not None
        and run.loss(tree.model) >= run.metric.as_loss(naive.value)
        and tree.depth
        and "It does no better than the baseline, so its questions may be chance.",
        not tree.depth and "It found no question worth asking.",
        parts > 1 and f"It is drawn in {parts} parts.",
        parts > MOST_PRINTED_PARTS and f"Only the first {MOST_PRINTED_PARTS} are printed.",
        goes_on and f"Dashed boxes marked ››› go on; the HTML report unfolds them{reach}.",
        tree.is_cut
        and f"Questions that set under {run.fewest_rows} rows apart are cut off, at ›››.",
        tree.has_pools
        and f"Branches of under {run.fewest_rows} rows share a box marked ›››, with the next "
        "smallest if they are still too few.",
    )


def _rules(run: RunFacts, tree: Tree) -> DataTable:
    depth = DEPTH if tree.algorithm == CART else tree.root.deepest_with(MOST_ENDS, tree.depth)
    ends = sorted(tree.root.ends(depth), key=lambda node: -node.stored.samples)
    rules = [
        "; ".join(part.words(LEVELS_IN_RULE) for part in node.rule.values()) or "always"
        for node in ends
    ]
    outcomes = words if run.task.classifies else figures
    columns = [
        words("If all of these hold", rules),
        figures("Rows", [count(node.stored.samples) for node in ends]),
        outcomes("Prediction", [f"{n.outcome} ›››" if n.goes_on else n.outcome for n in ends]),
    ]
    share = percent(ends[0].stored.samples / tree.root.stored.samples)
    takeaway = together(
        f"Each row meets exactly one rule. The first covers {share} of them.",
        any(node.goes_on for node in ends) and "After those marked ›››, the tree asks more.",
    )
    return DataTable(f"Rules of {tree.title}", takeaway, columns, queries=[tree.sql])


def _staircases(run: RunFacts, trees: Sequence[Tree]) -> Iterator[Block]:
    if "staircases" not in run.task.report_parts or len(run.features) != 1:
        return
    (feature,) = run.features.values()
    if feature.kind != "number" or feature.type.startswith(("DATE", "TIME", "INTERVAL")):
        return
    points = load(
        "report/feature_points",
        feature=identifier(feature.feature),
        target=identifier(run.info.target),
        stride=1 + run.info.rows_read // MOST_POINTS,
    )
    cloud = run.query(CloudPoint, "cloud" if run.fewest_rows == 1 else "crowds", points=points)
    if run.is_masked(feature.feature) or not cloud.rows:
        return
    xs, ys, _ = zip(*cloud.rows, strict=True)
    for tree in [tree for tree in trees if tree.is_whole and not tree.has_pools][:4]:
        steps = sorted(_steps(tree, feature.feature))
        plot = Plot(Axis(xs, feature.feature), Axis(ys, run.info.target))
        plot.add("cloud", cloud.rows)
        plot.add("steps", [(x, y) for low, high, y in steps for x in (low, high)])
        takeaway = f"Each of its {counted(len(steps), 'step')} is one leaf, flat across its range."
        title = f"{named(tree.model.model)} over the points"
        yield Chart(title, takeaway, plot, queries=[cloud.sql, tree.sql])


def _steps(tree: Tree, feature: str) -> Iterator[tuple[float, float, float]]:
    for leaf in tree.root.ends(tree.depth):
        rule = leaf.rule.get(feature)
        low, high = (rule.above, rule.at_most) if rule else (-math.inf, math.inf)
        if low < high:
            yield low, high, leaf.prediction


def _by_depth(run: RunFacts, algorithm: str) -> Iterator[Block]:
    scores = run.query(_DepthScore, "depth_scores")
    if len(rows := scores.rows) < 2:
        return
    metric, show = METRICS[rows[0].metric], run.format(rows[0].metric)
    values = [value for row in rows for value in (row.training, row.validation)]
    depths = Axis([row.depth for row in rows], "depth", "whole")
    up = Axis(
        values, f"{metric.title}, {metric.direction}", "percent" if metric.is_share else "number"
    )
    plot = Plot(depths, up, height=115, legend=["training rows", "validation rows"])
    plot.add("line", [(row.depth, row.training) for row in rows])
    plot.add("line", [(row.depth, row.validation) for row in rows], 1)
    best, last = min(rows, key=lambda row: metric.as_loss(row.validation)), rows[-1]
    both = [f"{show(last.training)} on its training rows", f"{show(last.validation)} on others"]
    takeaway = together(
        f"On validation a single {algorithm}tree is best at depth {best.depth}",
        f"({show(best.validation)}).",
        f"At depth {last.depth} it scores {listed(both)}.",
        show(last.validation) != show(best.validation)
        and "That is overfitting: the extra levels learn the training rows' noise.",
    )
    yield Chart("How deep a tree should grow", takeaway, plot, queries=[scores.sql])
