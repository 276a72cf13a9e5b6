"""What people thought of a reply, and which of Bob's own skills it followed."""

from sqlmodel import Field

from bob.db.tables.columns import Row, part_of


class Feedback(Row, table=True):
    job_id: int = part_of("job", primary_key=True)
    person_id: str = Field(primary_key=True, index=True)
    helped: bool


class BuiltInUse(Row, table=True):
    """A built-in skill ships with Bob and is no item, so it has no `use` row."""

    job_id: int = part_of("job", primary_key=True)
    name: str = Field(primary_key=True)
