"""Work out from names and values which table a related table joins, and on which columns."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product

from woodduck.columns.column import name_words
from woodduck.columns.identifiers import named_like_code
from woodduck.errors import WoodduckError
from woodduck.related.joins import BARELY, Join, Parent, join_setting
from woodduck.related.keys import Match, match_keys
from woodduck.related.tables import SOURCE, RelatedTable
from woodduck.sources.names import key
from woodduck.sqltext import identifier
from woodduck.warehouse import Database
from woodduck.warehouse.types import family_of
from woodduck.wording.prose import listed, singular

_KEY_WORDS = ("id", "key", "no", "nr", "num", "number", "code", "ref", "uuid")
# With no name to go by, one side must find most of its keys, and the other a fair part. Plain
# numbers overlap by chance, so they must do better.
_MOST, _FAIR_PART, _OF_PLAIN_NUMBERS, _FEWEST_KEYS = 0.8, 0.1, 0.5, 5


def find_join(
    db: Database, table: RelatedTable, parents: Sequence[Parent], *, by_values: bool
) -> Join | None:
    """Names come first. Only `by_values` are columns of unlike names tried."""
    search = _by_values if by_values else _by_names
    joins = [join for parent in parents for join in search(db, table, parent)]
    joins = [join for join in joins if join.is_sound]
    joins = [j for j in joins if not (j.is_a_guess or _is_incidental(j.match))] or joins
    # Rows with no date of their own need a parent that has one.
    dated = [j for j in joins if j.parent.is_timed and j.match.parent.is_unique and not table.dates]
    direct = [join for join in joins if join.parent.name == SOURCE]
    joins = dated or direct or [join for join in joins if join.match.parent.is_unique] or joins
    joins = [join for join in joins if max(join.match.shares) >= BARELY] or joins[:1]
    if len(joins) > 1:
        raise WoodduckError(_in_doubt(table, joins))
    return joins[0] if joins else None


def _in_doubt(table: RelatedTable, joins: Sequence[Join]) -> str:
    readings = [(join.parent, join.match.on) for join in joins]
    together = {own: theirs for _, on in readings for own, theirs in on.items()}
    if len({j.parent.name for j in joins}) == 1 and len({*together.values()}) == len(joins):
        readings.append((joins[0].parent, together))
    ways = [f"to {parent.title} with {join_setting(parent, on)}" for parent, on in readings]
    return (
        f"{table.name} could join {listed(ways, 'or')}. Put the right one under "
        f"[tables.{table.name}] in study.toml."
    )


def _stem(column: str, subject: str) -> str:
    """customer_id, CustomerID, customer and the id of customers are all one thing."""
    words = name_words(column)
    stem = "".join(word for word in words if word not in _KEY_WORDS)
    if len(words) == 1 and named_like_code(column):
        stem = next((stem.removesuffix(end) for end in _KEY_WORDS if stem.endswith(end)), stem)
    return singular(stem or "".join(name_words(subject)))


def _by_names(db: Database, table: RelatedTable, parent: Parent) -> list[Join]:
    pairs = [
        (own, theirs)
        for own, theirs in product(_keyable(table.types), _keyable(parent.types))
        if _stem(own, table.name) == _stem(theirs, parent.subject)
    ]
    # Where both have a driver_id, a driver's number is not the key.
    alike = {theirs for own, theirs in pairs if key(own) == key(theirs)}
    pairs = [(own, other) for own, other in pairs if key(own) == key(other) or other not in alike]
    matches = [match_keys(db, table.relation, parent.relation, dict([pair])) for pair in pairs]
    matches = [match for match in matches if _may_be_key(match, table)]
    named = [match for match in matches if _is_named_as_key(match)]
    matches = [match for match in matches if max(match.shares) >= BARELY] or named[:1]
    matches = [match for match in matches if match in named] or matches
    matches = _finest(db, matches, parent)
    # A table with one row for each store and day is looked up by both.
    dates = product(table.dates, parent.types.keys() - {parent.moment})
    days = {own: theirs for own, theirs in dates if key(own) == key(theirs)}
    on = {own: theirs for match in matches for own, theirs in match.on.items()} | days
    if (days or len(on) > 1) and not any(match.own.is_unique for match in matches):
        whole = match_keys(db, table.relation, parent.relation, on)
        if whole.own.is_unique and whole.shares[1] >= _MOST and not _has_other_dates(table, on):
            return [Join(parent, whole)]
    return _with_rivals(db, table, [Join(parent, match) for match in matches])


def _with_rivals(db: Database, table: RelatedTable, joins: list[Join]) -> list[Join]:
    """A country or a region_id may be alike in name, while the true key is not."""
    if not joins or any(join.match.has_a_unique_side for join in joins):
        return joins
    parent, is_named = joins[0].parent, any(_is_named_as_key(join.match) for join in joins)
    on = {own: theirs for join in joins for own, theirs in join.match.on.items()}

    def rest(types: Mapping[str, str], taken: Collection[str]) -> list[str]:
        others = (name for name in _whole_or_text(types) if name not in taken)
        return [name for name in others if _sounds_like_key(name) or not is_named]

    pairs = product(rest(table.types, on), rest(parent.types, on.values()))
    rivals = _overlapping(db, table, parent, pairs)

    def agrees(rival: Join) -> bool:
        both = match_keys(db, table.relation, parent.relation, {**rival.match.on, **on})
        return both.own.rows_matched >= _MOST * rival.match.own.rows_matched

    finer = [rival for rival in rivals if rival.match.parent.is_unique and agrees(rival)]
    # Neither a shared category nor an overlap of values is better evidence than the other.
    doubted = [replace(rival, is_a_guess=True) for rival in rivals]
    return finer or (joins if is_named else doubted + joins)


def _is_incidental(match: Match) -> bool:
    """Two tables may each have a category, by which nobody would join them."""
    return not (match.has_a_unique_side or _is_named_as_key(match))


def _has_other_dates(table: RelatedTable, on: Mapping[str, str]) -> bool:
    return any(name not in on for name in table.dates)


def _keyable(types: Mapping[str, str]) -> list[str]:
    return [name for name, kind in types.items() if family_of(kind) in ("text", "number")]


def _whole_or_text(types: Mapping[str, str]) -> list[str]:
    return [name for name, kind in types.items() if "INT" in kind or family_of(kind) == "text"]


def _sounds_like_key(name: str) -> bool:
    return named_like_code(name) or any(word in _KEY_WORDS for word in name_words(name)[-1:])


def _is_named_as_key(match: Match) -> bool:
    return any(map(_sounds_like_key, (*match.on, *match.on.values())))


def _may_be_key(match: Match, table: RelatedTable) -> bool:
    """Two tables may each have an amount or a position, which joins nothing."""
    kind = table.types[next(iter(match.on))]
    if _is_named_as_key(match) or family_of(kind) == "text":
        return True
    return "INT" in kind and max(match.shares) >= _MOST


def _finest(db: Database, matches: Sequence[Match], parent: Parent) -> list[Match]:
    """A customer's country adds nothing to the customer."""

    def follows(coarse: Match, fine: Match) -> bool:
        [one], [other] = (map(identifier, match.on.values()) for match in (fine, coarse))
        pairs = f"select distinct {one}, {other} from {parent.relation} where {one} is not null"
        is_coarser = coarse.parent.keys < fine.parent.keys
        return is_coarser and bool(db.value(f"select count(*) from ({pairs})") <= fine.parent.keys)

    return [match for match in matches if not any(follows(match, other) for other in matches)]


def _by_values(db: Database, table: RelatedTable, parent: Parent) -> list[Join]:
    pairs = product(_whole_or_text(table.types), _whole_or_text(parent.types))
    return _overlapping(db, table, parent, pairs)


def _overlapping(
    db: Database, table: RelatedTable, parent: Parent, pairs: Iterable[tuple[str, str]]
) -> list[Join]:
    likely, possible = list[Join](), list[Join]()
    for own, theirs in pairs:
        match = match_keys(db, table.relation, parent.relation, {own: theirs})
        if family_of(table.types[own]) == "text" == family_of(parent.types[theirs]):
            likely += [Join(parent, match)] if _texts_fit(match) else []
        elif _numbers_fit(match, table):
            is_reference = named_like_code(own) and not _is_numbering(own, table)
            (likely if is_reference else possible).append(Join(parent, match, is_a_guess=True))
    return likely or possible


def _texts_fit(match: Match) -> bool:
    """Words don't overlap by chance, so three airports may be looked up among a thousand."""
    if match.own.is_unique and match.shares[1] >= _MOST:
        return match.shared_keys > 1
    return not _is_incidental(match) and _overlaps(match, _FAIR_PART)


def _numbers_fit(match: Match, table: RelatedTable) -> bool:
    [(own, theirs)] = match.on.items()
    # Any count holds the first few ids.
    is_lookup = match.own.is_unique and min(match.shares) >= _MOST
    if not (match.parent.is_unique or _sounds_like_key(theirs) or is_lookup):
        return False
    if not _is_numbering(own, table):
        return _overlaps(match, _FAIR_PART if named_like_code(own) else _OF_PLAIN_NUMBERS)
    least = _OF_PLAIN_NUMBERS if key(own) == key(theirs) else _MOST
    return not (match.own.is_unique and table.dates) and _overlaps(match, least)


def _is_numbering(column: str, table: RelatedTable) -> bool:
    """A table's own numbering overlaps any other from 1."""
    return _stem(column, table.name) == _stem("id", table.name)


def _overlaps(match: Match, least: float) -> bool:
    enough = match.shared_keys >= _FEWEST_KEYS
    return enough and max(match.shares) >= _MOST and min(match.shares) >= least
