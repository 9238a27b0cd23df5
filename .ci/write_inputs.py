"""Write one small table to inputs/, in each format that main_job.py reads."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

ROWS = 200
# Each has letters that only Windows' form of its encoding has.
NOTES = {
    "cp949": "똠방각하 아파트는 지하철역에서 가깝고 햇빛이 잘 듭니다",
    "cp932": "駅から近く、日当たりがとても良い家です。間取りは①をご覧ください",
}

random = np.random.default_rng(0)
homes = pd.DataFrame(
    {
        "area": random.uniform(30, 200, ROWS).round(1),
        "rooms": random.integers(1, 7, ROWS),
        "district": random.choice(["north", "south", "west"], ROWS),
    }
)
signal = 2 * homes.area + 9 * homes.rooms + 60 * (homes.district == "north")
homes["price"] = (signal + random.normal(0, 30, ROWS)).round(2)

folder = Path("inputs")
folder.mkdir()
homes.to_csv(folder / "homes.csv", index=False)
homes.to_excel(folder / "homes.xlsx", index=False)
homes.astype({"district": "category"}).to_stata(folder / "homes.dta", write_index=False)
packed = pa.compress((folder / "homes.csv").read_bytes(), "zstd", asbytes=True)
(folder / "homes.csv.zst").write_bytes(packed)
for encoding, note in NOTES.items():
    homes.assign(note=note).to_csv(folder / f"{encoding}.csv", index=False, encoding=encoding)
