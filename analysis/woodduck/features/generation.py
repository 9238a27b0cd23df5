"""Write a study's SQL from what is known about each column."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from woodduck import sqltext
from woodduck.features.naming import Names
from woodduck.sqltext import literal
from woodduck.sqltext import readable_identifier as quoted
from woodduck.warehouse import documented_tables

_PUNCTUATION = '.,;:!?()[]"/'
DATE_PARTS = {
    "year": "year({})",
    "month": "month({})",
    "day": "day({})",
    "weekday": "isodow({})",
    "hour": "hour({})",
    "minute": "minute({})",
}


@dataclass(frozen=True)
class Treatment:
    """How one input column becomes features."""

    column: str
    # Whether the column itself is a feature, and as what.
    itself: Literal["as_is", "as_text"] | None = "as_is"
    flag_missing: bool = False
    date_parts: tuple[str, ...] = ()
    # Learn how common each level is, and how its target differs.
    encode: bool = False
    # Set for text, even if no word is worth a feature.
    words: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Discovery:
    """A feature that combines two columns. With `group_gap`, `right` names the groups."""

    operation: Literal["minus", "plus", "per", "times", "group_gap", "group_mean"]
    left: str
    right: str
    gain: float = 0.0

    @property
    def description(self) -> str:
        return {
            "minus": "{0} - {1}",
            "plus": "{0} + {1}",
            "per": "{0} / {1}",
            "times": "{0} × {1}",
            "group_gap": "{0} less its mean for the same {1}",
            "group_mean": "the mean {0} for the same {1}",
        }[self.operation].format(self.left, self.right)


@dataclass(frozen=True)
class Outcome:
    """What encodings learn from."""

    target: str
    weight: str | None = None
    logged: bool = False
    # The classes whose shares are learned; none for regression.
    labels: tuple[str, ...] = ()


@dataclass
class Generated:
    steps: dict[str, str] = field(default_factory=dict)
    discovered: dict[str, Discovery] = field(default_factory=dict)


def words_of(column: str) -> str:
    """SQL for a text in lower case, with a space on both sides of every word."""
    spaces = literal(" " * len(_PUNCTUATION))
    return f"' ' || translate(lower({quoted(column)}), {literal(_PUNCTUATION)}, {spaces}) || ' '"


def generate(
    treatments: Sequence[Treatment],
    discoveries: Sequence[Discovery],
    outcome: Outcome,
    *,
    columns: Sequence[str],
) -> Generated:
    return _Writer(outcome, columns).write(treatments, discoveries)


def _comment(text: str) -> str:
    # A line break in a column's name must not end the comment.
    return " ".join(text.split())


class _Writer:
    def __init__(self, outcome: Outcome, columns: Sequence[str]) -> None:
        self._outcome = outcome
        self._names = Names(["_row", *columns, *(table.name for table in documented_tables())])
        self._generated = Generated()
        self._joins: list[str] = []
        self._helpers: list[str] = []

    def write(self, treatments: Sequence[Treatment], discoveries: Sequence[Discovery]) -> Generated:
        items = ["_row", *(item for treatment in treatments for item in self._items(treatment))]
        items += [self._discovered(discovery) for discovery in discoveries]
        lines = ["-- One row per input row: the columns that models read."]
        rows = "source"
        if self._helpers:
            rows = "with_words"
            helpers = ",\n        ".join(["*", *self._helpers])
            lines.append(f"with {rows} as (\n    select\n        {helpers}\n    from source\n)\n")
        lines += ["select", "    " + ",\n    ".join(items), f"from {rows}", *self._joins, ""]
        self._generated.steps["features"] = "\n".join(lines)
        return self._generated

    def _named(self, expression: str, *words: str) -> str:
        return f"{expression} as {quoted(self._names.new(*words))}"

    def _items(self, treatment: Treatment) -> Iterator[str]:
        name, column = treatment.column, quoted(treatment.column)
        if treatment.itself:
            yield column if treatment.itself == "as_is" else f"{column}::varchar as {column}"
        if treatment.flag_missing:
            yield self._named(f"{column} is null", name, "missing")
        for part in treatment.date_parts:
            yield self._named(DATE_PARTS[part].format(column), name, part)
        if treatment.encode:
            yield from self._encoded(name)
        if treatment.words is not None:
            yield self._named(f"length({column})", name, "length")
        if treatment.words:
            spaced = quoted(self._names.new(name, "words"))
            self._helpers.append(f"{words_of(name)} as {spaced}")
            for word in treatment.words:
                yield self._named(
                    f"strpos({spaced}, {literal(f' {word} ')}) > 0", name, "has", word
                )

    def _encoded(self, name: str) -> Iterator[str]:
        outcome, target = self._outcome, quoted(self._outcome.target)
        if outcome.labels:
            values = {
                label: f"({target}::varchar = {literal(label)})::int" for label in outcome.labels
            }
        else:
            values = {"": f"ln(1 + greatest({target}, 0))" if outcome.logged else target}
        share = quoted(self._names.new(name, "share"))
        effects = {quoted(self._names.new(name, "effect", key)): sql for key, sql in values.items()}
        weight = quoted(outcome.weight or "")
        weight = f"{weight} / avg({weight}) over ()" if outcome.weight else "1"
        self._learn(
            name,
            ("by", name),
            "features/level_effects",
            share=share,
            weight=weight,
            gaps=",\n        ".join(
                f"{value} - avg({value}) over () as {effect}" for effect, value in effects.items()
            ),
            effects=",\n    ".join(
                f"sum(weight * {effect}) / (sum(weight) + 10) as {effect}" for effect in effects
            ),
            target=_comment(outcome.target),
        )
        yield from (f"coalesce({feature}, 0) as {feature}" for feature in (share, *effects))

    def _discovered(self, found: Discovery) -> str:
        left, right = quoted(found.left), quoted(found.right)
        if found.operation in ("group_gap", "group_mean"):
            mean = self._names.new("mean", found.left, "by", found.right)
            self._learn(
                found.right,
                (found.left, "by", found.right),
                "features/group_mean",
                value=left,
                value_name=_comment(found.left),
                mean=quoted(mean),
            )
            name, item = mean, quoted(mean)
            if found.operation == "group_gap":
                name = self._names.new(found.left, "above", found.right, "mean")
                item = f"{left} - {item} as {quoted(name)}"
        else:
            sign = {"minus": "-", "plus": "+", "times": "*", "per": "/"}[found.operation]
            right = f"nullif({right}, 0)" if found.operation == "per" else right
            name = self._names.new(found.left, found.operation, found.right)
            item = f"{left}::double {sign} {right} as {quoted(name)}"
        self._generated.discovered[name] = found
        return (
            f"-- Found by search: it removed {found.gain:.1%} of the remaining error.\n    {item}"
        )

    def _learn(self, key: str, words: Sequence[str], template: str, **fragments: str) -> None:
        step = self._names.new(*words)
        sql = sqltext.load(template, key=quoted(key), key_name=_comment(key), **fragments)
        self._generated.steps[step] = sql + "\n"
        self._joins.append(f"left join {quoted(step)} using ({quoted(key)})")
