"""Who may write where, and where a new note goes. Pure rules, with no database."""

from collections.abc import Mapping
from typing import NamedTuple

from bob.db.tables.memory import Item
from bob.errors import Locked, NotAllowed
from bob.memory.drafts import Draft
from bob.workspace import scopes
from bob.workspace.audience import Actor, Room

ONLY_ADMINS = "Only admins can change my instructions. Ask a Slack admin."


def may_change(actor: Actor, scope: str) -> bool:
    if actor.kind in ("operator", "curator"):
        return True
    match scopes.kind_of(scope):
        case "private":
            return scopes.owner_of(scope) == actor.person_id
        case "channel":
            return actor.is_admin or scopes.owner_of(scope) in actor.channel_ids
        case _:
            return not actor.is_outsider


def check_may_delete(actor: Actor, scope: str) -> None:
    if may_change(actor, scope):
        return
    if scope == scopes.WORKSPACE:
        raise NotAllowed("Only full members can change what I remember for everyone. Try “just for me” instead.")
    raise NotAllowed("Only people in that channel can change its notes. Ask one of them, or an admin.")


def check_may_write(actor: Actor, scope: str) -> None:
    check_may_delete(actor, scope)
    if not actor.may_write:
        raise NotAllowed("Your mode keeps me from saving anything. Switch with /bob mode full, then try again.")


def check_may_guide(actor: Actor, item: Item) -> None:
    """Check that the actor may change what Bob follows. He himself can only draft it."""
    is_operator = actor.kind == "operator"
    if item.origin == "system" and not (is_operator or (actor.is_admin and actor.kind == "person")):
        raise NotAllowed(ONLY_ADMINS)
    if (item.kind == "skill" or item.category == "rule") and not (is_operator or actor.kind == "person"):
        raise NotAllowed("Only a person can change a skill or a rule. Open /bob skills or /bob rules.")


def check_scope_suits(what: Item | Draft, scope: str) -> None:
    if (what.origin == "system" or what.category == "rule") and scope != scopes.WORKSPACE:
        raise NotAllowed("Rules and instructions are for everyone. For a channel or yourself, save a preference.")


def scope_for_request(person_id: str, room: Room | None, asked_for: str | None, *, is_preference: bool) -> str:
    """Return where a new note goes, whether asked for or picked up. `room` is None where Bob cannot see the channel."""
    in_channel = room if room and not room.is_dm else None
    if asked_for == "workspace":
        return scopes.WORKSPACE
    if asked_for == "channel":
        if not in_channel:
            raise NotAllowed("“For this channel” only works in a channel that I am in. Say it there, or leave it out.")
        return scopes.channel(in_channel.id)
    if asked_for == "private" or is_preference or not in_channel:
        return scopes.private(person_id)
    is_for_all = in_channel.is_public and not in_channel.channel.keeps_own_notes
    return scopes.WORKSPACE if is_for_all else scopes.channel(in_channel.id)


def scope_of_room(person_id: str, room: Room) -> str:
    """Return the scope of those who can read along."""
    return scopes.private(person_id) if room.is_dm else scopes.channel(room.id)


def is_overheard(room: Room | None, asked_for: str | None) -> bool:
    """Return whether what is said here in the open may be used in front of the channel's outsiders."""
    return bool(room and room.is_overheard) and asked_for != "staff"


def teammate_for(actor: Actor, draft: Draft) -> int:
    """Return whose own a new item is. People's messages, preferences and rules are no one teammate's."""
    if draft.teammate_id is not None:
        return draft.teammate_id
    is_chat = draft.kind == "message" and draft.origin != "bob"
    return 0 if is_chat or draft.category in ("preference", "rule") or draft.origin == "system" else actor.teammate_id


def is_staff_only(actor: Actor, scope: str, *, overheard: bool) -> bool:
    """Return whether to hide a new item from outsiders. What one wrote, or saw being said, is no secret from them."""
    return scopes.kind_of(scope) == "channel" and not overheard and not actor.is_outsider


def needs_a_person(actor: Actor, draft: Draft) -> bool:
    """Return whether a draft can be only a proposal, as is all that is not a person's own words."""
    if draft.kind in ("message", "file"):
        return actor.kind == "agent"
    # A rule waits for its approvals, whoever wrote or imported it.
    return actor.kind in ("agent", "curator") or draft.origin in ("reported", "bob") or draft.category == "rule"


def check_unlocked(item: Item) -> None:
    if item.locked:
        raise Locked(f"That {item.kind} is locked. Unlock it first.")


_WIDER = " wider"


class ScopeChoice(NamedTuple):
    value: str
    label: str
    hint: str


def scope_choices(names: Mapping[str, str], *, is_outsider: bool) -> list[ScopeChoice]:
    """Return the scopes to offer. `names` has each, with what to call it if it is a channel's."""
    found = []
    for scope, name in names.items():
        match scopes.kind_of(scope):
            case "private":
                found.append(ScopeChoice(scope, "Just for me", "I use it only where nobody else reads along."))
                hint = "Others may read it in my answers to you."
                found.append(ScopeChoice(scope + _WIDER, "Just for me, and use in channels", hint))
            case "channel":
                if not is_outsider:
                    found.append(ScopeChoice(scope, f"{name}, staff only", "Not used where guests can read along."))
                found.append(ScopeChoice(scope + _WIDER, f"{name}, guests too", "Anyone in the channel, now or later."))
            case _ if not is_outsider:
                found.append(ScopeChoice(scope, "Everyone", "Every full member of the workspace."))
    return found


def choice_of(item: Item) -> str:
    is_wider = item.in_channels or (scopes.kind_of(item.scope) == "channel" and not item.staff_only)
    return item.scope + _WIDER if is_wider else item.scope


def guest_notice(item: Item) -> str:
    """Return what to tell someone before they change an item that outsiders can read."""
    is_released = scopes.kind_of(item.scope) == "channel" and not item.staff_only
    return f"Guests in its channel can read this {item.kind}, and will read what you save." if is_released else ""


def read_choice(value: str) -> tuple[str, bool]:
    """Parse a choice into its scope and the `wider` of `edit.move`."""
    return scopes.parse(value.removesuffix(_WIDER)), value.endswith(_WIDER)
