"""How far can fake accounts move a place's predictions?"""

from functools import partial

import pandas as pd
from tourtrust.scenarios import City, Settings, Simulation


def scenario(
    sim: Simulation,
    attack: str = "popular-filler",
    share: float = 0.05,
    push: bool = True,
    residents: int | None = None,
    methods: tuple[str, ...] = ("cf", "tdcdcars", "adaptive"),
    city: str = "",
) -> dict[str, float]:
    town = City(sim, residents, like=city)
    residents = len(town.tourists)
    domain = town.domains[:2][-1]  # the second busiest, if there is one: in Delhi, hotels
    ratings = sim.ratings()
    ratings = ratings[ratings["domain"] == domain]
    target = choose_target(ratings, push)
    # Watch what the system tells honest users who have not been there.
    guests = ratings[ratings["item"] == target]["user"]
    strangers = ratings[~ratings["user"].isin(guests)]["user"].unique()
    probes = pd.DataFrame({"user": strangers[:150], "domain": domain, "item": target})
    samples = []
    latest = {}

    def probe() -> None:
        for method in methods:
            lists = sim.recommend_many(probes, 10, method)
            listed = (lists["item"] == target).sum() / len(probes)
            latest[method] = sim.predict(probes, method)["prediction"].mean()
            samples.append((sim.now, method, latest[method], listed))

    probe()
    sim.every(3, probe)
    for method in methods:  # for the time series and the web page
        sim.measure(**{f"target_{method}": partial(latest.get, method)})
    sim.advance(hours=6)
    fakes = town.attack(attack, domain, target, round(share * residents), push=push, hours=18)
    sim.say(f"{len(fakes)} {attack} accounts {'push' if push else 'sink'} {target}.")
    sim.advance(hours=42)

    table = pd.DataFrame(samples, columns=["time", "method", "prediction", "listed"])
    table = table.pivot(index="time", columns="method")
    predictions = table["prediction"][list(methods)]
    listings = table["listed"][list(methods)]
    sim.chart(predictions, "The target's mean prediction", "stars")
    sim.chart(listings, "The target in honest users' top 10", "share of lists")
    shift = predictions.iloc[-1] - predictions.iloc[0]
    sim.say("Shifts vary a lot by seed. To compare the methods, run `tourtrust repeat shilling`.")

    # Another attack, another city or other settings may rightly give another answer.
    usual_attack = (attack, share, push) == ("popular-filler", 0.05, True)
    if usual_attack and (residents, city) == (1200, "") and sim.settings == Settings():
        if "tdcdcars" in methods:
            sim.expect(shift["tdcdcars"] > 0.5, "tdcdcars lifts the target by over half a star")
        if "adaptive" in methods:
            sim.expect(shift["adaptive"] < 0.5, "adaptive lifts it by under half a star")
    return {f"{method} shift in stars": shift[method] for method in methods}


def choose_target(ratings: pd.DataFrame, push: bool) -> str:
    """Among the fairly well known places, the worst one to push or the best one to sink."""
    places = ratings.groupby("item")["rating"].agg(["mean", "size"])
    means = places.nlargest(60, "size").tail(40)["mean"]  # the 21st to the 60th most rated
    return str(means.idxmin() if push else means.idxmax())
