"""How fast does a new user get good hotel predictions, and how much do restaurant ratings help?"""

import pandas as pd
from tourtrust.scenarios import Delhi, Settings, Simulation

MEASURED_AFTER = (0, 1, 2, 5, 10, 20)  # ratings by each newcomer
LAST = MEASURED_AFTER[-1]


def scenario(
    sim: Simulation,
    newcomers: int = 100,
    carry_over: float = 0.6,
    residents: int = 1200,
    methods: tuple[str, ...] = ("cf", "tdcdcars", "adaptive"),
) -> dict[str, float]:
    city = Delhi(sim, residents, carry_over)
    hotels = sim.items("hotel").nlargest(60, "ratings")["item"].tolist()
    # One group rates only hotels, and the other only restaurants.
    group = {}
    for domain in ("hotel", "restaurant"):
        for _ in range(newcomers):
            group[city.join()] = domain
    truth = pd.concat(
        hidden_opinions(city, user, hotels).assign(rates=f"{domain}s")
        for user, domain in group.items()
    )

    scores = []
    for given in range(LAST + 1):
        if given > 0:
            for user, domain in group.items():
                city.visit(user, domain)
        if given not in MEASURED_AFTER:
            continue
        sim.advance(hours=1)  # the refresh falls due
        with_ratings = truth.merge(sim.ratings(), how="left", on=["user", "domain", "item"])
        unrated = with_ratings[with_ratings["rating"].isna()]
        for method in methods:
            for rates, rows in sim.predict(unrated, method).groupby("rates"):
                error = (rows["prediction"] - rows["truth"]).abs().mean()
                scores.append((given, f"{method}, rating {rates}", error, taste_match(rows)))

    table = pd.DataFrame(scores, columns=["ratings given", "case", "MAE", "taste match"])
    table = table.pivot(index="ratings given", columns="case")
    sim.chart(table["MAE"], "Error against their hidden opinions of hotels", "MAE")
    sim.chart(table["taste match"], "Match with their personal taste in hotels", "correlation")
    sim.say("MAE:", table["MAE"])

    # Other settings, another city or fewer newcomers may rightly give another answer.
    usual_city = (residents, carry_over) == (1200, 0.6)
    if sim.settings == Settings() and usual_city and newcomers >= 100:
        expect_gains(sim, table, methods)
    at_end = table.iloc[-1].to_dict()
    return {f"{name} after {LAST}: {case}": at_end[name, case] for name, case in table.columns}


def hidden_opinions(city: Delhi, user: str, hotels: list[str]) -> pd.DataFrame:
    truth = city.true_ratings(user, "hotel")[hotels].to_numpy()
    taste = city.affinities(user, "hotel")[hotels].to_numpy()
    return pd.DataFrame(
        {"user": user, "domain": "hotel", "item": hotels, "truth": truth, "taste": taste}
    )


def taste_match(rows: pd.DataFrame) -> float:
    """How well predictions follow personal taste. Generosity always carries over: take it out."""
    personal = rows["prediction"] - rows.groupby("user")["prediction"].transform("mean")
    if personal.std() > 1e-9:
        return personal.corr(rows["taste"])
    return 0.0  # every hotel has the same prediction


def expect_gains(sim: Simulation, table: pd.DataFrame, methods: tuple[str, ...]) -> None:
    gain = table["MAE"].iloc[0] - table["MAE"].iloc[-1]
    match = table["taste match"].iloc[-1]
    for method in ("cf", "tdcdcars", "adaptive"):
        if method in methods:
            sim.expect(gain[f"{method}, rating hotels"] > 0.01, f"hotel ratings help {method}")
    if "adaptive" in methods:
        case = "adaptive, rating restaurants"
        sim.expect(gain[case] > 0.01, "restaurant ratings help adaptive too")
        sim.expect(abs(match[case]) < 0.1, "they tell it next to nothing about a taste in hotels")
