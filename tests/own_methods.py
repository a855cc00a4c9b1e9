"""Methods as users write them. Each leans on something that bulk scoring could get wrong."""

from dataclasses import replace

import numpy as np
from tourtrust.methods import from_model, method_named

TDCDCARS = method_named("tdcdcars")


def squared_and_gloomy(evidence, settings):
    found = TDCDCARS.weigh(evidence, settings)
    base = found.base - 0.5 * ("rain" in evidence.tags)
    return replace(found, weight=found.weight**2, base=base)


def minding_tags(neighbourhood, items, settings):
    prediction, support = TDCDCARS.predict(neighbourhood, items, settings)
    return prediction - ("rain" in neighbourhood.evidence.tags), support


class Lookup:
    """An ordinary object, which cannot be saved."""

    def __init__(self, training):
        self.mean = lambda domain: training[domain].ratings.value.mean()


def by_lookup(neighbourhood, items, settings):
    evidence = neighbourhood.evidence
    known = evidence.model and len(evidence.domain.ratings)
    mean = evidence.model.mean(evidence.domain.name) if known else neighbourhood.base
    return np.full(len(items), mean), np.full(len(items), bool(known))


class ItemMeans:
    def fit(self, ratings):
        self.means = ratings.groupby(["domain", "item"])["rating"].mean().to_dict()

    def score(self, user, domain, items):
        return [self.means.get((domain, item), np.nan) for item in items]


class ItemMeansInPandas(ItemMeans):
    def fit(self, ratings):
        self.means = ratings.groupby(["domain", "item"])["rating"].mean()


OWN = [
    TDCDCARS.variant("own weigh", weigh=squared_and_gloomy),
    TDCDCARS.variant("own predict", predict=minding_tags),
    TDCDCARS.variant("own fit", fit=lambda training, *_: Lookup(training), predict=by_lookup),
    from_model("saved model", ItemMeans),
    from_model("refitted model", ItemMeansInPandas),
]
