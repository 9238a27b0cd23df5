"""Write a study's SQL from what is known about each column."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from woodduck import sqltext
from woodduck.features.naming import Names
from woodduck.features.specs import FeatureSpec, Kind
from woodduck.sqltext import literal
from woodduck.sqltext import readable_identifier as quoted
from woodduck.warehouse import documented_tables
from woodduck.warehouse.types import blanking, is_one_of, spelled, spelled_together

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
    # Second readings: a number as a category too, and text such as "1248 CC" as a number too.
    also_level: bool = False
    unit: str | None = None
    # Codes far outside the other numbers. Each is blanked, and gets a flag.
    sentinels: tuple[float, ...] = ()


@dataclass(frozen=True)
class Discovery:
    """A feature that combines two columns. With `group_gap`, `right` names the groups."""

    operation: Literal["minus", "plus", "per", "times", "group_gap", "group_mean"]
    left: str
    right: str
    gain: float = field(default=0.0, compare=False)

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
    specs: dict[str, FeatureSpec] = field(default_factory=dict)
    discovered: dict[str, Discovery] = field(default_factory=dict)


def words_of(column: str) -> str:
    """SQL for a text in lower case, with a space on both sides of every word."""
    spaces = literal(" " * len(_PUNCTUATION))
    return f"' ' || translate(lower({quoted(column)}), {literal(_PUNCTUATION)}, {spaces}) || ' '"


def quantity_of(column: str, unit: str) -> str:
    """SQL for the number that a text opens with, or NULL unless `unit`, a word, follows it."""
    pattern = literal(f"^([0-9.]+) ?{unit}[^A-Za-z]")
    digits = f"regexp_extract(replace({quoted(column)}, ',', '') || ' ', {pattern}, 1)"
    return f"try_cast({digits} as double)"


def generate(
    treatments: Sequence[Treatment],
    discoveries: Sequence[Discovery],
    outcome: Outcome,
    *,
    columns: Sequence[str],
) -> Generated:
    """`columns` gives the order in which the SQL lists them; nothing else depends on it."""
    return _Writer(outcome, columns).write(treatments, discoveries)


def _comment(text: str) -> str:
    # A line break in a column's name must not end the comment.
    return " ".join(text.split())


class _Writer:
    def __init__(self, outcome: Outcome, columns: Sequence[str]) -> None:
        self._outcome = outcome
        self._columns = columns
        self._sentinels: dict[str, tuple[float, ...]] = {}
        self._names = Names(["_row", *columns, *(table.name for table in documented_tables())])
        self._generated = Generated()
        self._joins: list[str] = []
        self._helpers: list[str] = []
        self._means: dict[tuple[str, str], str] = {}

    def write(self, treatments: Sequence[Treatment], discoveries: Sequence[Discovery]) -> Generated:
        self._sentinels = {treatment.column: treatment.sentinels for treatment in treatments}
        made = {treatment.column: list(self._items(treatment)) for treatment in treatments}
        items = ["_row", *(item for name in self._columns for item in made.get(name, ()))]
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

    def _new(self, kind: Kind, column: str, *words: str, argument: str | None = None) -> str:
        """Name a feature of one column, record what it is, and return the name as SQL."""
        name = self._names.new(column, *words)
        self._generated.specs[name] = FeatureSpec(kind, (column,), argument)
        return quoted(name)

    def _items(self, treatment: Treatment) -> Iterator[str]:
        name, column = treatment.column, quoted(treatment.column)
        if treatment.sentinels:
            yield from self._without_sentinels(name)
        elif treatment.itself:
            self._generated.specs[name] = FeatureSpec("column", (name,))
            yield column if treatment.itself == "as_is" else f"{column}::varchar as {column}"
        if treatment.also_level:
            yield f"{column}::varchar as {self._new('level', name, 'level')}"
        if unit := treatment.unit:
            yield f"{quantity_of(name, unit)} as {self._new('quantity', name, unit, argument=unit)}"
        if treatment.flag_missing:
            yield f"{column} is null as {self._new('missing', name, 'missing')}"
        for part in treatment.date_parts:
            feature = self._new("date_part", name, part, argument=part)
            yield f"{DATE_PARTS[part].format(column)} as {feature}"
        if treatment.encode:
            yield from self._encoded(name)
        if treatment.words is not None:
            yield from self._from_text(name, treatment.words)

    def _amount(self, name: str) -> str:
        return blanking(quoted(name), self._sentinels.get(name, ()))

    def _without_sentinels(self, name: str) -> Iterator[str]:
        codes = self._sentinels[name]
        for code in codes:
            digits = spelled(code)
            flag = self._new("sentinel", name, "is", digits.replace("-", "minus "), argument=digits)
            yield f"{is_one_of(quoted(name), [code])} as {flag}"
        self._generated.specs[name] = FeatureSpec("column", (name,), spelled_together(codes))
        yield f"{self._amount(name)} as {quoted(name)}"

    def _from_text(self, name: str, words: Sequence[str]) -> Iterator[str]:
        yield f"length({quoted(name)}) as {self._new('length', name, 'length')}"
        if not words:
            return
        spaced = quoted(self._names.new(name, "words"))
        self._helpers.append(f"{words_of(name)} as {spaced}")
        for word in words:
            feature = self._new("word", name, "has", word, argument=word)
            yield f"strpos({spaced}, {literal(f' {word} ')}) > 0 as {feature}"

    def _encoded(self, name: str) -> Iterator[str]:
        outcome, target = self._outcome, quoted(self._outcome.target)
        if outcome.labels:
            values = {
                label: f"({target}::varchar = {literal(label)})::int" for label in outcome.labels
            }
        else:
            values = {"": f"ln(1 + greatest({target}, 0))" if outcome.logged else target}
        share = self._new("share", name, "share")
        effects = {
            self._new("effect", name, "effect", label, argument=label or None): sql
            for label, sql in values.items()
        }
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
        left, right = self._amount(found.left), self._amount(found.right)
        if found.operation in ("group_gap", "group_mean"):
            mean = self._group_mean(found.left, found.right)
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
        sources = (found.left, found.right)
        self._generated.specs[name] = FeatureSpec("discovered", sources, found.description)
        return (
            f"-- Found by search: it removed {found.gain:.1%} of the remaining error.\n    {item}"
        )

    def _group_mean(self, value: str, key: str) -> str:
        """Learn a mean by group, once for all the features that use it, and return its name."""
        if (value, key) not in self._means:
            mean = self._means[value, key] = self._names.new("mean", value, "by", key)
            self._learn(
                key,
                (value, "by", key),
                "features/group_mean",
                value=self._amount(value),
                value_name=_comment(value),
                mean=quoted(mean),
            )
        return self._means[value, key]

    def _learn(self, key: str, words: Sequence[str], template: str, **fragments: str) -> None:
        step = self._names.new(*words)
        sql = sqltext.load(template, key=quoted(key), key_name=_comment(key), **fragments)
        self._generated.steps[step] = sql + "\n"
        self._joins.append(f"left join {quoted(step)} using ({quoted(key)})")
