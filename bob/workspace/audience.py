"""Who will see a result decides what may go into it. This is the table in docs/using/memory.md, as code."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, Self

from bob.db.tables.memory import ActorKind, Item
from bob.db.tables.workspace import Channel, Person
from bob.workspace import scopes


@dataclass(frozen=True)
class Room:
    """A channel, and who is in it now."""

    channel: Channel
    outsiders: frozenset[str] = frozenset()
    is_certain: bool = True
    """False when Slack could not say who is in it."""

    @property
    def id(self) -> str:
        return self.channel.id

    @property
    def is_dm(self) -> bool:
        return self.channel.kind == "dm"

    @property
    def has_outsiders(self) -> bool:
        return bool(self.outsiders) or self.channel.is_external or not self.is_certain

    @property
    def is_trusted(self) -> bool:
        return self.is_certain and bool(self.outsiders) and self.outsiders <= set(self.channel.trusted)

    @property
    def outsiders_digest(self) -> str:
        """Return a hash of the outsiders, by which a button names exactly the people whom its screen counted."""
        return hashlib.sha256(" ".join(sorted(self.outsiders)).encode()).hexdigest()[:16]

    @property
    def is_public(self) -> bool:
        """Open to every member, and to nobody else."""
        return self.channel.kind == "public" and not self.has_outsiders

    @property
    def is_overheard(self) -> bool:
        """Return whether what is said here now is known to reach outsiders, and so is not staff only."""
        return self.is_certain and bool(self.outsiders)


@dataclass(frozen=True)
class Grant:
    scope: str
    only: Literal["released", "in_channels"] | None = None
    """Limits the grant to items that are not staff only, or to those that their owner lets into channels."""


@dataclass(frozen=True)
class Audience:
    grants: tuple[Grant, ...]
    has_outsiders: bool = False
    teammate_id: int | None = 0
    """Whose own items are added to the shared ones. None for everyone's, when a person browses."""
    knows_workspace: bool = False
    """They may see the workspace's items too, though they did not ask for them."""
    sees_public_history: bool = False
    """All are members. Any other channel's history goes with the grant for that channel."""

    @classmethod
    def of_members(cls, keys: Iterable[str]) -> Self:
        """Grant these scopes whole, with what Bob wrote in them from the workspace's instructions or notes."""
        return replace(cls.of_scopes(keys), knows_workspace=True)

    @classmethod
    def of_scopes(cls, keys: Iterable[str]) -> Self:
        """Grant these scopes whole: to the operator, who has the database anyway, or to reconcile within one."""
        return cls(tuple(Grant(key) for key in dict.fromkeys(keys)), teammate_id=None)

    @classmethod
    def of_person(cls, person: Person, channel_ids: Iterable[str] = ()) -> Self:
        """Return one person's audience, with the channels that bear on the request and that they are in."""
        if person.is_deactivated:
            return cls((), has_outsiders=True)
        only: Literal["released"] | None = "released" if person.is_outsider else None
        grants = [Grant(scopes.private(person.id)), *(Grant(scopes.channel(id_), only) for id_ in channel_ids)]
        if not person.is_outsider:
            grants.append(Grant(scopes.WORKSPACE))
        return cls(tuple(grants), person.is_outsider, sees_public_history=not person.is_outsider)

    @classmethod
    def of_room(cls, room: Room, asker_id: str | None) -> Self:
        """Return the audience of everyone in a channel."""
        followers = (Grant(scopes.private(asker_id), "in_channels"),) if asker_id else ()
        if room.has_outsiders and not room.is_trusted:
            return cls((Grant(scopes.channel(room.id), "released"), *followers), has_outsiders=True)
        grants = (Grant(scopes.channel(room.id)), Grant(scopes.WORKSPACE), *followers)
        return cls(grants, sees_public_history=not room.has_outsiders)

    def through(self, teammate_id: int | None) -> Self:
        """Return the audience as one teammate sees it. That only narrows it, and never adds a grant."""
        return replace(self, teammate_id=teammate_id)

    def covers(self, other: "Audience") -> bool:
        """Return whether all that `other` may use may be used here too."""
        mine = set(self.grants)
        has_grants = all(grant in mine or Grant(grant.scope) in mine for grant in other.grants)
        return has_grants and self.sees_public_history >= other.sees_public_history

    def has_grant_for(self, item: Item) -> bool:
        """Return whether one of the grants covers the item.

        For history, only the channel's own grant counts: whether it is public is for the read gate to say.
        """
        scope = scopes.channel(scopes.owner_of(item.scope)) if scopes.is_history(item.scope) else item.scope
        return (
            Grant(scope) in self.grants
            or (not item.staff_only and Grant(scope, "released") in self.grants)
            or (item.in_channels and Grant(scope, "in_channels") in self.grants)
        )


@dataclass(frozen=True)
class Actor:
    """Who is writing. When Bob or an agent writes for a person, it is with that person's rights."""

    kind: ActorKind
    person_id: str | None = None
    name: str = ""
    is_admin: bool = False
    is_outsider: bool = False
    channel_ids: frozenset[str] = frozenset()
    may_write: bool = True
    """False in every mode but full. Deleting works regardless."""
    teammate_id: int = 0
    """Whom they are speaking to, and so whose own a new item is."""

    @classmethod
    def of(cls, person: Person, channel_ids: Iterable[str] = (), kind: ActorKind = "person") -> Self:
        is_member = not (person.is_outsider or person.is_deactivated)
        return cls(
            kind,
            person.id,
            person.name,
            is_admin=person.is_admin and is_member,
            is_outsider=not is_member,
            channel_ids=frozenset(channel_ids),
            may_write=person.mode == "full",
        )


OPERATOR = Actor("operator", name="the operator")


@dataclass(frozen=True)
class Viewer:
    """One person, looking at or changing memory where nobody else sees it."""

    person: Person
    actor: Actor
    here: Audience
    """What their lists show in this place."""
    reach: Audience
    """All that they may open."""
    room: Room | None = None
    """The channel that they are acting in, if it is one that Bob can see and they are in."""
    is_in_unseen_place: bool = False
    """They are acting in a channel or a DM that Bob is not in, or that Slack cannot tell him about."""

    def __post_init__(self) -> None:
        # Whose own an item is limits which teammate uses it, not which people see it.
        for name in ("here", "reach"):
            object.__setattr__(self, name, getattr(self, name).through(None))

    @property
    def is_in_channel(self) -> bool:
        return self.is_in_unseen_place or (self.room is not None and not self.room.is_dm)
