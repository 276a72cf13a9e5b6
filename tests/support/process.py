"""The `bob` command as a process of its own."""

import asyncio
import os
import sys
from dataclasses import dataclass


def environment(office=None, **variables):
    if office:
        config = office.config
        variables = {
            "SLACK_BOT_TOKEN": office.slack.bot_token,
            "SLACK_APP_TOKEN": office.slack.app_token,
            "BOB_SLACK_API_URL": office.slack.api_url,
            "OPENAI_BASE_URL": config.openai_base_url or "",
            "BOB_DATABASE_URL": config.database_url.get_secret_value() if config.database_url else "",
        } | variables
    return os.environ | variables


async def spawn(*arguments, env=None, program=(sys.executable, "-m", "bob")):
    pipe = asyncio.subprocess.PIPE
    return await asyncio.create_subprocess_exec(*program, *arguments, env=env, stdin=pipe, stdout=pipe, stderr=pipe)


@dataclass
class Finished:
    code: int
    out: str
    err: str


async def bob(*arguments, stdin="", **options):
    process = await spawn(*arguments, **options)
    out, err = await asyncio.wait_for(process.communicate(stdin.encode()), 120)
    return Finished(process.returncode, out.decode(), err.decode())


async def line_with(process, words):
    """The first line of its output that holds these words."""
    async with asyncio.timeout(120):
        async for line in process.stdout:
            if words in line.decode():
                return line.decode()
    raise AssertionError(f"It ended without saying {words!r}: {(await process.stderr.read()).decode()}")
