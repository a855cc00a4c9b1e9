"""`evaluate`: methods by settings by folds."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..common.errors import InputError, refuse_unknown, unknown
from ..common.settings import AIMS, Settings, named_in
from ..methods.method import Method
from ..methods.reading import STATED_TRUST, TIMES, say_that_trust_is_ignored
from ..methods.registry import changed_settings, method_named
from ..simulation.warm_up import warm_up
from ..storage.files.reader import Source
from .arms import split_spec, values_of
from .cells import Bench, Cell, Outcome, Ranking, for_aim
from .checkpoints import completed
from .data import Dataset, load
from .findings import Run
from .others import their_lists, their_predictions
from .results import Evaluation
from .splits import ByTime, Fold, Given, KFold, Split, folds_of
from .workers import Workers

if TYPE_CHECKING:
    from ..scenarios import Simulation

Spec = str | Method
"""A method or its name. A name may carry settings of its own: `cf:neighbours=20:depth=1`."""


def evaluate(
    data: "Dataset | Source | Simulation | None" = None,
    methods: Spec | Sequence[Spec] | Mapping[str, Spec] | None = None,
    split: Split | None = None,
    *,
    fold: str | int | None = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    sweep: Mapping[str, Iterable[Any]] | None = None,
    ranking: str | None = "unrated",
    aim: str | Sequence[str] | None = None,
    n: int = 10,
    relevant: float | None = None,
    against: str | None = None,
    sources: bool = False,
    predictions: Mapping[str, Source] | None = None,
    lists: Mapping[str, Source] | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    checkpoints: str | Path | None = None,
    progress: Callable[[int, int], None] | None = None,
    **reading: Any,
) -> Evaluation:
    """Train each method on each fold, and measure it on the ratings held out.

    Args:
        data: What `load` returns, or anything that it reads. Leave it out for `visits=` alone.
        methods: A method or its name, several of them, or a dict from labels to them. A name may
            carry settings of its own: `cf:neighbours=20`. The default is the setting `method`.
        split: How to divide the ratings. The default is the data's own folds, or else `KFold(5)`.
        fold: The name of the only fold to run.
        seed: The seed of the split, and of the draws of the aim `spread`.
        settings: Settings by name for all methods, and parameters for those that have them.
        sweep: For some settings or parameters, the values to try. Every combination is run.
        ranking: What lists are drawn from: all items that the user has not rated (`"unrated"`),
            or the user's test items (`"test"`). None makes no lists.
        aim: What `adaptive`'s lists are for: `best`, `spread` or `likely`, or several of them to
            stand side by side. The default is the setting `aim`.
        n: The length of a list.
        relevant: The least rating that makes an item relevant. On a scale of 1 to 5, the default
            is 4 for `"unrated"` and 3 for `"test"`.
        against: The label of the method that the report compares the others with.
        sources: Whether to count which kinds of vote the predictions rest on.
        predictions: Other tools' tables of `user, domain, item, prediction[, covered]`, by label.
        lists: Other tools' tables of `fold, user, domain, rank, item`, by label.
        jobs: The number of processes. By default, the other cores join a long job.
        cluster: The address of a Dask scheduler, whose workers then do the work.
        checkpoints: A folder for finished work, from which the same call carries on after an
            interruption.
        progress: Called with the number of finished tasks and the number of all.
        **reading: Passed to `load`, unless the data is already loaded.

    Returns:
        The metrics, with every prediction and list.
    """
    workers = Workers(jobs, cluster)
    changes = named_in(settings or {})
    of_methods = {name: changes.pop(name) for name in changes.keys() - Settings.model_fields.keys()}
    if not isinstance(data, Dataset):
        data = load(data, settings=changes, **reading)
    elif reading:
        raise InputError(f"The data is already loaded, so give {next(iter(reading))} to load().")
    base = data.settings_with(changes)
    chosen = _chosen(base.method if methods is None else methods)
    evaluated = [method for method, _ in chosen.values()]
    base = changed_settings(base, of_methods, evaluated)
    data = replace(data, settings=base)
    split = split or (Given() if "fold" in data.ratings else KFold())
    folds = folds_of(data.ratings, split, seed, fold)
    protocol = None if ranking in (None, "none") else Ranking.checked(ranking, n, relevant, base)
    sweep = dict(sweep or {})
    if aim is not None and "aim" in sweep:
        raise InputError("Name the aims once: as the aim, or in a sweep.")
    aims = _checked_aims(sweep.pop("aim", aim), evaluated, protocol)
    points = _grid(sweep, base, evaluated)
    if data.has_only_visits:
        _refuse_what_needs_stars(data, protocol, sources or relevant is not None)
    if isinstance(split, ByTime):
        data = _without_later_visits(data, folds[0])

    theirs: dict[str, list[Outcome]] = {}
    for tables, read in ((predictions, their_predictions), (lists, their_lists)):
        for name, table in (tables or {}).items():
            if name in chosen:
                raise InputError(f"The name {name!r} is both a method's and another tool's.")
            so_far = theirs.setdefault(name, [{} for _ in folds])
            for outcome, more in zip(so_far, read(table, data, folds, protocol), strict=True):
                outcome.update(more)
    if not chosen and not theirs:
        raise InputError("Name at least one method.")
    if against is not None and against not in chosen | theirs:
        raise unknown("evaluated method", against, [*chosen, *theirs])

    _mention_ignored_trust(data, evaluated)
    _refuse_missing_times(data, evaluated)
    bench = Bench(data, folds, evaluated, protocol, sources, seed)
    plan: list[tuple[str, dict[str, Any], list[Cell]]] = []
    for point, (at, (name, (method, own))) in product(points, enumerate(chosen.items())):
        fitted = _settings_for(method, data.settings_with(point, evaluated), own, data)
        its_aims = ("",)
        if method.aims and protocol:
            its_aims = aims if aims and "aim" not in own else (fitted.aim,)
        if "likely" in its_aims:  # which alone needs a model of its own
            fitted = fitted.changed({"aim": "likely"})
        plan.append((name, point, [Cell(f, at, fitted, its_aims) for f in range(len(folds))]))
    # Fold by fold, so that a worker builds each training set once.
    cells = list(dict.fromkeys(row[f] for f in range(len(folds)) for *_, row in plan))
    warm_up()  # here, or every worker would compile
    results, resumed = completed(bench, cells, bench.keys, workers, checkpoints, progress)
    outcomes = dict(zip(cells, results, strict=True))
    runs = [
        Run(name, point, [for_aim(outcomes[cell], each) for cell in row], each)
        for name, point, row in plan
        for each in row[0].aims
    ]
    runs += [Run(name, point, found) for point in points for name, found in theirs.items()]
    recipe = {
        "methods": {name: {"method": m.name, "settings": own} for name, (m, own) in chosen.items()},
        "aims": list(dict.fromkeys(run.aim for run in runs if run.aim)),
        "split": str(split),
        "seed": seed,
        "resumed cells": resumed,
    }
    return Evaluation(data, folds, runs, protocol, against, recipe)


def _refuse_missing_times(data: Dataset, methods: list[Method]) -> None:
    """The method would get only NaN, and its figures would look like a verdict on its idea."""
    readers = [method.name for method in methods if TIMES in method.reads]
    if readers and data.ratings["time"].isna().all():
        raise InputError(f"{readers[0]} reads the ratings' times, but they have none.")


def _mention_ignored_trust(data: Dataset, methods: list[Method]) -> None:
    ignoring = {method.name: method for method in methods if STATED_TRUST not in method.reads}
    if ignoring and data.trust is not None and (data.trust["weight"] > 0).any():
        say_that_trust_is_ignored(list(ignoring), any(m.is_users_own for m in ignoring.values()))


def _settings_for(method: Method, swept: Settings, own: dict[str, str], data: Dataset) -> Settings:
    """Without other methods' parameters, so that a sweep of those runs this method only once."""
    settings = replace(data, settings=swept).settings_with(own, [method])
    values = {name: value for name, value in settings.parameters if name in method.parameters}
    return changed_settings(settings.changed({"parameters": {}}), values, [method])


def _checked_aims(
    aim: str | Iterable[str] | None, methods: list[Method], protocol: Ranking | None
) -> tuple[str, ...]:
    """Empty if it is left to the settings."""
    if aim is None:
        return ()
    aims = tuple(dict.fromkeys([aim] if isinstance(aim, str) else aim))
    refuse_unknown("aim", aims, AIMS)
    if not aims:
        raise InputError(f"Name at least one aim: {', '.join(AIMS)}.")
    if not protocol:
        raise InputError("An aim is what a list is for, and the ranking 'none' makes no lists.")
    if not any(method.aims for method in methods):
        raise InputError("Only adaptive has aims, and it is not among the methods.")
    return aims


def _refuse_what_needs_stars(data: Dataset, protocol: Ranking | None, wants_more: bool) -> None:
    cause = f"{data.name} has only visits, or ratings that are all the same"
    if not protocol or protocol.among != "unrated":
        raise InputError(f"{cause}, so only the ranking 'unrated' has something to measure.")
    if wants_more:
        raise InputError(f"{cause}, so there is no least relevant rating and no sources to show.")


def _without_later_visits(data: Dataset, fold: Fold) -> Dataset:
    """In a split by time, training must not see where people went during the test."""
    if data.visits is None:
        return data
    later = data.visits["time"] >= data.ratings["time"][fold.test].min()
    return replace(data, visits=data.visits[~later])


def _chosen(
    methods: Spec | Sequence[Spec] | Mapping[str, Spec],
) -> dict[str, tuple[Method, dict[str, str]]]:
    """For each label, the method and the settings that are its own."""
    if not isinstance(methods, Mapping):
        specs = [methods] if isinstance(methods, str | Method) else list(methods)
        methods = {spec if isinstance(spec, str) else spec.name: spec for spec in specs}
        if len(methods) < len(specs):
            raise InputError("Two of the methods have the same name.")
    chosen = {}
    for label, spec in methods.items():
        if isinstance(spec, str):
            name, own = split_spec(spec)
            chosen[label] = method_named(name), own
        else:
            chosen[label] = spec, {}
    return chosen


def _grid(
    sweep: Mapping[str, Iterable[Any]], base: Settings, methods: list[Method]
) -> list[dict[str, Any]]:
    """Every combination of the swept values, each checked and in its setting's type."""
    if "method" in sweep:
        raise InputError("To compare methods, name several of them in place of a sweep.")
    axes = {
        name: dict.fromkeys(
            changed_settings(base, {name: value}, methods).value_of(name)
            for value in values_of(name, values)
        )
        for name, values in sweep.items()
    }
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
