"""How well is each rating of a history predicted, just before it is learned?"""

from tourtrust.scenarios import Delhi, Simulation, replay_ratings


def scenario(
    sim: Simulation,
    file: str = "",
    columns: str = "",
    domain: str = "",
    known: float = 0.5,
    days: float = 0,
    methods: tuple[str, ...] = ("cf", "tdcdcars", "adaptive"),
) -> dict[str, float]:
    """How well is each rating of a history predicted, just before it is learned?

    Without a `file`, the history is simulated. The first `known` share is imported at once.
    `days` spreads the rest evenly, in place of the gaps between its times.
    """
    ratings = file
    if not file:
        city = Delhi(sim, residents=0)
        ratings = city.history([city.invent() for _ in range(1200)]).sample(
            frac=1, random_state=sim.seed
        )
        days = days or 10
    sim.track(*methods, every_hours=24)
    replay_ratings(
        sim, ratings, known=known, days=days, columns=columns or None, domain=domain or None
    )

    scores = (
        sim.predictions()
        .groupby("method", sort=False)
        .agg(MAE=("error", "mean"), coverage=("covered", "mean"))
    )
    return {f"{method} {name}": value for name in scores for method, value in scores[name].items()}
