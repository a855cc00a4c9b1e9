"""The methods that can be named."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from ..common.errors import InputError, refuse_unknown, unknown
from ..common.settings import Settings, named_in
from .adaptive import aims, fitting, neighbours, scoring, together
from .adaptive.credibility import records, screening
from .baselines import comparators, simple, stated
from .kernels.webs import paper_graphs
from .method import Method, Periodic
from .paper import tdr
from .paper.distrust import direct_distrust
from .paper.ranking import contenders
from .paper.similarity import domain_weight, similarity
from .paper.trust import direct_trust, propagated_trust
from .parameters import checked, configured
from .reading import STATED_TRUST
from .relations import Relations
from .scoring import Scoring

PAPER_GRAPHS = Periodic("paper", refresh=paper_graphs)
"""The first paper's methods share one set of webs and foes."""

CF = Method(
    "cf",
    "Similar users in the target sub-domain",
    Relations(similarity=similarity),
    Scoring(contenders=contenders),
)
CDCARS = CF.variant("cdcars", "cf, across sub-domains", domain_weight=domain_weight)
TCDCARS = Method(
    "tcdcars",
    "cdcars, with direct and propagated trust",
    replace(CDCARS.relations, trust=direct_trust, propagation=propagated_trust),
    CF.scoring,
    PAPER_GRAPHS,
)
TDCDCARS = Method(
    "tdcdcars",
    "tcdcars, with distrust",
    replace(TCDCARS.relations, distrust=direct_distrust),
    CF.scoring,
    PAPER_GRAPHS,
)
LITERAL = CDCARS.variant(
    "literal",
    "The other reading of the first paper",
    trust=simple.literal_trust,
    web=tdr.all_neighbours,
    distrust=direct_distrust,
    weigh=simple.weigh_literally,
)
TDR = Method("").variant(
    "tdr",
    "Trust delivery",
    trust=tdr.delivered_trust,
    web=tdr.all_neighbours,
    propagation=tdr.delivered_on,
    weigh=tdr.weigh_delivered,
)
ODONOVAN = CF.variant(
    "odonovan",
    "Similarity and profile trust",
    weigh=comparators.weigh_by_profile,
    refresh=comparators.profile_trust,
)
TSF = Method("").variant(
    "tsf",
    "Trust and item tags",
    trust=comparators.tsf_trust,
    web=comparators.tsf_web,
    propagation=comparators.tsf_propagation,
    weigh=comparators.weigh_tsf,
    predict=comparators.tsf_predict,
    explain=comparators.tsf_terms,
)
MOLETRUST = Method(
    "moletrust",
    "Stated trust, averaged outwards to a horizon",
    Relations(trust=stated.stated_trust, propagation=configured(stated.mole_trust)),
    Scoring(weigh=configured(stated.weigh_mole)),
    reads=(STATED_TRUST,),
)
TIDALTRUST = Method(
    "tidaltrust",
    "Stated trust, along the strongest of the shortest paths",
    Relations(trust=stated.stated_trust, propagation=stated.tidal_trust),
    Scoring(stated.weigh_tidal, stated.predict_tidal, explain=stated.tidal_terms),
    reads=(STATED_TRUST,),
)
EVERYONE = Method(
    "everyone",
    "A control: all raters count alike",
    Relations(cross_domain=True),
    Scoring(weigh=simple.weigh_everyone),
)
BIAS = Method(
    "bias",
    "User and item biases",
    scoring=Scoring(simple.weigh_biases, simple.predict_biases, explain=simple.bias_terms),
)
POPULAR = BIAS.variant(
    "popular",
    "The most rated or visited items",
    weigh=simple.weigh_popular,
    rank=simple.by_popularity,
)
ADAPTIVE = Method(
    "adaptive",
    "Learned biases, tastes and neighbours, weighed by earned trust",
    Relations(
        neighbours.residual_similarity,
        cross_domain=True,
        domain_weight=domain_weight,
        trust=stated.stated_trust,
    ),
    Scoring(scoring.weigh, scoring.predict, explain=scoring.explain, aims=aims.ranking),
    Periodic("adaptive", screen=screening.screen, earn=records.earn_trust, fit=fitting.fit),
    (STATED_TRUST,),
    together.Together,
)

_PAPERS = CF, CDCARS, TCDCARS, TDCDCARS, LITERAL, TDR, ODONOVAN, TSF, MOLETRUST, TIDALTRUST
METHODS = {method.name: method for method in (ADAPTIVE, *_PAPERS, EVERYONE, POPULAR, BIAS)}
STOCK = frozenset(METHODS)


def first_in_use(name: str) -> list[str]:
    """The methods whose periodic work a new world does, if its own method has this name.

    `adaptive` and its variants have no webs of trust, so the paper's are kept to be looked at.
    """
    periodic = METHODS[name].periodic if name in METHODS else Periodic()
    like_adaptive = periodic.fit is fitting.fit or periodic.screen is screening.screen
    return [name, TDCDCARS.name] if like_adaptive else [name]


def _shares_results(method: Method, other: Method) -> bool:
    return method.periodic.kept_as == other.periodic.kept_as


def register(method: Method) -> Method:
    """Make a method available by its name. Registering one of your own again replaces it.

    Args:
        method: Made with `variant` or `from_model`.
    """
    if method.name in STOCK or method.name == PAPER_GRAPHS.kept_as:
        raise InputError(f"{method.name} is a name of tourtrust's own methods. Choose another.")
    stock = next((METHODS[name] for name in STOCK if _shares_results(method, METHODS[name])), None)
    if stock and vars(stock.periodic) != vars(method.periodic):
        raise InputError(f"{method.name} has periodic stages of its own. Make it with `variant`.")
    METHODS[method.name] = method
    return method


def method_named(name: str) -> Method:
    """A stock method, or one that was registered.

    Args:
        name: Such as `tdcdcars`.
    """
    if name not in METHODS:
        raise unknown("method", name, METHODS, "For one of your own, name its file with --script.")
    return METHODS[name]


def settable(methods: Iterable[Method] | None = None) -> list[str]:
    """The names of the settings, and of the parameters of some methods or of all."""
    methods = METHODS.values() if methods is None else methods
    return [*Settings.model_fields, *(name for method in methods for name in method.parameters)]


def changed_settings(
    settings: Settings,
    changes: Mapping[str, Any] | Settings,
    methods: Iterable[Method] | None = None,
) -> Settings:
    """`settings.changed`, for changes that may also name the parameters of some methods or all."""
    changes, methods = named_in(changes), list(METHODS.values() if methods is None else methods)
    refuse_unknown("setting", changes, settable(methods))
    own = {name: changes.pop(name) for name in list(changes) if name not in Settings.model_fields}
    settings = settings.changed(changes)
    if not own:
        return settings
    values = {name: _accepted(name, value, methods) for name, value in own.items()}
    return settings.changed({"parameters": dict(settings.parameters) | values})


def _accepted(name: str, value: Any, methods: list[Method]) -> Any:
    """Several methods may have a parameter of one name. It is enough if one takes the value."""
    refusals = []
    for method in methods:
        try:
            if name in method.parameters:
                return checked(method.parameters[name], value)
        except InputError as refusal:
            refusals.append(refusal)
    raise refusals[-1]
