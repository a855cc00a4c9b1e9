"""A method: three groups of stages. `pipeline.py` says which agent runs each, and from what."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

from ..common.errors import refuse_unknown
from ..common.scale import Scale
from ..common.settings import Settings
from ..domains.world import Domain
from .adaptive.credibility.records import Records
from .fitted import Fit
from .graphs import Graphs, stagewise_graphs
from .parameters import Configured, Parameters, configured
from .reading import TAGS, TIMES, checked_reads
from .relations import Relations, is_users_own
from .scoring import Scoring
from .training import Screening


@dataclass(frozen=True, eq=False)
class Periodic:
    """What a method works out for all users, from time to time."""

    kept_as: str = ""
    """The agents keep the results under this name. Methods with the same name share them."""
    refresh: Callable[[Method, Domain, Settings], Graphs] | None = None
    """Every user's web of trust, foes and trust received."""
    screen: Callable[[Domain, Scale], Screening] | None = None
    """The accounts that everybody should distrust, and those that move together."""
    earn: Callable[[Domain], Records] | None = None
    """The trust that each rater has earned. It is of use only together with `screen`."""
    fit: Fit | None = None
    """A model of all sub-domains, without their flagged accounts."""


_GROUPS = {"relations": Relations, "scoring": Scoring, "periodic": Periodic}
_GROUP_OF = {
    stage.name: group
    for group, kind in _GROUPS.items()
    for stage in fields(kind)
    if stage.init and stage.name != "kept_as"
}
_IN_THE_GRAPHS = {"trust", "web", "distrust"}
_PERIODIC = _IN_THE_GRAPHS | {"refresh", "screen", "earn", "fit"}
_WITHOUT_SETTINGS = {"cross_domain", "domain_weight", "screen", "earn", "aims"}
"""These stages are not given the settings, so they can have no parameters."""
_STANDS_IN_FOR = {
    "score": {"rank"},
    "contenders": {"predict", "rank"},
    "aims": {"rank", "score", "contenders"},
}


@dataclass(frozen=True, eq=False)
class Method:
    """A way to recommend. Make your own with `variant` or `from_model`, and `register` it.

    Each stage can be read by its name, as in `method.predict`, to call it from one of your own.

    Args:
        name: What queries call it.
        about: One line on what it does.
        relations: How it finds a user's neighbours.
        scoring: How it predicts and ranks.
        periodic: What it works out from time to time.
        reads: What it reads beside the ratings.
        together: A short cut that scores many users at once. A variant has none.
    """

    name: str
    about: str = ""
    relations: Relations = field(default_factory=Relations)
    scoring: Scoring = field(default_factory=Scoring)
    periodic: Periodic = field(default_factory=Periodic)
    reads: tuple[str, ...] = ()
    together: Callable[..., Any] | None = None

    def __getattr__(self, stage: str) -> Any:
        if stage not in _GROUP_OF:
            raise AttributeError(f"A method has no stage {stage!r}.")
        return getattr(getattr(self, _GROUP_OF[stage]), stage)

    def __getstate__(self) -> dict[str, Any]:
        """Without what it has cached, so that a checkpoint knows it again after any use."""
        return {part.name: getattr(self, part.name) for part in fields(self)}

    @property
    def stages(self) -> dict[str, Any]:
        """Every stage by its name."""
        return {stage: getattr(self, stage) for stage in _GROUP_OF}

    @property
    def own_stages(self) -> list[Callable[..., Any]]:
        """The stages that are not tourtrust's."""
        return [stage for stage in self.stages.values() if callable(stage) and is_users_own(stage)]

    @cached_property
    def is_users_own(self) -> bool:
        """Whether there is any such stage."""
        return bool(self.own_stages)

    @cached_property
    def parameters(self) -> Parameters:
        """Its own parameters by name: the keyword-only arguments of its stages or its model."""
        stages = [stage for stage in self.stages.values() if isinstance(stage, Configured)]
        return {name: one for stage in stages for name, one in stage.parameters.items()}

    @property
    def reads_details(self) -> bool:
        """Whether a world has to keep its ratings' times and tags for it."""
        return TIMES in self.reads or TAGS in self.reads

    def variant(
        self, name: str, about: str = "", *, reads: str | Iterable[str] = (), **stages: Any
    ) -> Method:
        """A copy with some stages replaced, and with these consequences.

        - After a new `trust`, `web` or `distrust`, the refresh runs those stages for every user.
        - After one of those, or a new `refresh`, `screen`, `earn` or `fit`, it has periodic
          results of its own. Otherwise it shares this method's.
        - The short cut `contenders` is dropped with a new `predict` or `rank`. So are
          `adaptive`'s aims, with a new `rank`.
        - With a `domain_weight`, it is `cross_domain`.
        - A stage's keyword-only arguments become parameters, which are set like settings.

        Args:
            name: The new method's name.
            about: One line on what it does.
            reads: What its stages read beside the ratings: `times`, `tags` or `stated_trust`.
            **stages: The new stages, by their names in `Relations` (similarity, domain_weight,
                trust, web, propagation, distrust), `Scoring` (weigh, predict, rank, explain) and
                `Periodic` (refresh, screen, earn, fit). None removes one.
        """
        refuse_unknown("stage", stages, _GROUP_OF)
        changes = self._consequences(stages) | {
            stage: new if stage in _WITHOUT_SETTINGS else configured(new)
            for stage, new in stages.items()
        }
        groups = {}
        for group in _GROUPS:
            own = {stage: new for stage, new in changes.items() if _GROUP_OF[stage] == group}
            groups[group] = replace(getattr(self, group), **own)
        if _PERIODIC & set(stages):
            groups["periodic"] = replace(groups["periodic"], kept_as=name)
        if groups["relations"].domain_weight:
            groups["relations"] = replace(groups["relations"], cross_domain=True)
        reads = checked_reads(self.reads + checked_reads(reads))
        return Method(name, about or f"A variant of {self.name}", **groups, reads=reads)

    def _consequences(self, stages: Mapping[str, Any]) -> dict[str, Any]:
        changes: dict[str, Any] = {
            short_cut: None for short_cut, slow in _STANDS_IN_FOR.items() if slow & set(stages)
        }
        if "screen" in stages and stages["screen"] is None:
            changes["earn"] = None
        if _IN_THE_GRAPHS & set(stages):
            after = self.stages | dict(stages)
            has_webs = after["trust"] and after["propagation"]
            changes["refresh"] = stagewise_graphs if has_webs else None
        return changes
