"""A `tourtrust serve` process on loopback, and a bounded number of clients for it."""

import asyncio
import os
import random
import secrets
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

import orjson

COMMAND = [sys.executable, "-c", "from tourtrust.cli import main; main()"]
LISTS_PER_RATING = 9


@dataclass
class Server:
    process: subprocess.Popen[str]
    address: str
    token: str

    @property
    def megabytes(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmRSS:")[1].split()[0]) / 1024

    @property
    def cpu_seconds(self) -> float:
        ticks = Path(f"/proc/{self.process.pid}/stat").read_text().split()[13:15]
        return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


@contextmanager
def served(db: Path | str, *options: str, **more: Any) -> Iterator[Server]:
    token = secrets.token_hex(16)
    command = [*COMMAND, "serve", "--db", str(db), "--port", "0", *options]
    environment = os.environ | {"TOURTRUST_TOKEN": token}
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=environment, **more
    ) as process:
        try:
            address = process.stdout.readline().strip()
            assert address, "the service did not start"
            yield Server(process, address, token)
        finally:
            process.terminate()


class Client:
    """One connection. It does as little as it can, as it shares the cores with the server."""

    def __init__(self, server: Server, reader: Any, writer: Any) -> None:
        self._token, self._reader, self._writer = server.token, reader, writer

    async def send(self, path: str, body: Any = None, key: str = "") -> tuple[int, bytes]:
        data = b"" if body is None else orjson.dumps(body)
        head = f"{'POST' if data else 'GET'} {path} HTTP/1.1\r\nHost: localhost\r\n"
        head += f"Authorization: Bearer {self._token}\r\n"
        head += f"Content-Type: application/json\r\nContent-Length: {len(data)}\r\n" * bool(data)
        head += f"Idempotency-Key: {key}\r\n" * bool(key)
        self._writer.write(head.encode() + b"\r\n" + data)
        reply = await self._reader.readuntil(b"\r\n\r\n")
        length = int(reply.split(b"content-length: ")[1].split(b"\r")[0])
        return int(reply[9:12]), await self._reader.readexactly(length)


def with_clients(server: Server, number: int, work: Callable[[Client, int], Awaitable[Any]]) -> Any:
    """Each client sends a request only when it has the answer to its last."""

    async def one(at: int) -> Any:
        port = urlsplit(server.address).port
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        try:
            return await work(Client(server, reader, writer), at)
        finally:
            writer.close()

    async def all_of_them() -> Any:
        return await asyncio.gather(*map(one, range(number)))

    return asyncio.run(all_of_them())


def metrics_of(server: Server) -> dict[str, float]:
    ((_, text),) = with_clients(server, 1, lambda client, _: client.send("/metrics"))
    lines = [line.rpartition(" ") for line in text.decode().splitlines() if line[0] != "#"]
    return {name: float(value) for name, _, value in lines}


@dataclass
class Tourists:
    """Nine lists to each rating. A client has users of its own, and checks each of their lists."""

    users: list[str]
    domains: list[str]
    clients: int
    go_on: Callable[[Tourists], bool]
    seconds: list[float] = field(default_factory=list)
    faults: Counter[str] = field(default_factory=Counter)
    lists: dict[int, tuple[str, str]] = field(default_factory=dict)
    """The user and the first item of each conversation."""

    async def work(self, client: Client, at: int) -> None:
        rng, own = random.Random(at), self.users[at :: self.clients]
        for _ in range(at % LISTS_PER_RATING):  # so that the clients do not all rate at once
            await self._ask(client, rng.choice(own), rng.choice(self.domains))
        while self.go_on(self):
            for _ in range(LISTS_PER_RATING - 1):
                user, domain = rng.choice(own), rng.choice(self.domains)
                items = await self._ask(client, user, domain)
            if items:
                rating = {"user": user, "domain": domain, "item": rng.choice(items)}
                await self._timed(client, "/v1/ratings", rating | {"rating": rng.randint(1, 5)})
                self.faults["stale"] += rating["item"] in await self._ask(client, user, domain)

    async def _ask(self, client: Client, user: str, domain: str) -> list[str]:
        query = urlencode({"user": user, "domain": domain, "n": 10})
        answer = await self._timed(client, f"/v1/recommendations?{query}")
        items = [pick["item"] for pick in answer.get("items", ())]
        if items:
            is_theirs = (answer["user"], answer["domain"]) == (user, domain)
            self.faults["crossed"] += not is_theirs or answer["conversation"] in self.lists
            self.lists[answer["conversation"]] = user, items[0]
        return items

    async def _timed(self, client: Client, path: str, body: Any = None) -> dict[str, Any]:
        began = time.perf_counter()
        status, text = await client.send(path, body)
        self.seconds.append(time.perf_counter() - began)
        self.faults["refused"] += status != 200
        return orjson.loads(text)

    def check_against(self, sim: Any) -> None:
        """Each list must be the one that the record holds under its number."""
        for conversation, (user, item) in self.lists.items():
            saved = sim.saved(conversation)
            self.faults["unlike the record"] += (saved.user, saved[0].item) != (user, item)


def kill_under_load(db: Path, kills: int, clients: int, longest: float) -> Counter[str]:
    """Kill the service at random moments. After each, send again what was not acknowledged.

    Each rating is by a new user, so that each can be told from all others in the file.
    """
    from tourtrust.scenarios import Simulation

    with Simulation(db, read_only=True) as sim:
        domain = sim.domains[0]
        item = sim.items(domain)["item"].iloc[0]
    rng, acknowledged, in_doubt = random.Random(0), set(), {}

    async def work(client: Client, at: int) -> None:
        if at == 0:
            asyncio.get_running_loop().call_later(
                rng.uniform(0.1, 1) * longest, server.process.kill
            )
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                user = in_doubt.setdefault(at, f"new-{secrets.token_hex(8)}")
                rating = {"user": user, "domain": domain, "item": item, "rating": 4}
                status, _ = await client.send("/v1/ratings", rating, key=user)
                assert status == 200
                acknowledged.add(in_doubt.pop(at))
                await client.send(
                    "/v1/recommendations?" + urlencode({"user": user, "domain": domain})
                )

    for _ in range(kills):
        with served(db, "--set", "refresh_hours=0.001") as server:
            with_clients(server, clients, work)
    with Simulation(db) as sim:  # a writer checks the whole file
        rows = Counter(sim.history()["user"])
        counting = {user for user in acknowledged if sim.world.domain(domain).rating(user, item)}
    return Counter(
        acknowledged=len(acknowledged),
        lost=len(acknowledged - (counting & rows.keys())),
        twice=sum(rows[user] > 1 for user in acknowledged),
    )
