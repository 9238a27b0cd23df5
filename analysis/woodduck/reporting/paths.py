"""One row's way down a tree, in words."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from woodduck.reporting.conditions import Condition, branch_to, branches
from woodduck.reporting.rows import NodeRow
from woodduck.reporting.run import RunFacts
from woodduck.wording.formats import trimmed
from woodduck.wording.prose import counted, listed


class Stop(NamedTuple):
    """A node on a row's way, and the row's value of the feature that it asks about."""

    at: NodeRow
    number: float | None
    level: str | None
    other: bool


class Question(NamedTuple):
    condition: str
    # The row's own value, and whether it meets the condition or else which branch it takes.
    value: str
    answer: str
    # All of that as one sentence.
    line: str


def tree_path(run: RunFacts, stops: Sequence[Stop]) -> tuple[list[Question], str]:
    """Return the questions that the row met, and a sentence about its leaf."""
    questions = []
    for stop, following in pairwise(stops):
        feature, yes_or_no = stop.at.feature, following.at.takes_missing is None
        asked = branches(run, stop.at)[0] if yes_or_no else branch_to(run, feature, following.at)
        if stop.level is not None:
            # The row was asked for by name, so its own value shows. Other rows' don't.
            value = run.own_label(feature, stop.level)
        elif stop.number is not None:
            value = asked.subject.codes.get(stop.number) or asked.subject.amount(stop.number)
        else:
            value = "a rare value" if stop.other else asked.subject.blank
        if yes_or_no:
            words, answer = asked.words(), "Yes" if following.at.node == stop.at.left_node else "No"
            line = f"{words}? {answer}: {value}."
        else:
            words, answer = asked.subject.name, asked.answer()
            line = f"{words}? It is {value}, which takes the branch “{answer}”"
            if not _is_named(stop, asked):
                answer, line = f"{answer} (no branch names it)", f"{line}, as no branch names it"
            line += "."
        questions.append(Question(words, value, answer, line))
    return questions, _leaf(run, stops[-1].at)


def _is_named(stop: Stop, branch: Condition) -> bool:
    if stop.level is not None:
        return stop.level in (branch.levels or ())
    if stop.number is not None:
        return True
    return branch.other if stop.other else branch.subject.has_missing


def _leaf(run: RunFacts, leaf: NodeRow) -> str:
    holds = f"The leaf holds {counted(leaf.samples, 'training row')}"
    if not run.task.classifies:
        scale = run.models[leaf.model].transform
        return f"{holds}, and its value is {trimmed(leaf.value[0], 4)}" + (
            f" on the {scale} scale." if scale else "."
        )
    shares = sorted(enumerate(leaf.value), key=lambda entry: -entry[1])
    return f"{holds}: {listed([f'{share:.3f} {run.class_name(k)}' for k, share in shares])}."
