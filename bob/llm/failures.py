"""Which failures of a model call are worth another try, and what to tell people about the rest."""

import traceback
from urllib.parse import urlsplit

import httpx2
import openai
from pydantic_ai import exceptions as errors
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, stop_after_attempt, stop_after_delay
from tenacity.wait import wait_exponential_jitter

from bob.config import Config

FAILURES = (errors.AgentRunError, openai.OpenAIError, httpx2.HTTPError, httpx2.InvalidURL)

_ATTEMPTS = 3
_LONGEST_WAIT_SECONDS = 20
_backoff = wait_exponential_jitter(multiplier=0.2, jitter=0.1)


def retrying(timeout_seconds: float) -> AsyncRetrying:
    """A person is waiting, so a request that ran into its timeout gets only one more try."""
    return AsyncRetrying(
        retry=retry_if_exception(_may_pass),
        stop=stop_after_attempt(_ATTEMPTS) | stop_after_delay(1.5 * timeout_seconds),
        wait=_wait,
        reraise=True,
    )


def is_failure(error: Exception) -> bool:
    """The libraries trip over some malformed answers with a plain TypeError. One in Bob's own code stays a bug."""
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    in_library = frame.f_globals.get("__name__", "").startswith(("openai.", "pydantic_ai.models."))
    return isinstance(error, FAILURES) or (in_library and isinstance(error, TypeError | AttributeError))


def _status_of(error: BaseException) -> int:
    return error.status_code if isinstance(error, errors.ModelHTTPError) else 0


def _may_pass(error: BaseException) -> bool:
    if not isinstance(error, errors.ModelAPIError) or isinstance(error, errors.ModelQuotaExceededError):
        return False
    status = _status_of(error)
    is_passing = isinstance(error, errors.ModelConnectionError) or status in (408, 409, 429) or status >= 500
    return is_passing and (error.retry_after or 0) <= _LONGEST_WAIT_SECONDS


def _wait(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    asked = error.retry_after if isinstance(error, errors.ModelAPIError) else None
    return _backoff(state) if asked is None else asked


def explain(error: BaseException, config: Config) -> str:
    """Built from the kind of failure alone, because a server's own message may repeat the prompt or the key."""
    host = urlsplit(config.openai_base_url or "").netloc.rpartition("@")[2]
    model = f"The chat model at {host}" if host else "OpenAI"
    status = _status_of(error)
    if isinstance(error, errors.ModelTimeoutError | errors.ModelRequestTimeout | httpx2.TimeoutException):
        return f"{model} took too long to answer. Try again, or raise BOB_MODEL_TIMEOUT_SECONDS."
    if isinstance(error, errors.ModelConnectionError | httpx2.TransportError | httpx2.InvalidURL):
        return f"{model} could not be reached, or broke off. Check the network and OPENAI_BASE_URL."
    if isinstance(error, errors.ModelQuotaExceededError):
        return f"{model} says that the account is out of credit. Check its billing."
    if isinstance(error, errors.ModelContextWindowExceededError):
        return f"This is too long for {config.model}. Start a new thread, or use a model with a larger context."
    if isinstance(error, errors.ContentFilterError):
        return f"{model} declined to answer this. Try other words."
    if status >= 500:
        return f"{model} is having trouble (HTTP {status}). Try again in a minute."
    refused_key = f"{model} refused the key. Check OPENAI_API_KEY, and that it may use {config.model}."
    return {
        0: f"{model} sent an empty or unreadable answer. Try again, or check OPENAI_BASE_URL and BOB_MODEL.",
        401: refused_key,
        403: refused_key,
        404: f"{model} has no model {config.model}. Check BOB_MODEL, and that OPENAI_BASE_URL ends in /v1.",
        429: f"{model} is limiting requests. Try again in a minute.",
    }.get(status, f"{model} refused the request (HTTP {status}). Check BOB_MODEL and BOB_MODEL_API.")
