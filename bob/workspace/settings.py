"""The settings that admins change while Bob runs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal
from uuid import uuid4

from pydantic import BaseModel, ConfigDict, Field
from sqlmodel import select

from bob import clock
from bob.db.session import Session
from bob.db.tables.teammates import EarlierText
from bob.db.tables.workspace import Setting
from bob.errors import NotAllowed
from bob.work import queue
from bob.workspace import activity, earlier_texts, history_channels
from bob.workspace.activity import Event
from bob.workspace.audience import Actor

GUIDANCE_LENGTH = 2000
MOST_RETENTION_DAYS = 90
MOST_HISTORY_DAYS = 10_000
HISTORY = ("history", "history_channels", "history_days")
RETENTION_CHANGED = "retention.changed"
"""The kind of work that applies a change to what is stored already."""

Group = Literal[
    "Learning",
    "Channel history",
    "Listening and looking around",
    "What Bob keeps",
    "Cost",
    "Working together",
    "Guidance",
]
GROUPS: dict[Group, str] = {
    "Learning": "What Bob picks up from conversations with him. Asking him to remember something always works.",
    "Channel history": "Lets Bob answer from what the team has said in channels, with links. It teaches him nothing.",
    "Listening and looking around": "What Bob does without being asked. Both are off until you turn them on.",
    "What Bob keeps": "Notes stay until someone deletes them. These settings cover the rest.",
    "Cost": "How much Bob may send to the chat model.",
    "Working together": "Rules for everyone, and the teammates that members add beside Bob.",
    "Guidance": "Optional advice to the model, in your own words. It cannot widen who sees what.",
}


@dataclass(frozen=True)
class About:
    """How a setting is put to an admin. Slack's modal and the console are both drawn from it."""

    group: Group
    label: str
    help: str
    control: Literal["choice", "number", "text", "channels"] = "choice"
    choices: Mapping[str, str] = field(default_factory=dict)
    """Labels, by the value that a form holds."""
    expects: str = "Pick one of the choices."
    """Said at the field when its value is refused."""


def _guidance(label: str, example: str) -> About:
    too_long = f"Keep this under {GUIDANCE_LENGTH:,} characters."
    return About("Guidance", label, f"For example: “{example}”", "text", expects=too_long)


_ON_OFF = {"true": "On", "false": "Off"}
_LEARNING = About(
    "Learning",
    "Facts that Bob picks up",
    "When a conversation with Bob goes quiet, he picks out lasting facts, such as who owns what.",
    choices={"auto": "Auto: save them, with Undo", "ask": "Ask: propose them first", "off": "Off: pick up nothing"},
)
_THRESHOLD = About(
    "Learning",
    "How useful a fact must be",
    "From 0 to 1, and 0.7 to begin with. Raise it if Bob keeps too much, and lower it if he misses things.",
    "number",
    expects="Enter a number from 0 to 1, such as 0.7.",
)
_HISTORY = About(
    "Channel history",
    "Keep and search what is said in channels",
    "Bob stores the messages, tells each channel so, and sends those that bear on a question to the chat model. "
    "Unless this is off, a private channel's members can turn it on there. Turning it off deletes what is stored.",
    choices={"off": "Off", "chosen": "In the channels chosen below", "all": "In every public channel that he is in"},
)
_HISTORY_CHANNELS = About(
    "Channel history",
    "Channels to keep",
    "Public channels that Bob has been added to. Used only with “In the channels chosen below”.",
    "channels",
    expects="Choose public channels.",
)
_HISTORY_DAYS = About(
    "Channel history",
    "Days of history to keep",
    "By the age of each message. A lower number deletes older ones.",
    "number",
    expects=f"Enter a whole number of days from 1 to {MOST_HISTORY_DAYS}.",
)
_LISTENING = About(
    "Listening and looking around",
    "Learn from public channels without a mention",
    "Bob picks up facts from quiet threads and stores no messages. Never in private channels, DMs or Slack Connect.",
    choices={"off": "Off", "chosen": "In the channels chosen below", "all": "In every public channel that he is in"},
)
_LISTENING_CHANNELS = About(
    "Listening and looking around",
    "Channels to listen in",
    "Public channels that Bob has been added to. Used only with “In the channels chosen below”.",
    "channels",
    expects="Choose public channels.",
)
_LOOK_AROUND = About(
    "Listening and looking around",
    "Offer help with unanswered questions",
    "Up to four times a day Bob checks his channels for a question that nobody has answered, and may send the asker "
    "a DM. Nobody gets more than one a week. Those questions go to the chat model.",
    choices=_ON_OFF,
)
_STORE_CHATS = About(
    "What Bob keeps",
    "Stored chats",
    "People's messages to Bob and his replies, so that he can answer “what did we decide?”. "
    "Turning this off deletes all stored chats, imported ones too, and cannot be undone.",
    choices=_ON_OFF,
)
_RETENTION = About(
    "What Bob keeps",
    "Days to keep chats, receipts and timelines",
    f"From 1 to {MOST_RETENTION_DAYS}. A lower number deletes older ones at once, for good. The activity log stays.",
    "number",
    expects=f"Enter a whole number of days from 1 to {MOST_RETENTION_DAYS}.",
)
_FILES = About("What Bob keeps", "Files", "Documents that people give Bob to search and cite.", choices=_ON_OFF)
_TOKEN_BUDGET = About(
    "Cost",
    "Tokens a month",
    "Leave it empty for no limit. Past it, Bob quotes notes instead of calling the model, until the next month (UTC).",
    "number",
    expects="Enter a whole number above 0, such as 5000000, or leave it empty for no limit.",
)
_MEMORY_BUDGET = About(
    "Cost",
    "Memory sent with each request",
    "More lets Bob weigh more notes at once, and uses more tokens.",
    choices={str(size): f"{size:,} characters" for size in (2000, 4000, 8000, 16000)},
)
_RULE_APPROVALS = About(
    "Working together",
    "Approvals that a rule needs",
    "A rule changes how Bob works for everyone, so this many people besides its author must approve it. "
    "Lower it for a tiny team.",
    "number",
    expects="Enter a whole number from 0 to 5.",
)
_MAIL = About(
    "Working together",
    "Mail between teammates",
    "Teammates can pass questions to each other. Paused mail is held, not lost.",
    choices={"false": "Delivered", "true": "Paused"},
)
_REMEMBER = _guidance("What to remember", "Keep client deadlines. Skip lunch plans.")
_RELATED = _guidance("How to find related notes and skills", "Acme and ACME Corp are the same client.")
_TEAMMATES = _guidance("How to choose teammates", "Anything about invoices concerns Penny.")
_CURATE = _guidance("How to curate", "A note about one client never replaces a note about another.")


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True)

    learning: Annotated[Literal["auto", "ask", "off"], _LEARNING] = "auto"
    usefulness_threshold: Annotated[float, _THRESHOLD] = Field(default=0.7, ge=0, le=1)
    history: Annotated[Literal["off", "chosen", "all"], _HISTORY] = "off"
    history_channels: Annotated[tuple[str, ...], _HISTORY_CHANNELS] = ()
    history_days: Annotated[int, _HISTORY_DAYS] = Field(default=365, ge=1, le=MOST_HISTORY_DAYS)
    listening: Annotated[Literal["off", "chosen", "all"], _LISTENING] = "off"
    listening_channels: Annotated[tuple[str, ...], _LISTENING_CHANNELS] = ()
    look_around: Annotated[bool, _LOOK_AROUND] = False
    store_chats: Annotated[bool, _STORE_CHATS] = True
    retention_days: Annotated[int, _RETENTION] = Field(default=MOST_RETENTION_DAYS, ge=1, le=MOST_RETENTION_DAYS)
    files: Annotated[bool, _FILES] = True
    monthly_token_budget: Annotated[int | None, _TOKEN_BUDGET] = Field(default=None, ge=1, le=10**15)
    memory_budget: Annotated[Literal[2000, 4000, 8000, 16000], _MEMORY_BUDGET] = 4000
    rule_approvals: Annotated[int, _RULE_APPROVALS] = Field(default=2, ge=0, le=5)
    mail_paused: Annotated[bool, _MAIL] = False
    guidance_remember: Annotated[str, _REMEMBER] = Field(default="", max_length=GUIDANCE_LENGTH)
    guidance_related: Annotated[str, _RELATED] = Field(default="", max_length=GUIDANCE_LENGTH)
    guidance_teammates: Annotated[str, _TEAMMATES] = Field(default="", max_length=GUIDANCE_LENGTH)
    guidance_curate: Annotated[str, _CURATE] = Field(default="", max_length=GUIDANCE_LENGTH)


ABOUT: dict[str, About] = {
    name: next(note for note in declared.metadata if isinstance(note, About))
    for name, declared in Settings.model_fields.items()
}


_STORED = select(Setting)


async def load(session: Session) -> Settings:
    return Settings.model_validate({row.name: row.value for row in await session.all(_STORED)})


def check_may_change(actor: Actor) -> None:
    if not (actor.is_admin or actor.kind == "operator"):
        raise NotAllowed("Only admins can change Bob's settings. Ask a Slack admin.")


async def change(session: Session, actor: Actor, values: dict[str, Any], *, keeps_earlier: bool = True) -> Settings:
    """Change settings. Raise pydantic's `ValidationError`, which names the field, for a value that is out of range."""
    check_may_change(actor)
    old = (await load(session)).model_dump(mode="json")
    new = Settings.model_validate(old | values)
    for name, value in new.model_dump(mode="json").items():
        if value != old[name]:
            await session.merge(Setting(name=name, value=value))
            if keeps_earlier and ABOUT[name].group == "Guidance":
                await earlier_texts.keep(
                    session, EarlierText(setting=name, text=old[name], replaced_by=actor.person_id)
                )
            shown = name if ABOUT[name].control in ("text", "channels") else f"{name}: {value}"
            activity.record(session, Event.SETTING_CHANGED, actor.person_id, detail=shown)
    stops_storing = old["store_chats"] and not new.store_chats
    if stops_storing or new.retention_days < old["retention_days"]:
        # The work carries the change, so it holds even if an admin changes it back a moment later.
        ids = {"at": clock.now().isoformat(), "days": new.retention_days, "all_chats": stops_storing}
        await queue.enqueue(session, RETENTION_CHANGED, uuid4().hex, ids)
    if any(new.model_dump(mode="json")[name] != old[name] for name in HISTORY):
        await history_channels.follow_settings(session, Settings.model_validate(old), new)
    return new
