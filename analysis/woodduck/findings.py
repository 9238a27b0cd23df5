"""What a run noticed that its reader should know."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from woodduck.warehouse import Database, numbered


@dataclass(frozen=True)
class Finding:
    """One remark, as whole sentences. A warning stands beside the headline score."""

    kind: str
    message: str
    columns: tuple[str, ...] = ()
    warning: bool = False


def store_findings(db: Database, findings: Sequence[Finding]) -> None:
    """Add to those that are stored. Failed gates come first, then the other warnings."""
    if not findings:
        return
    stored = db.rows("select kind, message, columns, warning from findings order by position")
    ranked = [*(Finding(*row) for row in stored), *findings]
    ranked.sort(key=lambda finding: (finding.kind != "gate", not finding.warning))
    db.run("delete from findings")
    db.insert("findings", numbered(asdict(f) | {"columns": list(f.columns)} for f in ranked))
