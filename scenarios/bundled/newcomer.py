"""How fast does a new user get good hotel predictions, and how much do restaurant ratings help?"""

import pandas as pd
from tourtrust.scenarios import Delhi, Simulation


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
    group = {city.join(): domain for domain in ("hotel", "restaurant") for _ in range(newcomers)}
    truth = pd.concat(
        pd.DataFrame(
            {"truth": city.true_ratings(user, "hotel"), "taste": city.affinities(user, "hotel")}
        )
        .loc[hotels]
        .reset_index(names="item")
        .assign(user=user, domain="hotel", rates=group[user] + "s")
        for user in group
    )

    scores = []
    for given in range(21):
        if given in (0, 1, 2, 5, 10, 20):
            sim.advance(hours=1)
            unseen = truth.merge(sim.ratings(), "left", ["user", "domain", "item"]).query(
                "rating.isna()"
            )
            for method in methods:
                for rates, rows in sim.predict(unseen, method).groupby("rates"):
                    error = (rows["prediction"] - rows["truth"]).abs().mean()
                    # Generosity always carries over, so measure taste apart from it.
                    personal = rows["prediction"] - rows.groupby("user")["prediction"].transform(
                        "mean"
                    )
                    match = personal.corr(rows["taste"]) if personal.std() > 1e-9 else 0.0
                    scores.append((given, f"{method}, rating {rates}", error, match))
        for user, domain in group.items() if given < 20 else ():
            city.visit(user, domain)

    table = pd.DataFrame(scores, columns=["ratings given", "case", "MAE", "taste match"])
    table = table.pivot(index="ratings given", columns="case")
    sim.chart(table["MAE"], "Error against their hidden opinions of hotels", "MAE")
    sim.chart(table["taste match"], "Match with their personal taste in hotels", "correlation")
    sim.say("MAE:", table["MAE"])
    return dict(zip(map(" after 20: ".join, table.columns), table.iloc[-1], strict=True))
