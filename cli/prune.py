"""The `prune` command."""

from typing import Annotated

from . import options as o
from .loading import load_simulation
from .options import option
from .output import progress, say
from .worlds import existing, plugins


def prune(
    db: o.Db,
    before: Annotated[
        str | None,
        option("--before", help="Drop what is older than this date or time.", metavar="TIME"),
    ] = None,
    keep_days: Annotated[
        float | None,
        option("--keep-days", help="Drop all but the last N days.", metavar="N", min=0),
    ] = None,
    history: Annotated[
        bool, option("--history", help="Also drop old ratings and visits that no longer count.")
    ] = False,
    dry_run: Annotated[bool, option("--dry-run", help="Only say what would go.")] = False,
    scripts: o.Scripts = None,
) -> None:
    """Make a world's file smaller: drop old messages, saved lists and time series.

    The ratings and visits that count stay, so later answers are the same. This cannot be undone.
    """
    from ..storage.locks import refuse_served

    path = existing(db)
    if not dry_run:
        refuse_served(path)
    load_simulation()
    from ..simulation import pruning

    with progress("Pruning", unknown=True):
        done = pruning.prune(
            path,
            before,
            keep_days=keep_days,
            history=history,
            dry_run=dry_run,
            plugins=plugins(scripts),
        )
    say(done)
