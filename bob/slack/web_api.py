"""Calls to Slack's Web API, with their errors, retries, pages and rate limits."""

import time
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Awaitable, Callable
from datetime import datetime
from typing import Any

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception

from bob import clock
from bob.errors import SlackError
from bob.slack.parsing import Json
from bob.slack.proxies import proxy_for

Method = Callable[..., Awaitable[AsyncSlackResponse]]

LONGEST_WAIT_SECONDS = 120
MOST_TRIES_WHEN_UNREACHABLE = 3
_MOST_PACE = 50
_PACED_FOR_SECONDS = 3600


class WebApi:
    def __init__(self, token: str, base_url: str) -> None:
        self.http = aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=30))
        # The SDK's own retry would send a message twice.
        self.web = AsyncWebClient(token, base_url=base_url, session=self.http, retry_handlers=[])
        self.web.proxy = proxy_for(base_url)
        self._pressed_until = self._threads_paced_until = 0.0
        self._called_at = defaultdict[str, deque[datetime]](lambda: deque(maxlen=_MOST_PACE))

    async def close(self) -> None:
        await self.http.close()

    async def call_once(self, method: Method, **arguments: Any) -> Json:
        name = method.__name__.replace("_", ".")
        self._called_at[method.__name__].append(clock.now())
        try:
            return dict((await method(**arguments)).data)  # type: ignore[arg-type]
        except SlackApiError as error:
            raise self._refusal(name, error.response) from None
        except (aiohttp.ClientError, TimeoutError) as error:
            raise SlackError(
                f"Slack could not be reached for {name} ({type(error).__name__}).", "unreachable"
            ) from None

    async def call(self, method: Method, **arguments: Any) -> Json:
        """Make a call that does no harm when repeated."""
        is_passing = retry_if_exception(lambda e: isinstance(e, SlackError) and bool(e.retry_after or e.is_uncertain))
        retrying = AsyncRetrying(retry=is_passing, wait=_pause, stop=_is_hopeless, reraise=True)
        return await retrying(self.call_once, method, **arguments)

    async def call_if_calm(self, method: Method, **arguments: Any) -> Json:
        """Make a call that is only a nicety, unless Slack is limiting Bob."""
        if time.monotonic() < self._pressed_until:
            raise SlackError("Skipped, as Slack is limiting calls.", "ratelimited")
        return await self.call_once(method, **arguments)

    def _wait_for(self, method: str, pace: int) -> float:
        """Return the seconds until fewer than `pace` calls of the method were made in the last minute."""
        called_at = self._called_at[method]
        return max(60 - (clock.now() - called_at[-pace]).total_seconds(), 0) if len(called_at) >= pace else 0

    async def _pages(self, method: Method, key: str, *, limit: int = 999, **arguments: Any) -> AsyncIterator[Any]:
        cursor = None
        while True:
            page = await self.call(method, limit=limit, cursor=cursor, **arguments)
            for entry in page[key]:
                yield entry
            if not (cursor := (page.get("response_metadata") or {}).get("next_cursor")):
                return

    def _refusal(self, name: str, response: Any) -> SlackError:
        # The SDK hands over aiohttp's own response when the body is not JSON.
        status = getattr(response, "status_code", None) or response.status
        data = response.data if isinstance(getattr(response, "data", None), dict) else {}
        code = "ratelimited" if status == 429 else data.get("error", "") if status < 500 else "service_unavailable"
        # The methods that post have a second word for it, which comes with status 200.
        code = "ratelimited" if code == "rate_limited" else code
        retry_after = max(float(response.headers.get("Retry-After", 1)), 0.01) if code == "ratelimited" else 0
        self._pressed_until = max(self._pressed_until, time.monotonic() + retry_after)
        if retry_after and name == "conversations.replies":
            self._threads_paced_until = time.monotonic() + _PACED_FOR_SECONDS
        fix = f" Add the {data['needed']} scope and install the app again." if "needed" in data else ""
        return SlackError(f"Slack refused {name} ({code or status}).{fix}", code or "unreachable", retry_after)


def _failure(state: RetryCallState) -> Any:
    return state.outcome and state.outcome.exception()


def _pause(state: RetryCallState) -> float:
    return float(_failure(state).retry_after or 0.2 * state.attempt_number)


def _is_hopeless(state: RetryCallState) -> bool:
    if wait := _failure(state).retry_after:
        return bool(state.idle_for + wait > LONGEST_WAIT_SECONDS)
    return state.attempt_number >= MOST_TRIES_WHEN_UNREACHABLE
