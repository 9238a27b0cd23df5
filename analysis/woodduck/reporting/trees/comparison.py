"""What differs between the trees of two or more algorithms."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from woodduck.reporting.blocks import Block, Cell, DataTable, figures, words
from woodduck.reporting.conditions import asked_about
from woodduck.reporting.run import RunFacts
from woodduck.reporting.trees.nodes import Tree
from woodduck.sqltext import literal
from woodduck.wording.formats import BLANK, count
from woodduck.wording.prose import listed, together


class _Asked(NamedTuple):
    model: str
    feature: str


def side_by_side(run: RunFacts, trees: Sequence[Tree]) -> Iterator[Block]:
    """`trees` holds one of each algorithm."""
    if len(trees) < 2:
        return
    models = ", ".join(literal(tree.model.model) for tree in trees)
    result, show = run.query(_Asked, "tree_questions", models=models), run.format()
    asked = {
        tree.algorithm: [row.feature for row in result.rows if row.model == tree.model.model]
        for tree in trees
    }

    def first(tree: Tree) -> str:
        feature = tree.root.stored.feature
        return asked_about(run, feature).name if feature else ""

    def scores(part: str) -> list[Cell]:
        found = (run.score(model=tree.model, part=part) for tree in trees)
        return [Cell(show(score.value), aside=score.span(show)) for score in found]

    asking = [tree for tree in trees if tree.depth]
    takeaway = together(
        *_first_questions(trees, first),
        *(f"{tree.algorithm} asks nothing." for tree in trees if not tree.depth),
        _extremes(asking, "leaves", lambda tree: tree.leaves),
        _extremes(asking, "answers to one question", lambda tree: tree.widest),
        *_own_features(run, asked),
        _scores(run, trees),
    )
    columns = [
        words("Algorithm", [Cell(tree.algorithm, tree.model.model) for tree in trees]),
        words("Asks first about", [first(tree) or BLANK for tree in trees]),
        figures("Most answers", [count(tree.widest) for tree in trees]),
        figures("Leaves", [count(tree.leaves) for tree in trees]),
        figures("Depth", [count(tree.depth) for tree in trees]),
        figures("Features", [count(len(own)) for own in asked.values()]),
        figures(f"Holdout {run.metric.title}", scores("holdout")),
    ]
    title = f"{listed(list(asked))} side by side"
    queries = [result.sql, *(tree.sql for tree in trees), run.scores_sql]
    yield DataTable(title, takeaway, columns, queries=queries, stacked=True)


def _first_questions(trees: Sequence[Tree], first: Callable[[Tree], str]) -> Iterator[str]:
    for name in dict.fromkeys(filter(None, map(first, trees))):
        who = [tree for tree in trees if first(tree) == name]
        answers = [count(tree.answers) for tree in who]
        ways = answers[0] if len(set(answers)) == 1 else f"respectively {listed(answers)}"
        yield (
            f"{listed([tree.algorithm for tree in who])} {'ask' if who[1:] else 'asks'} first "
            f"about {name}, with {ways} answers."
        )


def _extremes(trees: Sequence[Tree], what: str, size: Callable[[Tree], int]) -> str:
    least, most = min(map(size, trees), default=0), max(map(size, trees), default=0)

    def having(amount: int) -> list[str]:
        return [tree.algorithm for tree in trees if size(tree) == amount]

    if least == most:
        return ""
    return (
        f"{listed(having(most))} {'have' if having(most)[1:] else 'has'} the most {what} "
        f"({count(most)}), and {listed(having(least))} the fewest ({count(least)})."
    )


def _own_features(run: RunFacts, asked: dict[str, list[str]]) -> Iterator[str]:
    for algorithm, features in asked.items():
        others = {feature for name, own in asked.items() if name != algorithm for feature in own}
        # Two features may go by one name, as a column and the mark of its missing values do.
        shared = {asked_about(run, feature).name for feature in others}
        names = dict.fromkeys(asked_about(run, feature).name for feature in features)
        if only := [name for name in names if name not in shared]:
            yield f"Only {algorithm} asks about {listed(only, most=3)}."


def _scores(run: RunFacts, trees: Sequence[Tree]) -> str:
    best, *others = sorted(trees, key=lambda tree: run.loss(tree.model))
    score, show = run.score(model=best.model), run.format()
    if score.value is None or show(score.value) == show(run.score(model=others[0].model).value):
        return ""
    low, high = score.interval or (score.value, score.value)
    values = {tree.algorithm: run.score(model=tree.model).value for tree in others}
    near = [name for name, value in values.items() if value is not None and low <= value <= high]
    doubt = f", but its 95% interval also holds the score of {listed(near)}" if near else ""
    return f"Of these trees, {best.algorithm} has the best holdout {run.metric.title}{doubt}."
