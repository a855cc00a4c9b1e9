"""A database may be anyone's, so its snapshots and events are checked before agents get them.

They may not name an attribute of the platform, nor hold an index that is out of range: the kernels
do not check their bounds. A new record that carries indices needs a rule in `_RULES`.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from ..agents import DistrustAgent, TrustAgent
from ..agents.platform.agent import Agent
from ..agents.system import System
from ..common.events import Event
from ..common.settings import Settings
from ..domains.sparse import Graph
from ..domains.traits import KINDS
from ..methods.adaptive import likely
from ..methods.adaptive.blend import PARTS
from ..storage.arrays import well_formed
from ..storage.repository import Repository
from .checks import MAX_LIST_LENGTH
from .warm_up import warm_up

Stored = dict[str, Any]
_MOST_ITEMS = 50_000_000


def _require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(what)


def _indices(array: Any, limit: int, least: int = 0, dimensions: int = 1) -> None:
    _require(array.dtype in (np.int32, np.int64), "indices are not integers")
    _require(array.ndim == dimensions, "indices have the wrong shape")
    _require(
        not array.size or least <= array.min() <= array.max() < limit, "an index is out of range"
    )


def _rows(packed: Stored, rows: int, columns: int) -> None:
    filled, lengths, index = packed["filled"], packed["lengths"], packed["index"]
    _require(0 <= packed["size"] <= rows, "there are more rows than users")
    _indices(filled, packed["size"])
    _indices(lengths, columns + 1)
    _indices(index, columns)
    _require(filled.shape == lengths.shape and (np.diff(filled) > 0).all(), "rows do not add up")
    _require(index.shape == packed["value"].shape == (lengths.sum(),), "rows do not add up")


def _ratings(packed: Stored, users: int, items: int) -> None:
    _rows(packed, users, items)
    starts = np.cumsum(packed["lengths"], dtype=np.int64)[:-1]
    falls = np.flatnonzero(np.diff(packed["index"]) <= 0) + 1
    _require(np.isin(falls, starts).all(), "a row of ratings is out of order")
    _require(np.isfinite(packed["value"]).all(), "a rating is not a number")


def _weights(weights: Stored, users: int) -> None:
    _indices(weights["users"], users)
    _indices(weights["via"], users, -1, 2)
    _require(weights["users"].shape == weights["values"].shape, "weights do not match users")
    _require(len(weights["via"]) in (0, len(weights["users"])), "paths do not match users")


def _records(records: Stored, users: int) -> None:
    _indices(records["raters"], users)
    shapes = {records[name].shape for name in ("raters", "counts", "generosity")}
    _require(len(shapes) == 1 and (records["counts"] > 0).all(), "records do not match raters")
    _require(np.isfinite(records["trust"]["values"]).all(), "earned trust is not a number")


def _own_method(name: str) -> None:
    _require(
        not (name.startswith("__") or hasattr(Agent, name)), f"an agent is told to call {name!r}"
    )


def _list_length(n: int) -> None:
    _require(isinstance(n, int) and 1 <= n <= MAX_LIST_LENGTH, f"a list is to hold {n!r} items")


def _model(model: Stored, users: int) -> None:
    first, domains = model["first"]["parts"], len(model["domains"]["parts"])
    items, columns = model["items"].shape
    _require(
        first == sorted(first) and (first[0], first[-1], len(first)) == (0, items, domains + 1),
        "a model's sub-domains do not add up",
    )
    shapes = {
        "users": (len(model["users"]), columns),
        "item_doubt": (items, columns),
        "item_prior": (items,),
        "company": (items, len(model["user_slopes"]) - 2),
        "user_slopes": (len(model["user_slopes"]), columns),
        "user_widths": (columns,),
        "blend": (len(PARTS),),
    }
    fits = all(model[name].shape == shape for name, shape in shapes.items())
    local, features = model["domain_biases"], len(model["user_slopes"])
    fits &= local["slopes"].shape == local["guesses"].shape == (features, domains)
    fits &= len(local["features"]) in (0, len(model["users"]))
    _require(fits and columns >= 2, "a model's arrays do not fit each other")
    for _, effects in model.get("trait_effects", {"parts": []})["parts"]:
        shapes = effects["slopes"].shape, effects["taste_widths"].shape
        wanted = (len(effects["names"]["parts"]), columns), (len(KINDS),)
        fits = shapes == wanted and model["item_raters"].shape == (items,)
        _require(fits, "a model's arrays do not fit each other")


def _context_effects(effects: Stored, users: int) -> None:
    contexts = len(effects["contexts"]["parts"])
    _rows(effects["by_tag"], contexts, len(effects["traits"]["parts"]))
    _rows(effects["by_place"], contexts, _MOST_ITEMS)


def _forecast(forecast: Stored, users: int) -> None:
    first, domains = forecast["first"]["parts"], len(forecast["domains"]["parts"])
    fits = first == sorted(first) and (first[0], len(first)) == (0, domains + 1)
    fits &= forecast["model"]["by_item"]["size"] in (0, first[-1])
    _require(fits and len(forecast["alike"]["parts"]) == domains, "a model does not add up")


def _training_set(training: Stored, users: int) -> None:
    items, tags = len(training["item_rank"]), len(training["tags"]["parts"])
    _ratings(training["ratings"], users, items)
    _indices(training["item_rank"], items)
    for column, limit in ((0, users), (1, items), (3, tags)):
        _indices(training["tagged"][:, column].astype(np.int64), limit)
    if "traits" in training:
        _rows(training["traits"]["of_items"], items, len(training["traits"]["names"]["parts"]))
        _ratings(training["whereabouts"]["visits"], users, items)


def _similar(similar: Stored, users: int) -> None:
    _indices(similar["items"], _MOST_ITEMS)
    _require(similar["items"].shape == similar["ratings"].shape, "ratings do not match items")
    if similar.get("visits"):
        visited, counts = similar["visits"]["parts"]
        _indices(visited, _MOST_ITEMS)
        _require(visited.shape == counts.shape, "counts of visits do not match items")


_RULES: dict[str, Callable[[Stored, int], None]] = {
    "Packed": lambda part, _: _rows(part, _MOST_ITEMS, _MOST_ITEMS),
    "Graph": lambda part, users: _rows(part, users, part["size"]),
    "Weights": _weights,
    "Records": _records,
    "Rings": lambda part, users: _rows(part["members"], _MOST_ITEMS, users),
    "Model": _model,
    "ContextEffects": _context_effects,
    "Forecast": _forecast,
    "VisitModel": lambda part, _: likely.check(part, _require),
    "TrainingSet": _training_set,
    "Similar": _similar,
    "Tick": lambda part, _: _own_method(part["behaviour"]),
    "Replies": lambda part, _: _own_method(part["then"]),
    "Recommend": lambda part, _: _list_length(part["n"]),
}


def _parts(value: Any) -> Iterator[Stored]:
    """Every record in a packed value."""
    if isinstance(value, dict) and "$" in value:
        yield value
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _parts(part)


def _vet(value: Any, users: int) -> None:
    parts = list(_parts(value))
    firsts = {part["$as"]: part for part in parts if "$as" in part}
    for part in parts:
        if rule := _RULES.get(part["$"]):
            rule(_written_out(part, firsts), users)


def _written_out(value: Any, firsts: dict[int, Stored]) -> Any:
    """A packed value, with each reference replaced by the record that it stands for."""
    if isinstance(value, list):
        return [_written_out(part, firsts) for part in value]
    if not isinstance(value, dict):
        return value
    if value.get("$") == "same":
        return _written_out(firsts[value["as"]], firsts)
    return {name: _written_out(part, firsts) for name, part in value.items()}


def _vet_world(world: Stored) -> None:
    users = len(set(world["users"]))
    _require(users == len(world["users"]), "a user is listed twice")
    _ratings(world["stated"], users, users)
    _require(
        all(0 <= user < users for user, _ in world.get("rulings", ())), "a ruling is on nobody"
    )
    for _, domain in world["domains"]:
        _ratings(domain["ratings"], users, len(set(domain["items"])))
        if "visits" in domain:
            _ratings(domain["visits"], users, len(set(domain["items"])))
            _require((domain["visits"]["value"] >= 1).all(), "a count of visits is below 1")


def _vet_copy(copy: Stored, world: Stored) -> None:
    """What periodic work finds in a copy of the world is used in the world itself."""
    _vet_world(copy)
    domains = dict(world["domains"])
    pairs = [(domain["items"], domains[name]["items"]) for name, domain in copy["domains"]]
    for then, now in [(copy["users"], world["users"]), *pairs]:
        _require(then == now[: len(then)], "a copy of the data is of another world")


def _vet_state(state: Stored) -> None:
    world, postponed = state["world"], state.get("postponed") or {}
    users = len(world["users"])
    _vet_world(world)
    if postponed.get("world"):
        _vet_copy(postponed["world"], world)
    _vet(state["platform"], users)
    _vet(state["agents"], users)
    for name, memory in state["agents"].items():
        for attribute, _ in memory["parts"]:
            _require(not hasattr(Agent, attribute), f"{name} is to hold {attribute!r}")


def _vet_graphs(agent: Agent) -> None:
    if isinstance(agent, TrustAgent | DistrustAgent):
        raters = agent.domain.ratings.packed().size
        for graph in (agent.webs if isinstance(agent, TrustAgent) else agent.foes).values():
            _require(
                type(graph) is Graph and graph.size <= raters, "there are more rows than users"
            )


@well_formed()
def system_at(
    repository: Repository, state: Stored | None, plugins: Mapping[str, type[Agent]]
) -> System:
    """The system as a snapshot has it or, without one, as the run began."""
    warm_up()
    if state is None:
        start = repository.fact("start")
        return System(Settings(**start["settings"]), start["seed"], start["time"], plugins)
    _vet_state(state)
    system = System.restored(state, plugins)
    for name, memory in state["agents"].items():
        own = system.platform.agents[name].memory()
        _require(all(key in own for key, _ in memory["parts"]), f"{name} is to be rewired")
        _vet_graphs(system.platform.agents[name])
    return system


@well_formed()
def vetted(event: Event, repository: Repository, system: System) -> Event:
    """A stored event with its rows, as a system is about to apply it."""
    if event.kind in ("import", "details"):
        return repository.with_rows(event)
    handler = getattr(system, f"_on_{event.kind}", None)
    _require(handler, f"there is no event called {event.kind!r}")
    if event.kind == "query":
        _list_length(event.data["n"])
    _vet(event.data.get("content"), len(system.world.users))
    return event
