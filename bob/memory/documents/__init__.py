"""From a file's bytes to its passages, in a process of its own, so that no file can stall or crash Bob."""

import asyncio
import base64
import json
import os
import subprocess
import sys
from contextlib import nullcontext, suppress
from dataclasses import asdict
from typing import Any

from bob.errors import HoldsSecret, InvalidInput
from bob.memory.documents import formats
from bob.memory.documents.passages import Extracted, Piece, TableQuery

SECONDS = 120
MEMORY_BYTES = 1024 * 2**20
AT_ONCE = 2

_CHILD = (sys.executable, "-P", "-m", f"{__name__}.child")
_LARGE_BYTES = 2**20


class Readers:
    """Limits how many files are read at once. A small file never waits for large ones."""

    def __init__(self) -> None:
        self._small, self._large = asyncio.Semaphore(AT_ONCE), asyncio.Semaphore(AT_ONCE)

    def turn(self, content: bytes) -> asyncio.Semaphore:
        return self._large if len(content) > _LARGE_BYTES else self._small


async def extract(
    name: str, content: bytes, readers: Readers | None = None, *, mask_secrets: bool = False
) -> Extracted:
    """Read a document. Raise `InvalidInput` with the reason, or `HoldsSecret` unless secrets are to be masked."""
    if formats.kind_of(name) == formats.PICTURE:
        raise InvalidInput(f"“{name}” is a picture. I can look at one that comes with a question, but I keep none.")
    answer, pieces = await _ask(name, content, readers, "mask" if mask_secrets else "refuse")
    if "secret" in answer:
        raise HoldsSecret(f"“{name}” seems to hold {answer['secret']}, so I didn't save it. Take that out and retry.")
    return Extracted([Piece(*piece) for piece in pieces], **answer)


async def query(name: str, content: bytes, wanted: TableQuery, readers: Readers | None = None) -> dict[str, Any]:
    """Return the result of a query over the file's tables, whose secrets are masked before it runs."""
    answer, _ = await _ask(name, content, readers, "query", f"{json.dumps(asdict(wanted))}\n".encode())
    return answer


async def picture(name: str, content: bytes, readers: Readers | None = None) -> tuple[str, bytes, list[str]]:
    """Return the media type and bytes of a copy that a model takes, and what that leaves out."""
    answer, _ = await _ask(name, content, readers, "picture")
    return answer["type"], base64.b64decode(answer["data"]), answer["gaps"]


def secret_in(name: str, content: bytes) -> str | None:
    """Return what secret a document holds, if Bob can read it at all. It blocks, so call it off the event loop."""
    if (suffix := formats.suffix_of(name)) not in formats.NAMES or not formats.is_document(name):
        return None
    command = (*_CHILD, suffix, str(SECONDS), str(MEMORY_BYTES), "refuse")
    try:
        done = subprocess.run(
            command, input=content, capture_output=True, env=_environment(), timeout=SECONDS, check=True
        )
    except subprocess.SubprocessError:
        return None
    secret: str | None = json.loads(done.stdout.partition(b"\n")[0]).get("secret")
    return secret


def _environment() -> dict[str, str]:
    """Return the environment for the child process. Code that parses strangers' files has no need of Bob's tokens."""
    return {name: value for name, value in os.environ.items() if name.startswith(("PYTHON", "LD_", "SYSTEMROOT"))}


async def _ask(
    name: str, content: bytes, readers: Readers | None, task: str, first_line: bytes = b""
) -> tuple[dict[str, Any], list[Any]]:
    """Return the first line of the child's answer, and the others. Whoever reads one at a time needs no `readers`."""
    formats.check(name, len(content))
    async with readers.turn(content) if readers else nullcontext():
        try:
            lines = await _run(first_line + content, formats.suffix_of(name), str(SECONDS), str(MEMORY_BYTES), task)
        except TimeoutError:
            raise formats.refusal(name, f"reading it took over {SECONDS} seconds. Split it into parts") from None
    if not lines:
        raise formats.refusal(name, "reading it takes more memory than I allow. Split it into parts")
    if "problem" in lines[0]:
        raise formats.refusal(name, lines[0]["problem"])
    return lines[0], lines[1:]


async def _run(content: bytes, *arguments: str) -> list[Any]:
    """Return the lines of its output, parsed as they come, or none if the process died."""
    process = await asyncio.create_subprocess_exec(
        *(*_CHILD, *arguments),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        # The libraries' warnings quote the file.
        stderr=asyncio.subprocess.DEVNULL,
        env=_environment(),
        limit=MEMORY_BYTES,
    )
    assert process.stdin and process.stdout
    try:
        async with asyncio.timeout(SECONDS):
            process.stdin.write(content)
            process.stdin.close()
            lines = [json.loads(line) async for line in process.stdout if line.endswith(b"\n")]
            await process.wait()
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
    return lines if process.returncode == 0 else []


__all__ = ["Extracted", "Piece", "Readers", "TableQuery", "extract", "picture", "query", "secret_in"]
