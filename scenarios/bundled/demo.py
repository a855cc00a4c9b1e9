"""A tourist joins a simulated Delhi, rates a few restaurants, and asks for a hotel nearby."""

from tourtrust.scenarios import LOCALITIES, Delhi, Simulation


def scenario(sim: Simulation, residents: int = 1200, within_km: float = 3.0) -> None:
    city = Delhi(sim, residents)
    sim.say(f"Delhi has {len(city.catalogue):,} invented places, rated by {residents:,} residents.")

    asha = city.join("asha", locality="Connaught Place")
    sim.say("\nasha joins at Connaught Place, and tries the best-known places:")
    for domain, visits in {"restaurant": 5, "hotel": 2}.items():
        for place in sim.items(domain).nlargest(visits, "ratings").to_dict("records"):
            stars = city.visit(asha, domain, place["item"]) or 0
            sim.say(f"  {'★' * stars:·<5}  {place['name']} ({domain})")
            sim.advance(hours=4)

    sim.say("\nThen she asks for a hotel nearby, and the agents talk it over:\n")
    near = LOCALITIES["Connaught Place"][:2]
    answer = sim.recommend(asha, "hotel", 5, "tdcdcars", near=near, within_km=within_km)
    sim.say(sim.messages(conversation=answer.conversation), answer)

    sim.say("That was the paper's method. The default also weighs the evidence:\n")
    sim.say(sim.recommend(asha, "hotel", 5, "adaptive", near=near, within_km=within_km))

    picks = answer.to_frame().set_index("name").rename_axis(None)
    picks["her hidden opinion"] = city.true_ratings(asha, "hotel")[picks["item"]].to_numpy()
    sim.chart(picks[["prediction", "her hidden opinion"]], "asha's hotels", "stars", bars=True)
