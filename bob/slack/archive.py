"""Reads the public channels of Slack's own export. Its private channels and DMs are never opened."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from bob.errors import InvalidInput
from bob.exchange.records import opened
from bob.operations.seeding import History
from bob.ports import Message
from bob.slack import parsing
from bob.slack.parsing import Identity, Json

CHANNELS, USERS = "channels.json", "users.json"
LONGEST_FILE = 200_000_000
# What parsing raises for JSON of another shape than Slack's.
_MISSHAPEN = (LookupError, TypeError, AttributeError, ValueError, RecursionError)


class Archive:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        try:
            users = _objects(folder / USERS)
            # An export does not say whose it is, but most of its people are that workspace's own.
            [(team_id, _)] = Counter(user.get("team_id") for user in users).most_common(1)
            own = next(user for user in users if user.get("team_id") == team_id)
            organisation = (own.get("enterprise_user") or {}).get("enterprise_id")
            self._identity = Identity("-", "-", team_id or "", "", organisation)
            profiles = (parsing.profile({"team_id": ""} | user, self._identity) for user in users)
            self.profiles = {profile.id: profile for profile in profiles}
            self._channels = [
                (parsing.channel(raw), list(map(str, raw.get("members") or ()))) for raw in _objects(folder / CHANNELS)
            ]
            self._labels = {f"@{id_}": profile.name for id_, profile in self.profiles.items()}
            self._labels |= {f"#{channel.id}": "#" + channel.name for channel, _ in self._channels}
        except _MISSHAPEN:
            raise InvalidInput(f"{USERS} or {CHANNELS} is not as Slack writes it. Download the export again.") from None

    def histories(self, refuse: Callable[[str, InvalidInput], None]) -> Iterator[History]:
        """One channel at a time. A damaged day is reported, and the rest go on."""
        folders = {one.name: one for one in self._folder.iterdir() if one.is_dir() and not one.is_symlink()}
        for channel, members in self._channels:
            if channel.kind != "public" or not (folder := folders.get(channel.name) or folders.get(channel.id)):
                continue
            messages: dict[str, Message] = {}
            for day in sorted(folder.glob("[0-9]*.json")):
                try:
                    messages |= {message.ts: message for message in self._messages(day, channel.id)}
                except InvalidInput as error:
                    refuse(f"{folder.name}/{day.name}", error)
            yield History(channel, members, [messages[ts] for ts in sorted(messages)])

    def _messages(self, day: Path, channel_id: str) -> list[Message]:
        try:
            parsed = [parsing.message(raw, channel_id, self._identity) for raw in _objects(day)]
            if all(re.fullmatch(r"[0-9]{10}\.[0-9]{6}", one.ts) and one.author_id.isascii() for one in parsed if one):
                return [replace(one, text=self._named(one.text), typed=self._named(one.typed)) for one in parsed if one]
        except _MISSHAPEN:
            pass
        raise InvalidInput("Its messages are not as Slack writes them. Download the export again.")

    def _named(self, text: str) -> str:
        return re.sub(r"[@#][A-Z][A-Z0-9]+", lambda mention: self._labels.get(mention[0], mention[0]), text)


def _objects(file: Path) -> list[Json]:
    with opened(file) as text:
        if file.stat().st_size > LONGEST_FILE:
            raise InvalidInput(f"{file.name} is over {LONGEST_FILE // 1_000_000} MB. Leave it out of the export.")
        found: Any = json.load(text)
    if not isinstance(found, list):
        raise TypeError
    return found
