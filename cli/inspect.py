"""The `inspect` command."""

from typing import Annotated

from . import options as o
from .options import option


def inspect(
    db: o.AnyDb = None,
    port: Annotated[
        int | None,
        option("--port", help="Default: 8765, or any free one.", metavar="N", min=0, max=65535),
    ] = None,
    no_browser: Annotated[bool, option("--no-browser", help="Only print the address.")] = False,
    scripts: o.Scripts = None,
) -> None:
    """See a run in the browser: its time line, conversations, lists and webs of trust.

    The page is served to this computer alone. It never changes the run, and follows one that is
    still going. Ctrl-C stops it.
    """
    import webbrowser
    from threading import Thread

    from ..inspector.web.server import listen, serve
    from ..storage.repository import Repository

    db = o.existing(db)
    Repository.read(db).close()  # a bad file or script is reported here, and not in the page
    o.plugins(scripts)
    with listen(port) as listener:
        address = "http://{}:{}/".format(*listener.getsockname())
        print(address, flush=True)
        if not no_browser:  # a browser in the terminal would block until it is closed
            Thread(target=webbrowser.open, args=[address], daemon=True).start()
        serve(listener, db, scripts or [])
