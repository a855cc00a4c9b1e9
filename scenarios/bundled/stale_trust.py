"""What does refreshing trust less often cost in error, and save in work?"""

import pandas as pd
from tourtrust.scenarios import Delhi, Simulation


def live(
    sim: Simulation, period: float, days: float, per_hour: float, residents: int
) -> dict[str, float]:
    sim.configure(refresh_hours=period)
    city = Delhi(sim, residents, asks=0)  # nobody follows a list, so every run has the same ratings
    at_start = sim.series()["refresh_work"].iloc[-1]
    city.arrivals(per_hour, hours=24 * days)
    sim.track("tdcdcars")
    sim.advance(days=days)
    rows, work = sim.predictions(), sim.series()["refresh_work"].iloc[-1] - at_start
    return {"MAE": rows["error"].mean(), "coverage": rows["covered"].mean(), "work": work / 1e6}


def scenario(
    sim: Simulation,
    periods: tuple[float, ...] = (1, 6, 24, 96),
    days: float = 6,
    per_hour: float = 4,
    residents: int = 200,
) -> dict[str, float]:
    results = {f"{periods[0]:g}": live(sim, periods[0], days, per_hour, residents)}
    for period in periods[1:]:
        with Simulation(seed=sim.seed, settings=sim.settings) as twin:
            results[f"{period:g}"] = live(twin, period, days, per_hour, residents)

    table = pd.DataFrame(results).T.rename_axis("hours between refreshes")
    sim.chart(table["MAE"], "Error", "MAE")
    sim.chart(table["coverage"], "Coverage", "share of ratings")
    sim.chart(table["work"], "Work", "millions of rating pairs compared", bars=True)
    return {
        f"{name}, every {hours} h": value for name in table for hours, value in table[name].items()
    }
