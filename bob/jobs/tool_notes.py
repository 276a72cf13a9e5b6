"""Hidden notes on how tools behaved. Only a failure that was overcome is kept, so none says that a tool is broken."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from sqlalchemy import delete
from sqlmodel import col, select

from bob import clock
from bob.db.session import Session
from bob.db.tables.tools import WorkingNote
from bob.llm import ToolSpec

KEPT_FOR = timedelta(days=7)

_NEWEST = select(WorkingNote).order_by(col(WorkingNote.expires_at).desc()).limit(10)


def shape_of(spec: ToolSpec, arguments: dict[str, Any]) -> str:
    """Only names that the tool declares: one that the model made up could hold anything."""
    declared = spec.schema.get("properties", {})
    return ", ".join(f"{name}: {type(arguments[name]).__name__}" for name in declared if name in arguments)[:300]


async def keep(session: Session, tool: str, trouble: str, failed_shape: str, working_shape: str) -> None:
    shapes = {"failed_shape": failed_shape, "working_shape": working_shape}
    await session.merge(WorkingNote(tool=tool, trouble=trouble, expires_at=clock.now() + KEPT_FOR, **shapes))


async def newest(session: Session) -> list[WorkingNote]:
    return await session.all(_NEWEST)


def unexpired(notes: Sequence[WorkingNote]) -> list[WorkingNote]:
    return [note for note in notes if note.expires_at > clock.now()]


def advice(note: WorkingNote) -> str:
    remedy = "trying again" if note.failed_shape == note.working_shape else f"({note.working_shape})"
    return f"{note.tool} works. A call with ({note.failed_shape}) once ended in “{note.trouble}”, and {remedy} worked."


async def expire(session: Session) -> None:
    await session.exec(delete(WorkingNote).where(col(WorkingNote.expires_at) <= clock.now()))
