"""Like with like: what a study's first run chose by itself is kept until the study changes."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from woodduck.errors import WoodduckError
from woodduck.monitoring.earlier import EarlierRun
from woodduck.settings.study import Study
from woodduck.tasks.metrics import METRICS


@dataclass(frozen=True)
class Choices:
    # The signature of the study that they were made for.
    study: str
    # The run that made them, and when; None if this one has yet to.
    run: str | None = None
    day: str | None = None
    # As keys of study.toml.
    settings: dict[str, str] = field(default_factory=dict)
    # Why that run chose its task, metric and split.
    reasons: dict[str, str] = field(default_factory=dict)
    # When a choice was made again, if it was.
    later_days: dict[str, str] = field(default_factory=dict)

    @classmethod
    def kept_from(cls, last_good: EarlierRun | None, study: str) -> Self:
        stored = json.loads(last_good.record["choices"]) if last_good else {}
        return cls(**stored) if stored.get("study") == study else cls(study)

    def after(self, study: Study, info: Mapping[str, Any], positive: str | None) -> "Choices":
        """Return what later runs should keep, given this one's row of run_info."""
        if self.run and self._gave_way(info):
            settings = self.settings | {"metric": info["metric"]}
            reasons = self.reasons | {"metric": info["metric_reason"]}
            days = {"metric": f"{info['started']:%Y-%m-%d}"}
            return replace(self, settings=settings, reasons=reasons, later_days=days)
        if self.run:
            return self
        made = {"task": info["task"], "metric": info["metric"], "positive": positive}
        settings = {key: value for key, value in made.items() if value and not getattr(study, key)}
        if (kind := info["validation"]) == "random":
            settings |= {} if study.split else {"split": kind}
        elif not getattr(study, kind):
            settings |= {"split": kind, kind: info[f"{kind}_column"]}
        reasons = {key: info[f"{key}_reason"] for key in settings if f"{key}_reason" in info}
        return Choices(self.study, info["run"], f"{info['started']:%Y-%m-%d}", settings, reasons)

    def _gave_way(self, info: Mapping[str, Any]) -> bool:
        """Whether a kept RMSLE has been replaced, for good, as its totals were off."""
        kept = METRICS.get(self.settings.get("metric", ""))
        return bool(kept and kept.transform and METRICS[info["metric"]].power)

    def true_reasons(self, info: Mapping[str, Any]) -> dict[str, str]:
        """The pipeline takes a kept choice for the user's own, and would say so in run_info."""
        made = {"task": info["task"], "metric": info["metric"], "split": info["validation"]}
        return {
            f"{key}_reason": f"{reason.removesuffix('.')} "
            f"(as found on {self.later_days.get(key, self.day)}, and kept since)."
            for key, reason in self.reasons.items()
            if made[key] == self.settings[key]
        }

    @contextmanager
    def applied_to(self, study: Study) -> Iterator[Study]:
        """Yield the study with these choices. A refusal over one says where it came from."""
        try:
            yield study.model_copy(update=self.settings | {"pinned": frozenset(self.settings)})
        except WoodduckError as error:
            for key, value in self.settings.items():
                if key in error.about:
                    error.add_note(
                        f"{key} = {value!r} was chosen by run {self.run}, and is kept so that "
                        "scores stay comparable. If the data is meant to have changed, set the "
                        "task or the split in the study, and the rest is chosen afresh."
                    )
            raise

    def to_json(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False)
