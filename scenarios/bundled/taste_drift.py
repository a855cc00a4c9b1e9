"""When a user's taste turns around, does trust in them fall, and distrust appear?"""

import pandas as pd
from tourtrust.scenarios import Delhi, Simulation


def scenario(
    sim: Simulation, days: int = 5, users: int = 40, residents: int = 1200
) -> dict[str, float]:
    city = Delhi(sim, residents)
    ratings = sim.ratings().query("domain == 'restaurant'")
    busiest = ratings["user"].value_counts().index[: 2 * users].tolist()
    # Both groups visit their restaurants again, so the control shows what noise alone does.
    groups = {"taste reversed": busiest[::2], "taste kept": busiest[1::2]}
    for user in groups["taste reversed"]:
        city.change_taste(user, correlation=-1)
    for user, item in ratings[ratings["user"].isin(busiest)][["user", "item"]].to_numpy():
        sim.after(sim.rng.uniform(0, 24 * days), city.visit, user, "restaurant", item)

    def others(user: str) -> pd.DataFrame:
        return sim.neighbours(user, "restaurant", "tdcdcars").set_index("user")

    friends = {u: others(u).query("direct_trust >= 0.7 and not distrusted").index for u in busiest}
    samples = []
    for day in range(days + 1):
        sim.advance(days=min(day, 1))
        for name, members in groups.items():
            now = pd.concat(others(user).loc[friends[user]] for user in members)
            samples.append((day, name, now["direct_trust"].mean(), now["distrusted"].mean()))

    table = pd.DataFrame(samples, columns=["day", "group", "trust", "share distrusting"])
    table = table.pivot(index="day", columns="group")
    sim.chart(table["trust"], "Trust among those who trusted them at first", "mean direct trust")
    sim.chart(table["share distrusting"], "How many of those now distrust them", "share")
    return dict(zip(map(", ".join, table.columns), table.iloc[-1], strict=True))
