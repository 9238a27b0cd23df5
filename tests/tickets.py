"""Support tickets, whose words and tenure both say who leaves."""

import numpy as np
import pandas as pd

FILLER = ["the", "order", "was", "for", "it's", "50%", "<b>", "Größe", "🙂", "a\\b", "today,"]
ANGRY = [f"{stem}{end}" for stem in ("refund", "complain", "cancel") for end in ("", "s", "ed")]
CALM = [f"{stem}{end}" for stem in ("thank", "delight", "recommend") for end in ("", "s", "ed")]


def tickets(rows=500, seed=0):
    rng = np.random.default_rng(seed)
    angry, tenure = rng.random(rows) < 0.4, rng.normal(size=rows).round(2)
    texts = [
        " ".join(rng.permutation([*rng.choice(FILLER, 5), rng.choice(ANGRY if one else CALM)]))
        for one in angry
    ]
    left = rng.random(rows) < 1 / (1 + np.exp(2 - 4 * angry + 1.5 * tenure))
    table = pd.DataFrame({"note": texts, "tenure": tenure, "left": np.where(left, "yes", "no")})
    return table.assign(note=table.note.mask(table.index % 50 == 7))
