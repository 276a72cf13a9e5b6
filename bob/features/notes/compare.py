"""Compares a note that was just saved with its nearest, and tells the people whose notes it affects."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from uuid import uuid4

from bob.db.session import Session
from bob.db.tables.memory import Item
from bob.errors import ModelError, Refused, SlackError
from bob.features.notes import remember
from bob.jobs.outbox import send_once
from bob.language import words
from bob.learning import confirmations, exam, reconcile, relations
from bob.learning.findings import Claim
from bob.learning.reconcile import Reconciled
from bob.llm import Tokens, UnreadableOutput
from bob.memory import corrections, disputes, edit, read
from bob.memory.source_changes import Followed
from bob.ports import Button, Footer, Place, Post
from bob.recall.search import Query
from bob.services import Services
from bob.work import queue
from bob.work.queue import Lease
from bob.workspace import scopes, settings, usage
from bob.workspace.audience import Audience, Viewer

FOLLOWED = "followed"
"""The kind of work that tells how a note followed its message."""

_FATES = {
    "followed": "so the note now says:",
    "reverted": "so the note says again what it said before:",
    "retired": "so I no longer use this note:",
}


async def post_ephemeral(services: Services, person_id: str, place: Place, post: Post) -> None:
    """Show it to one person there or, where Bob cannot, in their DM."""
    with suppress(SlackError):
        if place.channel_id:
            await services.slack.post_ephemeral(place, person_id, post)
            return
    await services.slack.post_ephemeral(Place(await services.slack.open_dm(person_id)), person_id, post)


async def tell_later(session: Session, followed: Followed, *, is_edit: bool) -> None:
    note, source, fate = followed
    if source.author_id:
        ids = {"item": note.id, "person": source.author_id, "channel": source.channel_id, "fate": fate}
        await queue.enqueue(session, FOLLOWED, uuid4().hex, ids | {"is_edit": is_edit, "picked_up": source.picked_up})


async def tell_followed(services: Services, lease: queue.Lease) -> None:
    ids = lease.work.ids
    viewer = await services.directory.viewer(ids["person"], ids["channel"])
    async with services.db.read() as session:
        found = await read.read(session, viewer.reach, [ids["item"]], read.ANY_STATUS)
    for note in found:
        cause = "You edited the message that a note came from" if ids["is_edit"] else "A message of yours was deleted"
        buttons = [Button("Use it again", "retired.restore", str(note.id))] if note.status == "retired" else []
        again = "I'll read the new wording in a moment." if ids["is_edit"] and ids["picked_up"] else ""
        post = Post(f"{cause}, {_FATES[ids['fate']]}", quotes=[(note.text, "")], footer=Footer(again, buttons))
        await post_ephemeral(services, viewer.person.id, Place(ids["channel"]), post)


async def ask_which_holds(services: Services, lease: queue.Lease) -> None:
    """Send a DM to the author of each side of a new dispute, but for the person who raised it."""
    ids = lease.work.ids
    async with services.db.read() as session:
        author_ids = await disputes.authors(session, ids["item"])
    for person_id in sorted(author_ids - {ids["except"]}):
        viewer = await services.directory.viewer(person_id)
        async with services.db.read() as session:
            notes = await read.read(session, viewer.reach, [ids["item"]])
            rivals = (await read.rivals(session, viewer.reach, [ids["item"]])).get(ids["item"], [])
        if notes and rivals and viewer.actor.may_write:
            quotes = [(note.text, confirmations.origin(note, viewer.person.timezone)) for note in (*rivals[:3], *notes)]
            button = Button("Which holds?", "dispute.open", str(ids["item"]), style="primary")
            post = Post("A note of yours is disputed.", quotes=quotes, footer=Footer(buttons=[button]))
            dm = Place(await services.slack.open_dm(person_id))
            await send_once(services.slack, lease, dm, post, ids["since"], person_id)


NEAREST = 8
# Two notes are very similar from this cosine on or, with no embedding model, from this share of their words.
_VERY_SIMILAR, _MOSTLY_SHARED = 0.75, 0.6


async def run(services: Services, lease: Lease) -> None:
    ids = lease.work.ids
    viewer = await services.directory.viewer(ids["person"], ids["channel"] or None)
    async with services.db.read() as session:
        found = await read.read(session, viewer.reach, [ids["item"]])
    near = await nearest(services, viewer, found[0]) if found else []
    if not near:
        return
    note, timezone = found[0], viewer.person.timezone
    claims = await _claims(services, viewer, note, near)
    if claims is None:
        similar = await _very_similar(services, note, near)
        post, shown = (_question(note, similar, timezone), [note, similar]) if similar else (None, [])
    else:
        result = await _reconcile(services, lease, viewer, note, claims)
        is_news = result and (result.outcome != "created" or result.replaced or result.rival or result.wider)
        post = confirmations.confirmation(result, viewer.room, timezone, is_second=True) if result and is_news else None
        shown = result.shown if result else []
    place = Place(ids["channel"], ids["thread"])
    if post and ids["ts"] and viewer.room and remember.is_open(viewer.room, shown):
        await send_once(services.slack, lease, place, post, ids["ts"])
    elif post:
        # Slack shows a message for one person inside a thread only once that thread has a public reply.
        await post_ephemeral(
            services, viewer.person.id, Place(place.channel_id) if place.thread == ids["ts"] else place, post
        )


async def nearest(services: Services, viewer: Viewer, note: Item) -> list[Item]:
    """Return the notes that this one could repeat, correct or dispute."""
    hits = await services.search.find(_beside(viewer, note), Query(note.text, limit=NEAREST + 1, cutoff=False))
    return [hit.item for hit in hits if reconcile.is_comparable(hit.item, note)]


async def replace_by_hand(services: Services, viewer: Viewer, new: tuple[int, int], old: tuple[int, int]) -> Reconciled:
    """Let one note take the place of another. Each comes with the version that the person saw."""
    async with services.db.write() as session:
        note, other = [await read.get_as_seen(session, viewer.reach, *seen) for seen in (new, old)]
        replaced = other.text
        await corrections.widen(session, viewer.actor, note, other, [])
        return Reconciled(other, "replaced", [replaced])


def _beside(viewer: Viewer, note: Item) -> Audience:
    """Return the scopes of the note, of the place where it was said, and of those with more readers."""
    if scopes.kind_of(note.scope) == "private":
        return viewer.here if viewer.is_in_channel else viewer.reach
    here = (note.scope, scopes.WORKSPACE, scopes.channel(viewer.room.id) if viewer.room else "")
    return replace(viewer.reach, grants=tuple(grant for grant in viewer.reach.grants if grant.scope in here))


async def _claims(services: Services, viewer: Viewer, note: Item, near: Sequence[Item]) -> Sequence[Claim] | None:
    """Return what the model says of them, or None if there is no model to rely on."""
    async with services.db.read() as session:
        chosen = await settings.load(session)
        if not services.model.configured or await usage.is_budget_spent(session, chosen):
            return None
    try:
        if not await exam.has_passed(services):
            return None
        guidance = "\n".join(filter(None, (chosen.guidance_related, chosen.guidance_curate)))
        answer = await relations.relate(services.model, note, near, guidance)
        claims, tokens = answer.value, answer.tokens
    except ModelError as error:
        claims, tokens = None, error.tokens if isinstance(error, UnreadableOutput) else Tokens()
    async with services.db.write() as session:
        usage.record(session, "learning", viewer.person.id, tokens.input, tokens.output)
    return claims


async def _reconcile(
    services: Services, lease: Lease, viewer: Viewer, note: Item, claims: Sequence[Claim]
) -> Reconciled | None:
    """Reconcile a note. Return None if it, or the right to change it, has not lasted through the model's call."""
    actor = replace(viewer.actor, kind="bob")
    try:
        async with lease.write() as session:
            note = await read.get_as_seen(session, viewer.reach, note.id, note.version)
            return await reconcile.reconcile_saved(session, actor, _beside(viewer, note), note, claims)
    except Refused:
        return None


async def _very_similar(services: Services, note: Item, near: Sequence[Item]) -> Item | None:
    def is_about_the_same(other: Item) -> bool:
        pairs = ((note.channel_name, other.channel_name), (note.subject_id, other.subject_id))
        return all(one == two or not (one and two) for one, two in pairs) and not other.locked

    near = [other for other in near if is_about_the_same(other)]
    vectors = await services.search.embed([note.text, *(other.text for other in near)]) if near else None
    own = words.content_stems(note.text)
    for position, other in enumerate(near, 1):
        theirs = words.content_stems(other.text)
        shares_words = len(own & theirs) >= _MOSTLY_SHARED * max(len(own), len(theirs), 1)
        if shares_words or (vectors is not None and vectors[0] @ vectors[position] >= _VERY_SIMILAR):
            return other
    return None


def _question(note: Item, similar: Item, timezone: str) -> Post:
    pair = f"{note.id} {note.version} {similar.id} {similar.version}"
    buttons = [Button("Replace it", "note.replace", pair), Button("Keep both", "note.keep_both")]
    if edit.has_same_readers(note, similar):
        buttons.append(Button("They disagree", "dispute.mark", f"{note.id} {similar.id}"))
    else:
        buttons[0] = replace(confirmations.updating_for_all(note), action="note.replace", value=pair, style=None)
    quotes = [(similar.text, confirmations.origin(similar, timezone))]
    return Post(
        "I have a note that is very like that one. Shall the new one replace it?",
        quotes=quotes,
        footer=Footer(buttons=buttons),
    )
