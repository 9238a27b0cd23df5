"""What a run noticed that its reader should know."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """One remark, as whole sentences. A warning stands beside the headline score."""

    kind: str
    message: str
    columns: tuple[str, ...] = ()
    warning: bool = False
