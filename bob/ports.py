"""What the core needs from Slack, in Bob's own words. `bob.slack.client` provides it."""

import re
from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal, Protocol

ChannelKind = Literal["public", "private", "group", "dm", "unknown"]

"""Each is a text and its page."""


_STRUCK = re.compile(r"(?<![\w~])~(?=[^\s~])[^~\n]{1,1500}+(?<!\s)~(?!\w) ?")


def without_struck(text: str) -> str:
    return _STRUCK.sub("", text).strip() if "~" in text else text


def time_of(ts: str) -> datetime:
    return datetime.fromtimestamp(float(ts), UTC)


def ts_of(moment: datetime) -> str:
    """Return the moment as a Slack timestamp. Slack's timestamps have a fixed width, so they compare as text."""
    return f"{moment.timestamp():017.6f}"


@dataclass(frozen=True)
class Profile:
    id: str
    name: str
    timezone: str = "UTC"
    is_admin: bool = False
    is_outsider: bool = False
    is_bot: bool = False
    is_deactivated: bool = False


@dataclass(frozen=True)
class ChannelInfo:
    id: str
    name: str
    kind: ChannelKind
    is_external: bool = False
    has_bob: bool = True
    about: str = ""
    """Its description and topic."""


@dataclass(frozen=True)
class Place:
    """Where a message sits: in a thread or, with no `thread`, in line."""

    channel_id: str
    thread: str = ""


@dataclass(frozen=True)
class Mark:
    """Ties one of Bob's messages to the delivery that sent it, so that an uncertain send can be settled."""

    key: str
    part: int = 0
    is_last: bool = True


@dataclass(frozen=True)
class Attachment:
    """A file on a message. Slack may give no more than its id."""

    id: str
    name: str = ""
    size: int = 0
    url: str = ""


@dataclass(frozen=True)
class Message:
    channel_id: str
    ts: str
    author_id: str
    text: str
    """All that a reader sees, as plain text, with forwards and attachments labelled."""
    typed: str
    """The author's own words: no quotation, forward, attachment or code block. Nothing else can teach."""
    thread: str = ""
    author_name: str = ""
    mentions: tuple[str, ...] = ()
    """The people in the text, where they stand as `@U123` until the directory names them."""
    channels: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    """The user groups that stand in the text as `@S123`."""
    is_for_someone_else: bool = False
    from_bob: bool = False
    from_bot: bool = False
    via_app: bool = False
    """Posted under a person's name by a program, so it may not be their words."""
    reply_count: int = 0
    mark: Mark | None = None
    attachments: tuple[Attachment, ...] = ()

    @property
    def is_all_typed(self) -> bool:
        """Return whether it holds nothing but the author's own words, struck out or not."""
        return self.text == self.typed or without_struck(self.text) == self.typed

    @property
    def at(self) -> datetime:
        return time_of(self.ts)


@dataclass(frozen=True)
class Opener:
    """A message in line in a channel, which may have a thread."""

    ts: str
    latest_reply: str
    message: Message | None
    """None if it was deleted. Its thread stays."""


@dataclass(frozen=True)
class Page:
    openers: Sequence[Opener]
    has_more: bool


@dataclass(frozen=True)
class Button:
    label: str
    action: str
    value: str = "-"
    style: Literal["primary", "danger"] | None = None
    confirm: str | None = None


@dataclass(frozen=True)
class Footer:
    text: str = ""
    buttons: Sequence[Button] = ()


@dataclass(frozen=True)
class Speaker:
    """A name and an emoji to post under, in place of Bob's."""

    name: str
    icon: str


@dataclass(frozen=True)
class Post:
    """One message from Bob. Only `markdown` is formatted; the rest is shown letter for letter."""

    text: str = ""
    markdown: str = ""
    quotes: Sequence[tuple[str, str]] = ()
    """Each is a text and its caption."""
    quote_links: Sequence[str] = ()
    """For the quotes in turn: the address of the message in Slack, or nothing."""
    footer: Footer = Footer()
    speaker: Speaker | None = None
    mentions: frozenset[str] = frozenset()
    """The people whom a `<@U123>` in `markdown` may notify."""


class Stream(Protocol):
    ts: str

    async def show(self, markdown: str) -> None:
        """Bring the message up to this text, which starts with all that was shown before."""

    async def finish(self, post: Post, mark: Mark) -> None: ...


class Slack(Protocol):
    """Every method raises `SlackError`. Those that say "if it can" are dropped under pressure instead."""

    bot_user_id: str
    team_id: str
    has_agent_view: bool

    async def profile(self, person_id: str) -> Profile: ...

    async def is_guest(self, person_id: str) -> bool:
        """Return whether an outsider is an active guest of this workspace, and not from another organisation."""

    async def profiles(self) -> list[Profile]: ...

    async def group_handles(self) -> dict[str, str]:
        """Return the user groups' handles by id, as far as Slack gives them. It never raises."""

    async def channel(self, channel_id: str) -> ChannelInfo: ...

    async def members(self, channel_id: str) -> list[str]: ...

    async def channels_of(self, person_id: str) -> list[ChannelInfo]: ...

    async def public_channels(self, *, archived_too: bool = False) -> list[ChannelInfo]:
        """Return every public channel, also those that Bob is not in."""

    async def open_dm(self, person_id: str) -> str: ...

    async def is_undisturbed(self, person_id: str, at: datetime) -> bool:
        """Return whether they have Do Not Disturb on at that moment."""

    async def read(self, place: Place, *, since: str = "", until: str = "", limit: int = 200) -> list[Message]:
        """Return the last `limit` messages between two timestamps, both included, oldest first."""

    def openers(self, channel_id: str, since: str, until: str) -> AsyncGenerator[Opener]:
        """Yield those between two timestamps, both included, newest first. Pages are fetched as they are needed."""

    async def page(self, place: Place, since: str, until: str, *, pace: int | None) -> Page:
        """Return messages between two timestamps, neither included: a channel's newest, or a thread's oldest.

        Given a pace, it is refused as by Slack once Bob has made that many such calls in a minute, for any purpose.
        """

    async def post(self, place: Place, post: Post, mark: Mark) -> str:
        """Post a message, trying once. Call it through `bob.jobs.outbox`, which knows when it is safe to try again."""

    async def post_ephemeral(self, place: Place, person_id: str, post: Post) -> None: ...

    async def start_stream(self, place: Place, person_id: str, markdown: str, speaker: Speaker | None) -> Stream: ...

    async def replace_footer(self, place: Place, ts: str, footer: Footer) -> None: ...

    async def set_second_footer(self, place: Place, ts: str, footer: Footer) -> bool:
        """Put a footer below the message's own, in place of any put there before. Return whether it can have one."""

    async def attachment(self, file: Attachment) -> Attachment:
        """Return the file with its name, size and address. Raise `InvalidInput` with the reason, as `download` does."""

    async def download(self, file: Attachment) -> bytes: ...

    async def upload(self, place: Place, name: str, content: bytes, post: Post, mark: Mark) -> str:
        """Share a file and return its id. Tried once, like `post`."""

    async def delete(self, channel_id: str, ts: str) -> None: ...

    async def react(self, channel_id: str, ts: str, emoji: str, *, remove: bool = False) -> None:
        """Add or remove a reaction if it can."""

    async def set_working(self, place: Place, *, is_working: bool) -> None:
        """Show or clear the agent view's status and Stop button if it can."""

    def permalink(self, place: Place, ts: str) -> str: ...
