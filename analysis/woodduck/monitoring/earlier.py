"""Earlier runs, which may be open in a SQL client, damaged or gone, and their choices."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import duckdb

from woodduck import system
from woodduck.errors import WoodduckError, first_line
from woodduck.findings import Finding
from woodduck.runs.faults import ends_any_run
from woodduck.runs.folder import (
    PDF_FILE,
    PREDICTIONS_FILE,
    REPORT_FILE,
    SUMMARY_FILE,
    WAREHOUSE_FILE,
    OutputFolder,
)
from woodduck.settings.study import Study
from woodduck.tasks.metrics import METRICS
from woodduck.warehouse import Database, open_warehouse


@dataclass
class EarlierRun:
    folder: Path
    scratch: Path
    # OUT/latest, where that is a copy of this run.
    twin: Path | None = None
    # Its own row of history.
    record: dict[str, Any] = field(default_factory=dict)
    # The runs in its history that passed their gates, newest first.
    passed: list[str] = field(default_factory=list)
    # Which of its targets is meant.
    schema: str = "main"

    def of_target(self, name: str) -> "EarlierRun | None":
        with self._whole() as db:
            query = "select schema from targets where lower(name) = lower($name)"
            if not (schema := db.value(query, name=name)):
                is_lone = self.record["target"].lower() == name.lower()
                return self if is_lone else None
            [record] = db.records(f"from {schema}.history semi join run_info using (run)")
        return replace(self, schema=schema, record=record)

    def open(self) -> Database:
        db = self._whole()
        db.turn_to(f"warehouse.{self.schema}")
        return db

    def _whole(self) -> Database:
        file, spare = self.folder / WAREHOUSE_FILE, self.scratch / self.folder.name / WAREHOUSE_FILE
        if not spare.exists():
            try:
                return open_warehouse(file)
            except duckdb.IOException as error:
                if not system.is_locked(error):
                    raise
            # A SQL client opens a file for writing unless told not to, which locks readers out.
            spare.parent.mkdir(exist_ok=True)
            try:
                shutil.copyfile(file, spare)
            except PermissionError:
                # On Windows it locks out copying too.
                if not self.twin:
                    raise
                shutil.copyfile(self.twin / WAREHOUSE_FILE, spare)
        return open_warehouse(spare)

    def repeats(self, signature: str | None, study: Study) -> bool:
        """Whether it was made from the same things, and still has every file that is asked for."""
        wanted = [SUMMARY_FILE, REPORT_FILE, *([PDF_FILE] if study.pdf else [])]
        wanted += [] if study.predict is None and not study.horizon else [PREDICTIONS_FILE]
        same = signature is not None and signature == self.record["signature"]
        files = [self.folder / name for name in wanted]
        return same and all(file.is_file() and file.stat().st_size for file in files)


class Past:
    """Reads two warehouses at most, however many runs there are, unless one is damaged."""

    def __init__(self, out: OutputFolder, scratch: Path) -> None:
        self.findings: list[Finding] = []
        self._scratch = scratch
        self._twins = {out.latest_run: out.latest} if out.latest_is_a_copy else {}
        self._read: dict[Path, EarlierRun | None] = {}
        # It has the longest history, whether or not it passed its gates.
        self.newest = self._first_readable(out.runs())
        latest = [out.latest_run] if out.latest.is_symlink() or out.latest.exists() else []
        passed = self.newest.passed if self.newest else []
        stand_ins = (run for name in passed if (run := out.path / "runs" / name).exists())
        self.latest = self._first_readable(latest)
        # A good run may not have become the latest, if someone had the report open.
        good = filter(None, (self.latest, self._first_readable(stand_ins)))
        self.last_good = max(good, key=lambda run: run.record["run"], default=None)
        self.newest = self.newest or self.latest

    def of_target(self, name: str) -> "Past":
        """The same runs, as far as they have this target."""
        own = copy(self)
        for which in ("newest", "latest", "last_good"):
            if run := getattr(self, which):
                setattr(own, which, None)
                with own.despite_damage(run.folder):
                    setattr(own, which, run.of_target(name))
        return own

    @contextmanager
    def despite_damage(self, folder: Path) -> Iterator[None]:
        """What is wrong with an earlier run is reported, and never stops a new one."""
        try:
            yield
        except (duckdb.Error, WoodduckError, FileNotFoundError, PermissionError) as error:
            if ends_any_run(error):
                raise
            cause = first_line(error).replace(f"{folder.parent}{os.sep}", "")
            message = f"This run could not be compared with the earlier run {folder.name}. {cause}"
            # One says enough, where every earlier run has the same fault.
            self.findings = self.findings or [Finding("earlier_run", message, warning=True)]

    def _first_readable(self, folders: Iterable[Path]) -> EarlierRun | None:
        for folder in map(Path.resolve, folders):
            if folder not in self._read:
                self._read[folder] = None
                with self.despite_damage(folder):
                    self._read[folder] = self._load(folder)
            if run := self._read[folder]:
                return run
        return None

    def _load(self, folder: Path) -> EarlierRun:
        run = EarlierRun(folder, self._scratch, self._twins.get(folder))
        if not (folder / WAREHOUSE_FILE).is_file():
            raise WoodduckError("Its warehouse is gone.")
        with run.open() as db:
            # This one is read before anything is compared, and must be sound.
            db.run("from columns")
            own = db.records("from history semi join run_info using (run)")
            run.passed = db.values("select run from history where passed order by run desc")
        if not own:
            raise WoodduckError("Its history is empty.")
        run.record = own[0]
        if run.twin and folder.name not in (run.record["run"], run.twin.name):
            raise WoodduckError("Its warehouse is open in another program.")
        return run


def _split_settings(study: Study, info: Mapping[str, Any]) -> dict[str, str]:
    if (kind := info["validation"]) == "random":
        return {} if study.split else {"split": kind}
    return {} if getattr(study, kind) else {"split": kind, kind: info[f"{kind}_column"]}


@dataclass(frozen=True)
class Choices:
    """Like with like: what a study's first run chose by itself is kept until the study changes."""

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
        if study.horizon:
            # Its task, metric and split don't depend on the data.
            return self
        if self.run and self._gave_way(info):
            settings = self.settings | {"metric": info["metric"]}
            reasons = self.reasons | {"metric": info["metric_reason"]}
            days = {"metric": f"{info['started']:%Y-%m-%d}"}
            return replace(self, settings=settings, reasons=reasons, later_days=days)
        if self.run:
            return self
        made = {"task": info["task"], "metric": info["metric"], "positive": positive}
        settings = {key: value for key, value in made.items() if value and not getattr(study, key)}
        # Moments settle the split by themselves.
        settings |= {} if info["as_of_column"] else _split_settings(study, info)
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
