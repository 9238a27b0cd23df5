"""The columns that a run read, in its data and its related tables, and where their values are."""

from dataclasses import dataclass

from woodduck.related.tables import SOURCE, Relations
from woodduck.sqltext import identifier
from woodduck.warehouse import Database
from woodduck.warehouse.types import Family, family_of

# A related table's columns have no stored role.
_ROLES = {"number": "number", "boolean": "number", "date": "date"}


@dataclass(frozen=True)
class InputColumn:
    # A related table's reads as in orders.email.
    name: str
    header: str
    type: str
    role: str
    table: str = SOURCE
    relation: str = SOURCE

    @property
    def family(self) -> Family:
        return family_of(self.type)

    @property
    def text(self) -> str:
        """SQL for its value as text."""
        return f"{identifier(self.header)}::varchar"


def input_columns(db: Database, relations: Relations) -> dict[str, InputColumn]:
    own = db.rows("select name, name, type, role from columns order by position")
    columns = [InputColumn(*row) for row in own]
    for table in relations.tables.values():
        for header, type_ in table.reading.types.items():
            role, name = _ROLES.get(family_of(type_), "category"), table.qualified(header)
            columns.append(InputColumn(name, header, type_, role, table.name, table.relation))
    return {column.name: column for column in columns}
