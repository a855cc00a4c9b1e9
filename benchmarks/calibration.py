"""Compare the simulated Delhi with Epinions tourism.

python benchmarks/calibration.py DATA_FOLDER
"""

import sys
from pathlib import Path

import pandas as pd
from tourtrust.scenarios import Delhi, Simulation


def describe(ratings: pd.DataFrame) -> dict[str, float]:
    stars = ratings["rating"]
    by_user, by_item = stars.groupby(ratings["user"]), ratings.groupby(["domain", "item"])["rating"]
    test = ratings.sample(frac=0.2, random_state=0)
    with Simulation() as sim:
        sim.import_ratings(ratings.drop(test.index))
        scored = {method: sim.predict(test, method) for method in ("cf", "tdcdcars")}
    return {
        "ratings per user, mean": by_user.size().mean(),
        "ratings per user, median": by_user.size().median(),
        "ratings per rated item, mean": by_item.size().mean(),
        "items with one rating": (by_item.size() == 1).mean(),
        "users in two or more sub-domains": (
            ratings.groupby("user")["domain"].nunique() > 1
        ).mean(),
        **{f"share of {star} stars": (stars == star).mean() for star in range(1, 6)},
        "variance explained by user means": by_user.transform("mean").var() / stars.var(),
        "variance explained by item means": by_item.transform("mean").var() / stars.var(),
        **{f"{m} MAE": (p["prediction"] - p["rating"]).abs().mean() for m, p in scored.items()},
        **{f"{m} coverage": p["covered"].mean() for m, p in scored.items()},
    }


def simulated(seed: int) -> pd.DataFrame:
    with Simulation(seed=seed) as sim:
        Delhi(sim)
        return sim.ratings()


if __name__ == "__main__":
    real = pd.Series(describe(pd.read_csv(Path(sys.argv[1], "epinions-tourism/ratings.csv"))))
    seeds = pd.DataFrame([describe(simulated(seed)) for seed in range(5)])
    table = pd.DataFrame({"Epinions": real, "Delhi (simulated)": seeds.mean()})
    table["worst seed, % off"] = (100 * (seeds / real - 1)).abs().max().round()
    print(table.round(3).to_string())
