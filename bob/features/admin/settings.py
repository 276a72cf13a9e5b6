"""The workspace's settings as a form, for Slack's modal and the console alike.

Draw `Sheet.groups`, keep `Sheet.seen` with the form, and hand both what was entered and `seen` to `save`.
If that holds a change back, show `Held.lines`, and once the admin agrees save its values with `confirmed`.
"""

import hashlib
import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from bob.db.engine import Database
from bob.errors import NotFound, Refused
from bob.features.forget import retention
from bob.features.history import progress
from bob.language import secrets
from bob.memory import expiry
from bob.ports import Slack
from bob.text import counted
from bob.workspace import earlier_texts, settings
from bob.workspace.audience import Actor
from bob.workspace.earlier_texts import Replaced
from bob.workspace.settings import ABOUT, GROUPS, About, Settings

Entered = str | list[str]
"""What a form's field holds: channel ids for the "channels" control, and text for the others."""

MOST_CHANNELS = 100
_MARK_LENGTH = 12
_FRACTIONS = {name for name, field in Settings.model_fields.items() if field.annotation is float}
# Thousands are set apart by one kind of mark, which differs from country to country.
_WHOLE_NUMBER = re.compile(r"[0-9]+|[1-9][0-9]{0,2}([,.'’\s])[0-9]{3}(?:\1[0-9]{3})*")


class SettingsRefused(Refused):
    """Nothing was saved. `errors` says why, by the setting's name."""

    def __init__(self, errors: dict[str, str]) -> None:
        super().__init__(" ".join(errors.values()))
        self.errors = errors


@dataclass(frozen=True)
class SettingRow:
    name: str
    about: About
    value: Entered
    is_optional: bool


@dataclass(frozen=True)
class Section:
    title: str
    introduction: str
    rows: list[SettingRow]
    state: str
    """How things stand with what these settings turn on."""


@dataclass(frozen=True)
class Sheet:
    groups: list[Section]
    seen: str
    """A short digest of each value shown, which tells what this admin changed from what another did."""


@dataclass(frozen=True)
class Held:
    """Changes that delete something, and so wait for a confirmation."""

    entered: dict[str, str]
    seen: str
    lines: list[str]
    """What each of them deletes."""
    deletes_now: bool
    footnote: str = "This can't be undone. Notes, skills, files and the activity log stay."


@dataclass(frozen=True)
class Saved:
    labels: list[str]
    """Of the settings that changed."""
    remark: str
    """Why one of them has no effect yet."""
    held: Held | None
    earlier_ids: list[int]
    """Of the guidance that was replaced."""


async def sheet(db: Database, actor: Actor, *, with_states: bool = True) -> Sheet:
    settings.check_may_change(actor)
    async with db.read() as session:
        states = {"Channel history": await progress.describe(session)} if with_states else {}
        values = (await settings.load(session)).model_dump(mode="json")
    rows = [
        SettingRow(name, about, _shown(values[name]), not Settings.model_fields[name].default and not about.choices)
        for name, about in ABOUT.items()
    ]
    groups = [
        Section(title, text, [row for row in rows if row.about.group == title], states.get(title, ""))
        for title, text in GROUPS.items()
    ]
    return Sheet(groups, " ".join(f"{name}={_mark(value)}" for name, value in values.items()))


async def save(
    db: Database,
    slack: Slack | None,
    actor: Actor,
    entered: Mapping[str, Entered | None],
    seen: str,
    *,
    confirmed: bool = False,
) -> Saved:
    """Save what this admin changed, or nothing if any of it is wrong. What deletes is held back until `confirmed`.

    The command line has no `slack`. It changes one setting at a time, so its channels are not checked.
    """
    settings.check_may_change(actor)
    marks = dict(pair.partition("=")[::2] for pair in seen.split())
    values, errors = _understood(entered)
    changed = {name: value for name, value in values.items() if _mark(value) != marks.get(name)}
    async with db.read() as session:
        old = await settings.load(session)
        losses = {} if confirmed else await progress.losses(session, old, old.model_copy(update=changed))
    for name in (name for name in changed if ABOUT[name].control == "channels"):
        if refusal := await _channels_refusal(slack, changed[name], getattr(old, name)):
            errors[name] = refusal
    async with db.write() as session:
        present = (await settings.load(session)).model_dump(mode="json")
        changed = {name: value for name, value in changed.items() if value != present[name]}
        for name in changed:
            if _mark(present[name]) != marks.get(name):
                errors[name] = "Another admin changed this while you had it open. Open the settings again to see."
        result = present | changed
        is_about_listening = slack and changed.keys() & {"listening", "listening_channels"}
        if is_about_listening and result["listening"] == "chosen" and not result["listening_channels"]:
            errors.setdefault("listening_channels", "Choose at least one channel, or turn listening off.")
        if errors:
            raise SettingsRefused(errors)
        deleting = [] if confirmed else _deleting(present, result, losses)
        held = {name: changed.pop(name) for name in deleting if name in changed}
        await settings.change(session, actor, changed)
        replaced = [name for name in changed if ABOUT[name].group == "Guidance" and present[name]]
        earlier = [one.earlier.id for one in await earlier_texts.history(session)][: len(replaced)] if replaced else []
    labels = [ABOUT[name].label for name in changed]
    remark = _remark(result, set(changed)) + " The console keeps the earlier guidance." * bool(earlier)
    return Saved(labels, remark.strip(), await _held(db, present, held, losses) if held else None, earlier)


async def earlier_guidance(db: Database, actor: Actor) -> list[Replaced]:
    settings.check_may_change(actor)
    async with db.read() as session:
        return await earlier_texts.history(session)


async def restore_guidance(db: Database, actor: Actor, earlier_ids: Collection[int]) -> None:
    """Bring these earlier texts back. The present ones are kept in turn."""
    settings.check_may_change(actor)
    async with db.write() as session:
        found = [await earlier_texts.get(session, id_) for id_ in earlier_ids]
        if not all(one.setting for one in found):
            raise NotFound("That is no earlier guidance. Open the settings again.")
        await settings.change(session, actor, {one.setting: one.text for one in found})


def _deleting(old: Mapping[str, Any], new: Mapping[str, Any], losses: Mapping[str, str]) -> list[str]:
    lowered = [name for name in ("store_chats", "retention_days") if new[name] < old[name]]
    return [*lowered, *losses, *(["history_channels"] if "history" in losses else [])]


async def _held(db: Database, present: Mapping[str, Any], held: Mapping[str, Any], losses: Mapping[str, str]) -> Held:
    days, all_chats = held.get("retention_days", present["retention_days"]), "store_chats" in held
    async with db.read() as session:
        messages, jobs = await expiry.count(session, retention.cut_off(days), all_chats=all_chats)
    chats, lines = counted(messages, "stored message"), list(losses.values())
    if all_chats:
        lines.append(f"Switching stored chats off deletes them all, imported ones too: {chats} as of now.")
    if "retention_days" in held:
        receipts = f"the receipts and timelines of {counted(jobs, 'job')}"
        going = receipts if all_chats else f"{chats}, and {receipts}"
        at_once = f"{going} at once" if jobs or (messages and not all_chats) else "nothing yet, as nothing is that old"
        lines.append(f"Keeping {counted(days, 'day')} instead of {present['retention_days']} deletes {at_once}.")
    seen = " ".join(f"{name}={_mark(present[name])}" for name in held)
    entered = {name: " ".join(value) if isinstance(value, list) else str(_shown(value)) for name, value in held.items()}
    return Held(entered, seen, lines, deletes_now=bool(losses or messages or jobs))


def _remark(values: Mapping[str, Any], changed: set[str]) -> str:
    remarks = []
    if values["history_channels"] and values["history"] == "off" and changed & set(settings.HISTORY):
        remarks.append("The channels to keep have no effect while channel history is off.")
    if not changed & {"learning", "listening", "listening_channels"}:
        return " ".join(remarks)
    if values["listening_channels"] and values["listening"] != "chosen":
        where = "nowhere" if values["listening"] == "off" else "in all his public channels"
        remarks.append(
            f"The chosen channels have no effect yet: Bob listens {where} until “{ABOUT['listening'].label}” is "
            f"“{ABOUT['listening'].choices['chosen']}”."
        )
    if values["learning"] == "off" and (values["listening"] != "off" or values["listening_channels"]):
        remarks.append(f"Listening has no effect while “{ABOUT['learning'].label}” is off.")
    return " ".join(remarks)


def _understood(entered: Mapping[str, Entered | None]) -> tuple[dict[str, Any], dict[str, str]]:
    values, errors = {}, {}
    for name in (name for name in ABOUT if name in entered):
        try:
            value = Settings.model_validate({name: _typed(name, entered[name])}).model_dump(mode="json")[name]
        except ValueError:
            errors[name] = ABOUT[name].expects
            continue
        if isinstance(value, str) and secrets.mask(value) != value:
            errors[name] = "That looks like a password or key, and I never store those. Take it out and save again."
        else:
            values[name] = value
    return values, errors


def _typed(name: str, entered: Entered | None) -> Any:
    about = ABOUT[name]
    if about.control == "channels":
        return sorted(set((entered if isinstance(entered, str) else " ".join(entered or ())).split()))
    if isinstance(entered, list):
        return entered
    text = (entered or "").replace("\r\n", "\n").strip()
    if about.control == "number":
        if not text or name in _FRACTIONS:
            return text or None
        if not _WHOLE_NUMBER.fullmatch(text):
            raise ValueError(name)
        return int(re.sub(r"\D", "", text))
    return int(text) if text in about.choices and text.isdecimal() else text


def _shown(value: Any) -> Entered:
    return value if isinstance(value, str | list) else "" if value is None else json.dumps(value)


def _mark(value: Any) -> str:
    canonical = sorted(value) if isinstance(value, list) else value
    return hashlib.sha256(json.dumps(canonical).encode()).hexdigest()[:_MARK_LENGTH]


async def _channels_refusal(slack: Slack | None, channel_ids: list[str], before: Collection[str]) -> str | None:
    if len(channel_ids) > MOST_CHANNELS:
        return f"Choose up to {MOST_CHANNELS} channels, or all that I am in."
    if not (slack and (added := [one for one in channel_ids if one not in before])):
        return None
    # One list, as a call for each channel would not fit in the time that Slack gives a form.
    mine = {channel.id: channel for channel in await slack.channels_of(slack.bot_user_id)}
    for channel in map(mine.get, added):
        if channel is None or channel.kind != "public":
            return "One of these is private, or I'm not in it. Choose public channels, and add me to them first."
        if channel.is_external:
            return f"#{channel.name} is shared with another organisation, so I can't do that there. Take it out."
    return None
