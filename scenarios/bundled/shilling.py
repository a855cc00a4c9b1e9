"""How far can fake accounts move a hotel's predictions?"""

import pandas as pd
from tourtrust.scenarios import Delhi, Simulation


def scenario(
    sim: Simulation,
    attack: str = "popular-filler",
    share: float = 0.05,
    push: bool = True,
    residents: int = 1200,
    methods: tuple[str, ...] = ("cf", "tdcdcars", "adaptive"),
) -> dict[str, float]:
    city = Delhi(sim, residents)
    ratings = sim.ratings().query("domain == 'hotel'")
    known = ratings.groupby("item")["rating"].agg(["mean", "size"]).nlargest(60, "size").tail(40)
    target = known["mean"].idxmin() if push else known["mean"].idxmax()
    fresh = ratings[~ratings["user"].isin(ratings.query("item == @target")["user"])]
    probes = pd.DataFrame({"user": fresh["user"].unique()[:150], "domain": "hotel", "item": target})
    samples = []

    def probe() -> None:
        for method in methods:
            listed = (sim.recommend_many(probes, 10, method)["item"] == target).sum() / len(probes)
            samples.append(
                (sim.now, method, sim.predict(probes, method)["prediction"].mean(), listed)
            )

    probe()
    sim.every(3, probe)
    for at, method in enumerate(methods):  # for the time series and the web page
        sim.measure(**{f"target_{method}": lambda at=at: samples[at - len(methods)][2]})
    sim.advance(hours=6)
    fakes = city.attack(attack, "hotel", str(target), round(share * residents), push=push, hours=18)
    sim.say(f"{len(fakes)} {attack} accounts {'push' if push else 'sink'} {target}.")
    sim.advance(hours=42)

    table = pd.DataFrame(samples, columns=["time", "method", "prediction", "listed"])
    table = table.pivot(index="time", columns="method")
    sim.chart(table["prediction"][list(methods)], "The target's mean prediction", "stars")
    sim.chart(
        table["listed"][list(methods)], "The target in honest users' top 10", "share of lists"
    )
    shift = table.iloc[-1] - table.iloc[0]
    return {f"{method} shift in stars": shift["prediction", method] for method in methods}
