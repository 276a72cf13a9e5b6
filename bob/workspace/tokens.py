"""Makes, finds and revokes personal tokens."""

import hashlib
import secrets
from datetime import timedelta

from sqlalchemy import delete, update
from sqlmodel import col, select

from bob import clock
from bob.db.session import Session
from bob.db.tables.access import PersonalToken, Purpose
from bob.db.tables.workspace import Person
from bob.errors import NotFound, Refused
from bob.workspace import activity
from bob.workspace.activity import Event

PREFIX = "bob_secret_"
MOST_A_PERSON = 20
PURPOSES: dict[Purpose, str] = {
    "claude": "Claude Code",
    "codex": "Codex",
    "cursor": "Cursor",
    "cli": "The bob command",
    "other": "Another assistant",
}
_USE_NOTED_EVERY = timedelta(hours=1)


async def create(session: Session, person_id: str, purpose: Purpose) -> str:
    """Make a token and return its secret, which cannot be had again."""
    if len(await held_by(session, person_id)) >= MOST_A_PERSON:
        raise Refused(f"You have {MOST_A_PERSON} tokens already. Revoke one that you no longer use.")
    secret = PREFIX + secrets.token_hex(24)
    session.add(PersonalToken(digest=_digest(secret), person_id=person_id, purpose=purpose))
    activity.record(session, Event.TOKEN_CREATED, person_id, detail=PURPOSES[purpose])
    return secret


async def held_by(session: Session, person_id: str) -> list[PersonalToken]:
    """Return a person's tokens, newest first."""
    query = select(PersonalToken).filter_by(person_id=person_id)
    return list(await session.exec(query.order_by(col(PersonalToken.id).desc())))


async def find(session: Session, secret: str) -> PersonalToken | None:
    return (await session.exec(select(PersonalToken).filter_by(digest=_digest(secret)))).first()


def is_use_noted(token: PersonalToken) -> bool:
    """Return whether its last use was recorded recently enough that this one need cost no write."""
    return token.used_at is not None and clock.now() - token.used_at < _USE_NOTED_EVERY


async def note_use(session: Session, token: PersonalToken) -> None:
    await session.exec(update(PersonalToken).filter_by(id=token.id).values(used_at=clock.now()))


async def revoke(session: Session, person_id: str, token_id: int) -> None:
    if not (await session.exec(delete(PersonalToken).filter_by(id=token_id, person_id=person_id))).rowcount:
        raise NotFound("That token is gone already. Reload the page for the current list.")
    activity.record(session, Event.TOKEN_REVOKED, person_id)


async def drop_those_of_leavers(session: Session) -> None:
    """Revoke the tokens of deactivated people, so that a reactivated account does not get them back."""
    leavers = select(Person.id).where(col(Person.is_deactivated))
    await session.exec(delete(PersonalToken).where(col(PersonalToken.person_id).in_(leavers)))


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
