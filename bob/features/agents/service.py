"""Personal tokens, and what a person's other assistants can do with one."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field

from bob.db.tables.access import PersonalToken, Purpose
from bob.db.tables.memory import Item, Kind
from bob.db.tables.workspace import Person
from bob.errors import InvalidInput, NotAllowed, NotFound, Refused
from bob.exchange.remote import Proposal
from bob.exchange.source import Local
from bob.features.notes.editor import public_name
from bob.memory import files, history, imports, skills, write
from bob.memory import guidance as instructions
from bob.memory import read as reading
from bob.memory.drafts import Draft
from bob.memory.skills import Known
from bob.recall.search import Query
from bob.services import Services
from bob.text import shortened
from bob.workspace import scopes, settings, tokens
from bob.workspace.audience import Actor, Audience, Viewer
from bob.workspace.tokens import PURPOSES


@dataclass(frozen=True)
class Caller:
    """An assistant or a command, with its owner's rights as they are now."""

    services: Services
    person: Person
    purpose: Purpose

    async def channel_id(self, named: str) -> str:
        """Return the id of the named channel.

        A channel that they are not in looks the same as one that does not exist.
        """
        wanted = named.strip().removeprefix("channel:").removeprefix("#")
        # An outsider reads a channel's items only from inside it.
        joined = {} if self.person.is_outsider else await self.services.directory.channels_of(self.person)
        for channel_id, name in joined.items():
            if wanted == channel_id or (name and wanted.casefold() == name.casefold()):
                return channel_id
        raise NotFound("That is not a channel that you and Bob are both in. Check its name, or leave it out.")

    async def audience(self, channel: str = "") -> Audience:
        audience = Audience.of_person(self.person, [await self.channel_id(channel)] if channel else [])
        return await history.confirmed(self.services.db, self.services.directory, audience)

    async def scope(self, named: str) -> str:
        """Return the scope for `private`, `workspace` or a channel's name."""
        own = scopes.private(self.person.id)
        if named in ("private", own):
            return own
        if named == scopes.WORKSPACE and not self.person.is_outsider:
            return named
        if named == scopes.WORKSPACE or named.startswith("private:"):
            raise NotFound("That scope is not open to you. Use private for your own notes.")
        return scopes.channel(await self.channel_id(named))

    async def source(self, named: list[str]) -> Local:
        of_scopes = Audience.of_scopes if self.person.is_outsider else Audience.of_members
        audience = of_scopes([await self.scope(one) for one in named or [scopes.WORKSPACE]])
        return Local(self.services.db, audience, self.person.id)


async def caller(services: Services, secret: str) -> Caller | None:
    """Return the token's owner, or None if it is unknown or revoked or they have left."""
    db = services.db
    async with db.read() as session:
        if not (token := await tokens.find(session, secret)):
            return None
    person = await services.directory.person(token.person_id)
    if person.is_deactivated or (person.is_outsider and not await services.slack.is_guest(person.id)):
        async with db.write() as session:
            await tokens.drop_those_of_leavers(session)
        return None
    if not tokens.is_use_noted(token):
        async with db.write() as session:
            await tokens.note_use(session, token)
    return Caller(services, person, token.purpose)


async def list_tokens(services: Services, viewer: Viewer) -> list[PersonalToken]:
    async with services.db.read() as session:
        return await tokens.held_by(session, viewer.person.id)


async def create_token(services: Services, viewer: Viewer, purpose: Purpose) -> str:
    async with services.db.write() as session:
        return await tokens.create(session, viewer.person.id, purpose)


async def holds_token(services: Services, viewer: Viewer, secret: str) -> bool:
    async with services.db.read() as session:
        token = await tokens.find(session, secret)
    return token is not None and token.person_id == viewer.person.id


async def revoke_token(services: Services, viewer: Viewer, token_id: int) -> None:
    async with services.db.write() as session:
        await tokens.revoke(session, viewer.person.id, token_id)


MOST_WAITING = 200
MOST_SKILLS_LISTED = 500
PASSAGES_AT_ONCE = 20
LONGEST_SKILL_FILE = 200_000


@dataclass(frozen=True)
class Found:
    item: Item
    text: str
    page: int | None = None
    rivals: Sequence[Item] = field(default_factory=list)


@dataclass(frozen=True)
class Guidance:
    instructions: str
    rules: list[Item]
    lessons: list[Item]


async def search(caller: Caller, words: str, kinds: Sequence[Kind], channel: str, limit: int) -> list[Found]:
    audience, db = await _audience(caller, channel), caller.services.db
    async with db.read() as session:
        has_files = (await settings.load(session)).files
    allowed = [kind for kind in dict.fromkeys(kinds) if has_files or kind != "file"]
    query = Query(words, allowed, timezone=caller.person.timezone, limit=limit)
    hits = await caller.services.search.find(audience, query)
    async with db.read() as session:
        rivals = await reading.rivals(session, audience, [hit.item.id for hit in hits])
    return [Found(hit.item, hit.text, hit.page, rivals.get(hit.item.id, [])) for hit in hits]


async def read(caller: Caller, item_id: int, channel: str, part: int) -> tuple[Found, int]:
    """Return one part of an item, and how many parts it has. Only a long file has more than one."""
    audience = await _audience(caller, channel)
    async with caller.services.db.read() as session:
        if not (found := await reading.read(session, audience, [item_id])):
            raise NotFound("That is gone, or not yours to see. For a channel's item, name the channel too.")
        [item] = found
        if item.kind != "file":
            rivals = await reading.rivals(session, audience, [item.id])
            return Found(item, item.text, rivals=rivals.get(item.id, [])), 1
        await files.check_switched_on(session)
        pieces, total = await files.passages(
            session, audience, item.id, (part - 1) * PASSAGES_AT_ONCE, PASSAGES_AT_ONCE
        )
    return Found(item, "\n\n".join(piece.text for piece in pieces)), -(-total // PASSAGES_AT_ONCE)


async def guidance(caller: Caller, channel: str) -> Guidance:
    audience = await _audience(caller, channel)
    async with caller.services.db.read() as session:
        return Guidance(
            instructions.instructions_text(await instructions.get_instructions(session, audience)),
            await instructions.rules_in_force(session, audience),
            await instructions.newest_lessons(session, audience),
        )


async def usable_skills(caller: Caller, channel: str) -> tuple[list[Known], int]:
    """Return the newest skills and the built-in ones, and how many older ones that leaves out."""
    audience = await _audience(caller, channel)
    async with caller.services.db.read() as session:
        stored, total = await reading.page(session, audience, 0, MOST_SKILLS_LISTED, kind="skill")
        names = sorted({*(item.title for item in stored), *skills.built_in_for(audience)})
        return [*(await skills.by_name(session, audience, names)).values()], total - len(stored)


async def load_skill(caller: Caller, name: str, path: str, channel: str) -> tuple[str, list[str]]:
    """Return a skill's `SKILL.md` or its file at `path`, and the paths of its other files."""
    audience = await _audience(caller, channel)
    async with caller.services.db.read() as session:
        if not (known := (await skills.by_name(session, audience, [name])).get(name)):
            raise NotFound("There is no skill of that name for you. Call list_skills for the names.")
        paths = [*await skills.sizes(session, known.item)] if known.item else []
        if not path:
            return known.text, paths
        if not known.item or path not in paths:
            raise NotFound("The skill has no such file. Load it without a path to see its files.")
        content = (await skills.files(session, known.item, path))[path]
    if (text := await asyncio.to_thread(skills.as_text, content)) is None:
        raise InvalidInput("That file is not text. Install the skill with bob sync to get it.")
    rest = (
        "\n\n[The rest is left out. Install the skill with bob sync to get it.]"
        if len(text) > LONGEST_SKILL_FILE
        else ""
    )
    return text[:LONGEST_SKILL_FILE] + rest, paths


async def propose(caller: Caller, proposal: Proposal) -> str:
    """Store a proposal, and return what to tell the person."""
    person, scope = caller.person, await caller.scope(proposal.scope)
    actor = Actor.of(person, [scopes.owner_of(scope)], kind="agent")
    draft = Draft(
        scope=scope,
        text=proposal.text,
        category=proposal.kind,
        origin="reported",
        author_name=shortened(f"{PURPOSES[caller.purpose]}, for {person.name}", 200),
        channel_name=await public_name(caller.services, scope),
        title=proposal.title,
        subject=proposal.subject,
        labels=proposal.labels,
    )
    async with caller.services.db.write() as session:
        if await imports.reported_for(session, person.id) >= MOST_WAITING:
            raise Refused(f"{MOST_WAITING} of your proposals are waiting. Go through /bob review in Slack first.")
        saved = await write.save(session, actor, draft)
    if saved.item.status == "active":
        return "Bob knows that already, so nothing changed."
    return "Proposed. It is not used until a person keeps it, with /bob review in Slack or in the console."


async def _audience(caller: Caller, channel: str) -> Audience:
    if not caller.person.uses_memory:
        raise NotAllowed("Your mode keeps Bob's memory switched off. Switch with /bob mode full in Slack.")
    return await caller.audience(channel)
