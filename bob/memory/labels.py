"""Notes by what describes them."""

import json
from typing import Literal

from sqlalchemy import Text, cast, func
from sqlmodel import col

from bob.db.session import Session
from bob.db.tables.memory import Item
from bob.memory import reading
from bob.workspace.audience import Audience

Facet = Literal["label", "subject", "kind"]
FACETS: dict[str, Facet] = {"label": "label", "subject": "subject", "kind": "kind"}


async def page(
    session: Session, audience: Audience, facet: Facet, value: str, offset: int, limit: int
) -> tuple[list[Item], int]:
    """Newest first, and how many there are in all."""
    conditions = {
        "label": cast(col(Item.labels), Text).contains(json.dumps(value.lower()), autoescape=True),
        "subject": func.lower(col(Item.subject)) == func.lower(value),
        "kind": col(Item.category) == value.lower().removesuffix("s"),
    }
    query = reading.items(audience).where(Item.origin != "system", conditions[facet])
    return await reading.paged(session, query, offset, limit)
