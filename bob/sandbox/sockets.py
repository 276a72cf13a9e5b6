"""Socket Mode: envelopes, acks and retries."""

import asyncio
import json
import secrets
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from aiohttp import WSMsgType, web

from .markup import Json
from .model import APP_ID

ACK_SECONDS = 3.0
RETRY_DELAYS = (0.0, 60.0, 300.0)
MOST_CONNECTIONS = 10


@dataclass(eq=False)
class Connection:
    request: web.Request
    socket: web.WebSocketResponse
    outgoing: asyncio.Queue[str] = field(default_factory=asyncio.Queue)

    def send(self, frame: Json) -> None:
        self.outgoing.put_nowait(json.dumps(frame))

    async def write(self) -> None:
        with suppress(ConnectionError):
            while True:
                await self.socket.send_str(await self.outgoing.get())


@dataclass(eq=False)
class Envelope:
    type: str
    payload: Json
    retry_attempt: int = 0
    acked: bool = False
    response: Json | None = None
    """What came with the ack: {} for a bare one, and None until there is one."""
    id: str = field(default_factory=lambda: str(uuid.uuid4()), repr=False)
    on_answer: Callable[[Json | None], None] | None = field(default=None, repr=False)
    """Gets the ack's payload, or None when no ack came in time."""
    connection: Connection | None = field(default=None, repr=False)
    timer: asyncio.TimerHandle | None = field(default=None, repr=False)
    settled: asyncio.Event = field(default_factory=asyncio.Event, repr=False)
    """Set once there is nothing to wait for: it was acked, or no ack is coming soon."""

    @property
    def is_event(self) -> bool:
        return self.type == "events_api"

    def frame(self) -> Json:
        frame = {"type": self.type, "envelope_id": self.id, "payload": self.payload}
        retry = {"retry_attempt": self.retry_attempt, "retry_reason": "timeout" if self.retry_attempt else ""}
        return frame | {"accepts_response_payload": not self.is_event} | (retry if self.is_event else {})


class SocketMode:
    def __init__(self, changed: Callable[[], None]) -> None:
        self.ack_seconds = ACK_SECONDS
        self.connections: list[Connection] = []
        self.connections_made = 0
        self.envelopes: list[Envelope] = []
        self._changed = changed
        self._pending: dict[str, Envelope] = {}
        self._tickets: set[str] = set()
        self._turn = 0

    def ticket(self) -> str:
        self._tickets.add(ticket := secrets.token_urlsafe())
        return ticket

    def send(self, envelope: Envelope) -> Envelope:
        # Through JSON, so that a retry carries what was true at the time.
        envelope.payload = json.loads(json.dumps(envelope.payload))
        self.envelopes.append(envelope)
        self._pending[envelope.id] = envelope
        self._deliver(envelope)
        self._changed()
        return envelope

    def abandon_pending(self) -> None:
        for envelope in list(self._pending.values()):
            self._finish(envelope, None)

    def disconnect(self, reason: str) -> None:
        for connection in self.connections:
            connection.send({"type": "disconnect", "reason": reason, "debug_info": {"host": "sandbox"}})
        self._retire(*self.connections)

    def drop(self) -> None:
        for connection in self.connections:
            if transport := connection.request.transport:
                transport.abort()
        self._retire(*self.connections)

    async def serve(self, request: web.Request) -> web.WebSocketResponse:
        if request.query.get("ticket") not in self._tickets:
            raise web.HTTPForbidden(text="Get a fresh URL from apps.connections.open.")
        self._tickets.remove(request.query["ticket"])
        connection = Connection(request, web.WebSocketResponse())
        await connection.socket.prepare(request)
        writer = asyncio.create_task(connection.write())
        try:
            self._greet(connection)
            async for frame in connection.socket:
                if frame.type is WSMsgType.TEXT:
                    self._receive(frame.data)
        finally:
            writer.cancel()
            self._retire(connection)
        return connection.socket

    def _greet(self, connection: Connection) -> None:
        if len(self.connections) >= MOST_CONNECTIONS:
            connection.send({"type": "disconnect", "reason": "too_many_websockets"})
            return
        self.connections.append(connection)
        self.connections_made += 1
        about = {"debug_info": {"host": "sandbox"}, "connection_info": {"app_id": APP_ID}}
        connection.send({"type": "hello", "num_connections": len(self.connections), **about})
        for envelope in list(self._pending.values()):
            if envelope.is_event and envelope.connection not in self.connections:
                self._retry(envelope)
        self._changed()

    def _retire(self, *connections: Connection) -> None:
        self.connections = [one for one in self.connections if one not in connections]
        for envelope in self._pending.values():
            if envelope.connection in connections:
                envelope.settled.set()
        self._changed()

    def _receive(self, text: str) -> None:
        with suppress(ValueError):
            match json.loads(text):
                case {"envelope_id": str(key), **rest} if key in self._pending:
                    payload = rest.get("payload")
                    self._finish(self._pending[key], payload if isinstance(payload, dict) else {})

    def _deliver(self, envelope: Envelope) -> None:
        if self.connections:
            self._turn += 1
            envelope.connection = self.connections[self._turn % len(self.connections)]
            envelope.connection.send(envelope.frame())
        elif envelope.is_event:
            envelope.settled.set()
        else:
            self._finish(envelope, None)
            return
        self._schedule(envelope, self.ack_seconds, self._time_out)

    def _time_out(self, envelope: Envelope) -> None:
        if not envelope.is_event or envelope.retry_attempt >= len(RETRY_DELAYS):
            self._finish(envelope, None)
            return
        if delay := RETRY_DELAYS[envelope.retry_attempt]:
            envelope.settled.set()
        self._schedule(envelope, delay, self._retry)

    def _retry(self, envelope: Envelope) -> None:
        envelope.retry_attempt += 1
        self._deliver(envelope)
        self._changed()

    def _schedule(self, envelope: Envelope, seconds: float, step: Callable[[Envelope], None]) -> None:
        if envelope.timer:
            envelope.timer.cancel()
        envelope.timer = asyncio.get_running_loop().call_later(seconds, step, envelope)

    def _finish(self, envelope: Envelope, response: Json | None) -> None:
        del self._pending[envelope.id]
        if envelope.timer:
            envelope.timer.cancel()
        envelope.acked, envelope.response = response is not None, response
        envelope.settled.set()
        if envelope.on_answer:
            envelope.on_answer(response)
        self._changed()
