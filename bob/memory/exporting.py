"""The read gate for exports: items in a form that needs no Bob, a page at a time."""

import re
import secrets
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field
from sqlalchemy import ColumnElement, case, update
from sqlmodel import col, select

from bob import clock
from bob.db.engine import Database, Session
from bob.db.tables.exchange import Installation
from bob.db.tables.memory import Blob, Item, Link, Vote
from bob.db.tables.workspace import Person
from bob.memory import history, reading
from bob.workspace import scopes
from bob.workspace.audience import Audience

Sort = Literal["fact", "preference", "lesson", "rule", "instructions", "skill", "file"]
PersonId = Annotated[str, Field(pattern=r"^[A-Z0-9]{1,40}$")]

PAGE = 500
_PAGE_BYTES = 5_000_000


class Details(BaseModel):
    """All about an item but its content. An export leaves out what is as given here."""

    kind: Sort = "fact"
    title: str = ""
    subject: str = ""
    labels: list[str] = []
    author: str = ""
    author_id: PersonId | None = None
    at: AwareDatetime | None = None
    channel: str = ""
    scope: str = scopes.WORKSPACE
    expires: AwareDatetime | None = None
    locked: bool = False
    released: bool = False
    """A channel's item that its outsiders may see."""
    in_channels: bool = False
    in_force: bool = False
    approved_by: list[PersonId] = []
    refers: list[str] = []
    disputes: list[str] = []
    ref: str | None = None


class Exported(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    id: int
    details: Details
    text: str
    files: dict[str, bytes] = {}
    """A skill's other files by path, or a stored file's bytes under an empty path."""


class Logged(BaseModel):
    id: int
    at: datetime
    outcome: str
    reason: str
    actor: str
    item_id: int | None


async def installation(session: Session) -> Installation | None:
    return (await session.exec(select(Installation))).first()


async def own_name(db: Database) -> str:
    async with db.read() as session:
        found = await installation(session)
    if not found:
        async with db.write() as session:
            found = await installation(session) or Installation(name=secrets.token_hex(4))
            session.add(found)
    return found.name


async def note_export(session: Session) -> None:
    await session.exec(update(Installation).values(exported_at=clock.now()))


def ref_of(item: Item, bob: str) -> str:
    """An imported item keeps the ref that it came with, which is why a round trip changes no byte."""
    return item.ref or f"bob-{bob}-{item.id}t{int(item.stored_at.timestamp())}"


def read_own_ref(ref: str | None, bob: str) -> tuple[int, int] | None:
    """The id of the item that this Bob gave the ref to, and the second in which he stored it."""
    match = re.fullmatch(rf"bob-{bob}-([0-9]{{1,15}})t([0-9]{{1,12}})", ref or "")
    return (int(match[1]), int(match[2])) if match else None


async def page(session: Session, audience: Audience, kinds: Collection[str], after: int, bob: str) -> list[Exported]:
    """Oldest first. Empty at the end."""
    # The CASE makes SQLite walk the ids from where it left off, instead of sorting the whole scope for each page.
    passes = case((_is_exported(audience) & col(Item.kind).in_(kinds), True), else_=False)
    items = (await session.exec(select(Item).where(Item.id > after, passes).order_by(col(Item.id)).limit(PAGE))).all()
    links = await _links(session, audience, items, bob)
    found, size = [], 0
    for item in items:
        details = _details(item, bob).model_copy(update=links[item.id])
        if details.kind == "rule":
            votes = select(Vote.person_id).filter_by(item_id=item.id, version=item.version)
            details.approved_by = sorted(await session.exec(votes))
        blobs = await session.exec(select(Blob).filter_by(item_id=item.id)) if item.kind != "note" else ()
        found.append(Exported(id=item.id, details=details, text=item.text, files={b.path: b.content for b in blobs}))
        if (size := size + sum(map(len, found[-1].files.values()))) > _PAGE_BYTES:
            break
    return found


async def log_page(session: Session, audience: Audience, before: int | None) -> list[Logged]:
    """Newest first. It names no channel: a workspace note may have been taught in a private one."""
    changes = await history.entries(session, audience, before=before, limit=PAGE)
    actors = select(Person.id, Person.name).where(col(Person.id).in_({one.actor_id for one in changes}))
    names: dict[str | None, str] = dict((await session.exec(actors)).all())
    return [
        Logged(
            **one.model_dump(include={"id", "at", "outcome", "reason", "item_id"}),
            actor=names.get(one.actor_id, "someone") if one.actor_kind == "person" else one.actor_kind,
        )
        for one in changes
    ]


def _is_exported(audience: Audience) -> ColumnElement[bool]:
    is_waiting_rule = (col(Item.status) == "proposed") & (col(Item.category) == "rule")
    # A teammate's own item would come back as everyone's.
    is_shared = col(Item.teammate_id) == 0
    return ((col(Item.status) == "active") | is_waiting_rule) & is_shared & reading.visible(audience)


def _details(item: Item, bob: str) -> Details:
    kind = item.kind if item.kind != "note" else "instructions" if item.origin == "system" else item.category
    return Details.model_construct(
        kind=kind,
        title=item.title,
        subject=item.subject,
        labels=item.labels,
        author=item.author_name,
        author_id=item.author_id,
        at=item.at,
        channel=item.channel_name,
        scope=item.scope,
        expires=item.expires_at,
        locked=item.locked,
        released=scopes.kind_of(item.scope) == "channel" and not item.staff_only,
        in_channels=item.in_channels,
        in_force=kind == "rule" and item.status == "active",
        ref=ref_of(item, bob),
    )


async def _links(
    session: Session, audience: Audience, items: Sequence[Item], bob: str
) -> defaultdict[int, dict[str, list[str]]]:
    """Those within one scope, where a ref means one item."""
    scope_of = {item.id: item.scope for item in items}
    query = select(Link.from_id, Link.relation, Item).join(Item, col(Item.id) == Link.to_id)
    is_shown = case((_is_exported(audience), True), else_=False)
    found: defaultdict[int, dict[str, list[str]]] = defaultdict(dict)
    for from_id, relation, target in await session.exec(query.where(col(Link.from_id).in_(scope_of), is_shown)):
        if target.scope == scope_of[from_id]:
            refs = found[from_id].setdefault(relation, [])
            refs.append(ref_of(target, bob))
            refs.sort()
    return found
