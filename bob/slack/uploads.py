"""Sends a person their export, as a file in their DM."""

from bob.db.queue import Lease
from bob.errors import SlackError
from bob.operations import personal
from bob.outbox.delivery import send_once
from bob.ports import Mark, Place, Post, time_of
from bob.services import Services
from bob.slack.client import SlackClient

_COMMENT = "Here is all that I hold about you and from you. This copy stays in Slack until it is deleted there."
_NO_SCOPE = (
    "I can't send files, as my Slack app lacks the files:write permission. Ask an admin to add it and reinstall."
)


async def send_export(services: Services, client: SlackClient, lease: Lease) -> None:
    ids = lease.work.ids
    place = Place(await client.open_dm(ids["person"]))
    name = f"bob-export-{time_of(ids['since']):%Y%m%d-%H%M%S}.{ids['form']}"
    if lease.is_retry and any(
        one.from_bob and name in one.text for one in await client.read(place, since=ids["since"])
    ):
        return
    document = await personal.export(services, await services.directory.viewer(ids["person"]), ids["form"])
    try:
        await client.upload(place, name, document.encode(), Post(_COMMENT), Mark(lease.work.key))
    except SlackError as error:
        if error.is_uncertain or error.retry_after:
            raise
        refused = f"Slack refused your export ({error.code}). Ask an admin whether apps may upload files here."
        await send_once(
            client, lease, place, Post(_NO_SCOPE if error.code == "missing_scope" else refused), ids["since"]
        )
