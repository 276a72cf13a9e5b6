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


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True)

    learning: Literal["auto", "ask", "off"] = "auto"
    usefulness_threshold: float = Field(default=0.7, ge=0, le=1)
    store_chats: bool = True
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
