"""The HTTP side: a loopback socket, the static files, and one GET route for each question."""

import asyncio
import mimetypes
import socket
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import BrokenExecutor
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
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from ...common.access import LOOPBACK, Guard, Token, listen
from ...common.errors import InputError
from ...storage.log import Log
from ...storage.repository import Repository
from . import city, conversations, lists, overview
from .asking import ask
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


def application(token: Token, db: Path, scripts: Sequence[Path] = ()) -> Starlette:
    worker, turn = Worker(db, scripts), asyncio.Lock()

    def read(name: str, arguments: dict[str, str]) -> Any:
        # A connection for each request sees the latest commit, and holds nothing open after it.
        with Repository.read(db) as repository:
            return ask(RECORDED, name, Log(repository), arguments)

    async def recorded(request: Request) -> Response:
        name = request.path_params["name"]
        return _json(await asyncio.to_thread(read, name, dict(request.query_params)))

    async def replayed(request: Request) -> Response:
        async with turn:
            if await request.is_disconnected():  # the user has moved on while this one waited
                return Response(status_code=204)
            question = request.path_params["name"], dict(request.query_params)
            answer = asyncio.wrap_future(worker.submit(*question))
            while not answer.done():
                await asyncio.wait([answer], timeout=0.1)
                if await request.is_disconnected():
                    worker.unwanted.value = True
            try:
                return _json(answer.result())
            except BrokenExecutor:
                raise InputError("The replay stopped unexpectedly. Try again.") from None

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        worker.start()
        yield
        worker.stop()

    mimetypes.add_type("text/javascript", ".js")  # some Windows registries call it plain text
    return Starlette(
        routes=[
            Route("/api/replayed/{name}", replayed),
            Route("/api/{name}", recorded),
            Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
        ],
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


def serve(listener: socket.socket, token: Token, db: Path, scripts: Sequence[Path] = ()) -> None:
    """Serve a run until the process is interrupted."""
    app = application(token, db, scripts)
    config = uvicorn.Config(app, log_level="warning", headers=HEADERS, timeout_graceful_shutdown=1)
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
