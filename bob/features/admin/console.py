"""The admins' pages: Settings, Service, Usage and Activity."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

from fastapi import Response

from bob.console.navigation import Pages
from bob.console.visit import Before, Id, Visit, Visitor, Words
from bob.features.admin import failures, health, service, settings
from bob.features.admin.settings import Entered, SettingsRefused
from bob.features.notes import oversight
from bob.text import counted
from bob.workspace.activity import Event
from bob.workspace.settings import ABOUT

pages = Pages()
GRID_LINES = 4


@dataclass(frozen=True)
class Bar:
    day: date
    left: float
    width: float
    parts: list[tuple[float, float]]
    """The top and the height of each series."""
    values: Sequence[int]


@dataclass(frozen=True)
class Chart:
    bars: list[Bar]
    lines: list[tuple[float, float]]
    """Each grid line's distance from the top, and its value."""


def stacked_chart(days: Mapping[date, Sequence[int]]) -> Chart:
    ceiling = GRID_LINES * _round_step(max(map(sum, days.values())) / GRID_LINES)
    slot = 100 / len(days)
    bars = []
    for number, (day, values) in enumerate(days.items()):
        parts = [(100 - 100 * sum(values[: n + 1]) / ceiling, 100 * value / ceiling) for n, value in enumerate(values)]
        bars.append(Bar(day, slot * (number + 0.15), slot * 0.7, parts, values))
    return Chart(bars, [(100 - 100 * line / GRID_LINES, ceiling * line / GRID_LINES) for line in range(GRID_LINES + 1)])


def _round_step(least: float) -> int:
    power: int = 10 ** math.floor(math.log10(max(least, 1)))
    return next(step * power for step in (1, 2, 3, 5, 10) if step * power >= least)


pages.link("Settings", "/settings", 120, "M4 7h9M17 7h3M4 17h3M11 17h9M13 4.5v5h4v-5zM7 14.5v5h4v-5z", for_admins=True)

settings_router = pages.router("/settings")


@settings_router.get("")
async def show_settings(visit: Visit) -> Response:
    return await _sheet(visit, {}, {})


@settings_router.post("")
async def save_settings(visit: Visit) -> Response:
    # A browser sends nothing for a list in which no box is ticked.
    entered: dict[str, Entered] = {
        name: visit.texts(name) if about.control == "channels" else visit.text(name)
        for name, about in ABOUT.items()
        if name in visit.form or name in visit.texts("shown")
    }
    try:
        confirmed = bool(visit.text("confirmed"))
        db, slack, actor = visit.services.db, visit.services.slack, visit.viewer.actor
        saved = await settings.save(db, slack, actor, entered, visit.text("seen"), confirmed=confirmed)
    except SettingsRefused as refusal:
        return await _sheet(visit, entered, refusal.errors)
    if saved.held:
        return await visit.page("settings_confirm.html", saved=saved)
    done = f"Saved {counted(len(saved.labels), 'setting')}." if saved.labels else "Nothing changed."
    return visit.go("/settings", f"{done} {saved.remark}".strip())


@settings_router.post("/guidance")
async def restore_guidance(visit: Visit) -> Response:
    await settings.restore_guidance(visit.services.db, visit.viewer.actor, [visit.number("earlier")])
    return visit.go("/settings", "The earlier guidance is back.")


async def _sheet(visit: Visitor, entered: dict[str, Entered], errors: dict[str, str]) -> Response:
    sheet = await settings.sheet(visit.services.db, visit.viewer.actor)
    return await visit.page(
        "settings.html",
        422 if errors else 200,
        sheet=sheet,
        earlier=await settings.earlier_guidance(visit.services.db, visit.viewer.actor),
        seen=visit.text("seen") or sheet.seen,
        entered=entered,
        errors=errors,
        labels={name: about.label for name, about in ABOUT.items()},
        channels=await oversight.channels(visit.services, visit.viewer),
    )


pages.link("Service", "/service", 115, "M4 5h16v6H4zM4 13h16v6H4zM7.5 8v.1M7.5 16v.1", for_admins=True)
PAGE_LENGTH = 50

service_router = pages.router("/service")


@service_router.get("")
async def show_service(visit: Visit, before: Before = None) -> Response:
    service.check_admin(visit.viewer)
    found = await health.list_failures(visit.services.db, PAGE_LENGTH + 1, before)
    return await visit.page(
        "service.html",
        figures=await health.figures(visit.services.db),
        failures=found[:PAGE_LENGTH],
        following=found[PAGE_LENGTH - 1].id if len(found) > PAGE_LENGTH else None,
    )


@service_router.post("/work/{work_id}/retry")
async def retry(visit: Visit, work_id: Id) -> Response:
    service.check_admin(visit.viewer)
    await failures.retry(visit.services.db, work_id)
    return visit.go("/service", "Bob is trying again.")


@service_router.post("/work/{work_id}/dismiss")
async def dismiss(visit: Visit, work_id: Id) -> Response:
    service.check_admin(visit.viewer)
    await failures.dismiss(visit.services.db, work_id)
    return visit.go("/service", "Dismissed.")


pages.link("Usage", "/usage", 110, "M5 20v-8M12 20V4M19 20V9", for_admins=True)

_KIND_NAMES = {"job": "Answering", "learning": "Learning", "look": "Looking around"}

usage_router = pages.router()


@usage_router.get("/usage")
async def usage(visit: Visit, days: Literal["7", "30", "90"] = "30") -> Response:
    spending = await service.spending(visit.services, visit.viewer, int(days))
    totals = [sum(column) for column in zip(*spending.days.values(), strict=True)]
    return await visit.page(
        "usage.html",
        spending=spending,
        most_spenders=service.MOST_SPENDERS,
        chart=stacked_chart(spending.days),
        kinds={_KIND_NAMES[kind]: total for kind, total in zip(service.KINDS, totals, strict=True)},
        total=sum(totals),
        names=await visit.services.directory.names([person_id for person_id, _ in spending.people]),
        days=days,
    )


pages.link("Activity", "/activity", 100, "M3 12h4l3-7.5 4 15 3-7.5h4", for_admins=True)


_SENTENCES = {
    Event.JOB_STARTED: "Asked Bob something",
    Event.SETTING_CHANGED: "Changed a setting",
    Event.CHANNEL_CHANGED: "Changed how a channel works",
    Event.ANSWER_SHARED: "Shared a private answer",
    Event.TEAMMATE_CHANGED: "Changed a teammate",
    Event.TOOL_USED: "Had Bob use a tool",
    Event.APPROVAL_GIVEN: "Approved an action",
    Event.APPROVAL_DENIED: "Denied an action",
    Event.APPROVAL_EXPIRED: "Let an approval expire",
    Event.SCHEDULE_CREATED: "Created a schedule",
    Event.SCHEDULE_CHANGED: "Changed a schedule",
    Event.SCHEDULE_RAN: "Had a schedule run",
    Event.OFFER_SENT: "Was offered help",
    Event.TOPIC_FORGOTTEN: "Had Bob forget a topic",
    Event.TIDIED: "Tidied the memory",
    Event.NOTE_REVEALED: "Revealed a note",
    Event.PERSON_EXPORTED: "Exported their data",
    Event.PERSON_ERASED: "Erased a person's data",
    Event.TOKEN_CREATED: "Created a token",
    Event.TOKEN_REVOKED: "Revoked a token",
    Event.EXPORTED: "Exported memory",
    Event.IMPORTED: "Imported memory",
}

activity_router = pages.router()


@activity_router.get("/activity")
async def activity(visit: Visit, event: Words = "", person: Words = "", before: Before = None) -> Response:
    services, viewer = visit.services, visit.viewer
    found = await service.activity(services, viewer, before, PAGE_LENGTH + 1, event=event, person_id=person)
    return await visit.page(
        "activity.html",
        rows=found[:PAGE_LENGTH],
        following=found[PAGE_LENGTH - 1].id if len(found) > PAGE_LENGTH else None,
        events={one.value: _SENTENCES.get(one, one.name.replace("_", " ").capitalize()) for one in Event},
        names=await service.people(services, viewer),
        channels=await oversight.channels(services, viewer),
        detail_of=_detail,
        event=event,
        person=person,
    )


def _detail(event: str, detail: str) -> str:
    """Return an event's detail for display.

    A setting is recorded by its name in the code, and shown as the form has it.
    """
    name, _, value = detail.partition(": ")
    if event != Event.SETTING_CHANGED or not (about := ABOUT.get(name)):
        return detail
    value = "empty" if value == "None" else about.choices.get(value.lower(), value)
    return f"{about.label}: {value}" if value else about.label
