"""What people thought of a reply, and which of Bob's own skills it followed."""

from sqlmodel import Field, SQLModel

from bob.db.tables.columns import part_of


class Feedback(SQLModel, table=True):
    job_id: int = part_of("job", primary_key=True)
    person_id: str = Field(primary_key=True, index=True)
    helped: bool


class BuiltInUse(SQLModel, table=True):
    """A built-in skill ships with Bob and is no item, so it has no `use` row."""

    job_id: int = part_of("job", primary_key=True)
    name: str = Field(primary_key=True)
