"""A related table's join to its parent: as the study states it, and whether it is sound."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from woodduck.errors import WoodduckError, first_few
from woodduck.related.keys import Match, match_keys, merged_keys
from woodduck.related.tables import SOURCE, RelatedTable
from woodduck.sources.names import find_column, key
from woodduck.sqltext import identifiers
from woodduck.warehouse import Database
from woodduck.wording.formats import in_toml
from woodduck.wording.prose import listed

# If neither side finds this share of its keys in the other, they are different kinds of key.
BARELY = 0.05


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
    # Whether all that speaks for it is that whole numbers overlap, as they may by chance.
    is_a_guess: bool = False

    @property
    def is_sound(self) -> bool:
        """Only source may repeat a key that the table repeats, as it has a row for each moment."""
        return self.parent.name == SOURCE or self.match.has_a_unique_side


def join_setting(parent: Parent, on: Mapping[str, str]) -> str:
    """As study.toml would say it."""
    pairs = [(in_toml(own), in_toml(theirs)) for own, theirs in on.items()]
    keys = "{ " + ", ".join(map(" = ".join, pairs)) + " }"
    if len(pairs) == 1 and pairs[0][0] == pairs[0][1]:
        keys = pairs[0][0]
    return f"on = {keys}" if parent.name == SOURCE else f'parent = "{parent.name}" and on = {keys}'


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
    if max(match.shares) < BARELY:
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
    if not join.is_sound:
        raise WoodduckError(
            f"{own} repeats in both {table.name} and {parent.title}, so rows would count many "
            f"times over. Under [tables.{table.name}], name a key that is unique in one of them."
        )


def _examples(db: Database, relation: str, names: Sequence[str]) -> str:
    spelled = f"nullif(concat_ws(', ', {identifiers(names)}), '')"
    query = f"select min(value, 3) from (select distinct {spelled} as value from {relation})"
    return first_few(db.value(query) or []) or "only blanks"
