"""The commands that look into a run: debug, explain, diff and inspect."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit

from ..domains.errors import InputError
from . import options as o
from .options import given, option, pairs, world
from .output import notice, progress, show, show_json

Conversation = Annotated[
    int | None, option("--conversation", help="A past conversation.", metavar="N")
]


def debug(
    scenario: Annotated[
        str | None,
        Argument(
            help="A scenario to run and then step through, or a run's file.", show_default=False
        ),
    ] = None,
    db: o.AnyDb = None,
    conversation: Conversation = None,
    user: Annotated[
        str | None, option("--user", help="Step through a new query by this user.", metavar="NAME")
    ] = None,
    domain: Annotated[
        str | None, option("--domain", help="The new query's sub-domain.", metavar="NAME")
    ] = None,
    method: o.MethodName = None,
    near: o.Near = None,
    within: o.Within = None,
    at: o.At = None,
    budget: o.Budget = None,
    parameters: o.Parameters = None,
    seed: o.Seed = 0,
    changes: o.SetOnce = None,
    scripts: o.Scripts = None,
) -> None:
    """Step through a scenario, a recorded run or a new query, forwards and backwards.

    Commands come from the terminal or from stdin. The recorded run is never altered.
    """
    from ..inspector.debugger import Debugger
    from ..inspector.prompt import Prompt
    from ..scenarios.runner import start
    from ..scenarios.script import Script

    context, settings = (
        given(near=near, within_km=within, at=at, budget=budget),
        pairs(changes, "--set"),
    )
    if (user is None) != (domain is None) or ((method or context) and not user):
        raise InputError("A new query needs both --user and --domain.")
    where: dict[str, Any] = {
        "conversation": conversation,
        "at_end": bool(user),
        "plugins": o.plugins(scripts),
    }
    recorded = scenario and (scenario.endswith(".db") or Path(scenario).is_file())
    if scenario and (scenario.endswith(".py") or not recorded):
        o.trace_into(scenario)
        with progress("Running") as report:

            def quietly(sim: Any) -> None:
                sim.narrator, sim.progress = lambda thing: None, report

            results = start(
                Script.load(scenario), db, seed, settings, pairs(parameters, "-p"), quietly
            )
        with results:
            debugger, settings = Debugger(results.sim, **where), {}
    else:
        debugger = Debugger(o.existing(Path(scenario) if scenario else db), **where)
    with debugger:
        if settings:
            debugger.configure(**settings)
        if user and domain:
            debugger.ask(user, domain, method=method, **context)
        Prompt(debugger).run()


def explain(
    user: str,
    domain: str,
    item: Annotated[str | None, Argument(show_default=False)] = None,
    other: Annotated[
        str | None,
        option("--other", help="In place of an item: the equations for two users.", metavar="USER"),
    ] = None,
    conversation: Conversation = None,
    method: o.MethodName = None,
    near: o.Near = None,
    within: o.Within = None,
    at: o.At = None,
    budget: o.Budget = None,
    as_json: o.Json = False,
    db: o.AnyDb = None,
    changes: o.SetOnce = None,
    scripts: o.Scripts = None,
) -> None:
    """Show the terms that add up to a prediction, and why the item is or is not recommended."""
    from ..inspector.explain import explanation_table
    from ..inspector.text import lines
    from ..storage.explained import explain_listed
    from ..storage.repository import Repository

    if (item is None) == (other is None):
        raise InputError("Name either an item or --other USER.")
    db, context = o.existing(db), given(near=near, within_km=within, at=at, budget=budget)
    if item is None:
        if conversation:
            raise InputError(
                f"For a pair in the past, use `pair` in: debug --conversation {conversation}"
            )
        with world(db, changes, scripts, "read") as sim:
            pair = sim.explain_pair(user, domain, other)
        return show_json(pair.to_dict()) if as_json else print(lines(pair))
    why = None
    if conversation and changes:
        raise InputError(
            f"To change a past setting, use `set` in: debug --conversation {conversation}"
        )
    if conversation and not (method or context):
        # This needs no agent, so it works whatever code made the run.
        with Repository.read(db) as repository:
            why = explain_listed(repository, conversation, user, domain, item)
    if why is None:
        with world(db, changes, scripts, "read") as sim:
            why = sim.explain(user, domain, item, method, conversation=conversation, **context)
    return show_json(why.to_dict()) if as_json else show(explanation_table(why))


def diff(
    a: Path,
    b: Path,
    n: Annotated[
        int, option("-n", help="How many lists to show.", metavar="N", min=0, show_default=True)
    ] = 3,
) -> None:
    """Show where two runs part, and how their lists differ. Exit status 1 means that they do."""
    from ..inspector import comparing

    found = comparing.diff(a, b, n)
    notice(f"A is {a}, and B is {b}.")
    show(comparing.report(found))
    raise Exit(0 if found.same else 1)
