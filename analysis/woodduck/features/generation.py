"""Write a study's SQL from what is known about each column."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

from woodduck import sqltext
from woodduck.columns.column import SECONDS_A_DAY
from woodduck.features.specs import FeatureSpec, Kind
from woodduck.features.text.scoring import UNSPACED
from woodduck.sqltext import literal
from woodduck.sqltext import readable_identifier as quoted
from woodduck.warehouse import documented_tables
from woodduck.warehouse.types import blanking, is_one_of, spelled, spelled_together
from woodduck.wording.prose import listed

_PUNCTUATION = '.,;:!?()[]"/'
_LONGEST_WORD = 24
# A target encoding is shrunk as if each level had this many more rows, of the usual target.
_PRIOR_ROWS = 10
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
    # Add a frequency encoding and a target encoding.
    encode: bool = False
    # Set for text, even if no word is worth a feature.
    words: tuple[str, ...] | None = None
    # Whether it is scored by all its words.
    scored: bool = False
    # Second readings: a number as a category too, and text such as "1248 CC" as a number too.
    also_level: bool = False
    unit: str | None = None
    # Codes far outside the other numbers. Each is blanked, and gets a flag.
    sentinels: tuple[float, ...] = ()
    # For a date: the column of the row's moment, to count the days up to.
    until: str | None = None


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


@dataclass
class Joined:
    """Steps with a row for each `_row`, and the features that features.sql takes from them."""

    # The names of the related tables, which no step may take.
    tables: tuple[str, ...] = ()
    steps: dict[str, str] = field(default_factory=dict)
    items: list[str] = field(default_factory=list)
    specs: dict[str, FeatureSpec] = field(default_factory=dict)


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
    outcomes: Sequence[Outcome],
    *,
    columns: Sequence[str],
    joined: Joined | None = None,
) -> Generated:
    """`columns` gives the order in which the SQL lists them; nothing else depends on it."""
    return _Writer(outcomes, columns, joined or Joined()).write(treatments, discoveries)


def comment_text(text: str) -> str:
    # A line break in a column's name must not end the comment.
    return " ".join(text.split())


class _Writer:
    def __init__(self, outcomes: Sequence[Outcome], columns: Sequence[str], joined: Joined) -> None:
        self._outcomes = outcomes
        self._columns = columns
        self._sentinels: dict[str, tuple[float, ...]] = {}
        tables = [table.name for table in documented_tables()]
        taken = ("_row", *columns, *tables, *joined.steps, *joined.specs, *joined.tables)
        self._name = partial(new_name, {name.lower() for name in taken})
        self._generated = Generated(dict(joined.steps), dict(joined.specs))
        self._joined_items = joined.items
        self._joins = [f"left join {quoted(step)} using (_row)" for step in joined.steps]
        self._helpers: list[str] = []
        self._means: dict[tuple[str, str], str] = {}

    def write(self, treatments: Sequence[Treatment], discoveries: Sequence[Discovery]) -> Generated:
        self._sentinels = {treatment.column: treatment.sentinels for treatment in treatments}
        made = {treatment.column: list(self._items(treatment)) for treatment in treatments}
        items = ["_row", *(item for name in self._columns for item in made.get(name, ()))]
        items += [self._discovered(discovery) for discovery in discoveries]
        items += self._joined_items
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
        name = self._name(column, *words)
        self._generated.specs[name] = FeatureSpec(kind, (column,), argument)
        return quoted(name)

    def _items(self, treatment: Treatment) -> Iterator[str]:
        name, column = treatment.column, quoted(treatment.column)
        yield from self._itself(treatment)
        if treatment.also_level:
            yield f"{column}::varchar as {self._new('level', name, 'level')}"
        if unit := treatment.unit:
            yield f"{quantity_of(name, unit)} as {self._new('quantity', name, unit, argument=unit)}"
        if treatment.flag_missing:
            yield f"{column} is null as {self._new('missing', name, 'missing')}"
        for part in treatment.date_parts:
            feature = self._new("date_part", name, part, argument=part)
            yield f"{DATE_PARTS[part].format(column)} as {feature}"
        if treatment.until:
            yield self._elapsed(name, treatment.until)
        if treatment.encode:
            yield from self._encoded(name)
        if treatment.words is not None:
            yield from self._from_text(name, treatment.words, treatment.scored)

    def _elapsed(self, name: str, moment: str) -> str:
        feature = self._name("days_since", name)
        self._generated.specs[feature] = FeatureSpec("elapsed", (name,), moment)
        seconds = f"epoch({quoted(moment)}::timestamp) - epoch({quoted(name)}::timestamp)"
        return f"({seconds}) / {SECONDS_A_DAY} as {quoted(feature)}"

    def _amount(self, name: str) -> str:
        return blanking(quoted(name), self._sentinels.get(name, ()))

    def _itself(self, treatment: Treatment) -> Iterator[str]:
        name, column, codes = treatment.column, quoted(treatment.column), treatment.sentinels
        for code in codes:
            digits = spelled(code)
            flag = self._new("sentinel", name, "is", digits.replace("-", "minus "), argument=digits)
            yield f"{is_one_of(column, [code])} as {flag}"
        if codes:
            self._generated.specs[name] = FeatureSpec("column", (name,), spelled_together(codes))
            yield f"{self._amount(name)} as {column}"
        elif treatment.itself:
            self._generated.specs[name] = FeatureSpec("column", (name,))
            yield column if treatment.itself == "as_is" else f"{column}::varchar as {column}"

    def _from_text(self, name: str, words: Sequence[str], scored: bool) -> Iterator[str]:
        yield f"length({quoted(name)}) as {self._new('length', name, 'length')}"
        if scored:
            note = "-- A list of text is scored by all its words."
            yield f"{note}\n    [{quoted(name)}] as {self._new('text', name, 'words')}"
        if not words:
            return
        spaced = quoted(self._name(name, "words"))
        self._helpers.append(f"{words_of(name)} as {spaced}")
        for word in words:
            feature = self._new("word", name, "has", word, argument=word)
            sought = word if UNSPACED.fullmatch(word) else f" {word} "
            yield f"strpos({spaced}, {literal(sought)}) > 0 as {feature}"

    def _effects(self, name: str, outcome: Outcome) -> Iterator[tuple[str, str]]:
        """Yield each feature of a target encoding, and SQL for what it is the mean of."""
        target, is_alone = quoted(outcome.target), len(self._outcomes) == 1
        values = {k: f"({target}::varchar = {literal(k)})::int" for k in outcome.labels}
        logged = f"ln(1 + greatest({target}, 0))"
        logged = logged if is_alone else f"if({target} is null, null, {logged})"
        for label, sql in (values or {"": logged if outcome.logged else target}).items():
            own = "" if is_alone else outcome.target
            feature = self._name(name, "effect", own, label)
            words = f"the usual effect of this {name} on {own}" if own else None
            words = f"{words} being “{label}”" if words and label else words
            self._generated.specs[feature] = FeatureSpec("effect", (name,), label or None, words)
            yield quoted(feature), sql

    def _encoded(self, name: str) -> Iterator[str]:
        share, outcomes = self._new("share", name, "share"), self._outcomes
        effects = dict(effect for outcome in outcomes for effect in self._effects(name, outcome))
        weight = quoted(outcomes[0].weight or "")
        weight = f"{weight} / avg({weight}) over ()" if outcomes[0].weight else "1"
        gaps = (f"{value} - avg({value}) over () as {effect}" for effect, value in effects.items())
        # A row may lack one of several targets.
        rows = {
            e: f"sum(weight) filter ({e} notnull)" if outcomes[1:] else "sum(weight)"
            for e in effects
        }
        shrunk = (f"sum(weight * {e}) / ({rows[e]} + {_PRIOR_ROWS}) as {e}" for e in effects)
        targets = listed([outcome.target for outcome in outcomes])
        slots = {"gaps": ",\n        ".join(gaps), "effects": ",\n    ".join(shrunk)}
        slots |= {"share": share, "weight": weight, "target": comment_text(targets)}
        self._learn(name, ("by", name), "features/level_effects", **slots)
        yield from (f"coalesce({feature}, 0) as {feature}" for feature in (share, *effects))

    def _discovered(self, found: Discovery) -> str:
        left, right = self._amount(found.left), self._amount(found.right)
        if found.operation in ("group_gap", "group_mean"):
            mean = self._group_mean(found.left, found.right)
            name, item = mean, quoted(mean)
            if found.operation == "group_gap":
                name = self._name(found.left, "above", found.right, "mean")
                item = f"{left} - {item} as {quoted(name)}"
        else:
            sign = {"minus": "-", "plus": "+", "times": "*", "per": "/"}[found.operation]
            right = f"nullif({right}, 0)" if found.operation == "per" else right
            name = self._name(found.left, found.operation, found.right)
            item = f"{left}::double {sign} {right} as {quoted(name)}"
        self._generated.discovered[name] = found
        sources = (found.left, found.right)
        self._generated.specs[name] = FeatureSpec("discovered", sources, found.description)
        note = f"-- Found by search: it removed {found.gain:.1%} of the remaining error."
        return f"{note}\n    {item}"

    def _group_mean(self, value: str, key: str) -> str:
        """Learn a mean by group, once for all the features that use it, and return its name."""
        if (value, key) not in self._means:
            mean = self._means[value, key] = self._name("mean", value, "by", key)
            slots = {"value": self._amount(value), "value_name": comment_text(value)}
            self._learn(key, (value, "by", key), "features/group_mean", mean=quoted(mean), **slots)
        return self._means[value, key]

    def _learn(self, key: str, words: Sequence[str], template: str, **fragments: str) -> None:
        step = self._name(*words)
        sql = sqltext.load(template, key=quoted(key), key_name=comment_text(key), **fragments)
        self._generated.steps[step] = sql + "\n"
        self._joins.append(f"left join {quoted(step)} using ({quoted(key)})")


def new_name(taken: set[str], *words: str) -> str:
    """A plain name for a feature or a step, which differs from all those taken."""
    plain = (re.sub(r"[\W_]+", "_", w).strip("_")[:_LONGEST_WORD].rstrip("_") for w in words)
    stem = "_".join(filter(None, plain)).lower() or "feature"
    name, number = stem, 1
    while name in taken:
        number += 1
        name = f"{stem}_{number}"
    taken.add(name)
    return name
