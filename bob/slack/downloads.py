"""Fetches a file that someone attached. Its address comes from a message, so the token goes only to Slack."""

import aiohttp
from yarl import URL

from bob.memory.documents import formats
from bob.ports import Attachment
from bob.slack.proxies import proxy_for

SECONDS = 120
MOST_REDIRECTS = 5
NO_SCOPE = "my Slack app probably lacks the files:read scope. Ask an admin to add it and install the app again"

_SLACK_DOMAINS = (".slack.com", ".slack-gov.com", ".slack-edge.com", ".slack-files.com")
_SIGN_IN = f"Slack asked me to sign in, so {NO_SCOPE}"
_REDIRECTS = (301, 302, 303, 307, 308)


def is_slacks(url: URL, api_url: URL) -> bool:
    is_configured = (url.scheme, url.host, url.port) == (api_url.scheme, api_url.host, api_url.port)
    is_public = (url.scheme, url.port) == ("https", 443) and f".{url.host}".endswith(_SLACK_DOMAINS)
    return (is_configured or is_public) and not (url.user or url.password)


async def download(http: aiohttp.ClientSession, file: Attachment, token: str, api_url: str) -> bytes:
    """Download a file. Raise `InvalidInput` with the reason."""
    headers = {"Authorization": f"Bearer {token}"}
    try:
        url = URL(file.url)
        for _ in range(MOST_REDIRECTS + 1):
            if not is_slacks(url, URL(api_url)):
                raise formats.refusal(file.name, "it is kept outside Slack. Download it, and attach the file itself")
            timeout, proxy = aiohttp.ClientTimeout(total=SECONDS), proxy_for(url)
            async with http.get(url, headers=headers, allow_redirects=False, timeout=timeout, proxy=proxy) as response:
                if response.status not in _REDIRECTS:
                    return await _body(response, file)
                url = url.join(URL(response.headers.get("Location", "")))
    except (aiohttp.ClientError, TimeoutError, ValueError) as error:
        raise formats.refusal(file.name, f"the download failed ({type(error).__name__}). Try again") from None
    raise formats.refusal(file.name, "Slack kept sending me elsewhere. Attach it again")


async def _body(response: aiohttp.ClientResponse, file: Attachment) -> bytes:
    if response.status in (401, 403):
        raise formats.refusal(file.name, _SIGN_IN)
    if response.status != 200:
        raise formats.refusal(file.name, f"Slack did not hand it over (HTTP {response.status}). Attach it again")
    content = bytearray()
    async for chunk in response.content.iter_chunked(2**16):
        content += chunk
        formats.check(file.name, len(content))
    # The sign-in page comes with status 200. A text file may be HTML too, but then it has the size that Slack gave.
    is_mail = not file.size and formats.kind_of(file.name) == "HTML"
    if response.content_type == "text/html" and len(content) != file.size and not is_mail:
        raise formats.refusal(file.name, _SIGN_IN)
    return bytes(content)
