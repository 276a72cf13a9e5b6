"""`/bob export me` and `/bob erase me`."""

from bob.errors import InvalidInput
from bob.operations import forgetting, personal
from bob.ports import Button, Footer, Post
from bob.slack.visit import Screen, Visit, action, command
from bob.text import counted

_FORMATS: dict[str, personal.Format] = {"": "json", "json": "json", "markdown": "md", "md": "md"}


@command("export me", "Get a copy of your data", in_message="me( json| markdown)?", button="Export my data")
async def export(visit: Visit, words: str) -> Screen:
    form = _FORMATS.get(words.lower().removeprefix("me").strip())
    if form is None:
        raise InvalidInput("I can export only your own data. Use /bob export me, or /bob export me markdown.")
    await personal.request_export(visit.services, visit.viewer, form)
    return Screen.of("I'm sending your data to our DM, as a file.")


@command("erase me", "Delete your data, after a preview", in_message="me", button="Erase my data")
async def preview(visit: Visit, whom: str) -> Screen:
    services, viewer = visit.services, visit.viewer
    person_id = viewer.person.id if whom.lower() in ("", "me") else await personal.who_left(services, viewer, whom)
    erasure = await personal.preview_erasure(services, viewer, person_id)
    if held := erasure.holdings:
        counts = (counted(held.private_items, "private item"), counted(held.stored_chats, "stored chat message"))
        going = f"your {', '.join(counts)} and {counted(held.jobs, 'receipt')}"
    else:
        going = f"the private items, stored chats and receipts of {erasure.person.name}"
    they, their = ("you", "your") if held else ("they", "their")
    shared = counted(erasure.shared_items, "shared item")
    lines = [
        f"Will go: {going}, with {their} proposals, schedules, tokens and activity.",
        f"Will stay, without {their} name as the author: {shared} that {they} taught me.",
        "A name inside a note's text stays. Use /bob forget for that.",
    ]
    warning = "This can't be undone."
    buttons = [Button("Erase", "erase.confirm", person_id, style="danger", confirm=warning)]
    if erasure.shared_items:
        warning += " Locked items, and those that others also wrote, only lose the name."
        buttons.append(Button("Erase with shared items", "erase.confirm", f"{person_id} shared", confirm=warning))
    return Screen.of(
        Post("\n".join(lines), footer=Footer(f"Nothing has changed yet. {forgetting.WHAT_REMAINS}", buttons))
    )


@action("erase.confirm")
async def erase(visit: Visit, value: str) -> Screen:
    person_id, _, shared = value.partition(" ")
    await personal.erase(visit.services, visit.viewer, person_id, shared_too=bool(shared))
    return Screen.of(f"Erased. {forgetting.WHAT_REMAINS}")
