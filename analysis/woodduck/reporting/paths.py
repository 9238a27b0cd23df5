"""One row's way down a tree, in words."""

from collections.abc import Sequence
from dataclasses import dataclass

from woodduck.reporting.conditions import Condition, feature_subject
from woodduck.reporting.formats import trimmed
from woodduck.reporting.prose import counted, listed
from woodduck.reporting.run import Row, Run


@dataclass(frozen=True)
class Question:
    condition: str
    # The row's own value, and whether it meets the condition.
    value: str
    yes: bool


@dataclass(frozen=True)
class TreePath:
    questions: list[Question]
    leaf: str


def tree_path(run: Run, nodes: Sequence[Row], visits: Sequence[Row]) -> TreePath:
    """`nodes` are a whole tree's, in order. `visits` are rows as the table row_paths has them."""
    questions = []
    for visit, following in zip(visits, visits[1:], strict=False):
        node = nodes[visit.node]
        subject = feature_subject(run, node.feature)
        if node.levels is None:
            asked = Condition(subject, at_most=node.threshold, missing=node.missing_left)
        else:
            levels = frozenset(node.levels)
            asked = Condition(
                subject, levels=levels, other=node.other_left, missing=node.missing_left
            )
        if visit.level is not None:
            value = run.label(node.feature, visit.level)
        elif visit.number is not None:
            value = subject.codes.get(visit.number) or subject.amount(visit.number)
        else:
            value = "a rare value" if visit.other else "missing"
        questions.append(Question(asked.words(), value, following.node == node.left_node))
    return TreePath(questions, _leaf(run, nodes[visits[-1].node]))


def _leaf(run: Run, leaf: Row) -> str:
    holds = f"The leaf holds {counted(leaf.samples, 'training row')}"
    if run.regression:
        scale = run.models[leaf.model].transform
        return f"{holds}, and its value is {trimmed(leaf.value[0], 4)}" + (
            f" on the {scale} scale." if scale else "."
        )
    shares = sorted(enumerate(leaf.value), key=lambda entry: -entry[1])
    return f"{holds}: {listed([f'{share:.3f} {run.class_name(k)}' for k, share in shares])}."
