"""What "don't remember this" does, whoever says it and however late."""

from bob.db.session import Session
from bob.db.tables.work import Conversation
from bob.memory import chats, undoing, wording
from bob.ports import Message
from bob.workspace.audience import Actor


def is_said_in(conversation: Conversation, message: Message) -> bool:
    return message.ts >= conversation.first_ts and not message.from_bot and wording.opts_out(message.typed)


async def apply(session: Session, conversation: Conversation, person_id: str | None) -> int:
    """Returns how many notes were taken back."""
    if conversation.barrier == "opted_out":
        return 0
    conversation.barrier = "opted_out"
    # Even a guest's word counts here. It cannot reach another person's private notes.
    actor = Actor("person", person_id, channel_ids=frozenset([conversation.channel_id]))
    taught = await undoing.taught_by(session, conversation.id, only_picked_up=False)
    taken_back = await undoing.take_back(session, actor, taught)
    await chats.drop_conversation(session, conversation)
    return taken_back
