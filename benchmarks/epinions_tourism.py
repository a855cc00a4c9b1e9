"""Make the Epinions tourism set from Tang's public files (Tang, Gao and Liu, WSDM 2012).

python benchmarks/epinions_tourism.py RATINGS.mat NEW_FOLDER [--trust TRUST.mat]
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.io import loadmat
from scipy.io.matlab import MatReadError
from tourtrust.common.errors import InputError
from tourtrust.evaluation.report import new_folder

DOMAINS = {11: "restaurant", 10: "hotel", 1: "shopping"}


def table(path: str, columns: list[str], least: int) -> pd.DataFrame:
    """The file's one array, whatever it is called. Columns after the `least` may be missing."""
    try:
        arrays = [array for name, array in loadmat(path).items() if not name.startswith("__")]
    except (OSError, ValueError, IndexError, MatReadError) as error:
        raise InputError(f"Cannot read {path} as a .mat file: {error}") from None
    if len(arrays) != 1 or not least <= arrays[0].shape[-1] <= len(columns):
        raise InputError(f"{path} must hold one array of {', '.join(columns)}.")
    return pd.DataFrame(arrays[0].astype(np.int64), columns=columns[: arrays[0].shape[1]])


def convert(ratings_file: str, folder: str, trust_file: str | None) -> None:
    out = new_folder(folder)
    rows = table(ratings_file, ["user", "item", "category", "rating", "helpfulness", "period"], 6)
    rows = rows.assign(domain=rows["category"].map(DOMAINS)).dropna(subset="domain")
    rows = rows.sort_values("period", kind="stable")
    rows = rows.drop_duplicates(["user", "domain", "item"], keep="last")
    rows["fold"] = np.random.default_rng(0).permutation(len(rows)) % 5 + 1
    files = {"ratings.csv": rows[["user", "domain", "item", "rating", "period", "fold"]]}
    if trust_file:
        trust = table(trust_file, ["truster", "trustee", "period"], 2)
        files["trust.csv"] = trust[
            trust[["truster", "trustee"]].isin(set(rows["user"])).all(axis=1)
        ]
    out.mkdir(parents=True, exist_ok=True)
    for name, frame in files.items():
        frame.to_csv(out / name, index=False, lineterminator="\n")
        print(f"Wrote {len(frame):,} rows to {Path(out, name)}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=str(__doc__).splitlines()[0])
    parser.add_argument("ratings")
    parser.add_argument("folder")
    parser.add_argument("--trust")
    given = parser.parse_args()
    try:
        convert(given.ratings, given.folder, given.trust)
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
