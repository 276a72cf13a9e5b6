"""Turns Slack's messages, people and channels into Bob's."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from bob.ports import Attachment, ChannelInfo, ChannelKind, Mark, Message, Profile, without_struck
from bob.slack import blocks, content

Json = dict[str, Any]

SPOKEN = (None, "thread_broadcast", "file_share", "me_message", "bot_message")
WITHDRAWN = Mark("withdrawn")
"""Marks the stub that Bob leaves of a message that Slack would not delete."""

_GROUP = re.compile(r"<!subteam\^(\w+)\|([^<>]+)>")
_GROUP_ID = re.compile(r"@(S[A-Z0-9]+)")
_ID = re.compile(r"@[UWS][A-Z0-9]{2,}|#[CG][A-Z0-9]+")
_OPENING_MENTION = re.compile(r"(?:(?:hi|hey|hello|cc|fyi)\W+)?@[UW][A-Z0-9]+", re.IGNORECASE)


@dataclass(frozen=True)
class Identity:
    """Who Bob is in this workspace."""

    user_id: str
    bot_id: str
    team_id: str
    url: str
    enterprise_id: str | None = None


def message(raw: Json, channel_id: str, bob: Identity) -> Message | None:
    """Parse a message. Return None for what nobody said, such as a join notice or the stub of a deleted message."""
    if raw.get("subtype") not in SPOKEN:
        return None
    # A message under a teammate's name may name only the bot, and no user.
    author_id = raw.get("user") or (bob.user_id if raw.get("bot_id") == bob.bot_id else "")
    from_bob = author_id == bob.user_id
    mark = mark_of(raw) if from_bob else None
    if mark == WITHDRAWN:
        return None
    markup, shown = raw.get("text") or "", raw.get("blocks") or []
    if from_bob:
        shown = [block for block in blocks.without_footer(shown) if block["type"] != "actions"]
    pieces = content.body(shown, markup)
    # Only the plain text has a user group's handle, and not always.
    if handles := dict(_GROUP.findall(markup)):
        pieces = [one._replace(text=_GROUP_ID.sub(lambda id_: handles.get(id_[1], id_[0]), one.text)) for one in pieces]
    typed = "\n".join(piece.text for piece in pieces if piece.is_typed)
    text = "\n".join([without_bob("\n".join(piece.text for piece in pieces), bob), *content.attached(raw)]).strip()
    mentioned = _mentioned(raw, text)
    others = tuple(id_[1:] for id_ in mentioned if id_[1] in "UW" and id_[1:] != bob.user_id)
    channels = [*re.findall(r"<#([CG][A-Z0-9]+)", markup), *(id_[1:] for id_ in mentioned if id_[0] == "#")]
    return Message(
        channel_id=channel_id,
        ts=raw["ts"],
        thread=raw.get("thread_ts", ""),
        author_id=author_id,
        author_name=raw.get("username") or (raw.get("bot_profile") or {}).get("name", ""),
        text=text,
        typed=without_struck(without_bob(typed, bob)),
        mentions=others,
        channels=tuple(dict.fromkeys(channels)),
        groups=tuple(id_[1:] for id_ in mentioned if id_[1] == "S"),
        is_for_someone_else=bool(others) and _is_for_someone_else(typed),
        from_bob=from_bob,
        from_bot=from_bob or raw.get("subtype") == "bot_message" or author_id in ("", "USLACKBOT"),
        via_app="bot_id" in raw,
        reply_count=raw.get("reply_count", 0),
        mark=mark,
        attachments=tuple({file.id: file for file in _files(raw)}.values()),
    )


def mark_of(raw: Json) -> Mark | None:
    return blocks.mark_of(raw.get("blocks") or ()) or blocks.mark_in(raw.get("metadata") or {})


def attachment(raw: Json) -> Attachment:
    file = Attachment(raw["id"], raw.get("name") or "", raw.get("size") or 0, raw.get("url_private") or "")
    # Slack serves a mail as a page, names it by its subject, and counts its files into its size.
    return replace(file, name=f"{file.name.replace('/', '-') or 'Mail'}.html", size=0) if content.is_mail(raw) else file


def mentions_bob(raw: Json, bob: Identity) -> bool:
    return bool(re.search(rf"<@{bob.user_id}[|>]", raw.get("text", "")))


def without_bob(text: str, bob: Identity) -> str:
    """Remove Bob's name from either end, where it only calls him. Anywhere else it is part of what is said."""
    mention = f"@{bob.user_id}"
    text = text.strip()
    if text.startswith(mention):
        text = text.removeprefix(mention).lstrip(" ,:")
    return text.removesuffix(mention).replace(mention, "Bob").strip()


def profile(raw: Json, bob: Identity) -> Profile:
    # On Enterprise Grid `team_id` can be missing, or name the organisation or another of the person's workspaces.
    team_id = raw.get("team_id", (raw.get("profile") or {}).get("team"))
    grid = raw.get("enterprise_user") or {}
    grid = grid if bob.enterprise_id and grid.get("enterprise_id") == bob.enterprise_id else {}
    is_here = team_id == bob.team_id or bob.team_id in (grid.get("teams") or ())
    is_here |= bool(grid) and "teams" not in grid and team_id in (None, bob.enterprise_id)
    is_guest = bool(raw.get("is_restricted") or raw.get("is_ultra_restricted") or raw.get("is_stranger"))
    return Profile(
        id=raw["id"],
        name=raw.get("real_name") or (raw.get("profile") or {}).get("real_name") or raw.get("name") or raw["id"],
        timezone=raw.get("tz") or "UTC",
        is_admin=is_here and any(one.get("is_admin") or one.get("is_owner") for one in (raw, grid)),
        is_outsider=is_guest or not (is_here or grid),
        is_bot=bool(raw.get("is_bot")),
        is_deactivated=bool(raw.get("deleted")),
    )


def channel(raw: Json) -> ChannelInfo:
    """Parse a channel. Only these flags say what a channel is: a group DM's id can start with C too."""
    kinds: dict[str, ChannelKind] = {"is_im": "dm", "is_mpim": "group", "is_private": "private"}
    about = " ".join((raw.get(name) or {}).get("value") or "" for name in ("purpose", "topic"))
    return ChannelInfo(
        id=raw["id"],
        name=raw.get("name", ""),
        kind=next((kind for flag, kind in kinds.items() if raw.get(flag)), "public"),
        is_external=bool(raw.get("is_ext_shared") or raw.get("is_pending_ext_shared")),
        has_bob=bool(raw.get("is_member", True)),
        about=content.plain_text(about).strip(),
    )


def _is_for_someone_else(typed: str) -> bool:
    """Return whether the text is addressed to someone else.

    "@Raj can you check?" and "can you check, @Raj?" are. "does @Raj own it?" is not.
    """
    return bool(_OPENING_MENTION.match(typed) or re.search(r"(?:[,.!?]|\bcc:?) ?@[UW][A-Z0-9]+\W{0,5}$", typed[-60:]))


def _is_at_hand(file: Json) -> bool:
    """Return whether the file is still there. A deleted one leaves a stub on its message."""
    return "id" in file and file.get("mode") not in ("tombstone", "hidden_by_limit")


def _files(raw: Json) -> Iterator[Attachment]:
    """Yield a message's files, those of the messages that it forwards, and those that came with a mail."""
    # A program can make up a forward, and with it an address that Bob would open with his token.
    forwards = [one for one in raw.get("attachments") or () if one.get("is_share") and "bot_id" not in raw]
    for file in filter(_is_at_hand, (file for holder in (raw, *forwards) for file in holder.get("files") or ())):
        if not content.is_mail(file):
            yield attachment(file)
            continue
        # Asking for its address proves the files:read scope. Otherwise a sign-in page would pass for the mail.
        yield replace(attachment(file), url="")
        for number, one in enumerate(file.get("attachments") or (), 1):
            if url := one.get("url"):
                yield Attachment(f"{file['id']}-{number}", one.get("filename") or "", one.get("size") or 0, url)


def _mentioned(raw: Json, text: str) -> list[str]:
    """Return the ids in the text that Slack marked as mentions, each with its @ or #. The rest are just words."""
    found = dict.fromkeys(_ID.findall(text))
    if not found:
        return []
    marked = set(content.mentioned_ids([raw.get(key) for key in ("text", "blocks", "attachments")]))
    return [id_ for id_ in found if id_[1:] in marked]
