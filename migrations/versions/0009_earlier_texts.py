"""Earlier briefs and guidance, and what the model said of notes when tidying."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade():
    op.create_table(
        "earliertext",
        sa.Column("id", ID, nullable=False),
        sa.Column("teammate_id", ID, nullable=True),
        sa.Column("setting", sa.String(), nullable=False),
        sa.Column("text", sa.String(), nullable=False),
        sa.Column("replaced_by", sa.String(), nullable=True),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["teammate_id"], ["teammate.id"], name=op.f("fk_earliertext_teammate_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_earliertext")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_earliertext_teammate_id"), "earliertext", ["teammate_id"], unique=False)
    op.create_table(
        "ruling",
        sa.Column("item_id", ID, nullable=False),
        sa.Column("keeper_id", ID, nullable=False),
        sa.Column("mark", ID, nullable=False),
        sa.Column("goes", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["item_id"], ["item.id"], name=op.f("fk_ruling_item_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("item_id", "keeper_id", name=op.f("pk_ruling")),
    )
    op.create_index(op.f("ix_ruling_item_id"), "ruling", ["item_id"], unique=False)
