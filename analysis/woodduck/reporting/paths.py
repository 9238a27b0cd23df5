"""One row's way down a tree, in words."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from woodduck.reporting.conditions import branches
from woodduck.reporting.run import Row, Run
from woodduck.wording.formats import trimmed
from woodduck.wording.prose import counted, listed


@dataclass(frozen=True)
class Question:
    condition: str
    # The row's own value, and whether it meets the condition.
    value: str
    answer: str


@dataclass(frozen=True)
class TreePath:
    questions: list[Question]
    leaf: str


def tree_path(run: Run, stops: Sequence[Row]) -> TreePath:
    """Each stop has the columns of its node in tree_nodes, and of the row in row_paths."""
    questions = []
    for stop, following in pairwise(stops):
        asked, _ = branches(run, stop)
        if stop.level is not None:
            # The row was asked for by name, so its own value shows. Other rows' don't.
            value = run.own_label(stop.feature, stop.level)
        elif stop.number is not None:
            value = asked.subject.codes.get(stop.number) or asked.subject.amount(stop.number)
        else:
            value = "a rare value" if stop.other else asked.subject.blank
        answer = "Yes" if following.node == stop.left_node else "No"
        questions.append(Question(asked.words(), value, answer))
    return TreePath(questions, _leaf(run, stops[-1]))


def _leaf(run: Run, leaf: Row) -> str:
    holds = f"The leaf holds {counted(leaf.samples, 'training row')}"
    if run.regression:
        scale = run.models[leaf.model].transform
        return f"{holds}, and its value is {trimmed(leaf.value[0], 4)}" + (
            f" on the {scale} scale." if scale else "."
        )
    shares = sorted(enumerate(leaf.value), key=lambda entry: -entry[1])
    return f"{holds}: {listed([f'{share:.3f} {run.class_name(k)}' for k, share in shares])}."
