from alembic import context
from sqlmodel import SQLModel

import bob.db.tables  # noqa: F401

context.configure(
    connection=context.config.attributes["connection"], target_metadata=SQLModel.metadata, render_as_batch=False
)
with context.begin_transaction():
    context.run_migrations()
