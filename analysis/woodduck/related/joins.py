"""Work out which table each related table joins, and on which columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from woodduck.columns.column import name_words
from woodduck.columns.identifiers import named_like_code
from woodduck.errors import WoodduckError, first_few
from woodduck.related.keys import Match, match_keys, merged_keys
from woodduck.related.tables import SOURCE, RelatedTable
from woodduck.sources.names import find_column, key
from woodduck.sqltext import identifier, identifiers
from woodduck.warehouse import Database
from woodduck.warehouse.types import family_of
from woodduck.wording.prose import listed, singular

_KEY_WORDS = ("id", "key", "no", "nr", "num", "number", "code", "ref", "uuid")
# If neither side finds this share of its keys in the other, they are different kinds of key.
_BARELY = 0.05
# With no name to go by, one side must find most of its keys, and the other a fair part. Plain
# numbers overlap by chance, so they must do better.
_MOST, _FAIR_PART, _OF_PLAIN_NUMBERS, _FEWEST_KEYS = 0.8, 0.1, 0.5, 5


@dataclass(frozen=True)
class Parent:
    """A table that others may join."""

    name: str
    # What it is a table of, which tells whose a plain `id` is.
    subject: str
    relation: str
    # The columns that could be keys.
    types: Mapping[str, str]
    is_timed: bool = False
    # The column of each row's moment, which is a key only if the study says so.
    moment: str | None = None

    @property
    def title(self) -> str:
        return "the data" if self.name == SOURCE else self.name


@dataclass(frozen=True)
class Join:
    parent: Parent
    match: Match

    @property
    def setting(self) -> str:
        """As study.toml would say it."""
        on = self.match.on
        pairs = ", ".join(f'"{own}" = "{theirs}"' for own, theirs in on.items())
        keys = f'"{next(iter(on))}"' if [*on] == [*on.values()][:1] else f"{{ {pairs} }}"
        return ("" if self.parent.name == SOURCE else f'parent = "{self.parent.name}", ') + (
            f"on = {keys}"
        )


def find_join(
    db: Database, table: RelatedTable, parents: Sequence[Parent], *, by_values: bool
) -> Join | None:
    """Names come first. Only `by_values` are columns of unlike names tried."""
    search = _by_values if by_values else _by_names
    joins = [join for parent in parents for join in search(db, table, parent)]
    joins = [join for join in joins if _is_sound(join)]
    # Rows with no date of their own need a parent that has one.
    dated = [j for j in joins if j.parent.is_timed and j.match.parent.is_unique and not table.dates]
    direct = [join for join in joins if join.parent.name == SOURCE]
    joins = dated or direct or [join for join in joins if join.match.parent.is_unique] or joins
    joins = [join for join in joins if max(join.match.shares) >= _BARELY] or joins[:1]
    if len(joins) > 1:
        readings = listed([f"to {join.parent.title} with {join.setting}" for join in joins], "or")
        raise WoodduckError(
            f"{table.name} could join {readings}. Put the right one under [tables.{table.name}] "
            "in study.toml."
        )
    return joins[0] if joins else None


def stated_join(
    db: Database, table: RelatedTable, on: Mapping[str, str], parents: Sequence[Parent]
) -> Join | None:
    """Join the first of the parents that has the columns, or else return None."""
    own = set(map(key, table.reading.types))
    if not own >= set(map(key, on)) and own >= set(map(key, on.values())):
        on = {theirs: name for name, theirs in on.items()}
    role = f"Under [tables.{table.name}], on ="
    names = [find_column(name, table.reading.types, role=role, source=table.name) for name in on]
    for parent in parents:
        spellings = {key(name): name for name in parent.types}
        if all(key(name) in spellings for name in on.values()):
            spelled = dict(zip(names, (spellings[key(n)] for n in on.values()), strict=True))
            return Join(parent, match_keys(db, table.relation, parent.relation, spelled))
    return None


def refuse_unsound(db: Database, table: RelatedTable, join: Join) -> None:
    parent, match = join.parent, join.match
    own, theirs = listed(list(match.on)), listed(list(match.on.values()))
    if max(match.shares) < _BARELY:
        examples = _examples(db, table.relation, list(match.on))
        others = _examples(db, parent.relation, list(match.on.values()))
        raise WoodduckError(
            f"{own} of {table.name} barely matches {theirs} of {parent.title}: they share "
            f"{match.shared_keys:,} of their {match.own.keys:,} and {match.parent.keys:,} values. "
            f"One has {examples}, and the other {others}. Spell the keys alike, or name the right "
            f"ones with on under [tables.{table.name}]."
        )
    if merged := merged_keys(db, parent.relation, match):
        raise WoodduckError(
            f"{own} of {table.name} can't tell {listed(list(map(repr, merged)))} of {parent.title} "
            f'apart. Read both keys as text, with types = {{ "{own}" = "text" }}.'
        )
    if not _is_sound(join):
        raise WoodduckError(
            f"{own} repeats in both {table.name} and {parent.title}, so rows would count many "
            f"times over. Under [tables.{table.name}], name a key that is unique in one of them."
        )


def _is_sound(join: Join) -> bool:
    """Only source may repeat a key that the table repeats, as it has a row for each moment."""
    return join.parent.name == SOURCE or join.match.own.is_unique or join.match.parent.is_unique


def _examples(db: Database, relation: str, names: Sequence[str]) -> str:
    spelled = f"nullif(concat_ws(', ', {identifiers(names)}), '')"
    query = f"select min(value, 3) from (select distinct {spelled} as value from {relation})"
    return first_few(db.value(query) or []) or "only blanks"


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
    matches = [match_keys(db, table.relation, parent.relation, dict([pair])) for pair in pairs]
    matches = [match for match in matches if _may_be_key(match, table)]
    matches = [match for match in matches if max(match.shares) >= _BARELY] or matches[:1]
    matches = [m for m in matches if _is_named_as_key(m)] or matches
    matches = _finest(db, matches, parent)
    # A table with one row for each store and day is looked up by both.
    dates = product(table.dates, parent.types.keys() - {parent.moment})
    days = {own: theirs for own, theirs in dates if key(own) == key(theirs)}
    on = {own: theirs for match in matches for own, theirs in match.on.items()} | days
    if (days or len(on) > 1) and not any(match.own.is_unique for match in matches):
        whole = match_keys(db, table.relation, parent.relation, on)
        if whole.own.is_unique and whole.shares[1] >= _MOST and not _has_other_dates(table, on):
            return [Join(parent, whole)]
    return [Join(parent, match) for match in matches]


def _has_other_dates(table: RelatedTable, on: Mapping[str, str]) -> bool:
    return any(name not in on for name in table.dates)


def _keyable(types: Mapping[str, str]) -> list[str]:
    return [name for name, kind in types.items() if family_of(kind) in ("text", "number")]


def _is_named_as_key(match: Match) -> bool:
    names = (name for pair in match.on.items() for name in pair)
    return any(named_like_code(n) or name_words(n)[-1:] in [[w] for w in _KEY_WORDS] for n in names)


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
    def whole_or_text(types: Mapping[str, str]) -> list[str]:
        return [name for name, kind in types.items() if "INT" in kind or family_of(kind) == "text"]

    found = []
    for own, theirs in product(whole_or_text(table.types), whole_or_text(parent.types)):
        match = match_keys(db, table.relation, parent.relation, {own: theirs})
        is_key = _is_named_as_key(match) or match.own.is_unique or match.parent.is_unique
        is_plain = "INT" in table.types[own] and not named_like_code(own)
        least = _OF_PLAIN_NUMBERS if is_plain else _FAIR_PART
        fits = max(match.shares) >= _MOST and min(match.shares) >= least
        if is_key and fits and match.shared_keys >= _FEWEST_KEYS:
            found.append(match)
    # A table's own numbering overlaps any other from 1.
    subject = _stem("id", table.name)
    others = [match for match in found if _stem(next(iter(match.on)), table.name) != subject]
    numbering = [match for match in found if not match.own.is_unique or not table.dates]
    return [Join(parent, match) for match in others or numbering]
