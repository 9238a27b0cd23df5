"""Each row's reasons: the columns that raise its prediction most, in plain words."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from woodduck import sqltext
from woodduck.arrays import Array, Floats, Integers
from woodduck.prediction.crediting import Credit
from woodduck.prediction.predictor import Predictor
from woodduck.prediction.scoring import TYPED, in_threads, row_batches, typed_rows
from woodduck.prediction.words import leading_words
from woodduck.sources import NewRows
from woodduck.sources.names import key
from woodduck.sqltext import identifier, literal
from woodduck.warehouse import Database
from woodduck.warehouse.types import blanking, family_of

# One row per row that has its reasons: a struct of its number, `place`, and a list, `texts`.
REASONS = "memory.main.woodduck_reasons"
# A push below this share of a row's total is left over from rounding.
_NOISE = 1e-9
# Enough training rows to settle a column's quartiles.
_QUARTILE_ROWS = 20_000
# Longer values are cut, so that a reason fits a cell.
_LONGEST_VALUE = 60


def store_reasons(predictor: Predictor, rows: NewRows, count: int, only: str | None) -> None:
    """Fill REASONS in the order of the rows. `only` is a table of the `_row` that are wanted."""
    db = predictor.db
    predictor, typed, _ = typed_rows(predictor, rows)
    if only and not predictor.whole_batch:
        db.run(f"delete from {TYPED} where _row not in (from {only})")
    credit = Credit.of(predictor)
    count = min(count, len(credit.names))
    phrases = [*_phrases(credit, rows), "null"]
    db.run(f"create or replace table {REASONS} (_row struct(place bigint, texts varchar[]))")
    for batch in row_batches(predictor, typed):
        features = predictor.features(batch, only=only)
        picked = _picked(credit, features, count)
        texts = [_choice(phrases, picked, f"reason_{place}") for place in range(count)]
        tables = {"given": rows.relation, "typed": batch, "features": features}
        query = sqltext.load("predict/reasons", texts=", ".join(texts), **tables)
        with db.registered("picked", picked):
            db.run(f"insert into {REASONS} {query}")
    db.run(f"drop table {TYPED}")


def _choice(phrases: Sequence[str], picked: dict[str, Array], reason: str) -> str:
    """Only the phrases that are used, as a long query is slow to plan. The last stands for none."""
    cases = (f"when {place} then {phrases[place]}" for place in np.unique(picked[reason]))
    return f"case picked.{reason} {' '.join(cases)} end"


def _picked(credit: Credit, features: str, count: int) -> dict[str, Array]:
    """Each row's number, the place of each of its reasons, and the words of each of its texts."""
    db, matrix = credit.predictor.db, credit.predictor.encoded(features)
    picked = db.arrays(f"select _row from {features} order by _row")
    leading = np.vstack(in_threads(db, partial(_leading, credit, count), matrix))
    picked |= {f"reason_{place}": own.copy() for place, own in enumerate(leading.T)}
    texts = db.values("select name from columns where role = 'text'")
    if places := [place for place, name in enumerate(credit.names) if name in texts]:
        words = leading_words(db, features, credit.classes(matrix))
        for place in places:
            found = (words.get((row, credit.names[place]), {}) for row in range(len(matrix)))
            picked[f"words_{place}"] = np.array(["|".join(w.get(True, ())) for w in found], object)
    return picked


def _leading(credit: Credit, count: int, matrix: Floats) -> Integers:
    """For each row, the places of the names that raise it most; -1 where there are no more."""
    found, pushes = credit.contributions(matrix, credit.classes(matrix))
    least = _NOISE * (np.abs(found.base) + np.abs(pushes).sum(axis=1))
    order = np.argsort(-pushes, axis=1, kind="stable")[:, :count]
    return np.where(np.take_along_axis(pushes, order, axis=1) > least[:, None], order, -1)


def _phrases(credit: Credit, rows: NewRows) -> Iterator[str]:
    """SQL for what each name says of a row, over the tables of `predict/reasons`."""
    db = credit.predictor.db
    features = {name: feature for feature, name in credit.looked_up.items()}
    given, types = {key(name): name for name in rows.columns}, db.column_types(rows.relation)
    for place, name in enumerate(credit.names):
        if name in features:
            yield _of_feature(db, name, features[name])
        else:
            column = given[key(name)]
            written = _text(f"given.{identifier(column)}", types[column])
            yield _of_column(db, name, written, f"picked.words_{place}")


def _of_column(db: Database, name: str, written: str, words: str) -> str:
    """The value is quoted as the input has it, so that its unit and its spelling are the user's."""
    [(kind, role, codes)] = db.rows(
        "select type, role, sentinels from columns where name = $name", name=name
    )
    value = f"own.{identifier(name)}"
    size = _size(db, "source", name, value, codes or ()) if role == "number" else "''"
    shown = _labelled(db, name, _text(value, kind), f"{_clipped(written)} || {size}")
    said = (
        _of_words(name, written, words)
        if role == "text"
        else f"{literal(f'{name} is ')} || {shown}"
    )
    return (
        f"case when coalesce({written}, '') = '' then {literal(f'{name} is blank')} "
        f"when {value} is null then {literal(f'{name} has no usable value')} else {said} end"
    )


def _of_words(name: str, written: str, words: str) -> str:
    """Several columns may be read as one text, so a word is named only where it stands."""
    text = rf"regexp_replace(lower({written}), '\s', '', 'g')"
    own = f"[w for w in string_split({words}, '|') if contains({text}, replace(w, ' ', ''))]"
    listed = f"nullif(array_to_string({own}, '”, “'), '')"
    named = f"{literal(f'{name} has “')} || {listed} || '”'"
    return f"coalesce({named}, {literal(f'the wording of {name}')})"


def _of_feature(db: Database, name: str, feature: str) -> str:
    kind = db.value("select type from feature_columns where feature = $name", name=feature)
    value = f"made.{identifier(feature)}"
    shown = _clipped(_text(value, kind))
    if family_of(kind) == "number":
        number = f"{value}::double"
        short = f"if(abs({number}) < 1, printf('%.3g', {number})::double, round({number}, 2))"
        # That none is few goes without saying.
        size = f"if({value} = 0, '', {_size(db, 'features', feature, value, ())})"
        shown = f"case when isfinite({number}) then {_text(short, 'DOUBLE')} || {size} end"
    shown = _labelled(db, feature, _text(value, kind), shown)
    return f"{literal(f'{name}: ')} || coalesce({shown}, 'none')"


def _text(value: str, kind: str) -> str:
    """SQL for a value as text, without an ending that says nothing."""
    if kind in ("DOUBLE", "FLOAT"):
        return rf"regexp_replace({value}::varchar, '\.0$', '')"
    if family_of(kind) == "date":
        return f"regexp_replace({value}::varchar, ' 00:00:00$', '')"
    return f"trim({value}::varchar)"


def _clipped(text: str) -> str:
    return f"if(length({text}) > {_LONGEST_VALUE}, left({text}, {_LONGEST_VALUE}) || '…', {text})"


def _labelled(db: Database, name: str, text: str, otherwise: str) -> str:
    query = "select value, label from value_labels where lower(name) = lower($name)"
    cases = [
        f"when {literal(value.removesuffix('.0'))} then {literal(label)}"
        for value, label in db.rows(query, name=name)
    ]
    return f"case {text} {' '.join(cases)} else {otherwise} end" if cases else otherwise


def _size(db: Database, table: str, name: str, value: str, codes: Sequence[float]) -> str:
    """SQL that says if a number is in the lowest or the highest quarter of the training rows."""
    if family_of(db.column_types(table)[name]) != "number":
        return "''"
    step = 1 + db.value(f"select count(*) from {table}") // _QUARTILE_ROWS
    number = blanking(f"{identifier(name)}::double", codes)
    [(quartiles, different)] = db.rows(
        f"select quantile_disc(x, [0.25, 0.5, 0.75]), count(distinct x) from (select {number} as x "
        f"from {table} where hash(_row) % {step} = 0) where isfinite(x)"
    )
    # A flag is neither low nor high.
    if different <= 2:
        return "''"
    low, middle, high = (f"'{quartile!r}'::double" for quartile in quartiles)
    number = blanking(f"{value}::double", codes)
    return (
        f"case when {number} = {middle} then '' when {number} <= {low} then ' (low)' "
        f"when {number} >= {high} then ' (high)' else '' end"
    )
