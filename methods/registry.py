"""The methods that can be named."""

from dataclasses import replace

from ..domains.errors import unknown
from .bundle import Method
from .distrust import direct_distrust
from .refresh import paper_graphs
from .similarity import domain_weight, similarity
from .trust import direct_trust, propagated_trust

METHODS: dict[str, Method] = {}


def register(method: Method) -> Method:
    METHODS[method.name] = method
    return method


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise unknown("method", name, METHODS)
    return METHODS[name]


CF = register(Method("cf", "Similar users in the target sub-domain", similarity=similarity))
CDCARS = register(
    replace(CF, name="cdcars", about="cf, across sub-domains", domain_weight=domain_weight)
)
TCDCARS = register(
    replace(
        CDCARS,
        name="tcdcars",
        about="cdcars, with direct and propagated trust",
        trust=direct_trust,
        propagation=propagated_trust,
        refresh=paper_graphs,
        graphs="paper",
    )
)
TDCDCARS = register(
    replace(TCDCARS, name="tdcdcars", about="tcdcars, with distrust", distrust=direct_distrust)
)
