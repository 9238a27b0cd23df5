"""What the targets share is told once, and each has a section of its own."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from woodduck.reporting.blocks import (
    Block,
    Exhibit,
    Pair,
    Paragraph,
    Points,
    ReportSection,
    Subheading,
    in_pairs,
)
from woodduck.reporting.decision import Decision
from woodduck.reporting.forecast.facts import facts_of
from woodduck.reporting.run import RunFacts
from woodduck.reporting.sections import answer, data, drivers, errors, method, models, study, trees
from woodduck.reporting.sections.by_group import by_group
from woodduck.reporting.sections.opening_chart import gains_chart
from woodduck.reporting.sections.target import the_target
from woodduck.reporting.sections.walks import one_row_at_a_time
from woodduck.reporting.sections.what_changed import changed_columns, what_changed
from woodduck.reporting.several.comparison import same_rows, the_comparison
from woodduck.reporting.several.joint_tree import joint_trees, needs_its_own_tree
from woodduck.reporting.verdict import lead
from woodduck.warehouse import Database
from woodduck.warehouse.targets import schemas
from woodduck.wording.prose import clipped, together

# With more targets, the PDF gives each only its scores, as it is no longer read from end to end.
MOST_IN_FULL = 6
# A tree takes a page, so with more targets than this only the joint ones are printed.
_MOST_TREES = 2
_LONGEST_TITLE = 60


def facts_of_each(db: Database) -> RunFacts:
    """Return the first target's facts, with those of any others joined to them."""
    first = facts_of(db)
    for schema in list(schemas(db).values())[1:]:
        with db.using(schema):
            RunFacts(db, first=first)
    return first


def sections_of_several(run: RunFacts) -> list[ReportSection | None]:
    shares_rows = same_rows(run)
    return [
        the_comparison(run),
        joint_trees(run),
        *run.each(lambda own: _of_one_target(own, shares_rows=shares_rows)).values(),
        _the_data(run),
        study.from_the_study(run),
        method.how_it_was_made(run),
    ]


def _the_data(run: RunFacts) -> ReportSection:
    section = data.the_data(run)
    # A target that is new to the study has no earlier run to differ from.
    changes = chain(*run.each(lambda own: _in_its_schema(own, [*changed_columns(own)])).values())
    return replace(section, blocks=[*section.blocks, *[*changes][:1], *models.discovered(run)])


def _of_one_target(run: RunFacts, *, shares_rows: bool) -> ReportSection:
    tested = together(not shares_rows and answer.set_aside(run), answer.the_choice(run))
    target, decision = the_target(run), Decision(run)
    blocks = [
        Paragraph(together(decision.leads and decision.finding(), lead(run))),
        *answer.what_to_do(decision),
        *decision.money(),
        answer.key_figures(run),
        Points("How it was tested", [tested]),
        *(target if _are_few(run) else run.details(target)),
        *run.details(in_pairs([gains_chart(run, decision)] if decision.outcomes else [])),
    ]
    for part in filter(None, _parts(run)):
        on_paper = any(block.on_paper for block in part.blocks)
        blocks += [Subheading(part.title, on_paper=on_paper), *part.blocks]
    name = run.info.target
    title = f"Predicting {clipped(name, _LONGEST_TITLE)}"
    return ReportSection(title, _in_its_schema(run, blocks), target=name)


def _are_few(run: RunFacts) -> bool:
    return len(run.targets) <= MOST_IN_FULL


def _parts(run: RunFacts) -> Iterator[ReportSection | None]:
    few = _are_few(run)
    for build, on_paper in (
        (what_changed, few),
        (models.the_models, few),
        (errors.where_it_is_wrong, few),
        (by_group, few),
        (drivers.what_drives_it, few),
        (trees.a_readable_tree, len(run.targets) <= _MOST_TREES and needs_its_own_tree(run)),
        (one_row_at_a_time, True),
    ):
        part = build(run)
        yield part if on_paper or not part else replace(part, blocks=run.details(part.blocks))


def _in_its_schema(run: RunFacts, blocks: list[Block]) -> list[Block]:
    """Make the queries under the exhibits read this target's tables."""

    def turned(block: Block) -> Block:
        if isinstance(block, Pair):
            return replace(block, items=list(map(turned, block.items)))
        if isinstance(block, Exhibit):
            return replace(block, queries=[run.from_anywhere(sql) for sql in block.queries])
        return block

    return list(map(turned, blocks))
