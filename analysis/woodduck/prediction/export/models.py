"""A model as SQL, in stages: its inputs, its raw outputs, its predictions and the answers."""

import numpy as np

from woodduck.errors import WoodduckError
from woodduck.features.runner import OFFSETS
from woodduck.features.steps import FEATURES
from woodduck.features.text.scoring import stored_texts
from woodduck.models.inputs import EXPOSURE, FIRST_LEVEL, MISSING, OTHER, place_of
from woodduck.models.model import MISSING_NUMBER, Blend, Model, Terms, members
from woodduck.models.trees import LEAF
from woodduck.prediction.export import trees as tree_sql
from woodduck.prediction.export.dialect import DuckDB
from woodduck.prediction.export.text import cte, indented, number, select, total
from woodduck.prediction.export.words import score_tables
from woodduck.prediction.predictor import Classes, Predictor, Quantity
from woodduck.sqltext import identifier, literal, readable_identifier
from woodduck.tasks.scale import LARGEST_LOG, Transform
from woodduck.warehouse.types import number_sql


class ModelWriter:
    """`write` fills `ctes`, each of which reads the one before and keeps `_row`."""

    def __init__(self, predictor: Predictor, engine: DuckDB, prefix: str) -> None:
        self._predictor, self._engine, self._prefix = predictor, engine, prefix
        self._inputs = predictor.inputs
        self._columns = [
            engine.name(f"{prefix}level_{read.feature}" if read.on_request else read.feature)
            for read in self._inputs
        ]
        # What the raw outputs read besides the inputs: more columns, and walks through arrays.
        self._helpers: dict[str, str] = {}
        self._walks: list[tree_sql.ArrayWalk] = []
        self.ctes: list[str] = []
        # The latest table, and how many columns each stage has.
        self.last, self._widths = engine.name(FEATURES), [0]

    def write(self) -> dict[str, str]:
        """Return the SQL of each answer over the last stage, by its quoted name."""
        predictor, outcome, engine = self._predictor, self._predictor.outcome, self._engine
        fitted = members(predictor.models, predictor.name)
        models = {f"model_{place}": model for place, model in enumerate(fitted.values(), 1)}
        notes = [f"{key} is {name}" for key, name in zip(models, fitted, strict=True)]
        if isinstance(outcome, Quantity):
            models["error_size"] = outcome.error_size
            notes.append("error_size sets the width of the interval")
        outputs = self._raw_stages(models, f"Raw outputs: {'; '.join(notes)}.")
        self._softmax_stages({key: outputs[key] for key in models if models[key].link == "softmax"})
        names = self._predicted_stage(
            {key: _finish(key, models[key], outputs[key]) for key in models}
        )
        if engine.most_columns and (widest := max(self._widths)) > engine.most_columns:
            raise WoodduckError(
                f"This model needs {widest:,} columns in one SELECT, and {engine.title} allows "
                f"{engine.most_columns:,}. Export it for DuckDB, or fit it on fewer columns."
            )
        if isinstance(outcome, Classes):
            answers = self._class_answers(outcome, names)
        else:
            assert isinstance(outcome, Quantity)
            answers = _quantity_answers(outcome, names[0])
        outer = map(_answer_name, engine.outer_names(outcome.names).values())
        return dict(zip(outer, answers, strict=True))

    def _raw_stages(self, models: dict[str, Model], meaning: str) -> dict[str, list[str]]:
        """Return the columns that hold each model's raw outputs."""
        beside = score_tables(self._predictor.db, self._prefix)
        beside += [OFFSETS] if any(read.offset for read in self._inputs) else []
        joins = "".join(f"\ninner join {table} using (_row)" for table in beside)
        self._stage("inputs", "The features as the model reads them.", self._input_items(), joins)
        raws = {key: self._raw(key, model) for key, model in models.items()}
        self._stage("helpers", "What the trees need.", self._helpers, keep=True)
        self._stage(
            "walks",
            "Large sets of trees, held as arrays. Questions count up from 1, leaves down from -1.",
            {name: sql for walk in self._walks for name, sql in walk.items.items()},
            "".join(f"\n{walk.join}" for walk in self._walks),
            keep=True,
        )
        items = {name: sql for raw in raws.values() for name, sql in raw.items()}
        if (exposure := place_of(EXPOSURE, self._inputs)) is not None:
            items["exposure"] = self._columns[exposure]
        self._stage("raw", meaning, items)
        return {key: list(raw) for key, raw in raws.items()}

    def _predicted_stage(self, finished: dict[str, list[str]]) -> list[str]:
        others = {"error_size": finished.pop("error_size")[0]} if "error_size" in finished else {}
        whole, predicted = self._predictor.models[self._predictor.name], list(finished.values())
        values = _blend(whole, predicted) if isinstance(whole, Blend) else predicted[0]
        items = {f"predicted_{k}": value for k, value in enumerate(values)}
        meaning = "The prediction in the target's units, or probabilities."
        self._stage("predicted", meaning, items | others)
        return list(items)

    def _stage(
        self, name: str, meaning: str, items: dict[str, str], joins: str = "", *, keep: bool = False
    ) -> None:
        if keep and not items:
            return
        sql = select(f"{self.last}.*" if keep else "_row", items, self.last + joins)
        self.last = self._prefix + name
        self.ctes.append(cte(self.last, indented(sql), meaning, self._engine.materializes))
        self._widths.append(len(items) + (self._widths[-1] if keep else 1))

    def _input_items(self) -> dict[str, str]:
        types = self._predictor.db.column_types(FEATURES)
        items, scores = {}, {s for text in stored_texts(self._predictor.db) for s in text.scores}
        for read, column in zip(self._inputs, self._columns, strict=True):
            value = readable_identifier(read.feature)
            if read.feature in scores:
                value = f"{column}::float8"
            elif not read.offset:
                sql = value if read.is_category else number_sql(value, types[read.feature])
                value = self._engine.expression(sql, FEATURES)
            items[column] = value
        return items

    def _raw(self, key: str, model: Model) -> dict[str, str]:
        """Of two classes' probabilities, only the second is worked out."""
        count = len(model.intercept)
        outputs = [1] if count == 2 and model.link != "softmax" else list(range(count))
        sums = self._tree_sums(key, model, outputs)
        raws = {}
        for output in outputs:
            parts = [f"({number(model.intercept[output])})::float8"]
            if terms := model.terms:
                parts += [self._terms(terms, column, output) for column in np.unique(terms.input)]
            if output in sums:
                weight = f"{number(model.tree_weight)} * " if model.tree_weight != 1 else ""
                parts.append(f"{weight}(\n{indented(sums[output])}\n)")
            raws[f"{key}_{output}"] = total(parts)
        return raws

    def _tree_sums(self, key: str, model: Model, outputs: list[int]) -> dict[int, str]:
        if not (trees := model.trees):
            return {}
        most, name = self._engine.most_cases, self._prefix + key
        if max((trees.left != LEAF).sum(), len(trees.roots)) > most:
            vector = f"{self._prefix}vector"
            self._helpers[vector] = tree_sql.row_vector(self._inputs, self._columns)
            self._walks.append(self._engine.walk(trees, self._inputs, vector, name, outputs))
            return self._walks[-1].sums
        width = trees.value.shape[1]
        as_vectors = width > 1 and len(outputs) > 1
        leaf = self._engine.vector if as_vectors else lambda values: number(values[-1])
        cases = tree_sql.Cases(trees, self._inputs, self._columns, leaf)
        if as_vectors:
            leaves = {f"{name}_tree_{k}": cases.tree(root) for k, root in enumerate(trees.roots)}
            self._helpers |= leaves
            return {k: total([f"{leaf}[{k + 1}]" for leaf in leaves]) for k in outputs}
        roots = {k: trees.roots[trees.outputs + width - 1 == k] for k in outputs}
        return {k: total([cases.tree(root) for root in roots[k]]) for k in outputs}

    def _terms(self, terms: Terms, place: int, output: int) -> str:
        """What one input adds to one raw output of a linear model."""
        column, levels = self._columns[place], self._inputs[place].levels
        own = np.flatnonzero(terms.input == place)
        if levels is not None:
            by_code = dict(zip(terms.code[own], terms.coefficients[own, output], strict=True))
            tests = {MISSING: f"{column} is null"}
            tests |= {k: f"{column} = {literal(v)}" for k, v in enumerate(levels, FIRST_LEVEL)}
            cases = [f"when {sql} then {number(by_code.get(k, 0))}" for k, sql in tests.items()]
            return "\n    ".join(["case", *cases, f"else {number(by_code.get(OTHER, 0))}\nend"])
        parts = []
        for term in own:
            if terms.code[term] == MISSING_NUMBER:
                value = f"({column} is null)::integer"
            else:
                value = f"coalesce({column}, {number(terms.fill[term])})"
                for bound, limit in (("greatest", terms.low[term]), ("least", terms.high[term])):
                    value = f"{bound}({value}, {number(limit)})" if np.isfinite(limit) else value
            parts.append(f"{number(terms.coefficients[term, output])} * {value}")
        return " + ".join(parts)

    def _softmax_stages(self, outputs: dict[str, list[str]]) -> None:
        peaks = {f"{key}_peak": f"greatest({', '.join(raw)})" for key, raw in outputs.items()}
        self._stage("peaks", "The largest raw output, to keep exp() in range.", peaks, keep=True)
        totals = {
            f"{key}_total": total([_exp(f"{one} - {key}_peak") for one in raw])
            for key, raw in outputs.items()
        }
        self._stage("totals", "The sum of all classes' odds.", totals, keep=True)

    def _class_answers(self, outcome: Classes, shares: list[str]) -> list[str]:
        labels = list(map(literal, outcome.labels))
        if len(labels) == 2:
            shares = [f"1 - {shares[-1]}", shares[-1]]
        if outcome.threshold is not None:
            test = f"{shares[1]} >= {number(outcome.threshold)}"
            chosen = f"case when {test} then {labels[1]} else {labels[0]} end"
        else:
            cases = [f"when {p} then {label}" for p, label in zip(shares, labels, strict=True)]
            chosen = "\n    ".join([f"case greatest({', '.join(shares)})", *cases]) + "\nend"
        return [f"({chosen})::{self._engine.type(outcome.type)}", *shares]


def _answer_name(name: str) -> str:
    """PostgreSQL would put a bare name in lower case."""
    return readable_identifier(name) if name == name.lower() else identifier(name)


def _exp(raw: str) -> str:
    # PostgreSQL stops with an error where the result is too small for a double.
    return f"exp(greatest(least({raw}, {LARGEST_LOG:.0f}), -{LARGEST_LOG:.0f}))"


def _to_scale(value: str, transform: Transform) -> str:
    return f"ln(1 + greatest({value}, 0))" if transform else value


def _from_scale(value: str, transform: Transform) -> str:
    return f"({_exp(value)} - 1)" if transform else value


def _at_least(value: str, lowest: float | None) -> str:
    return value if lowest is None else f"greatest({value}, {number(lowest)})"


def _finish(key: str, model: Model, raw: list[str]) -> list[str]:
    """The twin of `Model.finish`."""
    if model.link == "logistic":
        return [f"1 / (1 + {_exp(f'-{raw[0]}')})"]
    if model.link == "softmax":
        shares = [f"{_exp(f'{one} - {key}_peak')} / {key}_total" for one in raw]
        return shares[1:] if len(shares) == 2 else shares
    values = [_from_scale(_exp(v) if model.link == "exp" else v, model.transform) for v in raw]
    if model.highest is not None:
        values = [f"least({value}, {number(model.highest)})" for value in values]
    rates = [_at_least(value, model.lowest) for value in values]
    return rates if model.exposure is None else [f"({rate}) * exposure" for rate in rates]


def _blend(blend: Blend, predicted: list[list[str]]) -> list[str]:
    terms = [
        [f"{number(weight)} * ({_to_scale(value, blend.transform)})" for value in values]
        for weight, values in zip(blend.weights.values(), predicted, strict=True)
    ]
    return [_from_scale(total(parts), blend.transform) for parts in zip(*terms, strict=True)]


def _quantity_answers(outcome: Quantity, predicted: str) -> list[str]:
    """The twin of `Interval.ends`."""
    interval, transform = outcome.interval, outcome.interval.transform
    centre = _to_scale(predicted, transform)
    scaled = (f"{centre} + {number(k)} * error_size" for k in (interval.low, interval.high))
    low, high = (_at_least(_from_scale(end, transform), interval.lowest) for end in scaled)
    ends = f"least({low}, {predicted})", f"greatest({high}, {predicted})"
    # A row with no exposure has no prediction, and these functions pass over a NULL.
    return [predicted, *(f"case when {predicted} is not null then {end} end" for end in ends)]
