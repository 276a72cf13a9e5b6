"""Which of a file's passages are its present ones."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade():
    for table in ("item", "passage"):
        op.add_column(table, sa.Column("edition", ID, nullable=False, server_default="0"))
