"""Larkspur, a made-up design studio."""

from datetime import timedelta

from bob import clock
from bob.db.tables.teammates import Teammate
from bob.demo import talk
from bob.memory import write
from bob.memory.drafts import Draft
from bob.sandbox import Sandbox
from bob.services import Services
from bob.workspace import scopes, settings
from bob.workspace.audience import OPERATOR, Actor

SUGGESTIONS = [
    "Ask about something that the team settled weeks ago: `@Bob what did we decide about the font licences?`",
    "As Ana in #general, teach him: `@Bob remember that the offsite is in Lisbon on 12 May`",
    "Switch to Raj, and ask: `@Bob where is the offsite?`",
    "Tell him a secret in Ana's DM, and see that Raj can't get at it: `remember that I am interviewing at Fernway`",
    "See, edit and delete his notes: `/bob memory`",
    "In #acme-project, where a guest reads along, ask as Raj: `@Bob what are our payment terms?`",
    "Say something in passing, then move the clock on 3 minutes: `@Bob Mei owns the brand guidelines`",
    "As Raj, disagree with a note of Ana's: `@Bob remember that our payment terms are net 30`",
    "Meet Penny, who keeps the books and has notes of her own: `@Bob ask Penny what is our day rate?`",
    "As Ana, turn on offers of help, move the clock on to her next working day, and open her DM: `/bob settings`",
    "Open the website where the memory is browsed and audited: `/bob console`",
]

_PEOPLE = [
    ("Ana Ruiz", "admin", "Europe/Madrid"),
    ("Raj Patel", "member", "Europe/London"),
    ("Mei Chen", "member", "America/Los_Angeles"),
    ("Gus Berg", "guest", "Europe/Stockholm"),
    ("Eve Okafor", "external", "America/New_York"),
]
_CHANNELS = [
    ("general", "public", ["Ana", "Raj", "Mei"]),
    ("acme-project", "public", ["Ana", "Raj", "Gus"]),
    ("leadership", "private", ["Ana", "Mei"]),
    ("partner-globex", "private", ["Ana", "Mei", "Eve"]),
]
_CHATTER = [
    ("general", "Mei", "Morning! The new studio plants have arrived 🌿"),
    ("general", "Raj", "Lovely. Bob joined us today, by the way. Mention him or send him a DM."),
    ("acme-project", "Gus", "First illustrations are in the shared folder, feedback welcome."),
    ("leadership", "Ana", "Let's go over the hiring plan on Thursday."),
    # Not in #general, where whatever a visitor says next would count as its answer.
    ("leadership", "Ana", "Does anyone know when the design reviews are?"),
    ("partner-globex", "Eve", "Hi from Globex! Looking forward to the workshop."),
]
# Who said it, where, whom it is for, and how many days ago.
_NOTES = [
    ("Ana", "general", "workspace", 40, "Our payment terms are net 45."),
    ("Mei", "general", "workspace", 25, "Design reviews are on Tuesdays at 10:00 in the Birch room."),
    ("Raj", "general", "workspace", 12, "Expenses under 200 euros need no approval. Send the receipts to Raj."),
    ("Raj", "acme-project", "channel", 9, "The Acme website launches on 3 June."),
    ("Ana", "acme-project", "staff", 8, "Acme tends to pay late, so ask for half up front."),
    ("Ana", "leadership", "staff", 5, "We plan to hire two designers in the spring."),
    ("Mei", None, "private", 3, "My dentist appointments are on Friday mornings."),
]
_PENNY = """\
You keep Larkspur's books: rates, quotes, invoices and who owes us what.
Show your sums line by line, in euros, and say whether VAT is included. Before you quote, check the rates, the rush \
fee and the discount limit in your notes, and end with the payment terms. If a figure is missing, ask for it. \
You are dry, exact and kind. Questions about design or schedules are Bob's."""
_PENNYS_NOTES = [
    ("Ana", "general", "workspace", 30, "Our day rate is 900 euros for design and 700 for illustration, before VAT."),
    ("Ana", "general", "workspace", 30, "Work that is due within a week carries a rush fee of 25%."),
    ("Raj", "general", "workspace", 18, "We add 21% VAT for clients in Spain, and none for companies abroad."),
    ("Raj", "general", "workspace", 6, "A late invoice gets a friendly reminder after a week, and a call after three."),
    ("Ana", "leadership", "staff", 4, "We never give a discount of more than 12%, and Globex already has 10%."),
]


async def populate(sandbox: Sandbox) -> None:
    people = {name.split()[0]: sandbox.add_person(name, role, tz) for name, role, tz in _PEOPLE}  # type: ignore[arg-type]
    channels = {
        name: sandbox.add_channel(name, [people[member] for member in members], kind)  # type: ignore[arg-type]
        for name, kind, members in _CHANNELS
    }
    await talk.say_all(sandbox)
    for channel, person, text in _CHATTER:
        await sandbox.say(people[person], channels[channel], text, silently=True)


async def teach(sandbox: Sandbox, services: Services) -> None:
    people = {person.name.split()[0]: person for person in sandbox.people.values()}
    channels = {channel.name: channel for channel in sandbox.channels.values()}
    async with services.db.write() as session:
        await settings.change(session, OPERATOR, {"history": "all"})
        session.add(penny := Teammate(name="Penny", icon="books", brief=_PENNY, created_by=people["Ana"].id))
        await session.flush()
        notes = [*((0, *note) for note in _NOTES), *((penny.id, *note) for note in _PENNYS_NOTES)]
        notes.sort(key=lambda note: note[4], reverse=True)
        for teammate_id, name, channel_name, audience, days_ago, text in notes:
            person, channel = people[name], channels[channel_name] if channel_name else None
            in_channel = scopes.channel(channel.id) if channel else scopes.private(person.id)
            draft = Draft(
                scope=scopes.WORKSPACE if audience == "workspace" else in_channel,
                text=text,
                teammate_id=teammate_id,
                overheard=audience == "channel",
                at=clock.now() - timedelta(days=days_ago),
                channel_name=channel.name if channel and channel.kind == "public" else "",
            )
            actor = Actor("person", person.id, person.name, channel_ids=frozenset([channel.id] if channel else []))
            await write.save(session, actor, draft)
