"""Splits long Markdown into parts that each fit one Slack message and read well alone."""

import re
from collections.abc import Iterator

# Slack takes 12,000 characters. The rest is room for a repeated fence and the receipt.
PART_SIZE = 11_000
LINE_SIZE = 4000
# Slack turns each heading, rule, table and fence into blocks of their own, and a message holds 50.
BLOCKS_A_PART = 20

_FENCE = re.compile(r" {0,3}(`{3,20}|~{3,20})")
_STARTS_BLOCK = re.compile(r" {0,3}(?:#{1,6}\s|---|\*\*\*|\|[\s:]*-|```|~~~)")


def split(markdown: str) -> list[str]:
    parts: list[str] = []
    lines: list[str] = []
    size = blocks = 0
    opener = closer = ""
    for line in _lines(markdown):
        if size + _size(line) > PART_SIZE or (blocks >= BLOCKS_A_PART and not closer):
            text = "".join(lines)
            parts.append(text.removesuffix("\n") + f"\n{closer}" if closer else text)
            lines, size, blocks = [opener], 0, 0
        lines.append(line)
        size += _size(line)
        blocks += not closer and bool(_STARTS_BLOCK.match(line))
        if fence := _FENCE.match(line):
            if not closer and fence[1] not in line[fence.end() :]:
                opener, closer = line[:60].rstrip() + "\n", fence[1]
            elif closer and line.strip().startswith(closer) and not line[fence.end() :].strip():
                opener = closer = ""
    parts.append("".join(lines))
    return [part for part in parts if part.strip()] or [""]


def _size(text: str) -> int:
    """A `<` may have to be sent as `&lt;`."""
    return len(text) + 3 * text.count("<")


def _lines(markdown: str) -> Iterator[str]:
    for line in markdown.splitlines(keepends=True):
        start = 0
        step = LINE_SIZE // 4 if "<" in line else LINE_SIZE
        while len(line) - start > step:
            end = line.rfind(" ", start + step // 2, start + step) + 1 or start + step
            yield line[start:end]
            start = end
        yield line[start:]
