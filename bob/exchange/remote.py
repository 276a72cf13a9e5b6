"""A remote Bob, reached with a personal token."""

import os
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any, Literal, TypeVar

import httpx2
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from bob.errors import BobError, ConfigError, NotAllowed, Refused
from bob.memory.exports import Exported, Logged
from bob.workspace.tokens import PREFIX

T = TypeVar("T")

_TIMEOUT_SECONDS = 60


class Unreachable(BobError):
    """The remote Bob did not answer, or asked for patience. Trying again later may help."""


class Proposal(BaseModel):
    text: str
    scope: str = "private"
    """`private`, `workspace`, or a channel's name or id."""
    kind: Literal["fact", "preference", "lesson"] = "fact"
    title: str = ""
    subject: str = ""
    labels: list[str] = []


class Problem(BaseModel):
    error: str = Field(max_length=1000)


class Remote:
    def __init__(self, http: httpx2.AsyncClient, scopes: Sequence[str]) -> None:
        self._http = http
        self._scopes = [*scopes]

    async def propose(self, proposal: Proposal) -> str:
        """Propose a note, private unless it says otherwise. Return what to tell the person."""
        return await self.send("POST", "proposals", str, json=proposal.model_dump())

    async def items(self, kinds: Sequence[str], after: int) -> list[Exported]:
        return await self.get("items", list[Exported], scope=self._scopes, kind=[*kinds], after=after)

    async def log(self, before: int | None) -> list[Logged]:
        return await self.get("log", list[Logged], scope=self._scopes, before=before or 0)

    async def stamp(self) -> str:
        return await self.get("stamp", str, scope=self._scopes)

    async def get(self, path: str, shape: type[T], **query: Any) -> T:
        """Read `/api/PATH`."""
        return await self.send("GET", path, shape, params=query)

    async def send(self, method: str, path: str, shape: type[T], **options: Any) -> T:
        where = str(self._http.base_url).rstrip("/")
        try:
            response = await self._http.request(method, f"/api/{path}", **options)
        except httpx2.HTTPError as error:
            cause = type(error).__name__
            raise Unreachable(f"Cannot reach {where} ({cause}). Check the address, and that Bob is running.") from None
        status = response.status_code
        if status == 429 or status >= 500:
            raise Unreachable(f"{where} cannot answer just now (status {status}). Try again in a minute.")
        try:
            if response.is_success:
                return TypeAdapter(shape).validate_json(response.content)
            problem = Problem.model_validate_json(response.content).error
        except ValidationError:
            raise ConfigError(
                f"{where} does not answer as Bob does (status {status}). Use the address on his Connect page."
            ) from None
        raise (NotAllowed if status in (401, 403) else Refused)("".join(filter(str.isprintable, problem)))


@asynccontextmanager
async def connect(url: str, scopes: Sequence[str] = ("workspace",), token: str | None = None) -> AsyncIterator[Remote]:
    """Connect to a Bob. The token is read from BOB_TOKEN, as an option would leave it in the shell's history."""
    token = (token or os.environ.get("BOB_TOKEN", "")).strip()
    if not re.fullmatch(rf"{PREFIX}[a-f0-9]+", token):
        raise ConfigError("BOB_TOKEN holds no personal token. Make one on the console's Connect page, and set it.")
    if not (address := re.fullmatch(r"(https?://[\w.-]+|https?://\[[\w:]+\])(:\d{1,5})?(?:/mcp)?/?", url.strip())):
        raise ConfigError("That is not a Bob's address. Write it as https://bob.example.com, as his Connect page does.")
    headers = {"Authorization": f"Bearer {token}"}
    async with httpx2.AsyncClient(base_url=address.expand(r"\1\2"), headers=headers, timeout=_TIMEOUT_SECONDS) as http:
        yield Remote(http, scopes)
