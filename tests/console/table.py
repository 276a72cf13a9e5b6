"""The rows of the route table. Each test module in this folder gives those of its pages, as `ROUTES`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from uuid import uuid4

from tests.console.client import teach

OUT = "sent to sign in"


@dataclass(frozen=True)
class Row:
    """What each of five people gets. The member is Raj, the other member Mei, the guest Gus and the admin Ana."""

    route: str
    guest: int
    member: int
    other: int
    admin: int
    anonymous: int | str = OUT
    given: Callable | None = None
    """Makes what the route acts on, anew for each person, and returns the values for `{names}` in path and form."""
    form: dict = field(default_factory=dict)


def for_all(route, status=200, **rest):
    return Row(route, status, status, status, status, **rest)


def for_admins(route, status=200, **rest):
    return Row(route, 403, 403, 403, status, **rest)


def for_its_owner(route, status=200, **rest):
    """It is the member's, and to everyone else it does not exist."""
    return Row(route, 404, status, 404, 404, **rest)


def unique_text():
    return f"A note about {uuid4().hex[:6]}."


async def private_note(office):
    return {"note_id": (await teach(office, office.raj, unique_text(), office.raj)).id}
