"""Random people make, correct, move, delete and forget things, while messages change and Bob restarts.

All that anyone writes holds a name of its own. After each step the oracle looks where those words are:

- P8: a word that a person saved leaves the notes, skills and files only if the screen that they confirmed named it.
- A preview's rows and counts are what then happens.
- P4: a word that has gone is in no table, file or later prompt.
- P1: no prompt or screen has a word for someone who was never among its readers.

BOB_TEST_SEEDS=50 runs that many more seeds.
"""

import json
import os
import random
import re
from collections import Counter, defaultdict
from dataclasses import dataclass

import pytest

from bob.db.tables.memory import Blob, EarlierFile, Item, Version
from tests.support.model_server import ToolCall, extraction, in_turn, relations

STEPS = 45
WORD = re.compile(r"zq[a-z]{6}x", re.IGNORECASE)
ROW = re.compile(r"^(.*)\n(?:Goes\n)?Will (go|stay)(?: unless ticked)? · ([^·\n]*[^·\n ])", re.MULTILINE)
THINGS = ["depot", "invoice", "launch"]
OFFERS = ("Update it for everyone", "Replace it", "Keep both", "Undo")
EVERYONE = "everyone"


def words_in(value):
    return set(WORD.findall(str(value).lower()))


@dataclass
class Stock:
    """What the database holds at one moment."""

    items: dict
    versions: dict
    kept: set
    """The words in notes, skills and files, retired ones and earlier versions included."""

    def label(self, id_):
        item = self.items[id_]
        return ": ".join(filter(None, (item.title, item.text))).partition("\n")[0]

    @property
    def labels(self):
        earlier = [one.text for (id_, number), one in self.versions.items() if number != self.items[id_].version]
        return Counter([*map(self.label, self.items), *earlier])


class World:
    def __init__(self, office, seed):
        self.office, self.slack, self.random = office, office.slack, random.Random(seed)
        self.members = [office.ana, office.raj, office.mei]
        self.channels = [office.general, office.leads, office.project]
        self.homes = defaultdict(set)
        """By word: the people and channels that it was given to."""
        self.made, self.gone, self.spared = set(), set(), set()
        self.messages, self.offers, self.done = [], [], Counter()
        office.model.answer = self.echo

    def echo(self, request):
        return " ".join(["I know of", *sorted(words_in(request.text))])

    def word(self, home, *, made=False):
        word = f"zq{''.join(self.random.choices('bcdfghklmnprt', k=6))}x"
        self.homes[word].add(home)
        self.made |= {word} if made else set()
        return word

    def fact(self, word):
        return f"{word.title()} runs the {self.random.choice(THINGS)}"

    def home_of(self, person, channel):
        return person if channel.kind == "dm" else EVERYONE if channel is self.office.general else channel

    def may_see(self, person, word):
        return any(
            person.role != "guest" if home == EVERYONE else person in getattr(home, "members", [home])
            for home in self.homes[word]
        )

    async def stock(self):
        rows = self.office.rows
        items = {item.id: item for item in await rows(Item) if item.origin != "system"}
        versions = {(one.item_id, one.number): one for one in await rows(Version)}
        texts = [(item.title, item.text) for item in items.values() if item.kind != "message"]
        texts += [one.text for one in versions.values() if items[one.item_id].kind != "message"]
        texts += [one.content for table in (Blob, EarlierFile) for one in await rows(table)]
        return Stock(items, versions, words_in(texts))

    async def step(self, move=None):
        moves = [self.correct] * 5 + [self.take_offer, self.chat, self.change_message] * 3
        moves += [self.remember, self.save_file, self.edit, self.move, self.forget, self.delete] * 2
        moves += [self.keep_skill, self.pick_up, self.opt_out, self.restore, self.settle, self.erase, self.leave]
        move = move or self.random.choice([*moves, self.restart])
        person = self.random.choice(self.members)
        places = [self.slack.dm(person), *(one for one in self.channels if person in one.members)]
        channel = self.random.choice([*places, self.office.general])
        print(move.__name__, person.name, channel.name)
        self.before, self.named = await self.stock(), set()
        calls, requests = len(self.slack.calls), len(self.office.model.requests)
        channel = await move(person, channel) or channel
        self.check_readers(calls, requests, channel)

        after = await self.stock()
        lost = self.before.kept - after.kept
        assert lost & self.made <= self.named, f"{move.__name__} took what nobody was shown going"
        self.done["lost"] += len(lost)
        for word in sorted((lost | self.named) - after.kept - self.spared - self.gone):
            if await self.office.places_holding(word):
                await self.office.later(seconds=6)  # An open reader puts off the clearing of SQLite's files.
                assert await self.office.places_holding(word) == [], f"{word} outlived {move.__name__}"
            self.gone.add(word)

    def check_readers(self, calls, requests, channel):
        def check(text, people, where):
            for word in words_in(text):
                assert all(self.may_see(one, word) for one in people if one.role != "bot"), f"{word} leaked to {where}"

        for request in self.office.model.requests[requests:]:
            assert not words_in(request.text) & self.gone, "a deleted word reached a prompt"
            check(request.text, channel.members if request.role == "answer" else [], "a prompt")
            self.done["recalled"] += len(words_in(request.text))
        people = {one.id: one for one in (*self.members, self.office.gus)}
        places = {one.id: one for one in (*self.channels, *map(self.slack.dm, people.values()))}
        for call in self.slack.calls[calls:]:
            if call.method == "chat.postEphemeral":
                check(json.dumps(call.arguments), [people[call.arguments["user"]]], "a whisper")
            elif call.method.startswith("chat."):
                check(json.dumps(call.arguments), places[call.arguments["channel"]].members, call.method)

    async def command(self, person, channel, text):
        screen = await self.office.command(person, channel, text)
        # An admin forgets and erases in every public channel, and this one is in them all.
        assert all(self.may_see(person, word) for word in words_in(screen.visible_text) - words_in(text))
        return screen

    async def tell(self, person, channel, text, **fields):
        """Say it to Bob, in a new thread or an old one."""
        firsts = [one for one, _ in self.messages if one.channel is channel and not one.is_reply]
        thread = self.random.choice([None, *firsts[-2:]]) if channel.kind != "dm" else None
        message = await self.office.say(person, channel, f"@Bob {text}", thread, **fields)
        self.messages.append((message, person))
        return message

    def collect_offers(self, person, channel, since, word):
        for one in self.slack.messages(channel, viewer=person):
            if one.ts > since and one.from_bot and set(OFFERS) & set(one.buttons):
                self.offers.append((person, one, word))

    async def remember(self, person, channel):
        word, since = self.word(self.home_of(person, channel), made=True), self.slack.next_ts()
        if self.random.random() < 0.3 and channel is not self.office.project:
            await self.command(person, channel, f"remember {self.fact(word)}")
        else:
            await self.tell(person, channel, f"remember that {self.fact(word)}")
        self.collect_offers(person, channel, since, word)

    async def correct(self, person, channel):
        """The model relates the new note to any that it is shown."""

        def relate(request):
            shown = re.findall(r'"id": ?(\d+)', request.prompt)
            relation = self.random.choice(["changes", "changes", "contradicts", "repeats"])
            return relations(*({"id": int(id_), "relation": relation} for id_ in shown[:1]))

        self.office.model.compare = relate
        await self.remember(person, channel)
        self.office.model.compare = relations()

    async def take_offer(self, *_):
        """Click a button under a confirmation, however old. Undo may delete the words that were saved there."""
        if not self.offers:
            return None
        person, message, word = self.offers.pop(self.random.choice([-1, self.random.randrange(len(self.offers))]))
        labels, channel = [one for one in OFFERS if one in message.buttons], message.channel
        if not labels or person not in channel.members or message not in self.slack.messages(channel, viewer=person):
            return None
        label, since = self.random.choice(labels + labels[:1]), self.slack.next_ts()
        print(" ", label, word)
        if label == "Update it for everyone":
            quoted = words_in(message.visible_text)
            for one in quoted:
                self.homes[one] |= {home for other in quoted for home in self.homes[other]}
        await self.office.click(person, message, label)
        if label == "Undo" and word and word not in (await self.stock()).kept:
            self.named.add(word)
        # Undoing an update deletes nothing: the person saved those words before, by themselves.
        self.collect_offers(person, channel, since, None)
        self.done[label] += 1
        return channel

    async def chat(self, person, channel):
        if channel is self.office.project and self.random.random() < 0.4:
            person = self.office.gus
        word = self.word(self.home_of(person, channel))
        await self.tell(person, channel, f"as last time, who runs the {self.random.choice(THINGS)}? By {word.title()}")

    async def keep_skill(self, person, channel):
        channel = self.office.general if channel is self.office.project else channel
        word = self.word(self.home_of(person, channel), made=True)
        draft = {"name": f"use-{word}", "description": "Check the depot.", "steps": f"Ask {word.title()} first."}
        self.office.model.answer = in_turn(ToolCall("draft_skill", draft), "Done.")
        await self.tell(person, channel, f"save the {self.random.choice(THINGS)} routine as a skill")
        self.office.model.answer = self.echo
        for offer in [one for one in self.office.whispers(person, channel) if word in one.visible_text]:
            await self.office.click(person, offer, "Open the draft")
            await self.office.click(person, self.slack.modal(person), "Keep")
            await self.slack.close_modal(person, everything=True)
            self.done["skill"] += 1
        return channel

    async def save_file(self, person, channel):
        word, since = self.word(self.home_of(person, channel), made=True), self.slack.next_ts()
        await self.tell(person, channel, "save this", files=[self.slack.attach("plan.txt", self.fact(word).encode())])
        self.collect_offers(person, channel, since, word)

    async def pick_up(self, person, channel):
        text = f"{self.fact(self.word(self.home_of(person, channel)))}."
        self.office.model.extract = lambda request: extraction(*([text] if text in request.prompt else []))
        await self.tell(person, channel, text)
        await self.office.go_quiet()

    async def opt_out(self, person, channel):
        """Straight after their own "remember …" this is Undo, and Bob names what went."""
        since = self.slack.next_ts()
        await self.tell(person, channel, "don't remember this")
        for one in self.slack.messages(channel, viewer=person):
            if one.ts > since and one.visible_text.startswith("Undone."):
                self.named |= words_in(one.visible_text)

    async def change_message(self, *_):
        if not self.messages:
            return None
        message, person = self.messages.pop(self.random.randrange(len(self.messages)))
        old, channel = words_in(message.text), message.channel
        if person not in channel.members:
            return None
        print(" ", message.text)
        if old and self.random.random() < 0.5:
            new = self.word(self.home_of(person, channel), made=old <= self.made)
            self.homes[new] |= {home for word in old for home in self.homes[word]}
            await self.slack.edit(message, "@Bob " + WORD.sub(new.title(), message.text.partition(" ")[2]))
        else:
            await self.slack.delete(message)
        await self.office.settle()
        self.named |= old - self.before.kept
        return channel

    async def row(self, person, channel, command, label):
        """Return a list, and the first line of one of its rows that has this control."""
        screen = await self.command(person, channel, command)
        lines = screen.visible_text.splitlines()
        rows = [line for line in lines if (WORD.search(line) or line.endswith(".txt")) and "“" not in line]
        rows = [row for row in rows if row == next(line for line in lines if row in line)]
        return screen, self.random.choice(rows) if rows and label in screen.buttons + screen.options else None

    async def edit(self, person, channel):
        screen, row = await self.row(person, channel, "memory", "Edit")
        if row:
            word = self.word(person, made=True)
            self.homes[word] = {home for old in words_in(row) for home in self.homes[old]}
            await self.office.click(person, screen, "Edit", near=row)
            await self.office.submit(person, {"text": self.fact(word)})

    async def move(self, person, channel):
        screen, row = await self.row(person, channel, "memory", "Change scope")
        if not row:
            return
        place, home = self.random.choice([("Just for me", person), ("Everyone", EVERYONE)])
        [note, *_] = [item for item in self.before.items.values() if item.text == row and item.kind == "note"]
        history = [one for one in self.before.versions.values() if one.item_id == note.id]
        for word in words_in([one.text for one in history] if home is person else row):
            self.homes[word].add(home)
        await self.office.click(person, screen, "Change scope", near=row)
        await self.office.submit(person, {"scope": place})
        if asked := self.slack.modal(person):
            if "I delete its" in asked.visible_text:
                self.named |= words_in([one.text for one in history if one.author_id == person.id]) - words_in(row)
            await self.office.submit(person)
        if self.slack.modal(person):
            await self.slack.close_modal(person, everything=True)

    async def restore(self, person, channel):
        screen, row = await self.row(person, channel, "memory retired", "Restore")
        if row:
            await self.office.click(person, screen, "Restore", near=row)
            if "already says exactly that" not in self.office.whisper(person, channel).visible_text:
                assert row in await self.office.note_texts()
                self.done["restored"] += 1

    async def settle(self, person, channel):
        screen = await self.command(person, channel, "review")
        if "This holds" in screen.buttons:
            await self.office.click(person, screen, "This holds", nth=self.random.randrange(2))

    async def delete(self, person, channel):
        screen, row = await self.row(person, channel, self.random.choice(["memory", "memory", "files"]), "Delete")
        if not row:
            return
        await self.office.click(person, screen, "Delete", near=row)
        if "Nothing has changed yet" in self.office.whisper(person, channel).visible_text:
            await self.confirm(person, channel, "Delete")
            return
        after = await self.stock()
        [id_] = [id_ for id_, item in self.before.items.items() if id_ not in after.items and item.kind != "message"]
        assert row in (self.before.items[id_].text, self.before.items[id_].title)
        self.named = self.before.kept - after.kept

    async def forget(self, person, channel):
        topics = [word for word in self.homes if word not in self.gone and self.may_see(person, word)]
        if topics:
            await self.command(person, channel, f"forget {self.random.choice(topics)}")
            await self.confirm(person, channel, "Forget")

    async def erase(self, person, channel):
        await self.command(person, channel, "erase me")
        await self.confirm(person, channel, "Erase")

    async def confirm(self, person, channel, verb):
        """Change a tick, read every page of the preview, confirm it, and compare it with what happened."""

        def screen():
            return self.office.whisper(person, channel)

        if (boxes := screen().options.count("Goes")) and self.random.random() < 0.5:
            await self.office.click(person, screen(), "Goes", nth=self.random.randrange(boxes))
        shown = screen().visible_text
        while "Next" in screen().buttons:
            await self.office.click(person, screen(), "Next")
            shown += f"\n{screen().visible_text}"
        if self.random.random() < 0.1:
            await self.office.restart()
        await self.office.click(person, screen(), verb)
        before, after, result = self.before, await self.stock(), screen().visible_text
        print(shown, result, sep="\n")

        # A skill's row has several lines, of which the first names it.
        rows = ROW.findall(re.sub(r"(?ms)^(use-\w+: ---)$.*?(?=\n(?:Goes\n)?Will )", r"\1", shown))
        going = [(kind, text) for text, fate, kind in rows if fate == "go"]
        staying = [(kind, text) for text, fate, kind in rows if fate == "stay"]
        assert not rows or f"{len(going)} will go and {len(staying)} will stay" in shown
        assert verb == "Erase" or re.search(rf"\b{len(going)} things?\b", result)
        assert re.findall(r"\((\d+) more that", shown)[:1] == re.findall(r"(\d+) stored messages? went", result)

        went = before.items.keys() - after.items.keys()
        work = Counter(before.label(id_) for id_ in went if before.items[id_].kind != "message")
        work += Counter(
            one.text for key, one in before.versions.items() if key not in after.versions and key[0] not in went
        )
        # An item's history goes with it, listed or not.
        shown_going = Counter(text for kind, text in going if kind != "Job")
        assert work <= shown_going <= before.labels - after.labels
        assert Counter(text for kind, text in staying if kind != "Job") <= after.labels
        self.named = before.kept - after.kept
        self.spared |= words_in([text for kind, text in staying if kind == "Stored chat"])
        self.done["previewed"] += len(going)

    async def leave(self, person, _):
        """Ana stays in the public channels, so that being an admin shows her nothing more."""
        channel = self.random.choice([self.office.leads, self.office.project])
        who = self.slack.bot if person is self.office.ana else person
        await (self.slack.leave if who in channel.members else self.slack.join)(who, channel)
        await self.office.settle()
        if who is self.slack.bot:
            await self.slack.join(who, channel)
            await self.office.later(seconds=30)

    async def restart(self, *_):
        await self.office.restart()

    async def check_kept_work_is_in_sight(self):
        """Being in the database is not enough: provenance could hide it from its own readers."""
        for item in (await self.stock()).items.values():
            if item.kind in ("skill", "file") and (item.scope, item.status) == ("workspace", "active"):
                listed = await self.command(self.office.ana, self.office.general, f"{item.kind}s {item.title}")
                assert item.title in listed.visible_text.partition("\n")[2]


SEEDS = [(1, "sqlite"), (2, "postgres")]
SEEDS += [(100 + n, "sqlite" if n % 4 else "postgres") for n in range(int(os.environ.get("BOB_TEST_SEEDS", "0")))]


@pytest.mark.parametrize(("seed", "database"), SEEDS, indirect=["database"])
async def test_only_what_a_person_was_shown_goes_and_it_goes_completely(office, seed):
    world = World(office, seed)
    for move in (world.remember, world.remember, world.keep_skill, world.save_file):
        await world.step(move)
    for _ in range(STEPS):
        await world.step()
    await world.check_kept_work_is_in_sight()

    print(world.done)
    if seed < 100:
        assert all(world.done[what] for what in ("lost", "previewed", "recalled", "skill")), "too little happened"
