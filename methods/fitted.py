"""Keep whatever a `fit` returns, without pickling it.

A model that is made of numbers, text and arrays is saved as it is. Any other stays in this
process's memory, and what is saved and sent is the ratings that it can be fitted to again.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from threading import Lock
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from xxhash import xxh3_128

from ..common.errors import InputError
from ..common.ids import Names
from ..common.saving import pack, record
from ..common.settings import Settings
from .training import TrainingSet
from .weights import Weights

Fit = Callable[[Mapping[str, TrainingSet], Mapping[str, Weights], Names, Settings], Any]
"""From each sub-domain's ratings and flagged accounts, and the users' ids, to a model."""


@record
class FitInputs(NamedTuple):
    training: dict[str, TrainingSet]
    flagged: dict[str, Weights]
    users: int
    settings: dict[str, Any]
    digest: str
    """Of all the above, and of the users' ids."""


@record
@dataclass(frozen=True, eq=False)
class OwnModel:
    """A model of the user's own: either the model itself, or the inputs of its fit."""

    ratings: int
    saved: Any = None
    inputs: FitInputs | None = None

    def digest(self) -> dict[str, Any]:
        """For the log."""
        return {"ratings": self.ratings, "kept as": "its ratings" if self.inputs else "arrays"}


_in_memory: WeakKeyDictionary[OwnModel, tuple[Fit, Any]] = WeakKeyDictionary()
_in_memory_lock = Lock()


def can_be_saved(value: Any) -> bool:
    try:
        pack(value, share=True)
    except InputError:
        return False
    return True


def fit_and_keep(
    fit: Fit,
    training: Mapping[str, TrainingSet],
    flagged: Mapping[str, Weights],
    users: Names,
    settings: Settings,
) -> Any:
    """Run a fit, and return what agents can save and send in its model's place."""
    model = fit(training, flagged, users, settings)
    if type(model).__module__.startswith("tourtrust."):
        return model
    ratings = sum(len(part.ratings.index) for part in training.values())
    if can_be_saved(model):
        return OwnModel(ratings, saved=model)
    digest = _digest(training, flagged, users, settings)
    values = settings.model_dump(mode="json")
    inputs = FitInputs(dict(training), dict(flagged), len(users), values, digest)
    kept = OwnModel(ratings, inputs=inputs)
    with _in_memory_lock:
        _in_memory[kept] = fit, model
    return kept


def model_of(kept: Any, fit: Fit | None, users: Names) -> Any:
    """The model that `fit` returned. After reopening a file, that may take a new fit."""
    if not isinstance(kept, OwnModel):
        return kept
    if kept.inputs is None or fit is None:
        return kept.saved
    with _in_memory_lock:
        held = _in_memory.get(kept) or _held_for_a_copy(kept.inputs, fit)
    if held is None:
        training, flagged, known, settings, _ = kept.inputs
        held = fit, fit(training, flagged, Names(users.ids[:known]), Settings(**settings))
    with _in_memory_lock:
        _in_memory[kept] = held
    return held[1]


def _held_for_a_copy(inputs: FitInputs, fit: Fit) -> tuple[Fit, Any] | None:
    """A fork has a record of its own, but need not fit again."""
    for other, held in _in_memory.items():
        if held[0] is fit and other.inputs and other.inputs.digest == inputs.digest:
            return held
    return None


def _digest(
    training: Mapping[str, TrainingSet],
    flagged: Mapping[str, Weights],
    users: Names,
    settings: Settings,
) -> str:
    digest = xxh3_128(repr((users.ids, settings)).encode())
    for name, part in training.items():
        digest.update(repr((name, part.items, part.tags)).encode())
        ratings = part.ratings
        for array in (
            ratings.owner,
            ratings.index,
            ratings.value,
            part.tagged,
            flagged[name].users,
        ):
            digest.update(array.tobytes())
    return digest.hexdigest()
