"""Runs one job from its request to its reply."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, nullcontext, suppress
from dataclasses import replace
from datetime import timedelta

from sqlalchemy import bindparam
from sqlmodel import col, select

from bob import clock
from bob.db.session import Session
from bob.db.tables.memory import Item
from bob.db.tables.work import Conversation, Job
from bob.errors import Outdated, SlackError
from bob.jobs import citing, outbox, pause, progress, prompt, receipt, sources, stored_chat
from bob.jobs.context import Briefing, Stopped, brief
from bob.jobs.loop import Reply, compose
from bob.jobs.outbox import CONTINUED, Delivery, send_once
from bob.jobs.receipt import footer
from bob.jobs.request import Request
from bob.jobs.run import Run
from bob.jobs.skill_limits import put_to_use
from bob.jobs.tool import Effect
from bob.llm import Dialogue, Tokens
from bob.memory import chats, provenance
from bob.memory.tombstones import Stamp
from bob.ports import Button, Footer, Post, ts_of
from bob.services import Services
from bob.work.queue import Lease
from bob.workspace import scopes
from bob.workspace.audience import Audience

HELD_FOR_SHARING = timedelta(hours=1)
STRONG_MATCH = 0.8
"""When the reply has a source of its own, a note that it could not use must score this to be worth an offer."""
_JOB = select(Job).where(col(Job.key) == bindparam("key"))


async def answer(services: Services, lease: Lease, request: Request, about: Collection[Stamp] = ()) -> None:
    """Raises `Outdated` if the job has to start again. `about` is the messages that the request was made from."""
    delivery = Delivery(services.slack, request.place, lease.work.key, since=request.message.ts)
    if lease.is_retry and await close_if_sent(services, lease, request, delivery):
        return
    is_typed = request.source == "message"
    async with progress.working_on(services.slack, request.room.id, request.message.ts) if is_typed else nullcontext():
        run = await _begin(services, lease, await brief(services, lease, request, about))
        if is_typed and (absent := run.briefing.archived):
            away = f"{absent.name} is archived, so I'll answer instead. It can be restored in /bob teammates."
            await send_once(services.slack, lease, request.place, Post(away), request.message.ts, "archived")
        has_replied = await carry_on(run, delivery)
    if has_replied and is_typed:
        with suppress(SlackError):
            await _offer_private_answer(services, run.briefing)


async def close_if_sent(services: Services, lease: Lease, request: Request, delivery: Delivery) -> bool:
    if sent := await delivery.recover():
        text = "\n".join(part.text for part in sent) if services.model.configured else ""
        reply = Reply(Post(markdown=text), [], "Found the answer already sent")
        async with lease.write() as session:
            await _close(session, lease, delivery.key, request, reply, sent[-1].ts)
    return bool(sent)


async def carry_on(run: Run, delivery: Delivery) -> bool:
    """Work until there is a reply to send or an approval to wait for. Returns whether a reply was sent."""
    request, slack = run.briefing.request, run.services.slack

    # In the agent view, a message that is in no thread is the root of its own session.
    is_root = request.source == "message" and not request.place.thread
    session = replace(request.place, thread=request.message.ts) if is_root else request.place

    async def show(text: str) -> None:
        shown = await citing.with_links(run, sources.settled(text))
        await run.check_current()
        if not shown.mentions:
            await delivery.show(request.person.id, shown.markdown, request.speaker)

    async with _counting_failures(run):
        try:
            async with progress.streamed_to(show) as on_text:
                reply = await progress.stoppable(slack, session, compose(run, on_text), run.check_current)
            if isinstance(reply, Effect):
                await delivery.discard()
                await run.check_current()
                await pause.pause(run, reply)
                return False
            post = replace(reply.post, footer=_receipt(run, reply), speaker=request.speaker)
            ts = "" if reply.is_silent else await delivery.send(post, before_each=run.check_current)
        except Outdated:
            await delivery.discard()
            raise
        except Stopped:
            await delivery.discard()
            reply = Reply(Post(" ".join([*run.done, "Stopped, as you asked."])), [], "Stopped by the person who asked")
            await send_once(slack, run.lease, request.place, reply.post, request.message.ts, "stopped")
            ts = ""
        await _finish(run, reply, ts)
    return bool(ts)


async def answer_privately(services: Services, lease: Lease, request: Request) -> None:
    """Slack keeps no copy of a message that only one person sees, so Bob holds this one for *Share here*."""

    async def ignore(_: str) -> None:
        pass

    run = await _begin(services, lease, await brief(services, lease, request))
    async with _counting_failures(run):
        reply = await compose(run, ignore)
        assert isinstance(reply, Reply), "A private answer is offered no tool that needs approval."
        await run.check_current()
        await _post_ephemeral(run, reply)
        await _finish(run, reply, "")


async def _begin(services: Services, lease: Lease, briefing: Briefing) -> Run:
    is_long = briefing.linked or len(briefing.recent) > chats.MANY
    first = await asyncio.to_thread(prompt.prompt, briefing) if is_long else prompt.prompt(briefing)
    dialogue = Dialogue(prompt.instructions(briefing), first, model=briefing.request.teammate.model or None)
    origin = {"kind": lease.work.kind, "ids": lease.work.ids}
    run = Run(services, lease, briefing, dialogue, [*briefing.recalled.items, *briefing.guidance.given], origin)
    if briefing.guidance.loaded:
        put_to_use(run, briefing.guidance.loaded)
    return run


def _receipt(run: Run, reply: Reply) -> Footer:
    job = run.briefing.job.sqlmodel_update({"failed_calls": len(run.stumbles), **_coverage(run, reply)})
    receipt = footer(job, run.briefing.request.conversation, reply.used, skills=reply.skills)
    return Footer(receipt.text, [*reply.post.footer.buttons, *receipt.buttons])


def _coverage(run: Run, reply: Reply) -> dict[str, object]:
    """Return the job's columns that say what it cited and how fully it read."""
    read = run.briefing.sources
    return {"cited": [*reply.cited], "is_condensed": read.is_condensed, "is_partial": bool(read.unfinished)}


@asynccontextmanager
async def _counting_failures(run: Run) -> AsyncIterator[None]:
    """The tokens of a run that ends without a reply are billed all the same."""
    try:
        yield
    except Exception:
        if run.uncounted != Tokens():
            async with run.services.db.write() as session:
                await run.count_tokens(session)
        raise


async def _post_ephemeral(run: Run, reply: Reply) -> None:
    services, lease, briefing, request = run.services, run.lease, run.briefing, run.briefing.request
    async with lease.write() as session:
        held = await _hold(session, briefing, reply)
    receipt = _receipt(run, reply)
    if held:
        warning = "Everyone in this channel will see this answer, and whatever it took from your notes."
        share = Button("Share here", "answer.share", str(held.id), confirm=warning)
        receipt = Footer(receipt.text, [share, *receipt.buttons])
    *leading, last = outbox.split(reply.post.markdown)
    for part in leading:
        await services.slack.post_ephemeral(request.place, request.person.id, Post(markdown=part, footer=CONTINUED))
    await services.slack.post_ephemeral(
        request.place, request.person.id, replace(reply.post, markdown=last, footer=receipt)
    )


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
        author_name=request.teammate.name,
        job_id=job.id,
    )
    if not (reply.post.markdown and briefing.settings.store_chats):
        draft = replace(draft, status="retired", expires_at=clock.now() + HELD_FOR_SHARING)
    return next(iter(await chats.store(session, replace(request.actor, kind="bob"), draft)), None)


async def _finish(run: Run, reply: Reply, ts: str) -> None:
    briefing = run.briefing
    # A stored reply could outlive the asker's membership of the closed channel that it tells of.
    others = [await run.services.directory.room(id_) for id_ in briefing.read_channels - {briefing.job.channel_id}]
    if not run.is_stored or any(room.channel.kind != "public" for room in others):
        reply = replace(reply, post=Post())
    async with run.lease.write() as session:
        await _close(session, run.lease, briefing.job.key, briefing.request, reply, ts, **_coverage(run, reply))
        if not run.dialogue.turns:
            # No model saw what was recalled, so the receipt counts only what was quoted.
            unquoted = {item.id for item in run.used} - {item.id for item in reply.used}
            await provenance.mark_not_given(session, briefing.job.id, unquoted)
        await run.count_tokens(session)


async def _close(
    session: Session, lease: Lease, key: str, request: Request, reply: Reply, ts: str, **columns: object
) -> None:
    await lease.finish(session)
    job = await session.first(_JOB, key=key)
    if job is None:
        return
    if lease.work.key != key:
        await pause.drop(session, job.id)
    state = "stopped" if job.state == "stopped" else "failed" if reply.has_failed else "done"
    used_notes = len({item.id for item in reply.used if item.kind == "note"})
    await session.change(job, state=state, reply_ts=ts, used_notes=used_notes, **columns)
    await receipt.add_step(session, job.id, reply.summary)
    if request.is_in_conversation:
        await stored_chat.store_chat(session, job, request, reply.post.markdown, ts)
    else:
        # Replies to this message belong to the same conversation, and so share its barrier.
        conversation = await session.get_one(Conversation, job.conversation_id)
        conversation.thread = conversation.first_ts = conversation.last_ts = ts or request.message.ts


async def _offer_private_answer(services: Services, briefing: Briefing) -> None:
    request = briefing.request
    if request.is_for_one or briefing.job.mode in ("off", "incognito"):
        return
    alone = Audience.of_person(request.person, [request.room.id]).through(request.teammate.id)
    unsearched = tuple(grant for grant in alone.grants if grant not in briefing.audience.grants)
    hits = await services.search.find(replace(alone, grants=unsearched), replace(briefing.query, kinds=("note",)))
    strong = [hit for hit in hits if hit.score >= STRONG_MATCH or not briefing.job.cited]
    if any(not briefing.audience.has_grant_for(hit.item) for hit in strong):
        button = Button("Answer just for me", "answer.privately", str(briefing.job.id), style="primary")
        offer = Post("I have notes that may help, but not everyone here can see them.", footer=Footer(buttons=[button]))
        await services.slack.post_ephemeral(request.place, request.person.id, offer)
