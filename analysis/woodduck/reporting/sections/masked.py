"""Say what the report leaves out to protect people, and where to find it."""

from collections.abc import Iterator

from woodduck.reporting.blocks import Block, DataTable, Paragraph, words
from woodduck.reporting.privacy.aliases import aliases_sql
from woodduck.reporting.run import RunFacts
from woodduck.wording.prose import clipped, named, names, together


def masked_columns(run: RunFacts) -> Iterator[Block]:
    masks = run.guard.masks
    holds = masks.columns | {
        feature: f"values made from {names(sources, 3)}" if sources else "values of its own"
        for feature, sources in masks.features.items()
    }
    if holds:
        columns = [words("Column", [*map(clipped, holds)]), words("Holds", [*holds.values()])]
        numbered = [name for name in holds if f"{name} 1" in masks.aliases.known(name).values()]
        example = numbered[0] if numbered else None
        takeaway = together(
            "No value of these columns is shown, as it could point to a person.",
            example
            and f"An alias, such as {named(example + ' 1')}, stands in where one is needed.",
        )
        where = "its table masked_values"
        queries = ["from masked_columns left join masked_values using (name)"]
        if not masks.stored:
            where = "the SQL under this table in the HTML report"
            queries = [aliases_sql(name) for name in numbered]
        note = (
            f"The warehouse and the predictions keep every value, and {where} maps the aliases "
            "back. A study's private and public lists overrule this guess."
        )
        yield DataTable("Masked columns", takeaway, columns, queries=queries, note=note)
    if run.fewest_rows > 1:
        yield Paragraph(
            f"This report leaves out whatever rests on fewer than {run.fewest_rows} rows: single "
            "rows, rare values, the ends of ranges, thin bars and small leaves.",
            "note",
        )
