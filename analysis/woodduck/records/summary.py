"""Write summary.json, for programs."""

import json
from pathlib import Path

from woodduck.models.candidates import WITHOUT_SUSPECTS
from woodduck.warehouse import Database, stored_task


def write_summary(db: Database, file: Path, excluded: dict[str, str], headline: str) -> None:
    [run] = db.records("from run_info")
    query = "select model, value, low, high from metrics semi join run_info using (metric)"
    scores = {model: rest for model, *rest in db.rows(f"{query} where part = 'holdout'")}
    score, *interval = scores[run["model"]]
    task = stored_task(db)
    summary = {
        **{
            key: run[key] for key in ("format", "run", "task", "target", "split", "metric", "model")
        },
        "headline": headline,
        "score": score,
        "interval": interval,
        "baseline": db.value("select value from naive_scores semi join run_info using (metric)"),
        "score_without_suspects": scores.get(WITHOUT_SUSPECTS, [None])[0],
        "rows": {key: run[f"rows_{key}"] for key in ("read", "labelled", "holdout", "sampled")},
        "reasons": {key: run[f"{key}_reason"] for key in ("task", "metric", "split")},
        "classes": task.labels,
        "positive": task.positive,
        "threshold": run["threshold"],
        "excluded": excluded,
        **db.records("select previous, passed from history semi join run_info using (run)")[0],
        "gates": db.records("select gate, passed, message from gate_results order by position"),
        "findings": db.records(
            "select kind, columns, message, warning from findings order by position"
        ),
    }
    file.write_text(json.dumps(summary, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
