"""The Review and Learning log pages."""

from datetime import date
from typing import Literal, get_args

from fastapi import Response

from bob.console.navigation import Pages
from bob.console.visit import Before, Id, Visit, Words, number
from bob.db.tables.memory import Outcome
from bob.errors import InvalidInput
from bob.features.guidance import service as guidance
from bob.features.notes import oversight
from bob.features.review import log as learning_log
from bob.features.review import service
from bob.features.review.log import Filter
from bob.text import counted

pages = Pages()
pages.link("Review", "/review", 20, "M4 13l2.5-8h11l2.5 8v6H4zM4 13h5l1 2.5h4l1-2.5h5")
PAGE_LENGTH = 50

review_router = pages.router("/review")


@review_router.get("")
async def waiting(visit: Visit, settled: Words = "") -> Response:
    return await visit.page(
        "review.html",
        waiting=await service.waiting(visit.services, visit.viewer, visit.viewer.reach, PAGE_LENGTH),
        settled=settled,
        rules=await guidance.rules_waiting_for(visit.services, visit.viewer),
        channels=await oversight.channels(visit.services, visit.viewer),
    )


@review_router.post("/proposals")
async def decide(visit: Visit) -> Response:
    """Keep or discard proposals.

    A row's own button names its proposal. The buttons above the list take those that are ticked.
    """
    verdict, _, own = visit.text("verdict").partition(" ")
    ticked = [own] if own else dict.fromkeys(visit.texts("proposal"))
    seen = [(number(id_), number(version)) for id_, _, version in (one.partition(" ") for one in ticked)]
    if not seen:
        return visit.go("/review", "Tick some proposals first.")
    if verdict not in ("keep", "discard") or len(seen) > PAGE_LENGTH:
        raise InvalidInput(f"Keep or discard up to {PAGE_LENGTH} proposals at once.")
    if verdict == "keep":
        await service.keep(visit.services, visit.viewer, seen)
        return visit.go("/review", f"Kept {counted(len(seen), 'proposal')}.")
    await service.discard(visit.services, visit.viewer, [id_ for id_, _ in seen])
    return visit.go("/review", f"Discarded {counted(len(seen), 'proposal')}.")


@review_router.post("/disputes")
async def settle(visit: Visit) -> Response:
    both = bool(visit.text("both"))
    holds, other = visit.number("holds"), visit.number("other")
    left = await service.settle(
        visit.services, visit.viewer, holds, other, both_hold=both, version=number(visit.text("version") or "0")
    )
    if both:
        return visit.go("/review", "Settled. I'll use both.")
    fate = "I won't use the other one any more" if left.status == "retired" else "The other keeps what it said besides"
    return visit.go(f"/review?settled={holds}+{other}", f"Settled. {fate}.")


@review_router.post("/disputes/undo")
async def reopen(visit: Visit) -> Response:
    holds, _, other = visit.text("settled").partition(" ")
    await service.unsettle(visit.services, visit.viewer, number(holds), number(other))
    return visit.go("/review", "Undone. Both notes are back, and still disputed.")


pages.link("Learning log", "/log", 30, "M9 6h11M9 12h11M9 18h11M4.5 6h.1M4.5 12h.1M4.5 18h.1")
LOG_PAGE_LENGTH = 40

Day = date | Literal[""]

log_router = pages.router("/log")


@log_router.get("")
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
    channels = await oversight.channels(services, viewer)
    return await visit.page(
        "log.html",
        page=await learning_log.page(services, viewer, wanted, before, LOG_PAGE_LENGTH),
        wanted=wanted,
        is_narrowed=wanted != Filter(),
        outcomes={one: one.capitalize() for one in get_args(Outcome)},
        channels={key: one for key, one in channels.items() if one.id in viewer.actor.channel_ids},
    )


@log_router.get("/{entry_id}")
async def entry(visit: Visit, entry_id: Id) -> Response:
    return await visit.page(
        "log_entry.html",
        opened=await learning_log.open_entry(visit.services, visit.viewer, entry_id),
        channels=await oversight.channels(visit.services, visit.viewer),
    )
