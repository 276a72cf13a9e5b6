"""Every column that can hold text has a rule for masking, forgetting and expiry. A new one fails until it gets one."""

from dataclasses import dataclass

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import JSON, LargeBinary, String, text
from sqlmodel import SQLModel

from bob.config import shipped
from bob.db import schema
from bob.db.engine import open_database
from bob.db.tables.memory import Item, Scope
from bob.errors import StorageError


@dataclass(frozen=True)
class Rule:
    secrets: str
    forgetting: str
    expiry: str


NO_WORDS = Rule("holds only ids, timestamps, hashes or Bob's fixed words", "nothing to forget", "with its row")
ITEM = Rule("refused by the write gate, or masked in a chat", "deleted with the item", "a chat's, by retention")
JOB = Rule("masked when written", "blanked or deleted when the job is withdrawn", "with the job, by retention")
SCHEDULE = Rule("refused when written", "found by forget, and deleted by erasure", "when its owner deletes it")
AUTHORED = Rule("refused when written", "edited or emptied where it was written", "none")
EARLIER = Rule("refused when first written", "found by forget, and deleted with its teammate", "the last 50 are kept")
HELD = Rule("not stored if it has one", "dropped by forget and by erasure", "once it has taken effect")
FROM_SLACK = Rule("a name from Slack's directory", "follows Slack", "none")

RULES = {
    ITEM: """
        item.text item.title item.subject item.labels item.ref item.thread item.author_name item.channel_name
        version.text version.author_name passage.text passage.vector blob.path blob.content source.quote
        earlierfile.content earlierfile.text historydigest.facts historydigest.words
    """,
    JOB: "step.detail pausedrun.saved",
    HELD: "heldinteraction.key heldinteraction.words heldinteraction.saved",
    SCHEDULE: "schedule.text",
    AUTHORED: "setting.value teammate.name teammate.brief teammate.icon teammate.model",
    EARLIER: "earliertext.text",
    FROM_SLACK: "person.name channel.name channelhistory.name item.people",
    NO_WORDS: """
        activity.event activity.detail approval.state approval.card_ts approval.origin builtinuse.name
        cacherevision.topic
        change.outcome change.reason change.scope change.actor_kind change.actor_id change.thread
        channelhistory.scope channelhistory.outsiders channelhistory.read_from channelhistory.team_id
        channel.id channel.kind channel.trusted consolepass.digest consolepass.kind
        conversation.thread conversation.starter_id conversation.first_ts conversation.last_ts
        conversation.learned_ts conversation.barrier fence.scope fence.hashes
        earliertext.setting earliertext.replaced_by exam.key exam.fault item.subject_id item.doubt link.rests
        historydigest.scope historydigest.made_by
        importedstretch.first_ts importedstretch.last_ts installation.name
        item.scope item.kind item.category item.status item.origin item.digest item.author_id
        job.key job.thread job.read_from job.read_until job.reply_ts job.state job.mode link.relation
        job.reply_hashes job.cited plan.erases
        mail.named_channels mail.read_channels offer.question_ts offer.state offer.dm_channel_id passage.model
        person.id person.timezone person.mode person.mode_from person.fresh_from
        personaltoken.digest personaltoken.purpose plan.purpose plan.hashes planline.target planline.why process.id
        schedule.owner_id schedule.kind schedule.cron schedule.paused schedule.outsiders scope.key setting.name
        slackpause.key source.thread source.author_id step.summary teammate.learning teammate.created_by
        unread.thread unread.since unread.until usage.kind version.actor_kind version.author_id version.reason
        work.kind work.key work.lane work.asker work.ids work.state work.error
        workingnote.tool workingnote.trouble workingnote.failed_shape workingnote.working_shape
    """,
}
SLACKS_IDS = {"channel_id", "person_id", "ts"}


def test_every_text_column_has_a_rule():
    columns = [
        f"{table.name}.{column.name}"
        for table in SQLModel.metadata.tables.values()
        for column in table.columns
        if isinstance(getattr(column.type, "impl_instance", column.type), String | JSON | LargeBinary)
        and column.name not in SLACKS_IDS
    ]

    assert sorted(columns) == sorted(" ".join(RULES.values()).split())


def test_the_names_of_the_migrations_files_give_their_order():
    scripts = ScriptDirectory(str(shipped("migrations"))).walk_revisions()

    assert schema.revisions()[::-1] == [script.revision for script in scripts]


@pytest.mark.both_databases
async def test_the_migrations_make_the_schema_that_the_tables_describe(db):
    async with db.read() as session:
        connection = await session.connection()
        differences = await connection.run_sync(
            lambda opened: compare_metadata(MigrationContext.configure(opened), SQLModel.metadata)
        )

    assert differences == []


@pytest.mark.both_databases
@pytest.mark.parametrize("broken", [{"text": "x" * 3001}, {"staff_only": True}, {"in_channels": True}, {"digest": "a"}])
async def test_the_database_itself_refuses_what_the_gate_should_never_write(db, broken):
    async with db.write() as session:
        session.add(Scope(key="workspace"))
        await session.flush()
        session.add(Item(scope="workspace", text="A note.", digest="a"))

    with pytest.raises(AssertionError, match="broke a rule") as raised:
        async with db.write() as session:
            session.add(Item(**{"scope": "workspace", "text": "Zeppelin."} | broken))
    assert "Zeppelin" not in str(raised.value)


@pytest.mark.both_databases
async def test_a_database_from_a_newer_bob_is_refused(db, config):
    async with db.write() as session:
        await session.exec(text("UPDATE alembic_version SET version_num = '9999'"))

    with pytest.raises(StorageError, match="newer Bob"):
        async with open_database(config):
            pass
