"""The person who forgets, deletes or tidies, and how far they reach."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from bob.features.notes import oversight
from bob.memory import history, lists
from bob.services import Services
from bob.workspace import scopes
from bob.workspace.audience import OPERATOR, Actor, Audience, Viewer


@dataclass(frozen=True)
class Planner:
    """Who plans, and all that they may both see and change."""

    actor: Actor
    audience: Audience
    timezone: str = "UTC"

    @classmethod
    def of(cls, viewer: Viewer) -> Self:
        return cls(viewer.actor, replace(viewer.reach, teammate_id=None), viewer.person.timezone)

    @classmethod
    async def widest(cls, services: Services, viewer: Viewer) -> Self:
        """Add the public channels that Bob is out of and the person is in and, for an admin, every public channel."""
        viewer = replace(viewer, reach=await history.confirmed(services.db, services.directory, viewer.reach))
        if viewer.actor.is_outsider:
            return cls.of(viewer)
        async with services.db.read() as session:
            filled = set(await lists.channel_scopes(session, with_history=True)) - set(cls.of(viewer).scopes)
        as_admin = replace(viewer, actor=replace(viewer.actor, is_admin=True))
        known = await oversight.channels(services, as_admin)
        others = {key for key in filled if key in known and (viewer.actor.is_admin or not known[key].has_bob)}
        added = []
        for key in sorted(others - await oversight.closed_among(services, known, others)):
            room = None if viewer.actor.is_admin else await services.directory.room(scopes.owner_of(key))
            if room is None or await services.directory.is_in(viewer.person.id, room):
                added.append(key)
        actor = replace(viewer.actor, channel_ids=viewer.actor.channel_ids.union(map(scopes.owner_of, added)))
        return cls.of(replace(viewer, actor=actor, reach=oversight.widened(viewer.reach, added)))

    @classmethod
    def operator(cls, scopes: Iterable[str]) -> Self:
        return cls(OPERATOR, Audience.of_members(scopes))

    @property
    def scopes(self) -> list[str]:
        return [grant.scope for grant in self.audience.grants]
