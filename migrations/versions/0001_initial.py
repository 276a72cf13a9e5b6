"""The initial schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade():
    op.create_table(
        "activity",
        sa.Column("id", ID, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("event", sa.String(), nullable=False),
        sa.Column("person_id", sa.String(), nullable=True),
        sa.Column("channel_id", sa.String(), nullable=False),
        sa.Column("detail", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_activity")),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_activity_event", "activity", ["event", "id"], unique=False)
    op.create_index("ix_activity_person", "activity", ["person_id", "id"], unique=False)
    op.create_index("ix_activity_person_event", "activity", ["person_id", "event", "id"], unique=False)
    op.create_table(
        "channel",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("is_external", sa.Boolean(), nullable=False),
        sa.Column("has_bob", sa.Boolean(), nullable=False),
        sa.Column("checked_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("trusted", sa.JSON(), nullable=False),
        sa.Column("keeps_own_notes", sa.Boolean(), nullable=False),
        sa.Column("sealed", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_channel")),
    )
    op.create_table(
        "consolepass",
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("person_id", sa.String(), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_consolepass")),
    )
    op.create_index(op.f("ix_consolepass_expires_at"), "consolepass", ["expires_at"], unique=False)
    op.create_index(op.f("ix_consolepass_person_id"), "consolepass", ["person_id"], unique=False)
    op.create_table(
        "conversation",
        sa.Column("id", ID, nullable=False),
        sa.Column("channel_id", sa.String(), nullable=False),
        sa.Column("thread", sa.String(), nullable=False),
        sa.Column("starter_id", sa.String(), nullable=True),
        sa.Column("first_ts", sa.String(), nullable=False),
        sa.Column("last_ts", sa.String(), nullable=False),
        sa.Column("learned_ts", sa.String(), nullable=False),
        sa.Column("edits", sa.Integer(), nullable=False),
        sa.Column("barrier", sa.String(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_conversation")),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_conversation_place", "conversation", ["channel_id", "thread", "first_ts"], unique=False)
    op.create_index(op.f("ix_conversation_starter_id"), "conversation", ["starter_id"], unique=False)
    op.create_table(
        "fence",
        sa.Column("id", ID, nullable=False),
        sa.Column("scope", sa.String(), nullable=False),
        sa.Column("ts", sa.String(), nullable=False),
        sa.Column("hashes", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_fence")),
    )
    op.create_index("ix_fence_scope", "fence", ["scope", "ts"], unique=False)
    op.create_table(
        "heartbeat",
        sa.Column("id", ID, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_heartbeat")),
    )
    op.create_table(
        "importedstretch",
        sa.Column("channel_id", sa.String(), nullable=False),
        sa.Column("first_ts", sa.String(), nullable=False),
        sa.Column("last_ts", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("channel_id", "first_ts", name=op.f("pk_importedstretch")),
    )
    op.create_table(
        "installation",
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("exported_at", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_installation")),
    )
    op.create_table(
        "look",
        sa.Column("id", ID, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_look")),
    )
    op.create_table(
        "lookout",
        sa.Column("channel_id", sa.String(), nullable=False),
        sa.Column("read_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("asked_at", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("channel_id", name=op.f("pk_lookout")),
    )
    op.create_table(
        "membership",
        sa.Column("channel_id", sa.String(), nullable=False),
        sa.Column("person_id", sa.String(), nullable=False),
        sa.Column("present", sa.Boolean(), nullable=False),
        sa.Column("is_staff", sa.Boolean(), nullable=False),
        sa.Column("known_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("channel_id", "person_id", name=op.f("pk_membership")),
    )
    op.create_index(
        "ix_membership_not_staff",
        "membership",
        ["channel_id", "person_id"],
        unique=False,
        sqlite_where=sa.text("NOT is_staff"),
        postgresql_where=sa.text("NOT is_staff"),
    )
    op.create_index(op.f("ix_membership_person_id"), "membership", ["person_id"], unique=False)
    op.create_table(
        "offer",
        sa.Column("id", ID, nullable=False),
        sa.Column("channel_id", sa.String(), nullable=False),
        sa.Column("question_ts", sa.String(), nullable=False),
        sa.Column("person_id", sa.String(), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("found_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("sent_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("dm_channel_id", sa.String(), nullable=False),
        sa.Column("ts", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_offer")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_offer_person_id"), "offer", ["person_id"], unique=False)
    op.create_index("ix_offer_question", "offer", ["channel_id", "question_ts"], unique=True)
    op.create_table(
        "person",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("timezone", sa.String(), nullable=False),
        sa.Column("is_admin", sa.Boolean(), nullable=False),
        sa.Column("is_outsider", sa.Boolean(), nullable=False),
        sa.Column("is_bot", sa.Boolean(), nullable=False),
        sa.Column("is_deactivated", sa.Boolean(), nullable=False),
        sa.Column("checked_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("channels_checked_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("mode", sa.String(), nullable=False),
        sa.Column("mode_from", sa.String(), nullable=False),
        sa.Column("fresh_from", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_person")),
    )
    op.create_table(
        "personaltoken",
        sa.Column("id", ID, nullable=False),
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("person_id", sa.String(), nullable=False),
        sa.Column("purpose", sa.String(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("used_at", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_personaltoken")),
        sa.UniqueConstraint("digest", name=op.f("uq_personaltoken_digest")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_personaltoken_person_id"), "personaltoken", ["person_id"], unique=False)
    op.create_table(
        "plan",
        sa.Column("id", ID, nullable=False),
        sa.Column("person_id", sa.String(), nullable=True),
        sa.Column("purpose", sa.String(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("hashes", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_plan")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_plan_person_id"), "plan", ["person_id"], unique=False)
    op.create_table(
        "process",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("seen_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("is_connected", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_process")),
        info={"transient": True},
    )
    op.create_table(
        "schedule",
        sa.Column("id", ID, nullable=False),
        sa.Column("owner_id", sa.String(), nullable=False),
        sa.Column("channel_id", sa.String(), nullable=False),
        sa.Column("text", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("cron", sa.String(), nullable=False),
        sa.Column("next_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("paused", sa.String(), nullable=True),
        sa.Column("outsiders", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_schedule")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_schedule_owner_id"), "schedule", ["owner_id"], unique=False)
    op.create_table(
        "scope",
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("removed_revision", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_scope")),
    )
    op.create_table(
        "setting",
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("value", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_setting")),
    )
    op.create_table(
        "slackpause",
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("until", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_slackpause")),
        info={"transient": True},
    )
    op.create_table(
        "teammate",
        sa.Column("id", ID, nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("icon", sa.String(), nullable=False),
        sa.Column("brief", sa.String(), nullable=False),
        sa.Column("model", sa.String(), nullable=False),
        sa.Column("memory_budget", sa.Integer(), nullable=True),
        sa.Column("learning", sa.String(), nullable=False),
        sa.Column("archived", sa.Boolean(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("created_by", sa.String(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_teammate")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "tombstone",
        sa.Column("channel_id", sa.String(), nullable=False),
        sa.Column("ts", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("channel_id", "ts", name=op.f("pk_tombstone")),
    )
    op.create_table(
        "unasked",
        sa.Column("person_id", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("person_id", name=op.f("pk_unasked")),
    )
    op.create_table(
        "unread",
        sa.Column("id", ID, nullable=False),
        sa.Column("channel_id", sa.String(), nullable=False),
        sa.Column("thread", sa.String(), nullable=False),
        sa.Column("rank", sa.Integer(), nullable=False),
        sa.Column("since", sa.String(), nullable=False),
        sa.Column("until", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_unread")),
    )
    op.create_index("ix_unread_place", "unread", ["channel_id", "thread"], unique=True)
    op.create_index("ix_unread_turn", "unread", ["rank", "id"], unique=False)
    op.create_table(
        "usage",
        sa.Column("id", ID, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("person_id", sa.String(), nullable=True),
        sa.Column("input_tokens", sa.Integer(), nullable=False),
        sa.Column("output_tokens", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_usage")),
    )
    op.create_index(op.f("ix_usage_person_id"), "usage", ["person_id"], unique=False)
    op.create_index(
        "ix_usage_sums", "usage", ["at", "kind", "person_id", "input_tokens", "output_tokens"], unique=False
    )
    op.create_table(
        "work",
        sa.Column("id", ID, nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("lane", sa.String(), nullable=False),
        sa.Column("asker", sa.String(), nullable=False),
        sa.Column("ids", sa.JSON(), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("once", sa.Boolean(), nullable=False),
        sa.Column("due_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("leased_until", sa.DateTime(timezone=True), nullable=True),
        sa.Column("error", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_work")),
        sa.UniqueConstraint("key", name=op.f("uq_work_key")),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_work_asker", "work", ["asker", "due_at"], unique=False)
    op.create_index("ix_work_due", "work", ["state", "due_at"], unique=False)
    op.create_index("ix_work_lane", "work", ["lane", "state"], unique=False)
    op.create_index(
        "one_lease_a_lane",
        "work",
        ["lane"],
        unique=True,
        sqlite_where=sa.text("state = 'running'"),
        postgresql_where=sa.text("state = 'running'"),
    )
    op.create_table(
        "workingnote",
        sa.Column("tool", sa.String(), nullable=False),
        sa.Column("trouble", sa.String(), nullable=False),
        sa.Column("failed_shape", sa.String(), nullable=False),
        sa.Column("working_shape", sa.String(), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("tool", name=op.f("pk_workingnote")),
    )
    op.create_table(
        "handover",
        sa.Column("conversation_id", ID, nullable=False),
        sa.Column("ts", sa.String(), nullable=False),
        sa.Column("teammate_id", ID, nullable=False),
        sa.ForeignKeyConstraint(
            ["conversation_id"], ["conversation.id"], name=op.f("fk_handover_conversation_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("conversation_id", "ts", name=op.f("pk_handover")),
    )
    op.create_index(op.f("ix_handover_conversation_id"), "handover", ["conversation_id"], unique=False)
    op.create_table(
        "job",
        sa.Column("id", ID, nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("conversation_id", ID, nullable=False),
        sa.Column("person_id", sa.String(), nullable=False),
        sa.Column("channel_id", sa.String(), nullable=False),
        sa.Column("thread", sa.String(), nullable=False),
        sa.Column("ts", sa.String(), nullable=False),
        sa.Column("read_from", sa.String(), nullable=False),
        sa.Column("read_until", sa.String(), nullable=False),
        sa.Column("reply_ts", sa.String(), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("mode", sa.String(), nullable=False),
        sa.Column("is_private", sa.Boolean(), nullable=False),
        sa.Column("staff_only", sa.Boolean(), nullable=False),
        sa.Column("withdrawn", sa.Boolean(), nullable=False),
        sa.Column("failed_calls", sa.Integer(), nullable=False),
        sa.Column("input_tokens", sa.Integer(), nullable=False),
        sa.Column("output_tokens", sa.Integer(), nullable=False),
        sa.Column("started_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["conversation_id"], ["conversation.id"], name=op.f("fk_job_conversation_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_job")),
        sa.UniqueConstraint("key", name=op.f("uq_job_key")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_job_conversation_id"), "job", ["conversation_id"], unique=False)
    op.create_index("ix_job_listing", "job", ["channel_id", "is_private", "id"], unique=False)
    op.create_index(op.f("ix_job_person_id"), "job", ["person_id"], unique=False)
    op.create_index("ix_job_place", "job", ["channel_id", "thread", "ts"], unique=False)
    op.create_index(op.f("ix_job_started_at"), "job", ["started_at"], unique=False)
    op.create_table(
        "planline",
        sa.Column("plan_id", ID, nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("target", sa.String(), nullable=False),
        sa.Column("target_id", ID, nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("why", sa.String(), nullable=False),
        sa.Column("goes", sa.Boolean(), nullable=False),
        sa.Column("keeper_id", ID, nullable=False),
        sa.Column("keeper_version", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["plan_id"], ["plan.id"], name=op.f("fk_planline_plan_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("plan_id", "number", name=op.f("pk_planline")),
    )
    op.create_index(op.f("ix_planline_plan_id"), "planline", ["plan_id"], unique=False)
    op.create_table(
        "seat",
        sa.Column("channel_id", sa.String(), nullable=False),
        sa.Column("teammate_id", ID, nullable=False),
        sa.Column("is_default", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["teammate_id"], ["teammate.id"], name=op.f("fk_seat_teammate_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("channel_id", "teammate_id", name=op.f("pk_seat")),
    )
    op.create_index(op.f("ix_seat_teammate_id"), "seat", ["teammate_id"], unique=False)
    op.create_index(
        "one_default_a_channel",
        "seat",
        ["channel_id"],
        unique=True,
        sqlite_where=sa.text("is_default"),
        postgresql_where=sa.text("is_default"),
    )
    op.create_table(
        "approval",
        sa.Column("id", ID, nullable=False),
        sa.Column("job_id", ID, nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("card_ts", sa.String(), nullable=False),
        sa.Column("origin", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["job_id"], ["job.id"], name=op.f("fk_approval_job_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_approval")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_approval_job_id"), "approval", ["job_id"], unique=False)
    op.create_index(op.f("ix_approval_state"), "approval", ["state"], unique=False)
    op.create_table(
        "builtinuse",
        sa.Column("job_id", ID, nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["job_id"], ["job.id"], name=op.f("fk_builtinuse_job_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("job_id", "name", name=op.f("pk_builtinuse")),
    )
    op.create_index(op.f("ix_builtinuse_job_id"), "builtinuse", ["job_id"], unique=False)
    op.create_table(
        "feedback",
        sa.Column("job_id", ID, nullable=False),
        sa.Column("person_id", sa.String(), nullable=False),
        sa.Column("helped", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["job_id"], ["job.id"], name=op.f("fk_feedback_job_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("job_id", "person_id", name=op.f("pk_feedback")),
    )
    op.create_index(op.f("ix_feedback_job_id"), "feedback", ["job_id"], unique=False)
    op.create_index(op.f("ix_feedback_person_id"), "feedback", ["person_id"], unique=False)
    op.create_table(
        "item",
        sa.Column("id", ID, nullable=False),
        sa.Column("scope", sa.String(), nullable=False),
        sa.Column("teammate_id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("category", sa.String(), nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("origin", sa.String(), nullable=False),
        sa.Column("text", sa.String(), nullable=False),
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("title", sa.String(), nullable=False),
        sa.Column("subject", sa.String(), nullable=False),
        sa.Column("labels", sa.JSON(), nullable=False),
        sa.Column("ref", sa.String(), nullable=True),
        sa.Column("author_id", sa.String(), nullable=True),
        sa.Column("author_name", sa.String(), nullable=False),
        sa.Column("channel_name", sa.String(), nullable=False),
        sa.Column("thread", sa.String(), nullable=False),
        sa.Column("position", ID, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("stored_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("staff_only", sa.Boolean(), nullable=False),
        sa.Column("in_channels", sa.Boolean(), nullable=False),
        sa.Column("locked", sa.Boolean(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("replaces_id", ID, nullable=True),
        sa.Column("job_id", ID, nullable=True),
        sa.CheckConstraint("NOT in_channels OR scope LIKE 'private:%'", name="only_private_items_follow_their_owner"),
        sa.CheckConstraint("NOT staff_only OR scope LIKE 'channel:%'", name="only_channel_items_are_staff_only"),
        sa.CheckConstraint("kind <> 'note' OR origin = 'system' OR length(text) <= 3000", name="note_fits_a_modal"),
        sa.CheckConstraint("kind IN ('note', 'message', 'skill', 'file')", name="item_kind_is_known"),
        sa.CheckConstraint("status IN ('proposed', 'active', 'retired')", name="item_status_is_known"),
        sa.ForeignKeyConstraint(["job_id"], ["job.id"], name=op.f("fk_item_job_id"), ondelete="SET NULL"),
        sa.ForeignKeyConstraint(["replaces_id"], ["item.id"], name=op.f("fk_item_replaces_id"), ondelete="SET NULL"),
        sa.ForeignKeyConstraint(["scope"], ["scope.key"], name=op.f("fk_item_scope")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_item")),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "active_notes_are_unique",
        "item",
        ["scope", "teammate_id", "digest", "staff_only"],
        unique=True,
        sqlite_where=sa.text("kind = 'note' AND status = 'active'"),
        postgresql_where=sa.text("kind = 'note' AND status = 'active'"),
    )
    op.create_index(op.f("ix_item_author_id"), "item", ["author_id"], unique=False)
    op.create_index("ix_item_category", "item", ["scope", "kind", "status", "category", "at", "id"], unique=False)
    op.create_index("ix_item_dated", "item", ["scope", "kind", "status", "at", "id"], unique=False)
    op.create_index(op.f("ix_item_digest"), "item", ["digest"], unique=False)
    op.create_index(
        "ix_item_guidance",
        "item",
        ["scope", "kind", "status", "category", "at", "id"],
        unique=False,
        sqlite_where=sa.text("(kind = 'skill' OR category <> 'fact')"),
        postgresql_where=sa.text("(kind = 'skill' OR category <> 'fact')"),
    )
    op.create_index(op.f("ix_item_job_id"), "item", ["job_id"], unique=False)
    op.create_index(
        "ix_item_labelled",
        "item",
        ["scope", "kind", "status", "at", "id"],
        unique=False,
        sqlite_where=sa.text("substr(CAST(labels AS TEXT), 2, 1) = '\"'"),
        postgresql_where=sa.text("substr(CAST(labels AS TEXT), 2, 1) = '\"'"),
    )
    op.create_index("ix_item_listing", "item", ["scope", "kind", "status", "id"], unique=False)
    op.create_index(
        "ix_item_newest",
        "item",
        ["at", "id"],
        unique=False,
        postgresql_where=sa.text("kind = 'note'"),
        sqlite_where=sa.text("0"),
    )
    op.create_index(
        "ix_item_proposed",
        "item",
        ["scope", "status", "id"],
        unique=False,
        sqlite_where=sa.text("status = 'proposed'"),
        postgresql_where=sa.text("status = 'proposed'"),
    )
    op.create_index(op.f("ix_item_replaces_id"), "item", ["replaces_id"], unique=False)
    op.create_index(
        "ix_item_replies",
        "item",
        ["teammate_id", "id"],
        unique=False,
        sqlite_where=sa.text("kind = 'message' AND origin = 'bob'"),
        postgresql_where=sa.text("kind = 'message' AND origin = 'bob'"),
    )
    op.create_index("ix_item_revision", "item", ["scope", "revision"], unique=False)
    op.create_index(
        "ix_item_system",
        "item",
        ["scope", "kind", "status", "origin", "at", "id"],
        unique=False,
        sqlite_where=sa.text("origin = 'system'"),
        postgresql_where=sa.text("origin = 'system'"),
    )
    op.create_table(
        "pausedrun",
        sa.Column("job_id", ID, nullable=False),
        sa.Column("saved", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["job_id"], ["job.id"], name=op.f("fk_pausedrun_job_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("job_id", name=op.f("pk_pausedrun")),
    )
    op.create_index(op.f("ix_pausedrun_job_id"), "pausedrun", ["job_id"], unique=False)
    op.create_table(
        "reading",
        sa.Column("job_id", ID, nullable=False),
        sa.Column("channel_id", sa.String(), nullable=False),
        sa.Column("ts", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["job_id"], ["job.id"], name=op.f("fk_reading_job_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("job_id", "channel_id", "ts", name=op.f("pk_reading")),
    )
    op.create_index(op.f("ix_reading_job_id"), "reading", ["job_id"], unique=False)
    op.create_index("ix_reading_message", "reading", ["channel_id", "ts"], unique=False)
    op.create_table(
        "step",
        sa.Column("id", ID, nullable=False),
        sa.Column("job_id", ID, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("summary", sa.String(), nullable=False),
        sa.Column("detail", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["job_id"], ["job.id"], name=op.f("fk_step_job_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_step")),
    )
    op.create_index(op.f("ix_step_job_id"), "step", ["job_id"], unique=False)
    op.create_table(
        "blob",
        sa.Column("item_id", ID, nullable=False),
        sa.Column("path", sa.String(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["item_id"], ["item.id"], name=op.f("fk_blob_item_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("item_id", "path", name=op.f("pk_blob")),
    )
    op.create_index(op.f("ix_blob_item_id"), "blob", ["item_id"], unique=False)
    op.create_table(
        "change",
        sa.Column("id", ID, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("outcome", sa.String(), nullable=False),
        sa.Column("reason", sa.String(), nullable=False),
        sa.Column("scope", sa.String(), nullable=False),
        sa.Column("staff_only", sa.Boolean(), nullable=False),
        sa.Column("actor_kind", sa.String(), nullable=False),
        sa.Column("actor_id", sa.String(), nullable=True),
        sa.Column("channel_id", sa.String(), nullable=False),
        sa.Column("thread", sa.String(), nullable=False),
        sa.Column("ts", sa.String(), nullable=False),
        sa.Column("item_id", ID, nullable=True),
        sa.Column("conversation_id", ID, nullable=True),
        sa.ForeignKeyConstraint(
            ["conversation_id"], ["conversation.id"], name=op.f("fk_change_conversation_id"), ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(["item_id"], ["item.id"], name=op.f("fk_change_item_id"), ondelete="SET NULL"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_change")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_change_actor_id"), "change", ["actor_id"], unique=False)
    op.create_index(op.f("ix_change_conversation_id"), "change", ["conversation_id"], unique=False)
    op.create_index(op.f("ix_change_item_id"), "change", ["item_id"], unique=False)
    op.create_index("ix_change_listing", "change", ["scope", "id"], unique=False)
    op.create_index("ix_change_outcome", "change", ["scope", "outcome", "id"], unique=False)
    op.create_index("ix_change_reason", "change", ["reason", "id"], unique=False)
    op.create_table(
        "clutter",
        sa.Column("item_id", ID, nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("keeper_id", ID, nullable=True),
        sa.Column("keeper_version", sa.Integer(), nullable=False),
        sa.Column("declined", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["item_id"], ["item.id"], name=op.f("fk_clutter_item_id"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["keeper_id"], ["item.id"], name=op.f("fk_clutter_keeper_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("item_id", name=op.f("pk_clutter")),
    )
    op.create_index(op.f("ix_clutter_item_id"), "clutter", ["item_id"], unique=False)
    op.create_index(op.f("ix_clutter_keeper_id"), "clutter", ["keeper_id"], unique=False)
    op.create_table(
        "link",
        sa.Column("from_id", ID, nullable=False),
        sa.Column("to_id", ID, nullable=False),
        sa.Column("relation", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["from_id"], ["item.id"], name=op.f("fk_link_from_id"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["to_id"], ["item.id"], name=op.f("fk_link_to_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("from_id", "to_id", "relation", name=op.f("pk_link")),
    )
    op.create_index(op.f("ix_link_from_id"), "link", ["from_id"], unique=False)
    op.create_index(op.f("ix_link_relation"), "link", ["relation"], unique=False)
    op.create_index(op.f("ix_link_to_id"), "link", ["to_id"], unique=False)
    op.create_table(
        "mail",
        sa.Column("id", ID, nullable=False),
        sa.Column("job_id", ID, nullable=False),
        sa.Column("item_id", ID, nullable=True),
        sa.Column("teammate_id", ID, nullable=False),
        sa.Column("named_channels", sa.JSON(), nullable=False),
        sa.Column("read_channels", sa.JSON(), nullable=False),
        sa.Column("is_to_keep", sa.Boolean(), nullable=False),
        sa.Column("is_held", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["item_id"], ["item.id"], name=op.f("fk_mail_item_id"), ondelete="SET NULL"),
        sa.ForeignKeyConstraint(["job_id"], ["job.id"], name=op.f("fk_mail_job_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_mail")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_mail_is_held"), "mail", ["is_held"], unique=False)
    op.create_index(op.f("ix_mail_item_id"), "mail", ["item_id"], unique=False)
    op.create_index(op.f("ix_mail_job_id"), "mail", ["job_id"], unique=False)
    op.create_table(
        "passage",
        sa.Column("id", ID, nullable=False),
        sa.Column("item_id", ID, nullable=False),
        sa.Column("page", sa.Integer(), nullable=True),
        sa.Column("text", sa.String(), nullable=False),
        sa.Column("model", sa.String(), nullable=True),
        sa.Column("vector", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(["item_id"], ["item.id"], name=op.f("fk_passage_item_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_passage")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_passage_item_id"), "passage", ["item_id"], unique=False)
    op.create_index(op.f("ix_passage_model"), "passage", ["model"], unique=False)
    op.create_table(
        "source",
        sa.Column("id", ID, nullable=False),
        sa.Column("item_id", ID, nullable=False),
        sa.Column("channel_id", sa.String(), nullable=False),
        sa.Column("thread", sa.String(), nullable=False),
        sa.Column("ts", sa.String(), nullable=False),
        sa.Column("author_id", sa.String(), nullable=True),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("picked_up", sa.Boolean(), nullable=False),
        sa.Column("conversation_id", ID, nullable=True),
        sa.ForeignKeyConstraint(
            ["conversation_id"], ["conversation.id"], name=op.f("fk_source_conversation_id"), ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(["item_id"], ["item.id"], name=op.f("fk_source_item_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_source")),
    )
    op.create_index(op.f("ix_source_author_id"), "source", ["author_id"], unique=False)
    op.create_index(op.f("ix_source_conversation_id"), "source", ["conversation_id"], unique=False)
    op.create_index(op.f("ix_source_item_id"), "source", ["item_id"], unique=False)
    op.create_index("ix_source_message", "source", ["channel_id", "ts", "item_id"], unique=True)
    op.create_table(
        "use",
        sa.Column("id", ID, nullable=False),
        sa.Column("item_id", ID, nullable=False),
        sa.Column("job_id", ID, nullable=True),
        sa.Column("derived_id", ID, nullable=True),
        sa.Column("inherited", sa.Boolean(), nullable=False),
        sa.CheckConstraint("(job_id IS NULL) <> (derived_id IS NULL)", name="use_has_one_user"),
        sa.ForeignKeyConstraint(["derived_id"], ["item.id"], name=op.f("fk_use_derived_id"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["item_id"], ["item.id"], name=op.f("fk_use_item_id"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["job_id"], ["job.id"], name=op.f("fk_use_job_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_use")),
    )
    op.create_index(op.f("ix_use_derived_id"), "use", ["derived_id"], unique=False)
    op.create_index(op.f("ix_use_item_id"), "use", ["item_id"], unique=False)
    op.create_index(op.f("ix_use_job_id"), "use", ["job_id"], unique=False)
    op.create_table(
        "version",
        sa.Column("id", ID, nullable=False),
        sa.Column("item_id", ID, nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("text", sa.String(), nullable=False),
        sa.Column("actor_kind", sa.String(), nullable=False),
        sa.Column("author_id", sa.String(), nullable=True),
        sa.Column("author_name", sa.String(), nullable=False),
        sa.Column("reason", sa.String(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("conversation_id", ID, nullable=True),
        sa.ForeignKeyConstraint(
            ["conversation_id"], ["conversation.id"], name=op.f("fk_version_conversation_id"), ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(["item_id"], ["item.id"], name=op.f("fk_version_item_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_version")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_version_author_id"), "version", ["author_id"], unique=False)
    op.create_index(op.f("ix_version_conversation_id"), "version", ["conversation_id"], unique=False)
    op.create_index(op.f("ix_version_item_id"), "version", ["item_id"], unique=False)
    op.create_table(
        "vote",
        sa.Column("item_id", ID, nullable=False),
        sa.Column("person_id", sa.String(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["item_id"], ["item.id"], name=op.f("fk_vote_item_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("item_id", "person_id", name=op.f("pk_vote")),
    )
    op.create_index(op.f("ix_vote_item_id"), "vote", ["item_id"], unique=False)
