"""As a city fills with ratings, do predictions get better?"""

from tourtrust.scenarios import Delhi, Simulation


def scenario(
    sim: Simulation,
    days: float = 10,
    per_hour: float = 6,
    methods: tuple[str, ...] = ("cf", "tdcdcars", "adaptive"),
) -> dict[str, float]:
    city = Delhi(sim, residents=0)
    city.arrivals(per_hour, hours=24 * days, wave_hours=24)
    sim.track(*methods, every_hours=24)  # predict each rating before learning it
    sim.advance(days=days)

    figures = {}
    for method, rows in sim.predictions().groupby("method", sort=False):
        fifth = max(len(rows) // 5, 1)
        for part, ratings in {
            "first fifth": rows.head(fifth),
            "last fifth": rows.tail(fifth),
        }.items():
            figures[f"{method} MAE, {part}"] = ratings["error"].mean()
            figures[f"{method} coverage, {part}"] = ratings["covered"].mean()
    return figures
