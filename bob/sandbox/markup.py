"""Slack's text format: from what a person types to what an app receives, and back to what a person reads."""

import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

Json = dict[str, Any]
Names = Mapping[str, str]
"""How each id is written: {"U1": "@Ana Ruiz", "C1": "#general"}."""

BROADCASTS = ("channel", "here", "everyone")
URL = r"https?://[^\s<>|`]*[^\s<>|`.,;:!?)'\"*_~]"
STYLES = {"`": "code", "*": "bold", "_": "italic", "~": "strike"}
_STYLED = r"`[^`\n]+`|(?<!\w)(?:\*[^*\n]+\*|_[^_\n]+_|~[^~\n]+~)(?!\w)"
_EMOJI = r"(?<!\S):[a-z0-9_+-]+:"
_TOKEN = re.compile(r"<((?:[@#!]|https?://|mailto:)[^<>|]*)(?:\|([^<>]*))?>")
_PING = re.compile(r"<(?:@([UW]\w+)|!(channel|here|everyone|subteam\^\w+))(?:\|[^<>]*)?>")
_BARE_PING = re.compile(r"(?<!\w)@(channel|here|everyone)\b")


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def readable(text: str, names: Names) -> str:
    def spell(token: re.Match[str]) -> str:
        target, label = token.groups()
        if target[0] in "@#":
            return names.get(target[1:], target)
        return label or (f"@{target[1:]}" if target[0] == "!" else target)

    return unescape(_TOKEN.sub(spell, text))


def pings(text: str, *, bare: bool = False) -> list[str]:
    found = [user or group for user, group in _PING.findall(text)]
    return found + (_BARE_PING.findall(text) if bare else [])


class Typing:
    """Turns typed text into a message's `text` and `blocks`, as Slack's composer does."""

    def __init__(self, names: Names) -> None:
        self._ids = {name: key for key, name in names.items()} | {f"@{word}": word for word in BROADCASTS}
        longest_first = "|".join(map(re.escape, sorted(self._ids, key=len, reverse=True)))
        name = rf"(?<!\w)(?P<name>{longest_first})(?![\w-])"
        self._pieces = re.compile(rf"(?P<url>{URL})|{name}|(?P<styled>{_STYLED})|(?P<emoji>{_EMOJI})")

    def text(self, typed: str, *, labelled: bool = False) -> str:
        """Slash commands get labelled mentions, such as <@U1|ana>."""

        def encode(kind: str | None, piece: str) -> str:
            if kind == "url":
                return f"<{escape(piece)}>"
            if kind == "name":
                key = self._ids[piece]
                label = f"|{escape(piece[1:])}" if labelled or piece[0] == "#" else ""
                return f"<!{key}>" if key in BROADCASTS else f"<{piece[0]}{key}{label}>"
            if kind == "styled" and piece[0] != "`":
                return piece[0] + self.text(piece[1:-1], labelled=labelled) + piece[0]
            return escape(piece)

        return "".join(
            f"```{escape(part)}```" if fenced else "".join(encode(*piece) for piece in self._split(part))
            for fenced, part in _fences(typed)
        )

    def blocks(self, typed: str) -> list[Json]:
        parts: list[tuple[str, list[Json]]] = []
        for fenced, part in _fences(typed):
            if fenced:
                parts.append(("preformatted", [{"type": "text", "text": part.strip("\n")}]))
                continue
            for quoted, lines in groupby(part.strip("\n").split("\n"), key=lambda line: line.startswith(">")):
                text = "\n".join(line[1:].removeprefix(" ") if quoted else line for line in lines)
                parts.append(("quote" if quoted else "section", list(self._elements(text, {}))))
        elements = [{"type": f"rich_text_{kind}", "elements": inner} for kind, inner in parts if inner]
        return [{"type": "rich_text", "block_id": "typed", "elements": elements}] if elements else []

    def _split(self, text: str) -> Iterator[tuple[str | None, str]]:
        done = 0
        for match in self._pieces.finditer(text):
            if match.start() > done:
                yield None, text[done : match.start()]
            yield match.lastgroup, match[0]
            done = match.end()
        if done < len(text):
            yield None, text[done:]

    def _elements(self, text: str, style: Json) -> Iterator[Json]:
        styled = {"style": style} if style else {}
        for kind, piece in [(None, text)] if "code" in style else self._split(text):
            if kind == "styled":
                yield from self._elements(piece[1:-1], style | {STYLES[piece[0]]: True})
            elif kind == "url":
                yield {"type": "link", "url": piece, **styled}
            elif kind == "emoji":
                yield {"type": "emoji", "name": piece[1:-1]}
            elif kind != "name":
                yield {"type": "text", "text": piece, **styled}
            elif (key := self._ids[piece]) in BROADCASTS:
                yield {"type": "broadcast", "range": key}
            else:
                noun = "user" if piece[0] == "@" else "channel"
                yield {"type": noun, f"{noun}_id": key, **styled}


def _fences(typed: str) -> Iterator[tuple[bool, str]]:
    parts = typed.split("```")
    if len(parts) % 2 == 0:
        parts[-2:] = ["```".join(parts[-2:])]
    for index, part in enumerate(parts):
        yield index % 2 == 1, part
