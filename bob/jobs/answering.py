"""Runs one job from its request to its reply."""

from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from sqlmodel import select

from bob import clock
from bob.db.engine import Session
from bob.db.queue import Lease
from bob.db.tables.memory import Item
from bob.db.tables.work import Conversation, Job
from bob.errors import Outdated, SlackError
from bob.jobs import progress
from bob.jobs.briefing import Briefing, brief, check_current
from bob.jobs.composing import Reply, compose
from bob.jobs.request import Request
from bob.memory import chats
from bob.outbox import parts
from bob.outbox.delivery import CONTINUED, Delivery
from bob.ports import Button, Footer, Post, ts_of
from bob.receipts import timeline
from bob.receipts.footer import footer
from bob.services import Services
from bob.workspace import scopes, settings, usage
from bob.workspace.audience import Audience

HELD_FOR_SHARING = timedelta(hours=1)


async def answer(services: Services, lease: Lease, request: Request) -> None:
    """Raises `Outdated` if the job has to start again."""
    delivery = Delivery(services.slack, request.place, lease.work.key, since=request.message.ts)
    if lease.is_retry and (sent := await delivery.recover()):
        text = "\n".join(part.text for part in sent) if services.model.configured else ""
        await _close(lease, request, Reply(Post(markdown=text), [], "Found the answer already sent"), sent[-1].ts)
        return

    async def show(text: str) -> None:
        await check_current(services, lease, briefing)
        await delivery.show(request.person.id, text)

    async with progress.working_on(services.slack, request.room.id, request.message.ts):
        briefing = await brief(services, lease, request)
        try:
            async with progress.streamed_to(show) as on_text:
                reply = await compose(services, briefing, on_text)
            receipt = footer(briefing.job, briefing.request.conversation, reply.used)
            post = replace(reply.post, footer=receipt)
            ts = await delivery.send(post, before_each=lambda: check_current(services, lease, briefing))
        except Outdated:
            await delivery.discard()
            raise
    await _close(lease, request, reply, ts)
    with suppress(SlackError):
        await _offer_private_answer(services, briefing)


async def answer_privately(services: Services, lease: Lease, request: Request) -> None:
    """Slack keeps no copy of a message that only one person sees, so Bob holds this one for *Share here*."""

    async def ignore(_: str) -> None:
        pass

    briefing = await brief(services, lease, request)
    reply = await compose(services, briefing, ignore)
    await check_current(services, lease, briefing)
    async with lease.write() as session:
        held = await _hold(session, briefing, reply)
    receipt = footer(briefing.job, briefing.request.conversation, reply.used)
    if held:
        warning = "Everyone in this channel will see this answer, and whatever it took from your notes."
        share = Button("Share here", "answer.share", str(held.id), confirm=warning)
        receipt = Footer(receipt.text, [share, *receipt.buttons])
    *leading, last = parts.split(reply.post.markdown)
    for part in leading:
        await services.slack.whisper(request.place, request.person.id, Post(markdown=part, footer=CONTINUED))
    await services.slack.whisper(request.place, request.person.id, replace(reply.post, markdown=last, footer=receipt))
    await _close(lease, request, reply, "")


async def _hold(session: Session, briefing: Briefing, reply: Reply) -> Item | None:
    job = await session.get_one(Job, briefing.job.id)
    conversation = await session.get_one(Conversation, job.conversation_id)
    if job.withdrawn:
        raise Outdated("Something that the answer drew on was deleted.")
    text = reply.post.markdown or "\n\n".join(f"> {quote}\n\n{caption}" for quote, caption in reply.post.quotes)
    if not text or conversation.barrier == "opted_out":
        return None
    request = briefing.request
    said = replace(request.said, ts=ts_of(clock.now()))
    draft = replace(
        chats.draft(request.room, request.person.id, said, text),
        scope=scopes.private(request.person.id),
        origin="bob",
        author_name="Bob",
        job_id=job.id,
    )
    if not (reply.post.markdown and briefing.settings.store_chats):
        draft = replace(draft, status="retired", expires_at=clock.now() + HELD_FOR_SHARING)
    return await chats.store(session, replace(request.actor, kind="bob"), draft)


async def _close(lease: Lease, request: Request, reply: Reply, ts: str) -> None:
    async with lease.write() as session:
        await lease.finish(session)
        job = (await session.exec(select(Job).where(Job.key == lease.work.key))).first()
        if job is None:
            return
        job.state, job.reply_ts = "done", ts
        job.input_tokens += reply.tokens.input
        job.output_tokens += reply.tokens.output
        usage.record(session, "job", job.person_id, reply.tokens.input, reply.tokens.output)
        await timeline.add(session, job.id, reply.summary)
        conversation = await session.get_one(Conversation, job.conversation_id)
        may_store = not job.withdrawn and job.mode == "full" and conversation.barrier != "opted_out"
        if ts and reply.post.markdown and may_store and (await settings.load(session)).store_chats:
            draft = chats.draft(request.room, job.person_id, replace(request.said, ts=ts), reply.post.markdown)
            draft = replace(draft, origin="bob", author_name="Bob", job_id=job.id, overheard=not job.staff_only)
            await chats.store(session, replace(request.actor, kind="bob"), draft)


async def _offer_private_answer(services: Services, briefing: Briefing) -> None:
    request = briefing.request
    if request.is_for_one or briefing.job.mode in ("off", "incognito"):
        return
    alone = Audience.of_person(request.person, [request.room.id])
    hits = await services.search.find(alone, replace(briefing.query, kinds=("note",)))
    if any(not briefing.audience.has_grant_for(hit.item) for hit in hits):
        button = Button("Answer just for me", "answer.privately", str(briefing.job.id), style="primary")
        offer = Post("I have notes that may help, but not everyone here can see them.", footer=Footer(buttons=[button]))
        await services.slack.whisper(request.place, request.person.id, offer)
