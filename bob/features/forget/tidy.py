"""Proposes to merge repeats and retire expired notes. Only a person's confirmation changes a note."""

import asyncio
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from functools import cache

from bob import clock
from bob.db.engine import Database
from bob.db.tables.plans import Clutter, PlanLine, Ruling
from bob.features.forget import curator, plans
from bob.features.forget.planner import Planner
from bob.features.forget.steps import Result, read_items
from bob.language import words
from bob.memory import clutter, edit
from bob.memory.clutter import NoteSummary
from bob.services import Services
from bob.work.queue import Lease
from bob.workspace import activity, scopes, settings
from bob.workspace.activity import Event

_SLIGHT = frozenset(["a", "an", "the", "our"])


def _wordings(texts: Iterable[str]) -> list[str]:
    """Return what each text says, without case, punctuation and slight words."""

    # Notes share most of their words. The cache ends with the call, so it keeps no deleted text.
    @cache
    def said(piece: str) -> str:
        return "".join([f"{word} " for word in words.words(piece) if word not in _SLIGHT])

    return ["".join(map(said, text.split())) for text in texts]


def _suspects(texts: Sequence[tuple[int, str, int]]) -> list[int]:
    """Return the ids of the notes that have expired, or that say the same as another."""
    counts = Counter(wordings := _wordings(text for _, text, _ in texts))
    notes = zip(texts, wordings, strict=True)
    return [id_ for (id_, _, has_expired), said in notes if has_expired or counts[said] > 1]


def find_repeats(notes: Sequence[NoteSummary], now: datetime) -> list[Clutter]:
    """Return the notes to retire. Of two that say the same, the locked one stays, or else the earlier one."""
    found = [
        Clutter(item_id=note.id, version=note.version) for note in notes if note.expires_at and note.expires_at <= now
    ]
    expired = {one.item_id for one in found}
    keepers: dict[object, NoteSummary] = {}
    current = sorted((note for note in notes if note.id not in expired), key=lambda note: not note.locked)
    for note, said in zip(current, _wordings(note.text for note in current), strict=True):
        if said and (keeper := keepers.setdefault((note.kin, said), note)) is not note:
            found.append(
                Clutter(item_id=note.id, version=note.version, keeper_id=keeper.id, keeper_version=keeper.version)
            )
    return found


def _as_ruled(notes: Sequence[NoteSummary], rulings: Sequence[Ruling], guidance: str, now: datetime) -> list[Clutter]:
    """Return the notes to retire. Where the model has ruled on these very texts, its word counts."""
    by_id, added, spared = {note.id: note for note in notes}, [], set()
    for ruling in rulings:
        ids = {ruling.item_id, ruling.keeper_id} - {0}
        if not ids <= by_id.keys() or ruling.mark != clutter.mark([by_id[id_] for id_ in ids], guidance):
            continue
        note, keeper = by_id[ruling.item_id], by_id.get(ruling.keeper_id)
        if not ruling.goes:
            spared.add(frozenset(ids))
        elif keeper:
            added.append(
                Clutter(item_id=note.id, version=note.version, keeper_id=keeper.id, keeper_version=keeper.version)
            )
        else:
            added.append(Clutter(item_id=note.id, version=note.version))
    found, kept = dict[int, Clutter](), set[int | None]()
    for one in (
        *(one for one in find_repeats(notes, now) if {one.item_id, one.keeper_id} - {None} not in spared),
        *added,
    ):
        # A note that another is merged into has to stay. The rest of such a chain is found by the next look.
        if not (one.item_id in kept or one.item_id in found or one.keeper_id in found):
            found[one.item_id] = one
            kept.add(one.keeper_id)
    return [*found.values()]


CALLS_A_NIGHT, CALLS_A_REQUEST = 20, 3
NOT_ALL_SEEN = "The chat model has not been through all the notes yet, so another look may find more."
NIGHTLY = "tidy"
HOUR_UTC = 3


async def run_nightly(services: Services, lease: Lease) -> None:
    async with lease.db.read() as session:
        # A first start is no night.
        every = await clutter.all_scopes(session) if lease.is_retry else []
    # Private notes go to the model only when their owner asks.
    await curator.consult(services, (key for key in every if scopes.kind_of(key) != "private"), None, CALLS_A_NIGHT)
    await _look_through(lease.db, every)
    now = clock.now()
    tonight = now.replace(hour=HOUR_UTC, minute=0, second=0, microsecond=0)
    async with lease.write() as session:
        await plans.purge(session)
        await lease.postpone(session, tonight if tonight > now else tonight + timedelta(days=1))


async def waiting(db: Database, planner: Planner) -> int:
    """Return how many finds of the last look nobody has acted on."""
    async with db.read() as session:
        return await clutter.count(session, planner.audience)


async def consult(services: Services, planner: Planner) -> str:
    """Ask the model ahead of a preview, and return what to tell the person about that."""
    seen = await curator.consult(services, planner.scopes, planner.actor.person_id, CALLS_A_REQUEST)
    older = f"The chat model sees only the newest {curator.NEWEST:,} notes of a scope. I match the rest word for word."
    return " ".join([NOT_ALL_SEEN] * seen.has_waiting + [older] * seen.has_older)


async def preview(db: Database, planner: Planner) -> int:
    """Look for clutter afresh, and return the id of a plan for `plans.show`."""
    await _look_through(db, planner.scopes)
    async with db.write() as session:
        lines = [
            PlanLine(
                target="item",
                target_id=one.item_id,
                version=one.version,
                why="repeat" if one.keeper_id else "expired",
                goes=not one.declined,
                keeper_id=one.keeper_id or 0,
                keeper_version=one.keeper_version,
            )
            for one in await clutter.waiting(session, planner.audience)
        ]
        return await plans.create(session, planner, "tidy", lines)


async def confirm(db: Database, planner: Planner, plan_id: int) -> Result:
    async with db.write() as session:
        steps = await plans.take(session, planner, plan_id, "tidy")
        for note, keeper in steps.items:
            if keeper:
                await edit.merge(session, planner.actor, note, keeper)
            else:
                await edit.retire(session, planner.actor, note)
        unticked = await read_items(session, planner, [line.target_id for line in steps.lines if not line.goes])
        await clutter.decline(session, list(unticked))
        activity.record(session, Event.TIDIED, planner.actor.person_id, detail=f"{len(steps.items)} retired")
    return steps.result


async def _look_through(db: Database, keys: Iterable[str]) -> None:
    for scope in keys:
        async with db.read() as session:
            texts = await clutter.texts_in(session, scope, clock.now())
        if texts:
            suspects = await asyncio.to_thread(_suspects, texts)
            async with db.read() as session:
                rulings, guidance = (
                    await clutter.rulings(session, scope),
                    (await settings.load(session)).guidance_curate,
                )
                ruled = (id_ for ruling in rulings for id_ in (ruling.item_id, ruling.keeper_id))
                notes = await clutter.summaries(session, scope, {*suspects, *ruled})
            found = await asyncio.to_thread(_as_ruled, notes, rulings, guidance, clock.now())
            # What a crash loses here is found again, so this is not yet the effect of the command that asked.
            async with db.write(is_durable=False) as session:
                await clutter.record(session, scope, found)
