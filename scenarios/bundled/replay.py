"""How well is each rating of a history predicted, just before it is learned?"""

from tourtrust.scenarios import Delhi, Settings, Simulation, replay_ratings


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
        tourists = [city.invent() for _ in range(1200)]
        ratings = city.history(tourists).sample(frac=1, random_state=sim.seed)  # shuffled
        days = days or 10
    sim.track(*methods, every_hours=24)
    replay_ratings(
        sim, ratings, known=known, days=days, columns=columns or None, domain=domain or None
    )

    by_method = sim.predictions().groupby("method", sort=False)
    errors = by_method["error"].mean()
    coverage = by_method["covered"].mean()

    # Your own file, other settings or another split may rightly give another answer.
    if not file and sim.settings == Settings() and (known, days) == (0.5, 10):
        for better, worse in (("tdcdcars", "cf"), ("adaptive", "tdcdcars")):
            if better in methods and worse in methods:
                sim.expect(errors[better] < errors[worse], f"{better} errs less than {worse}")

    figures = {f"{method} MAE": value for method, value in errors.items()}
    return figures | {f"{method} coverage": value for method, value in coverage.items()}
