"""`/bob console`: a one-time link that signs its owner in."""

from functools import partial

from bob import web
from bob.errors import SlackError
from bob.operations.signing_in import LINK_MINUTES, Door
from bob.services import Services
from bob.slack import blocks, parsing
from bob.slack.client import SlackClient
from bob.slack.visit import Screen, Visit, command

ONLY_ON_THIS_MACHINE = (
    "It opens only on the machine that I run on. To open it from anywhere, whoever runs me can set "
    "BOB_PUBLIC_URL, and BOB_HTTP_HOST if the proxy is on another machine."
)


@command("console", "Open my memory in your browser", button="Console")
async def console(visit: Visit, _: str) -> Screen:
    server = web.server_of(visit.services)
    secret = await door(visit.services).new_link(visit.viewer.person.id)
    content = [
        blocks.section(blocks.own_markup(f"<{server.url}/link/{secret}|Open the console>")),
        blocks.context(f"This link signs you in, so don't share it. It works once, for {LINK_MINUTES} minutes."),
    ]
    return Screen("Console", [*content, blocks.context(ONLY_ON_THIS_MACHINE)] if server.is_local else content)


def door(services: Services) -> Door:
    client = services.slack
    assert isinstance(client, SlackClient)
    return Door(services, client.bob.team_id, partial(_is_of_this_workspace, client))


async def _is_of_this_workspace(client: SlackClient, person_id: str) -> bool:
    """Whether they would be a full member, were they not a guest."""
    try:
        user = (await client.call(client.web.users_info, user=person_id))["user"]
    except SlackError as error:
        if error.code in ("user_not_found", "user_not_visible"):
            return False
        raise
    profile = parsing.profile(user | {"is_restricted": False, "is_ultra_restricted": False}, client.bob)
    return not (profile.is_outsider or profile.is_deactivated)
