"""What exports and imports need to remember. None of it holds anyone's words."""

from datetime import datetime

from sqlmodel import Field

from bob.db.tables.columns import Row


class Installation(Row, table=True):
    """A random name, made at the first export, by which this Bob knows his own items when they come back."""

    name: str = Field(primary_key=True)
    exported_at: datetime | None = None
    """An item stored before this that is missing was deleted. A later one was lost by going back to a backup."""


class ImportedStretch(Row, table=True):
    """Some messages of a Slack export that have been through learning."""

    channel_id: str = Field(primary_key=True)
    first_ts: str = Field(primary_key=True)
    last_ts: str
