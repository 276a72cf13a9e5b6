"""Every change to memory, and every conversation that Bob went over."""

from datetime import date
from typing import Literal, get_args

from fastapi import APIRouter, Response

from bob.console.navigation import Entry
from bob.console.visit import Before, Id, Visit, Words
from bob.db.tables.memory import Outcome
from bob.operations import learning_log, overseeing
from bob.operations.learning_log import Filter

ENTRY = Entry("Learning log", "/log", 30, "M9 6h11M9 12h11M9 18h11M4.5 6h.1M4.5 12h.1M4.5 18h.1")
PAGE_LENGTH = 40

Day = date | Literal[""]

router = APIRouter(prefix="/log")


@router.get("")
async def log(
    visit: Visit,
    q: Words = "",
    outcome: Outcome | Literal[""] = "",
    scope: Words = "",
    whose: Literal["", "mine"] = "",
    since: Day = "",
    until: Day = "",
    before: Before = None,
) -> Response:
    services, viewer = visit.services, visit.viewer
    person_id = viewer.person.id if whose else None
    wanted = Filter(q.strip(), outcome or None, scope or None, person_id, since or None, until or None)
    channels = await overseeing.channels(services, viewer)
    return await visit.page(
        "log.html",
        page=await learning_log.page(services, viewer, wanted, before, PAGE_LENGTH),
        wanted=wanted,
        is_narrowed=wanted != Filter(),
        outcomes={one: one.capitalize() for one in get_args(Outcome)},
        channels={key: one for key, one in channels.items() if one.id in viewer.actor.channel_ids},
    )


@router.get("/{entry_id}")
async def entry(visit: Visit, entry_id: Id) -> Response:
    return await visit.page(
        "log_entry.html",
        opened=await learning_log.open_entry(visit.services, visit.viewer, entry_id),
        channels=await overseeing.channels(visit.services, visit.viewer),
    )
