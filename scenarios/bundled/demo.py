"""A tourist joins a simulated Delhi, rates a few restaurants, and asks for a hotel nearby."""

import pandas as pd
from tourtrust.scenarios import LOCALITIES, Delhi, Settings, Simulation


def scenario(sim: Simulation, residents: int = 1200, within_km: float = 3.0) -> None:
    city = Delhi(sim, residents)
    sim.say(f"Delhi has {len(city.catalogue):,} invented places, rated by {residents:,} residents.")

    asha = city.join("asha", locality="Connaught Place")
    sim.say("\nasha joins at Connaught Place, and tries the best-known places:")
    for domain, visits in {"restaurant": 5, "hotel": 2}.items():
        for place in sim.items(domain).nlargest(visits, "ratings").to_dict("records"):
            stars = city.visit(asha, domain, place["item"]) or 0
            shown = ("★" * stars).ljust(5, "·")
            sim.say(f"  {shown}  {place['name']} ({domain})")
            sim.advance(hours=4)

    sim.say("\nThen she asks for a hotel nearby, and the agents talk it over:\n")
    near = LOCALITIES["Connaught Place"][:2]  # its latitude and longitude
    answer = sim.recommend(asha, "hotel", 5, "tdcdcars", near=near, within_km=within_km)
    talk = sim.messages(conversation=answer.conversation)
    sim.say(talk, answer)

    sim.say("That was the paper's method. The default also weighs the evidence:\n")
    weighed = sim.recommend(asha, "hotel", 5, "adaptive", near=near, within_km=within_km)
    sim.say(weighed)

    picks = answer.to_frame().set_index("name").rename_axis(None)
    picks["her hidden opinion"] = city.true_ratings(asha, "hotel")[picks["item"]].to_numpy()
    sim.chart(picks[["prediction", "her hidden opinion"]], "asha's hotels", "stars", bars=True)

    # Other settings, or a smaller circle, may rightly give another answer.
    if sim.settings == Settings() and within_km >= 3:
        listed = pd.concat([answer.to_frame(), weighed.to_frame()])
        nearby = listed[listed["distance_km"] <= within_km]
        sim.expect(len(talk) == 20, "the paper's method takes 20 messages")
        sim.expect(len(nearby) == 10, f"both methods list five hotels within {within_km:g} km")
