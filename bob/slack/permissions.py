"""What the manifest asks for, and what Slack has granted."""

import yaml
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from bob.config import shipped
from bob.slack.client import SlackClient


def wanted() -> set[str]:
    return set(yaml.safe_load(shipped("manifest.yml").read_bytes())["oauth_config"]["scopes"]["bot"])


async def granted(client: SlackClient) -> set[str]:
    scopes: set[str] = set()

    async def auth_test() -> AsyncSlackResponse:
        response = await client.web.auth_test()
        scopes.update(response.headers.get("x-oauth-scopes", "").replace(",", " ").split())
        return response

    await client.call(auth_test)
    return scopes
