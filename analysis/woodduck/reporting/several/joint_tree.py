"""The tree that the targets of one kind share, with every one's value in each leaf."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from woodduck.models.candidates import JOINT_TREE
from woodduck.reporting.blocks import (
    Block,
    Cell,
    Chart,
    DataTable,
    Points,
    ReportSection,
    TableColumn,
    figures,
    words,
)
from woodduck.reporting.charts.text import text_width
from woodduck.reporting.run import RunFacts
from woodduck.reporting.sections.trees import DEPTH, LEVELS_IN_RULE
from woodduck.reporting.trees.diagram import SIZE, in_parts
from woodduck.reporting.trees.nodes import Node, Tree
from woodduck.wording.formats import count, percent
from woodduck.wording.prose import clipped, counted, named, names, together

_VALUES = "select node, target, value from joint_tree_values order by node"
# What fits the narrowest box, in bold. Past it, a name and its value have a line each.
_LONGEST_LINE = 111
# A diagram of more pages is harder to follow than its rules.
_MOST_PRINTED_PARTS = 2
# With more targets, a line for each one's score would bury the rest.
_MOST_SCORED = 6

# By target, then by node: its value, or the share of each of its classes.
_Values = Mapping[str, Mapping[int, list[float]]]


class _Joint(NamedTuple):
    tree: Tree
    members: list[RunFacts]
    values: _Values

    def outcome(self, member: RunFacts, node: Node) -> str:
        value = self.values[member.info.target][node.stored.node]
        if not member.task.classifies:
            return member.plain_format(value[0])
        best = value.index(max(value))
        return f"{member.class_name(best)}\N{NO-BREAK SPACE}({percent(value[best])})"


def needs_its_own_tree(run: RunFacts) -> bool:
    """Whether no joint tree shows this target, or its own tree is of another sort."""
    joint = run.models.get(JOINT_TREE)
    if not joint or not joint.tree_weight:
        return True
    return any(model.estimator != joint.estimator for model in run.fitted("tree"))


def joint_trees(run: RunFacts) -> ReportSection | None:
    """Each target keeps a copy of its kind's tree, and the first is drawn."""
    stored, drawn, blocks = run.each(_stored_values), set[str](), list[Block]()
    for own in run.targets:
        if own.info.target in drawn or not (values := stored[own.info.target]):
            continue
        drawn.update(values)
        members = [one for one in run.targets if one.info.target in values]
        with run.db.using(own.home):
            joint = _Joint(Tree(own, own.models[JOINT_TREE]), members, values)
            alike = [one for one in members if _is_same(stored[one.info.target], values)]
            blocks += [*_diagrams(own, joint), _key(own, joint, alike), _rules(own, joint)]
    return ReportSection("One tree for several targets", blocks) if blocks else None


def _stored_values(run: RunFacts) -> _Values:
    values: dict[str, dict[int, list[float]]] = {}
    for node, target, value in run.db.rows(_VALUES):
        values.setdefault(target, {})[node] = value
    return values


def _is_same(one: _Values, other: _Values) -> bool:
    """Copies differ if a feature is barred for one target only."""
    first, second = (
        [number for name in sorted(values) for node in values[name].values() for number in node]
        for values in (one, other)
    )
    return len(first) == len(second) and np.allclose(first, second)


def _subject(joint: _Joint) -> str:
    return names([member.info.target for member in joint.members], 3)


def _queries(run: RunFacts, joint: _Joint) -> list[str]:
    return [run.from_anywhere(sql) for sql in (joint.tree.sql, _VALUES)]


def _with_every_value(joint: _Joint, node: Node) -> Node:
    """No one target shades the leaves, and the stored impurity is an average of them all."""
    lines: list[str] = []
    for member in joint.members:
        pair = f"{member.info.target}:", joint.outcome(member, node)
        line = " ".join(pair)
        lines += [line] if text_width(line, SIZE) <= _LONGEST_LINE else pair
    size = counted(node.stored.samples, "row")
    children = [_with_every_value(joint, child) for child in node.children]
    return replace(
        node, outcome="\n".join(lines), prediction=0, size=size, mix="", children=children
    )


def _diagrams(run: RunFacts, joint: _Joint) -> Iterator[Chart]:
    tree = joint.tree
    drawings = in_parts(_with_every_value(joint, tree.root), DEPTH, classifies=False)
    what = "commonest class, with its share" if run.task.classifies else "predicted value"
    takeaway = together(
        f"It has {counted(tree.leaves, 'leaf', 'leaves')} and depth {tree.depth}.",
        f"Start at the left, and follow the answers to a leaf, which gives each target's {what}.",
        tree.depth > DEPTH and "Dashed boxes marked ››› go on.",
        tree.is_cut
        and f"Questions that set under {run.fewest_rows} rows apart are cut off, at ›››.",
    )
    for place, drawing in enumerate(drawings, start=1):
        part = f", part {place} of {len(drawings)}" if drawings[1:] else ""
        yield Chart(
            f"The tree for {_subject(joint)}{part}",
            takeaway if place == 1 else "The next branches, again from the first question.",
            drawing,
            queries=_queries(run, joint),
            on_paper=len(drawings) <= _MOST_PRINTED_PARTS,
        )


def _key(run: RunFacts, joint: _Joint, alike: list[RunFacts]) -> Points:
    rows, members = joint.tree.root.stored.samples, joint.members
    is_sampled = any(one.info.rows_sampled < one.info.rows_labelled for one in members)
    these = "all these targets" if members[2:] else "both targets"
    learned = together(
        f"The tree for {_subject(joint)} is shown as refitted on the",
        counted(rows, "sampled row" if is_sampled else "row"),
        f"that have {these}, holdout included.",
        not is_sampled
        and any(rows < one.info.rows_labelled for one in members)
        and "Rows that have only some of them train the other models, but not this tree.",
        run.info.weight_column and f"Rows are weighted by {named(run.info.weight_column)}.",
    )
    chosen = together(
        f"Each question was chosen to make the rows on each side alike in {these} at once.",
        not run.task.classifies
        and "They keep their own units, so one with a wider spread has more say.",
    )
    return Points("How the tree was grown", [learned, chosen, *_scores(members, alike)])


def _scores(members: list[RunFacts], alike: list[RunFacts]) -> Iterator[str]:
    if len(members) > _MOST_SCORED:
        yield f"The HTML report draws it, and scores it for each target as {named(JOINT_TREE)}."
    else:
        yield from map(_score, alike)
    if others := [one.info.target for one in members if one not in alike]:
        yield (
            f"For {names(others)}, the model {named(JOINT_TREE)} is not this tree, but one grown "
            "from other features or none at all."
        )


def _score(run: RunFacts) -> str:
    model, show, naive = run.models[JOINT_TREE], run.format(), run.naive_score()
    return together(
        f"For {run.target}, fitted without the holdout, it scores {run.metric.title}",
        show(run.score(model=model).value),
        "(it is the chosen model)."
        if model is run.chosen
        else f"(the chosen model: {show(run.score().value)}).",
        naive
        and run.loss(model) >= run.metric.as_loss(naive.value)
        and f"That is no better than the baseline's {show(naive.value)}.",
    )


def _rules(run: RunFacts, joint: _Joint) -> DataTable:
    ends = sorted(joint.tree.root.ends(DEPTH), key=lambda node: -node.stored.samples)
    columns = [
        words("If all of these hold", list(map(_rule, ends))),
        figures("Rows", [count(node.stored.samples) for node in ends]),
        *(_outcomes(joint, member, ends) for member in joint.members),
    ]
    takeaway = together(
        "Each row meets exactly one rule.",
        not run.task.classifies and "A darker cell is higher, within its own column.",
    )
    return DataTable(
        f"Rules for {_subject(joint)}", takeaway, columns, queries=_queries(run, joint)
    )


def _rule(node: Node) -> str:
    rule = "; ".join(part.words(LEVELS_IN_RULE) for part in node.rule.values()) or "always"
    return f"{rule} ›››" if node.goes_on else rule


def _outcomes(joint: _Joint, member: RunFacts, ends: list[Node]) -> TableColumn:
    title = clipped(member.info.target)
    if member.task.classifies:
        return words(title, [joint.outcome(member, node) for node in ends])
    amounts = [joint.values[member.info.target][node.stored.node][0] for node in ends]
    least, span = min(amounts), max(amounts) - min(amounts) or 1
    shaded = zip(ends, amounts, strict=True)
    return figures(
        title, [Cell(joint.outcome(member, n), shade=(value - least) / span) for n, value in shaded]
    )
