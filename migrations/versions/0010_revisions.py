"""The revisions by which each process knows that its cache is current."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade():
    op.create_table(
        "cacherevision",
        sa.Column("topic", sa.String(), nullable=False),
        sa.Column("token", ID, nullable=False),
        sa.PrimaryKeyConstraint("topic", name=op.f("pk_cacherevision")),
    )
