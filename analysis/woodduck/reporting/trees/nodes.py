"""A stored tree, with each node's question and outcome in words."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from woodduck.reporting.conditions import Condition, branches
from woodduck.reporting.rows import ModelRow, NodeRow
from woodduck.reporting.run import RunFacts
from woodduck.sqltext import literal
from woodduck.wording.formats import compact, count, fixed, percent
from woodduck.wording.prose import counted

MOST_NODES = 301
# More classes' counts don't fit in a box.
_MOST_COUNTED = 4
_NO = (" is false", " is no")
_NEGATION = re.compile(" is not |there is no ")
_CRITERIA = {
    "gini": "gini",
    "entropy": "entropy",
    "log_loss": "entropy",
    "squared_error": "MSE",
    "poisson": "deviance",
}


class _TopNode(NamedTuple):
    at: NodeRow
    smaller_side: int
    leaves: int
    deepest: int


@dataclass
class Node:
    """`rule` is what holds for its rows, by feature. `children` are the yes, then the no."""

    stored: NodeRow
    rule: dict[str, Condition]
    outcome: str
    # The predicted class, or the mean in the target's own units.
    prediction: float
    size: str
    mix: str
    question: str = ""
    # Whether the tree goes on, by a question that sets too few rows apart to be shown.
    withheld: bool = False
    children: list[Self] = field(default_factory=list)

    @property
    def goes_on(self) -> bool:
        return bool(self.question) or self.withheld

    def ends(self, depth: int) -> Iterator[Self]:
        """Yield the leaves, and the nodes at which a cut at that depth ends a branch."""
        if self.stored.depth >= depth or not self.children:
            yield self
        else:
            for child in self.children:
                yield from child.ends(depth)


class Tree:
    """The top `MOST_NODES` nodes of a model that is a single tree."""

    def __init__(self, run: RunFacts, model: ModelRow) -> None:
        self._run, self.model = run, model
        result = run.query(_TopNode, "tree", model=literal(model.model), most=MOST_NODES)
        self.sql, self._stored = result.sql, {row.at.node: row for row in result.rows}
        self.leaves = result.rows[0].leaves
        self.depth = result.rows[0].deepest
        criterion = json.loads(model.params or "{}").get("criterion")
        default = "gini" if run.task.classifies else "squared_error"
        self.criterion = _CRITERIA.get(criterion or default, "impurity")
        self.is_cut = False
        self.root = self._node(result.rows[0].at, {})

    def impurity(self, value: float) -> str:
        return (
            compact(max(value, 0))
            if not self._run.task.classifies and value >= 10
            else fixed(value, 3)
        )

    def _node(self, stored: NodeRow, rule: dict[str, Condition]) -> Node:
        run, value = self._run, stored.value
        size = (
            f"{counted(stored.samples, 'row')} · {self.criterion} {self.impurity(stored.impurity)}"
        )
        if not run.task.classifies:
            mean = math.expm1(value[0]) if self.model.transform else value[0]
            node = Node(stored, rule, run.plain_format(mean), mean, size, "")
        else:
            best = value.index(max(value))
            if (
                run.positive
                and (cut := run.info.threshold) is not None
                and cut != run.task.default_threshold
            ):
                best = int(value[1] >= cut)
            outcome = f"{run.class_name(best)}\N{NO-BREAK SPACE}({percent(value[best])})"
            node = Node(stored, rule, outcome, best, size, self._mix(stored))
        if stored.feature is None:
            return node
        if self._stored[stored.node].smaller_side < run.fewest_rows:
            node.withheld = self.is_cut = True
        else:
            self._branch(node)
        return node

    def _mix(self, stored: NodeRow) -> str:
        """Count the rows of each class, unless there are many classes, or too few rows in one."""
        rows = [round(share * stored.samples) for share in stored.value]
        if len(rows) > _MOST_COUNTED or any(0 < size < self._run.fewest_rows for size in rows):
            return ""
        return " / ".join(count(share * stored.weight) for share in stored.value)

    def _branch(self, node: Node) -> None:
        stored, feature = node.stored, node.stored.feature
        known = node.rule.get(feature)
        asked = branches(self._run, stored)
        sides = [
            (side, known & side if known else side, child)
            for side, child in zip(asked, (stored.left_node, stored.right_node), strict=True)
        ]
        # Names read best narrowed to those still possible here; a bound reads best alone.
        questions = [
            (both if side.levels is not None or side.subject.codes else side).words(3)
            for side, both, _ in sides
        ]
        # Ask the plainer question: whether a flag is set, no negation, or the fewer levels.
        left, right = (
            (
                len(_NEGATION.findall(question)),
                len(both.levels or ()),
                question.lower().endswith(_NO),
            )
            for question, (_, both, _) in zip(questions, sides, strict=True)
        )
        if left > right or (asked[0].subject.is_flag and stored.levels is None):
            sides.reverse()
            questions.reverse()
        node.question = f"{questions[0]}?"
        if all(child in self._stored for *_, child in sides):
            node.children = [
                self._node(self._stored[child].at, node.rule | {feature: both})
                for _, both, child in sides
            ]
