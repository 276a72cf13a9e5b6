"""The model's tools for finding people and channels, and for sending a colleague a DM."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from pydantic import BaseModel, Field

from bob.db.tables.workspace import Channel, Person
from bob.features.chat.tools import channel_named, shown_for_approval
from bob.jobs import citing, prompt, readings
from bob.jobs.approvals import effect_in
from bob.jobs.outbox import send_once
from bob.jobs.run import Run
from bob.jobs.tool import Effect, Result, ToolFailed, tool
from bob.language import words
from bob.ports import ChannelInfo, Footer, Place
from bob.text import counted, shortened
from bob.workspace import roster, scopes
from bob.workspace.audience import Grant, Room

PAGE_LENGTH = 50
_ABOUT_LENGTH = 200


class FindingPeople(BaseModel):
    """Find colleagues by name, or list who is in a channel. To mention one whom you found, so that Slack notifies
    them, write <@ID>. Do that only when asked to. If several fit, ask which is meant."""

    name: str = Field(default="", max_length=200)
    channel: str = Field(default="", max_length=200)
    skip: int = Field(default=0, ge=0)


class FindingChannels(BaseModel):
    """Find channels by words in their name, description or topic. With no words, list them."""

    words: str = Field(default="", max_length=200)
    skip: int = Field(default=0, ge=0)


class Messaging(BaseModel):
    """Send a colleague a DM for the person asking, who is shown it and asked to approve, so do not ask yourself."""

    person: str = Field(description="Their id, from find_people.")
    text: str = Field(min_length=1, description="Markdown.")


async def _find_people(run: Run, wanted: FindingPeople) -> Result:
    briefing, here = run.briefing, run.briefing.request.room
    room = await channel_named(run, wanted.channel) if wanted.channel else None
    if wanted.channel and not (room and _is_open(run, room)):
        raise ToolFailed("I know no such channel that I can tell of here.", "refused")
    async with run.services.db.read() as session:
        people = await roster.people(session, room.id if room else None)
        present = {one.id for one in await roster.people(session, here.id)}
    if room:
        briefing.read_channels.update([room.id] if room.channel.kind != "public" else ())
    else:
        # That Bob knows an outsider at all may come from a private channel.
        people = [one for one in people if not one.is_outsider or one.id in present]
    found = await asyncio.to_thread(_named, people, wanted.name)
    page = found[wanted.skip : wanted.skip + PAGE_LENGTH]
    briefing.sources.people |= {one.id: one.name for one in page}
    rows = [
        {"id": one.id, "name": one.name, "timezone": one.timezone, "is_in_this_conversation": one.id in present}
        | ({"is_from_outside": True} if one.is_outsider else {})
        for one in page
    ]
    return _listed(run, f"people {wanted.name} {wanted.channel}", rows, wanted.skip, len(found), "colleague")


def _is_open(run: Run, room: Room) -> bool:
    """Return whether the channel's members may be listed.

    Any member can see who is in a public channel, also in one that Bob is not in.
    """
    as_if_joined = replace(room, channel=Channel(id=room.id, kind=room.channel.kind))
    is_public = room.channel.kind == "public"
    return readings.may_read(run.briefing.audience, as_if_joined if is_public else room, run.briefing.request.room)


def _named(people: Sequence[Person], name: str) -> list[Person]:
    """Return those with a part of their name that starts with each word, as "Tom" starts "Tomás"."""
    starts = [*map(words.unaccented, words.words(name))]
    parts = {one.id: [*map(words.unaccented, words.words(one.name))] for one in people}
    return [one for one in people if all(any(part.startswith(start) for part in parts[one.id]) for start in starts)]


async def _find_channels(run: Run, wanted: FindingChannels) -> Result:
    briefing, slack = run.briefing, run.services.slack
    here = briefing.request.room
    known = [] if here.has_outsiders else await slack.public_channels()
    known += [
        one
        for one in await slack.channels_of(briefing.request.person.id)
        if one.kind == "private" and Grant(scopes.channel(one.id)) in briefing.audience.grants
    ]
    found = await asyncio.to_thread(_about, known, wanted.words)
    page = (found or known)[wanted.skip : wanted.skip + PAGE_LENGTH]
    rows = [
        {"name": f"#{one.name}", "kind": one.kind, "about": shortened(one.about, _ABOUT_LENGTH), "has_bob": one.has_bob}
        for one in page
    ]
    result = _listed(run, f"channels {wanted.words}", rows, wanted.skip, len(found or known), "channel")
    if wanted.words and not found:
        return replace(result, text=f"None has those words, so these are all that there are. {result.text}")
    return result


def _about(channels: Sequence[ChannelInfo], wanted: str) -> list[ChannelInfo]:
    """Return those that share a word with what is wanted, the best first."""
    stems = words.content_stems(wanted)
    shared = {one.id: len(stems & words.content_stems(f"{one.name} {one.about}")) for one in channels}
    return sorted((one for one in channels if shared[one.id]), key=lambda one: -shared[one.id])


def _listed(run: Run, key: str, rows: Sequence[object], skip: int, total: int, noun: str) -> Result:
    heading = f"{counted(total, noun)} in all.{run.briefing.sources.turn_page(key, skip, len(rows), total)} (data)"
    text = "\n".join([heading, *map(prompt.quoted, rows)])
    return Result(text, f"Looked up {counted(len(rows), noun)}", if_long="condense")


async def _recipient(run: Run, person_id: str) -> Person:
    if (person_id := person_id.strip("<@> ")) not in run.briefing.sources.people:
        raise ToolFailed("Find the person with find_people first, and give their id.", "wrong arguments")
    person = await run.services.directory.person(person_id)
    if person.is_outsider or person.is_deactivated:
        raise ToolFailed("I send DMs only to present members of this workspace.", "refused")
    return person


async def _preview_dm(run: Run, wanted: Messaging) -> Effect:
    person = await _recipient(run, wanted.person)
    body = await shown_for_approval(run, wanted.text)
    their_dm = Room(Channel(id=person.id, kind="dm"))
    return await effect_in(run, their_dm, f"Shall I send this to {person.name} in a DM?", body, reader=person)


async def _send_dm(run: Run, wanted: Messaging) -> Result:
    person, request, slack = await _recipient(run, wanted.person), run.briefing.request, run.services.slack
    footer = Footer(f"Sent for {request.person.name}, who does not see what you answer here")
    post = replace(await citing.with_links(run, wanted.text), footer=footer)
    await send_once(slack, run.lease, Place(await slack.open_dm(person.id)), post, request.message.ts, "dm")
    return Result(f"Sent to {person.name}.", "Sent the DM")


FIND_PEOPLE = tool("find_people", FindingPeople, _find_people, "members")
FIND_CHANNELS = tool("find_channels", FindingChannels, _find_channels, "members")
SEND_DM = tool("send_dm", Messaging, _send_dm, "members", preview=_preview_dm)
