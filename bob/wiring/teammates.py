"""Mail between teammates, and the routes that a person's own computer calls."""

from contextlib import AsyncExitStack

from starlette.types import ASGIApp

from bob import web
from bob.db.worker import Worker
from bob.services import Services
from bob.slack.features.console import door


async def wire(stack: AsyncExitStack, services: Services, worker: Worker) -> None:
    def build() -> ASGIApp:
        from bob.mcp import computer
        from bob.mcp.guard import Guard

        return Guard(door(services), computer.application())

    server = await web.serving(stack, services)
    for path in ("/api/teammates", "/api/portrait"):
        server.mount(path, build)
