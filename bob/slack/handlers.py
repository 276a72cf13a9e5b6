"""A person's command, click or form, and the router that features register their handlers with."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal, TypeVar

from bob.errors import Refused
from bob.memory.drafts import Said
from bob.ports import Post
from bob.services import Services
from bob.slack import blocks
from bob.slack.blocks import Block
from bob.workspace.audience import Viewer


@dataclass(frozen=True)
class Origin:
    """Where the person acted, and so where the result is shown. It grants nothing."""

    container: Literal["command", "mention", "ephemeral", "message", "modal", "home"]
    channel_id: str | None = None
    thread: str = ""
    response_url: str = ""
    view_id: str = ""
    again: str = ""
    """The action and value that draw that screen again."""
    mark: str = ""
    """The id of the last block of Bob's public message."""

    @property
    def is_from_home(self) -> bool:
        """Return whether it is the Home tab or a dialog opened from it. Everything else has a channel."""
        return self.channel_id is None


@dataclass(frozen=True)
class Screen:
    """Shown to one person only."""

    title: str
    blocks: list[Block]
    again: str = ""
    as_modal: bool = False
    public_note: str = ""
    """Fixed words that replace Bob's public message, when the click made it untrue."""
    is_aside: bool = False
    """It is shown beside the message that was clicked, and not in its place."""

    @classmethod
    def of(cls, post: Post | str, public_note: str = "") -> "Screen":
        post = Post(post) if isinstance(post, str) else post
        return cls("Bob", blocks.of_post(post), public_note=public_note)


@dataclass(frozen=True)
class Form:
    title: str
    submission: str
    blocks: list[Block]
    data: str = ""
    submit: str = "Save"


class FieldsRefused(Refused):
    """Errors to show at a form's fields, by their names."""

    def __init__(self, errors: dict[str, str]) -> None:
        super().__init__(" ".join(errors.values()))
        self.errors = errors


Outcome = Screen | Form | None
Result = Outcome | FieldsRefused


@dataclass(frozen=True)
class Context:
    """What a handler is given: who acted, where, and what they filled in."""

    services: Services
    router: "Router"
    viewer: Viewer
    origin: Origin
    said: Said
    """What a note saved here gives as its source."""
    fields: dict[str, Any] = field(default_factory=dict)
    """What is filled in: text, a chosen value, or a list of ticked values."""

    async def again(self, notice: str, public_note: str = "") -> Screen:
        """Redraw the screen that the person acted on, under a line that says what happened."""
        action, _, value = self.origin.again.partition(" ")
        try:
            # The person's own settings may be what changed.
            viewer = await self.services.directory.viewer(self.viewer.person.id, self.origin.channel_id)
            screen = await self.router.actions[action](replace(self, viewer=viewer), value) if action else None
        except Refused:
            screen = None
        if not isinstance(screen, Screen):
            return Screen.of(notice, public_note)
        return replace(screen, blocks=[blocks.context(notice), *screen.blocks], as_modal=False)


Handler = Callable[[Context, str], Awaitable[Outcome]]
H = TypeVar("H", bound=Handler)


Whom = Literal["anyone", "members", "admins"]


@dataclass(frozen=True)
class Command:
    handler: Handler
    usage: str
    help: str
    in_message: re.Pattern[str]
    """What may follow the name in a mention or DM. Anything else there is a request in ordinary words."""
    button: str = ""
    offered_to: Whom = "anyone"
    """Who gets its button on the Home tab. The command checks rights itself."""


class Router:
    """Commands, actions and forms by name. Each of a feature's Slack modules has one, and Bob includes them in his."""

    def __init__(self) -> None:
        self.commands: dict[str, Command] = {}
        self.actions: dict[str, Handler] = {}
        self.submissions: dict[str, Handler] = {}

    def include(self, *routers: "Router") -> None:
        for router in routers:
            self.commands |= router.commands
            self.actions |= router.actions
            self.submissions |= router.submissions

    def command(
        self, usage: str, does: str, *, in_message: str = "", button: str = "", offered_to: Whom = "anyone"
    ) -> Callable[[H], H]:
        """Register a `/bob` command. `button` is its label on the Home tab."""

        def register(handler: H) -> H:
            following = re.compile(in_message, re.IGNORECASE)
            self.commands[usage.split()[0]] = Command(handler, usage, does, following, button, offered_to)
            return handler

        return register

    def action(self, name: str) -> Callable[[H], H]:
        """Register the handler of a button, menu or shortcut."""
        return partial(_register, self.actions, name)

    def submission(self, name: str) -> Callable[[H], H]:
        """Register the handler of a form."""
        return partial(_register, self.submissions, name)


def _register(table: dict[str, Handler], name: str, handler: H) -> H:
    table[name] = handler
    return handler
