"""Writes the initial migration again from the tables. Once a format is released, add a migration instead."""

import subprocess
import sys
from pathlib import Path

from alembic.autogenerate import produce_migrations, render_python_code
from alembic.migration import MigrationContext
from sqlalchemy import create_engine
from sqlmodel import SQLModel
from sqlmodel.sql.sqltypes import AutoString, UTCDateTime

import bob.db.tables  # noqa: F401

TEMPLATE = '''"""The initial schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade():
{body}
'''


def plain_type(kind, value, _context):
    """A migration must not change when a library's own column types do."""
    if kind == "type" and isinstance(value, AutoString):
        return "sa.String()"
    if kind == "type" and isinstance(value, UTCDateTime):
        return "sa.DateTime(timezone=True)"
    return "ID" if kind == "type" and value._variant_mapping else False


with create_engine("sqlite://").connect() as connection:
    operations = produce_migrations(MigrationContext.configure(connection), SQLModel.metadata).upgrade_ops
lines = render_python_code(operations, render_item=plain_type).splitlines()
target = Path(__file__).parent.parent / "migrations" / "versions" / "0001_initial.py"
target.write_text(TEMPLATE.format(body="\n".join(line for line in lines if "###" not in line)))
subprocess.run([sys.executable, "-m", "ruff", "format", "--quiet", target], check=True)
