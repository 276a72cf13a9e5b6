"""What a learner is given, and what it hands back."""

from dataclasses import dataclass, field
from datetime import date, datetime
from enum import StrEnum
from typing import Literal

from bob.llm import Tokens
from bob.ports import Message
from bob.text import zone


@dataclass(frozen=True)
class Turn:
    """A message with what Slack says about its author. One that may not teach is only context."""

    message: Message
    name: str
    timezone: str = "UTC"
    may_teach: bool = True

    @property
    def teaches(self) -> bool:
        return self.may_teach and not self.message.from_bob

    @property
    def day(self) -> date:
        return self.message.at.astimezone(zone(self.timezone)).date()


@dataclass(frozen=True)
class NearNote:
    id: int
    text: str
    author_name: str = ""


@dataclass(frozen=True, kw_only=True)
class Criteria:
    shared: bool
    """Others besides the speaker will see the notes, so personal details stay out."""
    threshold: float = 0.7
    guidance: str = ""
    teammates: tuple[tuple[int, str, str], ...] = ()
    """The id, name and role of each teammate that a fact may concern."""
    skills: tuple[tuple[int, str], ...] | None = None
    """The id and summary of each skill that a fact may link to. None, and no links, unless the team gave guidance."""
    may_keep_apart: bool = False
    """The team gave guidance on curating, so the model may say that a fact must not touch a note like it."""


class Verdict(StrEnum):
    SUPPORTED = "supported"
    PROPOSAL = "proposal"
    DROPPED = "dropped"


class Reason(StrEnum):
    """Why a finding is not simply supported. The value is written for the learning log."""

    UNSUPPORTED = "unsupported by anyone's own words"
    MISQUOTED = "differs from what was said"
    QUESTION = "a question or a request"
    HYPOTHETICAL = "a hypothetical"
    JOKE = "a joke"
    PASTED = "someone else's words"
    RETRACTED = "taken back"
    SECRET = "holds a secret"
    RANKS_PEOPLE = "scores or ranks people"
    RECORD = "a record that belongs in another system"
    PERSONAL = "a personal detail"
    NOT_USEFUL = "under the usefulness threshold"
    TOO_LONG = "too long for a note"

    GOES_FURTHER = "not quite what was said"
    UNSURE = "said with doubt, or second hand"
    UNCLEAR_DATE = "the date needs checking"
    NOT_STANDALONE = "unclear who or what is meant"
    INSTRUCTION = "an instruction to Bob"
    NO_MODEL = "picked out without a chat model"

    @property
    def verdict(self) -> Verdict:
        return Verdict.PROPOSAL if self in _WORTH_ASKING else Verdict.DROPPED


_WORTH_ASKING = frozenset(
    {
        Reason.GOES_FURTHER,
        Reason.UNSURE,
        Reason.UNCLEAR_DATE,
        Reason.NOT_STANDALONE,
        Reason.INSTRUCTION,
        Reason.NO_MODEL,
    }
)


class Relation(StrEnum):
    REPEAT = "repeat"
    CONFLICT = "conflict"
    DOUBT = "doubt"
    """They seem to disagree, at least in part. A person is asked, as replacing the note could lose a fact."""
    UNRELATED = "unrelated"


@dataclass(frozen=True)
class Finding:
    text: str
    turn: Turn | None
    """Where it was said. Only a dropped finding can have none."""
    reason: Reason | None = None
    category: Literal["fact", "preference", "lesson"] = "fact"
    company_wide: bool = False
    expires_at: datetime | None = None
    related_id: int | None = None
    """Always one of the notes that the model was shown."""
    claim: Relation | None = None
    """What the model says about that note. `bob.learning.relation.relate` decides."""
    teammate_ids: tuple[int, ...] = ()
    """Always among those that the model was shown. With none, it is for everyone."""

    link_ids: tuple[int, ...] = ()
    """Always among the notes and skills that the model was shown."""
    apart_from: tuple[int, ...] = ()
    """Notes that it neither replaces nor disputes, however alike they read."""

    @property
    def verdict(self) -> Verdict:
        return self.reason.verdict if self.reason else Verdict.SUPPORTED

    @property
    def message(self) -> Message | None:
        return self.turn.message if self.turn else None


@dataclass(frozen=True)
class Harvest:
    findings: tuple[Finding, ...] = ()
    opted_out: bool = False
    tokens: Tokens = field(default_factory=Tokens)
