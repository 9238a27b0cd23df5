"""Store what is known of each feature of the final fit."""

from typing import Any

import numpy as np

from woodduck.features.lookups import looked_up
from woodduck.features.specs import FeatureSpec
from woodduck.pipeline.featuring import FeatureFit, Features
from woodduck.warehouse import Database


def store_feature_columns(db: Database, features: Features, final: FeatureFit) -> None:
    specs = _specs(db, features)
    read_first = [read.feature for read in final.inputs if not read.offset] + [*specs]
    places = {name: place for place, name in enumerate(dict.fromkeys(read_first))}
    records: dict[str, dict[str, Any]] = {
        feature.name: {
            "position": places[feature.name],
            "feature": feature.name,
            "type": feature.type,
            "sources": list(feature.sources),
            "recipe": specs[feature.name].kind,
            "argument": specs[feature.name].argument,
            "description": specs[feature.name].description,
            "reason": feature.excluded.reason if feature.excluded else None,
        }
        for feature in features.screened.features
    }
    for read, values in zip(final.inputs, final.rows.matrix.T, strict=True):
        if read.offset:
            continue
        record = records[read.feature]
        if read.levels is not None:
            record["levels"] = list(read.levels)
            if not read.on_request:
                record |= {"kind": "category", "missing": int((values == 0).sum())}
            continue
        present = values[~np.isnan(values)]
        record |= {"kind": "number", "missing": len(values) - len(present)}
        if len(present):
            record["whole"] = bool((present == np.round(present)).all())
            record |= {"minimum": float(present.min()), "maximum": float(present.max())}
    db.insert("feature_columns", records.values())
    discovered = features.generated.discovered if features.generated else {}
    db.insert(
        "discovered_features",
        (
            {
                "position": position,
                "feature": name,
                "expression": found.description,
                "gain": found.gain,
            }
            for position, (name, found) in enumerate(discovered.items())
            if not records[name]["reason"]
        ),
    )


def _specs(db: Database, features: Features) -> dict[str, FeatureSpec]:
    if features.generated:
        return features.generated.specs
    tables = looked_up(db, features.maker.runner.steps)
    return {
        feature.name: FeatureSpec(
            "lookup" if feature.name in tables else "sql", feature.sources, tables.get(feature.name)
        )
        for feature in features.screened.features
    }
