"""The HTTP side: a loopback socket, the static files, and a route for each kind of question."""

import asyncio
import mimetypes
import socket
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import orjson
import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from ...common.access import LOOPBACK, Guard, Token, listen
from ...common.errors import InputError
from ...storage.log import Log
from ...storage.repository import Repository
from . import city, conversations, lists, overview, scenes, two_runs
from .asking import ask
from .two_runs import TwoRuns
from .worker import Worker

PORT = 8765
HEADERS = [
    # The page loads nothing from elsewhere, and runs no script but its own files.
    (
        "Content-Security-Policy",
        "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
        "frame-ancestors 'none'",
    ),
    ("X-Content-Type-Options", "nosniff"),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("Cache-Control", "no-cache"),
]
RECORDED: dict[str, Callable[..., Any]] = {
    "run": overview.run,
    "overview": overview.overview,
    "moments": overview.moments,
    "users": overview.users,
    "scene": scenes.recorded,
    "conversations": conversations.page,
    "conversation": conversations.conversation,
    "lists": lists.recent,
    "list": lists.recommendation,
    "explanation": lists.explanation,
    **city.QUESTIONS,
}
"""The questions that the record answers alone. The others need agents: see `replayed.py`."""


def _json(value: Any, status: int = 200) -> Response:
    text = orjson.dumps(value, option=orjson.OPT_NON_STR_KEYS | orjson.OPT_SERIALIZE_NUMPY)
    return Response(text, status, media_type="application/json")


class _Run:
    """The routes of one run: its page, and the questions about it."""

    def __init__(self, db: Path, scripts: Sequence[Path], both: TwoRuns) -> None:
        self._db, self._both = db, both
        self.worker, self._turn = Worker(db, scripts), asyncio.Lock()

    def routes(self) -> list[BaseRoute]:
        return [
            Route("/api/what-if/{name}", self._what_if, methods=["POST"]),
            Route("/api/replayed/{name}", self._replayed),
            Route("/api/two-runs/{name}", self._compared),
            Route("/api/{name}", self._recorded),
            Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
        ]

    def _read(self, name: str, arguments: dict[str, str]) -> Any:
        # A connection for each request sees the latest commit, and holds nothing open after it.
        with Repository.read(self._db) as repository:
            return ask(RECORDED, name, Log(repository), arguments)

    async def _recorded(self, request: Request) -> Response:
        name = request.path_params["name"]
        return _json(await asyncio.to_thread(self._read, name, dict(request.query_params)))

    async def _compared(self, request: Request) -> Response:
        question = request.path_params["name"], self._both, dict(request.query_params)
        return _json(await asyncio.to_thread(ask, two_runs.QUESTIONS, *question))

    async def _replayed(self, request: Request) -> Response:
        question = request.path_params["name"], dict(request.query_params)
        return await self._in_turn(request, lambda: self.worker.submit(*question))

    async def _what_if(self, request: Request) -> Response:
        # `Guard` refuses other sites by their headers. Nor can their forms send this type.
        if request.headers.get("content-type", "").partition(";")[0] != "application/json":
            return _json({"error": "A what-if is sent as application/json."}, 415)
        question = request.path_params["name"], await request.body()
        return await self._in_turn(request, lambda: self.worker.submit_what_if(*question))

    async def _in_turn(self, request: Request, submit: Callable[[], Future[Any]]) -> Response:
        async with self._turn:
            if await request.is_disconnected():  # the user has moved on while this one waited
                return Response(status_code=204)
            answer = asyncio.wrap_future(submit())
            while not answer.done():
                await asyncio.wait([answer], timeout=0.1)
                if await request.is_disconnected():
                    self.worker.unwanted.value = True
            try:
                return _json(answer.result())
            except BrokenExecutor:
                raise InputError("The replay stopped unexpectedly. Try again.") from None


def application(token: Token, dbs: Sequence[Path], scripts: Sequence[Path] = ()) -> Starlette:
    """The first run is at /. A second has the same page and questions at /b/."""
    both = TwoRuns(dbs)
    first, *others = runs = [_Run(db, scripts, both) for db in dbs]

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        first.worker.start()
        yield
        for run in runs:
            run.worker.stop()

    mimetypes.add_type("text/javascript", ".js")  # some Windows registries call it plain text
    return Starlette(
        routes=[*(Mount("/b", routes=run.routes()) for run in others), *first.routes()],
        middleware=[
            # Checking Host keeps out a web site that has pointed its own name at this computer.
            Middleware(TrustedHostMiddleware, allowed_hosts=[LOOPBACK, "localhost"]),
            Middleware(Guard, token),
        ],
        exception_handlers={InputError: lambda _, error: _json({"error": str(error)}, 400)},
        lifespan=lifespan,
    )


def listen_here(port: int | None) -> socket.socket:
    """A socket on the loopback address. With no port named, the usual one or else any."""
    try:
        return listen(LOOPBACK, PORT if port is None else port)
    except InputError:
        if port is None:
            return listen(LOOPBACK, 0)
        raise


def serve(
    listener: socket.socket, token: Token, dbs: Sequence[Path], scripts: Sequence[Path] = ()
) -> None:
    """Serve one run, or two, until the process is interrupted."""
    app = application(token, dbs, scripts)
    config = uvicorn.Config(app, log_level="warning", headers=HEADERS, timeout_graceful_shutdown=1)
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
