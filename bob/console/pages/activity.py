"""Who did what and when."""

from fastapi import APIRouter, Response

from bob.console.navigation import Entry
from bob.console.visit import Before, Visit, Words
from bob.operations import audit, overseeing
from bob.workspace.activity import Event
from bob.workspace.settings import ABOUT

ENTRY = Entry("Activity", "/activity", 100, "M3 12h4l3-7.5 4 15 3-7.5h4", for_admins=True)
PAGE_LENGTH = 50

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

router = APIRouter()


@router.get("/activity")
async def activity(visit: Visit, event: Words = "", person: Words = "", before: Before = None) -> Response:
    services, viewer = visit.services, visit.viewer
    found = await audit.activity(services, viewer, before, PAGE_LENGTH + 1, event=event, person_id=person)
    return await visit.page(
        "activity.html",
        rows=found[:PAGE_LENGTH],
        following=found[PAGE_LENGTH - 1].id if len(found) > PAGE_LENGTH else None,
        events={one.value: _SENTENCES.get(one, one.name.replace("_", " ").capitalize()) for one in Event},
        names=await audit.people(services, viewer),
        channels=await overseeing.channels(services, viewer),
        detail_of=_detail,
        event=event,
        person=person,
    )


def _detail(event: str, detail: str) -> str:
    """A setting is recorded by its name in the code, and shown as the form has it."""
    name, _, value = detail.partition(": ")
    if event != Event.SETTING_CHANGED or not (about := ABOUT.get(name)):
        return detail
    value = "empty" if value == "None" else about.choices.get(value.lower(), value)
    return f"{about.label}: {value}" if value else about.label
