"""Where, when and how often Bob may look and offer help, and what counts as an unanswered question."""

import re
from collections.abc import Collection, Sequence
from datetime import UTC, datetime, time, timedelta

from sqlalchemy import delete
from sqlmodel import col, select

from bob import clock
from bob.db.engine import Database
from bob.db.session import Session, in_batches, upsert
from bob.db.tables.lookaround import Look, Lookout, Offer, Unasked
from bob.db.tables.work import Conversation
from bob.db.tables.workspace import Channel, Person
from bob.language import intents
from bob.memory import tombstones
from bob.ports import ChannelInfo, Message
from bob.text import zone
from bob.workspace import activity, scopes, settings
from bob.workspace.activity import Event

UNANSWERED_FOR = timedelta(hours=3)
# Long enough for Friday's question to be offered on Monday.
TOO_OLD_AFTER = timedelta(days=4)
ANSWERED_IN_LINE_WITHIN = timedelta(minutes=15)
SHORTEST, LONGEST = 10, 2000

# The first is the Latin mark, unless it is inside a link. The others are the full-width and Arabic ones.
_QUESTION_MARK = re.compile(r"\?(?![\w=&])|[\uff1f\u061f]")
_ASKS_AROUND = re.compile(r"\b(?:any(?:one|body) know|can (?:some|any)(?:one|body))\b", re.IGNORECASE)


def is_open_to_looking(channel: Channel | ChannelInfo) -> bool:
    return channel.kind in ("public", "private") and not (isinstance(channel, Channel) and channel.sealed)


def may_be_asked(person: Person, question: Message) -> bool:
    """Return whether Bob may offer help with this question.

    What someone said with memory off is not for Bob to pick up, even after they switch it on again.
    """
    return person.is_member and person.uses_memory and question.ts > person.mode_from


def is_question(message: Message) -> bool:
    typed = message.typed
    is_to_the_channel = message.thread in ("", message.ts) and not message.is_for_someone_else
    if message.from_bot or message.via_app or not is_to_the_channel or not SHORTEST <= len(typed) <= LONGEST:
        return False
    asks = _QUESTION_MARK.search(typed) or _ASKS_AROUND.search(typed)
    return bool(asks) and not (intents.is_small_talk(typed) or intents.opts_out(typed))


def is_unanswered(message: Message, later: Sequence[Message]) -> bool:
    """Return whether nobody has answered. In doubt a question counts as answered, and Bob stays quiet."""
    return not message.reply_count and is_question(message) and not any(_settles(one, message) for one in later)


def unanswered(messages: Sequence[Message]) -> list[Message]:
    """Return the unanswered questions in one page of a channel's messages, which come oldest first."""
    return [message for number, message in enumerate(messages) if is_unanswered(message, messages[number + 1 :])]


async def not_off_limits(session: Session, channel_id: str, found: Sequence[Message]) -> list[Message]:
    """Leave out what Bob was told to forget, and what has been, or was not to be, a conversation with him."""
    if not found:
        return []
    stamps = [question.ts for question in found]
    his = select(Conversation.thread).where(
        Conversation.channel_id == channel_id,
        col(Conversation.thread).in_(stamps),
        col(Conversation.starter_id).is_not(None) | col(Conversation.barrier).is_not(None),
    )
    barred = {ts for _, ts in await tombstones.among(session, [(channel_id, ts) for ts in stamps])}
    barred.update(await session.exec(his))
    shared = (scopes.WORKSPACE, scopes.channel(channel_id))
    sayings = [tombstones.Statement([*shared, scopes.private(one.author_id)], one.ts, one.text) for one in found]
    barred.update(stamps[position] for position in await tombstones.on_forgotten_topics(session, sayings))
    return [question for question in found if question.ts not in barred]


def _settles(later: Message, question: Message) -> bool:
    if later.from_bot:
        return False
    # Whatever the asker says next may be "never mind", in any words and any language.
    if question.author_id in (later.author_id, *later.mentions):
        return True
    return later.at - question.at <= ANSWERED_IN_LINE_WITHIN and not is_question(later)


# Slack allows 50 reads of history a minute, and jobs need some of them.
CHANNELS_A_LOOK = 30


async def notice_question(db: Database, message: Message) -> None:
    """Put this channel first in line if the message, which Slack sent Bob anyway, is a question."""
    if not is_question(message):
        return
    async with db.read() as session:
        if not (await settings.load(session)).look_around:
            return
    async with db.write() as session:
        asked = {"asked_at": message.at}
        row = upsert(session, Lookout).values(channel_id=message.channel_id, **asked)
        await session.exec(row.on_conflict_do_update(index_elements=["channel_id"], set_=asked))


async def choose_channels(session: Session, channels: Sequence[ChannelInfo]) -> list[str]:
    known = {lookout.channel_id: lookout for lookout in await session.exec(select(Lookout))}
    sealed = set(await session.exec(select(Channel.id).where(col(Channel.sealed))))
    fresh_since = clock.now() - TOO_OLD_AFTER

    def turn(channel_id: str) -> tuple[bool, float]:
        lookout = known.get(channel_id)
        has_question = bool(lookout and lookout.asked_at and lookout.asked_at > fresh_since)
        return not has_question, lookout.read_at.timestamp() if lookout and lookout.read_at else 0

    ids = [channel.id for channel in channels if is_open_to_looking(channel) and channel.id not in sealed]
    return sorted(ids, key=turn)[:CHANNELS_A_LOOK]


async def mark_read(session: Session, read_at: datetime, still_open: dict[str, list[Message]]) -> None:
    rows = await session.exec(select(Lookout).where(col(Lookout.channel_id).in_(still_open)))
    known = {lookout.channel_id: lookout for lookout in rows}
    for channel_id, found in still_open.items():
        lookout = known.get(channel_id) or Lookout(channel_id=channel_id)
        lookout.read_at = read_at
        if lookout.asked_at is None or lookout.asked_at < read_at:
            lookout.asked_at = max((question.at for question in found), default=None)
        session.add(lookout)


DAY = timedelta(hours=24)
LOOKS_A_DAY = 4
BETWEEN_OFFERS = timedelta(days=7)
OFFERS_KEPT_FOR = timedelta(days=30)


async def claim_look(session: Session) -> bool:
    """Claim the next look, if one is due.

    Looks are spread evenly, so that a day's are not all spent in its first hour.
    """
    now = clock.now()
    recent = (await session.exec(select(Look.at).where(Look.at >= now - DAY))).all()
    if len(recent) >= LOOKS_A_DAY or any(at > now - DAY / LOOKS_A_DAY for at in recent):
        return False
    session.add(Look(at=now))
    activity.record(session, Event.LOOKED_AROUND, None)
    return True


async def claim_offer(session: Session, offer_id: int) -> bool:
    offer = await session.get(Offer, offer_id)
    if offer is None or await left_alone(session, [offer.person_id], but_for=offer_id):
        return False
    offer.sent_at = clock.now()
    return True


async def left_alone(session: Session, person_ids: Collection[str], *, but_for: int = 0) -> set[str]:
    """Return the people who said never to ask, or who have had their offer this week."""
    this_week = (col(Offer.sent_at) >= clock.now() - BETWEEN_OFFERS, col(Offer.id) != but_for)
    found: set[str] = set()
    for batch in in_batches(person_ids):
        found.update(await session.exec(select(Offer.person_id).where(col(Offer.person_id).in_(batch), *this_week)))
        found.update(await session.exec(select(Unasked.person_id).where(col(Unasked.person_id).in_(batch))))
    return found


async def purge(session: Session) -> None:
    """Delete old rows. By now these rows count against no cap, and their questions are too old to be found again."""
    await session.exec(delete(Look).where(col(Look.at) < clock.now() - 2 * DAY))
    await session.exec(delete(Offer).where(col(Offer.found_at) < clock.now() - OFFERS_KEPT_FOR))


OPENS, CLOSES = time(9), time(17)
# Slack tells no working hours, only Do Not Disturb. In these places the week runs from Sunday to Thursday.
_FRIDAY_OFF = {"Africa/Algiers", "Africa/Cairo", "Africa/Tripoli"} | {
    f"Asia/{city}"
    for city in ("Amman", "Baghdad", "Bahrain", "Dhaka", "Jerusalem", "Kuwait", "Muscat", "Qatar", "Riyadh")
}


def next_working_moment(moment: datetime, timezone: str) -> datetime:
    """Return the first moment in working hours from this one on."""
    local = moment.astimezone(zone(timezone))
    workdays = (6, 0, 1, 2, 3) if timezone in _FRIDAY_OFF else range(5)
    if local.weekday() in workdays and OPENS <= local.time() < CLOSES:
        return moment
    day = local.date() + timedelta(days=local.time() >= OPENS)
    while day.weekday() not in workdays:
        day += timedelta(days=1)
    return datetime.combine(day, OPENS, local.tzinfo).astimezone(UTC)
