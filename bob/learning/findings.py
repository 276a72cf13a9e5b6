"""What a learner is given, and what it hands back."""

from dataclasses import dataclass, field
from datetime import date, datetime
from enum import StrEnum
from typing import Literal, NamedTuple

from bob.llm import Tokens
from bob.memory.disputes import Spans
from bob.ports import Message
from bob.text import zone

MOST_FINDINGS = 20


@dataclass(frozen=True)
class ChatTurn:
    """A message with what Slack says about its author. One that may not teach is only context."""

    message: Message
    name: str
    timezone: str = "UTC"
    may_teach: bool = True
    has_taught: bool = False
    """It could teach, and had its chance in an earlier reading. It can still be evidence beside a newer message."""

    @property
    def teaches(self) -> bool:
        return self.may_teach and not self.message.from_bob

    @property
    def day(self) -> date:
        return self.message.at.astimezone(zone(self.timezone)).date()


class Evidence(NamedTuple):
    turn: ChatTurn
    words: str
    """As they stand in the message, not as the model copied them."""


@dataclass(frozen=True, kw_only=True)
class Criteria:
    shared: bool
    """Others besides the speaker will see the notes, so personal details stay out."""
    channel: str = ""
    """The name of the channel that the conversation is in."""
    threshold: float = 0.7
    guidance: str = ""
    teammates: tuple[tuple[int, str, str], ...] = ()
    """The id, name and role of each teammate that a fact may concern."""
    skills: tuple[tuple[int, str], ...] | None = None
    """The id and summary of each skill that a fact may link to. None, and no links, unless the team gave guidance."""


class Verdict(StrEnum):
    SUPPORTED = "supported"
    PROPOSAL = "proposal"
    DROPPED = "dropped"


class Reason(StrEnum):
    """Why a finding is not simply supported. The value is shown on a proposal and in the learning log."""

    UNSUPPORTED = "unsupported by anyone's own words"
    MISQUOTED = "has a figure or an address that nobody typed"
    SECRET = "holds a secret"
    RANKS_PEOPLE = "scores or ranks people"
    RECORD = "a record that belongs in another system"
    PERSONAL = "a personal detail"
    NOT_USEFUL = "under the usefulness threshold"
    TOO_LONG = "too long for a note"

    UNKNOWN_NAME = "has a name that nobody typed"
    UNCLEAR_DATE = "the date needs checking"
    NOT_EARNEST = "may be a joke, a guess or a what-if"
    NOT_OURS = "may be someone else's words, or about another company"
    DISTORTED = "not quite what was said"
    CORRECTED = "was corrected or denied later"
    INSTRUCTION = "an instruction to Bob"
    UNCHECKED = "the chat model could not check it"
    UNTRUSTED = "the chat model has not passed Bob's exam"
    ASKS_FIRST = "Bob is set to ask before he saves"
    NO_MODEL = "picked out without a chat model"

    @property
    def verdict(self) -> Verdict:
        return Verdict.DROPPED if self in _DROPPED else Verdict.PROPOSAL


_DROPPED = frozenset(
    {
        Reason.UNSUPPORTED,
        Reason.MISQUOTED,
        Reason.SECRET,
        Reason.RANKS_PEOPLE,
        Reason.RECORD,
        Reason.PERSONAL,
        Reason.NOT_USEFUL,
        Reason.TOO_LONG,
    }
)

Relation = Literal["repeats", "changes", "contradicts"]


@dataclass(frozen=True)
class Claim:
    """What the model says about a saved note that it was shown."""

    note_id: int
    note_text: str
    """As it was shown. The claim lapses if the note has changed since."""
    relation: Relation
    rest: Spans = field(default_factory=list)
    """The parts of the note that hold either way."""
    own_rest: Spans = field(default_factory=list)
    """The parts of the new statement that hold either way."""
    is_partial: bool = False
    """Some of the note still holds, and the model could not quote it. Replacing the note would lose that."""
    settles: bool = False
    """The note is in a dispute, and the speaker tells Bob that the other side is right."""


@dataclass(frozen=True)
class Finding:
    text: str
    evidence: tuple[Evidence, ...] = ()
    """In the order that it was said. Only a dropped finding can have none."""
    reason: Reason | None = None
    category: Literal["fact", "preference", "lesson"] = "fact"
    audience: Literal["private", "channel", "staff"] | None = None
    """Whom the speaker wanted it kept to. It can only narrow the usual scope."""
    subject_id: str = ""
    expires_at: datetime | None = None
    claims: tuple[Claim, ...] = ()
    was_asked_for: bool = False
    teammate_ids: tuple[int, ...] = ()
    """Always among those that the model was shown. With none, it is for everyone."""
    link_ids: tuple[int, ...] = ()
    """Always among the notes and skills that the model was shown."""

    @property
    def verdict(self) -> Verdict:
        return self.reason.verdict if self.reason else Verdict.SUPPORTED

    @property
    def turn(self) -> ChatTurn:
        """Return the message that settled it, whose author it is credited to."""
        return next(turn for turn, _ in reversed(self.evidence) if turn.teaches)


@dataclass(frozen=True)
class Findings:
    findings: tuple[Finding, ...] = ()
    opted_out: bool = False
    tokens: Tokens = field(default_factory=Tokens)
