"""A person's copy of their data, and their deletion request."""

import asyncio
import json
from typing import Literal

from sqlalchemy import func
from sqlmodel import col, select

from bob import clock
from bob.db.session import Session, in_batches
from bob.db.tables.memory import Item
from bob.db.tables.plans import PlanLine, Why
from bob.db.tables.workspace import Person
from bob.errors import EditConflict, InvalidInput, NotAllowed, NotFound
from bob.features.forget import plans
from bob.features.forget.planner import Planner
from bob.features.forget.steps import Steps
from bob.memory import personal
from bob.memory.personal import Record
from bob.ports import ts_of
from bob.services import Services
from bob.text import counted
from bob.work import queue
from bob.workspace import activity
from bob.workspace.activity import Event
from bob.workspace.audience import Viewer

EXPORT = "export_me"
Format = Literal["json", "md"]

MESSAGES_AT_ONCE = 50


async def request_export(services: Services, viewer: Viewer, form: Format) -> None:
    """Queue an export of the person's data, which Bob sends in their DM."""
    ids = {"person": viewer.person.id, "form": form, "since": ts_of(clock.now())}
    async with services.db.write() as session:
        await queue.enqueue(session, EXPORT, f"{viewer.person.id}:{form}", ids)


async def export(services: Services, viewer: Viewer, form: Format = "json") -> str:
    async with services.db.read() as session:
        sections = await personal.records(session, Planner.of(viewer).audience, viewer.person)
    async with services.db.write() as session:
        activity.record(session, Event.PERSON_EXPORTED, viewer.person.id)
    return await asyncio.to_thread(_as_json if form == "json" else _as_markdown, sections)


async def who_left(services: Services, viewer: Viewer, name_or_id: str) -> str:
    _check_admin(viewer)
    wanted = name_or_id.strip().removeprefix("@")
    is_named = (col(Person.id) == wanted) | (func.lower(Person.name) == func.lower(wanted))
    async with services.db.read() as session:
        ids = (await session.exec(select(Person.id).where(is_named, col(Person.is_deactivated)))).all()
    if not ids:
        raise NotFound("Nobody by that name or member ID has left. People who are still here use /bob erase me.")
    if len(ids) > 1:
        raise InvalidInput(f"Several people by that name have left. Give a member ID: {', '.join(ids)}.")
    return ids[0]


async def plan_erasure(services: Services, viewer: Viewer, person_id: str) -> int:
    """Return the id of a plan that lists their private items, and their shared ones with tick boxes."""
    await _erasable(services, viewer, person_id)
    planner = await Planner.widest(services, viewer)

    def line(item: Item, why: Why) -> PlanLine:
        return PlanLine(target="item", target_id=item.id, version=item.version, why=why, goes=why == "private")

    async with services.db.read() as session:
        lines = [line(item, "private") for item in await personal.private_items(session, planner.audience, person_id)]
        shared = await personal.shared_items(session, planner.audience, person_id)
        lines += [line(item, "chosen") for item in shared]
        listed = {item.id for item in shared}
        lines += [
            PlanLine(target="version", target_id=id_, version=number, why="chosen", goes=False)
            for id_, number in await personal.shared_versions(session, planner.audience, person_id)
            if id_ not in listed
        ]
    async with services.db.write() as session:
        return await plans.create(session, planner, "erase", lines, erases=person_id)


async def describe_erasure(services: Services, viewer: Viewer, person_id: str) -> str:
    """Say what goes besides the plan's lines. An admin may not see even how much someone kept in private."""
    person = await _erasable(services, viewer, person_id)
    if person.id == viewer.person.id:
        async with services.db.read() as session:
            held = await personal.holdings(session, person.id)
        going = (
            f"your private items, {counted(held.stored_chats, 'stored chat message')}, {counted(held.jobs, 'receipt')}"
        )
        going += f", {counted(held.history, 'message')} in channel history" if held.history else ""
    else:
        going = f"the private items of {person.name}, their stored chats and messages in channel history, receipts"
    return (
        f"Erasing deletes {going}, proposals, schedules, tokens and activity. "
        "Shared items stay without the author's name, unless you tick them. "
        "A name inside a note's text stays, so use Forget for that. The record of an admin's reveals stays too."
    )


async def erase(services: Services, viewer: Viewer, plan_id: int) -> str:
    """Carry the plan out, and return the id of the person whose data it erased."""
    planner = await Planner.widest(services, viewer)
    person_id = (await plans.show(services.db, planner, plan_id, limit=0)).erases or viewer.person.id
    await _erasable(services, viewer, person_id)

    async def check_all_was_shown(session: Session, steps: Steps) -> None:
        shown = {item.id for item, _ in steps.items}
        private = await personal.private_items(session, planner.audience, person_id)
        unshown = [item for item in private if item.id not in shown]
        if any(item.origin not in ("picked_up", "reported") or item.version > 1 for item in unshown):
            raise EditConflict("You have saved or changed something since that preview. Ask for a new one.")

    async with services.db.read() as session:
        await check_all_was_shown(session, await plans.steps_for(session, planner, plan_id, "erase"))
        messages = await personal.message_ids(session, person_id)
    # In one transaction, a year of their messages would hold up every reply for seconds.
    for batch in in_batches(messages[MESSAGES_AT_ONCE:], MESSAGES_AT_ONCE):
        async with services.db.write_in_steps() as session:
            await personal.erase_messages(session, batch)
    async with services.db.write() as session:
        steps = await plans.take(session, planner, plan_id, "erase")
        await check_all_was_shown(session, steps)
        await plans.carry_out(session, planner, steps)
        person = await session.get(Person, person_id) or Person(id=person_id)
        await personal.erase(session, person)
        # Nothing that they said until now is learned, and their DM starts afresh.
        person.mode_from = person.fresh_from = ts_of(clock.now())
        activity.record(session, Event.PERSON_ERASED, None if person_id == viewer.person.id else viewer.person.id)
    return person_id


async def _erasable(services: Services, viewer: Viewer, person_id: str) -> Person:
    if person_id == viewer.person.id:
        return viewer.person
    _check_admin(viewer)
    person = await services.directory.person(person_id)
    if not person.is_deactivated:
        raise NotAllowed("They are still in the workspace, so only they can ask for it, with /bob erase me.")
    return person


def _check_admin(viewer: Viewer) -> None:
    if not viewer.actor.is_admin:
        raise NotAllowed("Only an admin can erase someone else. For your own data, use /bob erase me.")


def _as_json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False, default=lambda moment: moment.isoformat())


def _as_markdown(sections: dict[str, list[Record]]) -> str:
    """Format an export as Markdown. Each record is an indented block, in which nothing that people wrote is markup."""
    lines = ["# What Bob holds about you"]
    for section, records in sections.items():
        lines += ["", f"## {section.capitalize()} ({len(records):,})"] if records else []
        for record in records:
            fields = "\n".join(f"{name}: {value}" for name, value in record.items() if value not in (None, "", []))
            lines += ["", *(f"    {line}" for line in fields.splitlines())]
    return "\n".join(lines) + "\n"
