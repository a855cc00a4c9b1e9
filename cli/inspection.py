"""The commands that look into a run: debug, explain, diff and inspect."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Exit

from ..common.errors import InputError
from . import options as o
from .mistakes import trace_into
from .options import argument, option, pairs
from .output import notice, progress, say, show, show_json
from .worlds import existing, plugins, world

if TYPE_CHECKING:
    from ..scenarios import Results, Simulation

Conversation = Annotated[
    int | None, option("--conversation", help="A past conversation.", metavar="N")
]


def debug(
    ctx: Context,
    source: Annotated[
        str | None, argument("SCENARIO", "A scenario to run in memory first, or a run's file.")
    ] = None,
    parameters: o.Parameters = None,
    seed: o.Seed = 0,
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
    tags: o.Tags = None,
    likes: o.Likes = None,
    avoids: o.Avoids = None,
    only: o.Only = None,
    aim: o.Aim = None,
    db: o.AnyDb = None,
    changes: o.SetOnce = None,
    scripts: o.Scripts = None,
) -> None:
    """Step through a run or a new query, forwards and backwards.

    Commands come from the terminal or from stdin. The recorded run is never altered.
    """
    from ..inspector.debugger.debugger import Debugger
    from ..inspector.debugger.prompt import Prompt

    if not (user and domain):
        query = "--user", "--domain", "--method", "--aim", *o.CONTEXT
        o.refuse(ctx, query, "is for a new query, which needs both --user and --domain.")
    if source:
        o.refuse(ctx, ["--db"], f"does not go with {source}: name one thing to step through.")
    settings = pairs(changes, "--set")
    where = {"conversation": conversation, "at_end": bool(user), "plugins": plugins(scripts)}
    if source and _is_scenario(source):
        with _run_quietly(source, seed, settings, pairs(parameters, "-p")) as results:
            debugger, settings = Debugger(results.sim, **where), {}
    else:
        o.refuse(ctx, ["--param", "--seed"], "is for a scenario; a recorded run has its own.")
        debugger = Debugger(existing(Path(source).expanduser() if source else db), **where)
    with debugger:
        if settings:
            debugger.configure(**settings)
        if user and domain:
            method = method or debugger.sim.settings.method
            context = o.wishes(
                near, within, at, budget, tags=tags, likes=likes, avoids=avoids, only=only
            )
            debugger.ask(user, domain, method=method, aim=aim, **context)
        Prompt(debugger).run()


def _is_scenario(source: str) -> bool:
    return source.endswith(".py") or not (source.endswith(".db") or Path(source).is_file())


def _run_quietly(
    scenario: str, seed: int, settings: dict[str, str], parameters: dict[str, str]
) -> "Results":
    from ..scenarios.runner import start
    from ..scenarios.script import Script

    trace_into(scenario)
    with progress("Running") as report:

        def prepare(sim: "Simulation") -> None:
            sim.narrator, sim.progress = lambda thing: None, report

        return start(Script.load(scenario), None, seed, settings, parameters, prepare)


def explain(
    ctx: Context,
    user: o.User,
    domain: o.SubDomain,
    item: Annotated[str | None, argument("ITEM", "An item's id.")] = None,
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
    tags: o.Tags = None,
    likes: o.Likes = None,
    avoids: o.Avoids = None,
    only: o.Only = None,
    aim: o.Aim = None,
    anonymous: o.Anonymous = False,
    as_json: o.Json = False,
    db: o.AnyDb = None,
    changes: o.SetOnce = None,
    scripts: o.Scripts = None,
) -> None:
    """Show why an item is or is not recommended.

    The terms that are shown add up to the prediction.
    """
    from ..inspector.explain import explanation_table
    from ..storage.explained import explain_listed
    from ..storage.log import Log
    from ..storage.repository import Repository

    if (item is None) == (other is None):
        raise InputError("Name either an item or --other USER.")
    if item is None:
        o.refuse(ctx, ["--conversation"], "does not go with --other. Use `pair` in `debug`.")
        o.refuse(ctx, ["--aim", *o.CONTEXT], "is for an item, and does not go with --other.")
        with world(db, changes, scripts, "read") as sim:
            pair = sim.explain_pair(user, domain, other, method)
        return show_json(pair.to_dict()) if as_json else say(pair)
    db, why = existing(db), None
    if conversation is not None:
        o.refuse(ctx, ["--set"], "cannot change a past conversation. Use `set` in `debug`.")
        o.refuse(ctx, ["--method", "--aim", *o.CONTEXT], "cannot change a past conversation.")
        # This needs no agent, so it works whatever code made the run.
        with Repository.read(db) as repository:
            Log(repository).refuse_pruned(conversation)
            why = explain_listed(repository, conversation, user, domain, item)
    if why is None:
        context = o.wishes(
            near, within, at, budget, tags=tags, likes=likes, avoids=avoids, only=only
        )
        with world(db, changes, scripts, "read") as sim:
            query = {"conversation": conversation, "aim": aim, "anonymous": anonymous} | context
            why = sim.explain(user, domain, item, method, **query)
    return show_json(why.to_dict()) if as_json else show(explanation_table(why))


def diff(
    a: Annotated[Path, argument("A", "A run's file.")],
    b: Annotated[Path, argument("B", "Another run's file.")],
    n: Annotated[int, option("-n", help="How many lists to show.", metavar="N", min=0)] = 3,
) -> None:
    """Show where two runs part, and how their lists differ. Exit status 1 means that they do."""
    from ..inspector.log import comparing

    found = comparing.diff(a, b, n)
    notice(f"A is {a}, and B is {b}.")
    show(comparing.report(found))
    raise Exit(0 if found.same else 1)


def inspect(
    ctx: Context,
    a: Annotated[Path | None, argument("A", "A run's file, in place of --db.")] = None,
    b: Annotated[Path | None, argument("B", "Another run's file, to see beside it.")] = None,
    db: o.AnyDb = None,
    port: Annotated[
        int | None,
        option(
            "--port",
            help="The port to serve on.",
            default="8765, or any free one",
            metavar="N",
            min=0,
            max=65535,
        ),
    ] = None,
    no_browser: Annotated[bool, option("--no-browser", help="Only print the address.")] = False,
    scripts: o.Scripts = None,
) -> None:
    """See a run in the browser, or two side by side.

    The page shows its time line, conversations, lists and webs of trust, and lets you try what-ifs.
    It is served to this computer alone. It never changes the run, and follows one that is still
    going. Ctrl-C stops it.
    It needs the token in TOURTRUST_TOKEN. If that is not set, one is made up and printed.
    """
    import webbrowser
    from threading import Thread

    from ..common.access import Token, address_of
    from ..inspector.web.server import listen_here, serve
    from ..storage.readers import reading

    if a:
        o.refuse(ctx, ["--db"], f"does not go with {a}. For two runs: inspect A.db B.db")
    runs = [existing(path.expanduser()) for path in (a, b) if path] or [existing(db)]
    for run in runs:  # a bad file or script is reported here, and not in the page
        with reading(run):
            pass
    plugins(scripts)
    token = Token()
    with listen_here(port) as listener:
        address = address_of(listener)
        print(token.to_print(address), flush=True)
        if not no_browser:  # a browser in the terminal would block until it is closed
            Thread(target=webbrowser.open, args=[token.to_open(address)], daemon=True).start()
        serve(listener, token, runs, scripts or [])
