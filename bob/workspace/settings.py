"""The settings that admins change while Bob runs."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from sqlmodel import select

from bob.db.engine import Session
from bob.db.tables.workspace import Setting
from bob.errors import NotAllowed
from bob.workspace import activity
from bob.workspace.activity import Event
from bob.workspace.audience import Actor

GUIDANCE_LENGTH = 2000


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True)

    learning: Literal["auto", "ask", "off"] = "auto"
    usefulness_threshold: float = Field(default=0.7, ge=0, le=1)
    listening: Literal["off", "chosen", "all"] = "off"
    listening_channels: tuple[str, ...] = ()
    guidance_remember: str = Field(default="", max_length=GUIDANCE_LENGTH)
    guidance_related: str = Field(default="", max_length=GUIDANCE_LENGTH)
    guidance_teammates: str = Field(default="", max_length=GUIDANCE_LENGTH)
    guidance_curate: str = Field(default="", max_length=GUIDANCE_LENGTH)
    store_chats: bool = True
    retention_days: int = Field(default=90, ge=1, le=90)
    look_around: bool = False
    monthly_token_budget: int | None = Field(default=None, ge=1)
    rule_approvals: int = Field(default=2, ge=0, le=5)
    files: bool = True
    mail_paused: bool = False
    memory_budget: Literal[2000, 4000, 8000, 16000] = 4000


async def load(session: Session) -> Settings:
    return Settings.model_validate({row.name: row.value for row in await session.exec(select(Setting))})


async def change(session: Session, actor: Actor, values: dict[str, Any]) -> Settings:
    """Raises pydantic's `ValidationError`, which names the field, for a value that is out of range."""
    if not (actor.is_admin or actor.kind == "operator"):
        raise NotAllowed("Only admins can change Bob's settings. Ask a Slack admin.")
    old = (await load(session)).model_dump(mode="json")
    new = Settings.model_validate(old | values)
    for name, value in new.model_dump(mode="json").items():
        if value != old[name]:
            await session.merge(Setting(name=name, value=value))
            shown = f"{name}: {value}" if len(str(value)) <= 12 else name
            activity.record(session, Event.SETTING_CHANGED, actor.person_id, detail=shown)
    return new
