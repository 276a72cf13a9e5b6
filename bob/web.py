"""Bob's one HTTP server. `bob.app` mounts the console, MCP and the metrics on it."""

import asyncio
import ipaddress
import socket
from collections.abc import Callable
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from bob.config import Config
from bob.errors import ConfigError

SHUTDOWN_SECONDS = 5


class Server:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._socket = _listen(config.http_host, config.http_port)
        self._host, self._port = self._socket.getsockname()[:2]
        self._builders: dict[str, Callable[[], ASGIApp]] = {}
        self._apps: dict[str, ASGIApp] = {}
        self._building = asyncio.Lock()
        # No access log: addresses hold sign-in links and what people search for.
        options = uvicorn.Config(
            self._route,
            interface="asgi3",
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        )
        self._uvicorn = uvicorn.Server(options)

    @property
    def url(self) -> str:
        """Return where people reach it, with no slash at the end."""
        if self._config.public_url:
            return self._config.public_url.rstrip("/")
        host = socket.gethostname() if ipaddress.ip_address(self._host).is_unspecified else self._host
        return f"http://[{host}]:{self._port}" if ":" in host else f"http://{host}:{self._port}"

    @property
    def port(self) -> int:
        return int(self._port)

    @property
    def is_local(self) -> bool:
        """Return whether the address opens only on Bob's machine."""
        return not self._config.public_url and ipaddress.ip_address(self._host).is_loopback

    def mount(self, path: str, build: Callable[[], ASGIApp]) -> None:
        """Serve this path and all below it. The longest match wins, and the application sees the whole path.

        `build` runs in a thread at the first request, so slow imports belong inside it. No lifespan events are sent.
        """
        self._builders[path.rstrip("/")] = build

    async def start(self) -> None:
        # Uvicorn's `serve` would take Ctrl-C over, and wake ten times a second.
        options = self._uvicorn.config
        options.load()
        self._uvicorn.lifespan = options.lifespan_class(options)
        await self._uvicorn.startup([self._socket])

    async def stop(self) -> None:
        if not self._uvicorn.started:
            self._socket.close()
            return
        state = self._uvicorn.server_state
        if state.connections or state.tasks:
            await self._uvicorn.shutdown()
        for listener in self._uvicorn.servers:
            listener.close()

    async def _route(self, scope: Any, receive: Any, send: Any) -> None:
        path = scope["path"]
        mount = max((one for one in self._builders if f"{path}/".startswith(f"{one}/")), key=len, default="")
        if mount not in self._apps:
            async with self._building:
                if mount not in self._apps:
                    self._apps[mount] = await asyncio.to_thread(self._builders[mount])
        await self._apps[mount](scope, receive, send)


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise ConfigError(
            f"Cannot listen on {host}:{port} ({cause}). Choose another BOB_HTTP_PORT or BOB_HTTP_HOST."
        ) from None
    # Connections inherit this. Without it a page's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
