"""When a sub-domain goes down, what happens to the answers, and does it recover?"""

import pandas as pd
from tourtrust.scenarios import Delhi, NoAnswer, Simulation


def scenario(
    sim: Simulation, down: str = "restaurant", hours: float = 8, residents: int = 1200
) -> dict[str, float]:
    city = Delhi(sim, residents)
    city.arrivals(per_hour=3, hours=3 * hours)
    regulars = sim.ratings()["user"].value_counts().index[:5].tolist()
    outcomes = []

    def probe() -> None:
        for user in regulars:
            for domain in sim.domains:
                try:
                    outcome = "partial" if sim.recommend(user, domain).missing else "complete"
                except NoAnswer:
                    outcome = "no answer"
                outcomes.append((sim.now.replace(minute=0, second=0), outcome))

    sim.every(1, probe)
    sim.advance(hours=hours, minutes=30)
    sim.mark(f"{down} goes down")
    sim.suspend(down)
    other = next(domain for domain in sim.domains if domain != down)
    answer = sim.recommend(regulars[0], other, 3)
    sim.say(f"With {down} down, the others answer without it:", answer)
    sim.advance(hours=hours)
    sim.mark(f"{down} is back")
    sim.resume(down)
    sim.advance(hours=hours)

    table = pd.DataFrame(outcomes, columns=["time", "outcome"])
    sim.chart(
        pd.crosstab(table["time"], table["outcome"]), "Answers to the same queries", "answers"
    )
    sim.refresh()
    with Simulation(settings=sim.settings) as rebuilt:
        rebuilt.import_ratings(sim.ratings())
        pairs = sim.ratings().sample(100, random_state=0)
        gap = (
            sim.predict(pairs, "tdcdcars")["prediction"]
            - rebuilt.predict(pairs, "tdcdcars")["prediction"]
        )
    sim.expect(
        gap.abs().max() < 1e-6,
        "afterwards, predictions equal those of a world rebuilt from its ratings",
    )
    return {f"answers {kind}": count for kind, count in table["outcome"].value_counts().items()}
