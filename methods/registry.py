"""The methods that can be named."""

from ..common.errors import InputError, unknown
from .adaptive import fitting, neighbours, scoring, screening
from .baselines import comparators
from .baselines import simple as baselines
from .kernels.webs import paper_graphs
from .method import Method
from .paper import tdr
from .paper.distrust import direct_distrust
from .paper.ranking import contenders
from .paper.similarity import domain_weight, similarity
from .paper.trust import direct_trust, propagated_trust

METHODS: dict[str, Method] = {}
STOCK: set[str] = set()


def _periodic(method: Method) -> tuple[object, ...]:
    return method.refresh, method.screen, method.fit


def register(method: Method) -> Method:
    """Make a method available by its name. Registering one of your own again replaces it."""
    if method.name in STOCK:
        raise InputError(f"{method.name} is one of tourtrust's own methods. Choose another name.")
    for other in METHODS.values():
        shares = method.graphs and other.graphs == method.graphs and other.name in STOCK
        if shares and _periodic(method) != _periodic(other):
            raise InputError(
                f"{method.name} has periodic stages of its own, so it cannot keep its results "
                f"under {other.name}'s name for them, {method.graphs!r}."
            )
    METHODS[method.name] = method
    return method


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise unknown("method", name, METHODS, "For one of your own, name its file with --script.")
    return METHODS[name]


CF = Method(
    "cf", "Similar users in the target sub-domain", similarity=similarity, contenders=contenders
)
CDCARS = CF.variant("cdcars", "cf, across sub-domains", domain_weight=domain_weight)
TCDCARS = CDCARS.variant(
    "tcdcars",
    "cdcars, with direct and propagated trust",
    trust=direct_trust,
    propagation=propagated_trust,
    refresh=paper_graphs,
    graphs="paper",
)
TDCDCARS = TCDCARS.variant(
    "tdcdcars", "tcdcars, with distrust", distrust=direct_distrust, graphs="paper"
)
_NOTHING = Method("")
_BIASES = {"predict": baselines.predict_biases, "explain": baselines.bias_terms}

ADAPTIVE = Method(
    "adaptive",
    "Learned biases, tastes and neighbours, without fake accounts",
    cross_domain=True,
    similarity=neighbours.residual_similarity,
    trust=neighbours.stated_trust,
    weigh=scoring.weigh,
    predict=scoring.predict,
    score=scoring.score,
    explain=scoring.explain,
    screen=screening.screen,
    fit=fitting.fit,
    graphs="adaptive",
    beside=("tdcdcars",),  # so that the paper's webs of trust are there to be looked at
)

for _method in (
    ADAPTIVE,
    CF,
    CDCARS,
    TCDCARS,
    TDCDCARS,
    CDCARS.variant(
        "literal",
        "The other reading of the first paper",
        trust=baselines.literal_trust,
        web=tdr.all_neighbours,
        distrust=direct_distrust,
        weigh=baselines.weigh_literally,
        refresh=None,
    ),
    _NOTHING.variant(
        "tdr",
        "Trust delivery",
        trust=tdr.delivered_trust,
        web=tdr.all_neighbours,
        propagation=tdr.delivered_on,
        weigh=tdr.weigh_delivered,
    ),
    CF.variant(
        "odonovan",
        "Similarity and profile trust",
        weigh=comparators.weigh_by_profile,
        refresh=comparators.profile_trust,
    ),
    _NOTHING.variant(
        "tsf",
        "Trust and item tags",
        trust=comparators.tsf_trust,
        web=comparators.tsf_web,
        propagation=comparators.tsf_propagation,
        weigh=comparators.weigh_tsf,
        predict=comparators.tsf_predict,
        explain=comparators.tsf_terms,
    ),
    Method("everyone", "A control: all raters count alike", True, weigh=baselines.weigh_everyone),
    _NOTHING.variant(
        "popular",
        "The most rated items",
        weigh=baselines.weigh_popular,
        rank=baselines.by_popularity,
        **_BIASES,
    ),
    _NOTHING.variant("bias", "User and item biases", weigh=baselines.weigh_biases, **_BIASES),
):
    STOCK.add(register(_method).name)
