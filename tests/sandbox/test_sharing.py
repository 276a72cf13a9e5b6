from base64 import b64encode

import aiohttp

from bob.sandbox.api.files import SIGN_IN_PAGE

LARGER_THAN_OTHER_REQUESTS = b"x" * 5_000_000


async def test_a_file_from_the_page_downloads_only_with_the_token_and_the_scope(slack, ana, general):
    async def get(url, token=""):
        async with http.get(url, headers={"Authorization": f"Bearer {token}"}, raise_for_status=True) as response:
            return await response.read()

    attached = [{"name": "a.txt", "content": b64encode(LARGER_THAN_OTHER_REQUESTS).decode()}]
    body = {"person": ana.id, "channel": general.id, "text": "", "files": attached}
    async with aiohttp.ClientSession() as http:
        (await http.post(f"{slack.url}/page/share", json=body, raise_for_status=True)).close()
        [file] = slack.messages(general)[-1].data["files"]
        assert await get(file["permalink"]) == LARGER_THAN_OTHER_REQUESTS
        assert await get(file["url_private"], slack.bot_token) == LARGER_THAN_OTHER_REQUESTS
        assert await get(file["url_private"]) == SIGN_IN_PAGE.encode()
        slack.scopes.remove("files:read")
        assert await get(file["url_private"], slack.bot_token) == SIGN_IN_PAGE.encode()
