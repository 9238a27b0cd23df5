"""A stored tree, with each node's question and outcome in words."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from woodduck.reporting.conditions import Condition, asked_about, branch_to, branches
from woodduck.reporting.rows import ModelRow, NodeRow, typed
from woodduck.reporting.run import RunFacts
from woodduck.sqltext import literal
from woodduck.wording.formats import compact, count, fixed, percent
from woodduck.wording.prose import counted, named

MOST_NODES = 301
# By estimator. Any other tree is scikit-learn's.
CART, C45, CHAID = "CART", "C4.5", "CHAID"
_ALGORITHMS = {"C45": C45, "CHAID": CHAID}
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
    answers: int
    smallest_answer: int
    widest: int
    nodes: int
    leaves: int
    deepest: int


@dataclass
class Node:
    """`rule` is what holds for its rows, by feature. `outcome` may have several lines."""

    stored: NodeRow
    rule: dict[str, Condition]
    outcome: str
    # The predicted class, or the mean in the target's own units.
    prediction: float
    size: str
    mix: str
    question: str = ""
    # What leads to it: yes or no, or else the values that its branch takes.
    answer: str = ""
    branch: str = ""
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

    def deepest_with(self, ends: int, depth: int) -> int:
        """Return the deepest cut, from 1 to `depth`, that leaves at most that many ends."""
        return max([1, *(at for at in range(depth + 1) if len([*self.ends(at)]) <= ends)])


def algorithm_of(model: ModelRow) -> str:
    return _ALGORITHMS.get(model.estimator or "", CART)


class Tree:
    """The top `MOST_NODES` nodes of a model that is a single tree."""

    def __init__(self, run: RunFacts, model: ModelRow) -> None:
        self._run, self.model = run, model
        result = run.query(_TopNode, "tree", model=literal(model.model), most=MOST_NODES)
        self.sql, self._stored = result.sql, {row.at.node: row for row in result.rows}
        self._children: dict[int | None, list[NodeRow]] = defaultdict(list)
        for row in result.rows:
            self._children[row.at.parent].append(row.at)
        self.algorithm = algorithm_of(model)
        self.title = "the tree" if model.model == "tree" else named(model.model)
        self.is_whole = result.rows[0].nodes <= MOST_NODES
        # The answers to its first question, and the most that any has.
        self.answers, self.widest = result.rows[0].answers, result.rows[0].widest or 0
        self.leaves = result.rows[0].leaves
        self.depth = result.rows[0].deepest
        criterion = json.loads(model.params or "{}").get("criterion")
        of_classes = "gini" if self.algorithm == CART else "entropy"
        default = of_classes if run.task.classifies else "squared_error"
        self.criterion = _CRITERIA.get(criterion or default, "impurity")
        self.is_cut = self.has_pools = False
        self.root = self._node(result.rows[0].at, {})

    def impurity(self, value: float) -> str:
        return (
            compact(max(value, 0))
            if not self._run.task.classifies and value >= 10
            else fixed(value, 3)
        )

    def has_rare_class(self, stored: NodeRow) -> bool:
        rows = (round(share * stored.samples) for share in stored.value)
        return any(0 < size < self._run.fewest_rows for size in rows)

    def _node(self, stored: NodeRow, rule: dict[str, Condition]) -> Node:
        run, value = self._run, stored.value
        size = counted(stored.samples, "row")
        # CHAID goes by tests, and not by impurity.
        if self.algorithm != CHAID and not math.isnan(stored.impurity):
            size += f" · {self.criterion} {self.impurity(stored.impurity)}"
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
        if self.algorithm != CART:
            self._many_ways(node)
        elif self._stored[stored.node].smallest_answer < run.fewest_rows:
            node.withheld = self.is_cut = True
        else:
            self._branch(node)
        return node

    def _many_ways(self, node: Node) -> None:
        run, feature, children = self._run, node.stored.feature, self._children[node.stored.node]
        if len(children) < self._stored[node.stored.node].answers:
            node.question = f"{asked_about(run, feature).name}?"
            return
        pool = _too_small(children, run.fewest_rows)
        shown = [child for child in children if child not in pool]
        if not any(child.samples for child in shown):
            node.withheld = self.is_cut = True
            return
        subject, known = asked_about(run, feature), node.rule.get(feature)
        node.question = f"{subject.name}?"
        for child in shown:
            taken = branch_to(run, feature, child)
            below = self._node(child, node.rule | {feature: known & taken if known else taken})
            node.children.append(replace(below, branch=taken.narrowed(known).answer()))
        if pool:
            rest = Condition(subject, pooled=len(pool))
            below = self._node(_as_one(pool), node.rule | {"": rest})
            node.children.append(replace(below, branch=rest.answer(), withheld=True))
            self.has_pools = True

    def _mix(self, stored: NodeRow) -> str:
        """Count the rows of each class, unless there are many classes, or too few rows in one."""
        if len(stored.value) > _MOST_COUNTED or self.has_rare_class(stored):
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
        questions = [side.narrowed(known).words(3) for side in asked]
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
            node.children[0].answer, node.children[1].answer = "yes", "no"


def _too_small(children: list[NodeRow], fewest: int) -> list[NodeRow]:
    """Those under `fewest` rows, and as many more as keep subtraction from giving them away."""
    pool: list[NodeRow] = []
    for child in sorted((one for one in children if one.samples), key=lambda one: one.samples):
        if child.samples < fewest or 0 < sum(one.samples for one in pool) < fewest:
            pool.append(child)
    return pool


def _as_one(pool: list[NodeRow]) -> NodeRow:
    weights = [child.weight for child in pool]
    mean = np.average([child.value for child in pool], 0, weights if any(weights) else None)
    totals = {"samples": sum(child.samples for child in pool), "weight": sum(weights)}
    unknown = {"feature": None, "impurity": math.nan}
    return typed(NodeRow, pool[0]._asdict() | totals | unknown | {"value": mean.tolist()})
