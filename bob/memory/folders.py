"""Lists what is in a folder. A folder is only the start of its files' paths."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, func
from sqlmodel import col, select

from bob.db.session import Session
from bob.db.tables.memory import Item
from bob.memory import paths, read
from bob.workspace.audience import Audience


async def files_in(
    session: Session, audience: Audience, folder: str, offset: int, limit: int
) -> tuple[Sequence[Item], int]:
    """Return one page of the files directly in a folder, by name, and how many there are."""
    rest = func.substr(Item.title, len(_prefix(folder)) + 1)
    query = read.items(audience, kind="file").where(_under(folder), ~rest.contains("/"))
    total = (await session.exec(select(func.count()).select_from(query.subquery()))).one()
    ordered = query.order_by(func.lower(Item.title), col(Item.id))
    return (await session.exec(ordered.offset(offset).limit(limit))).all(), total


async def subfolders(session: Session, audience: Audience, folder: str) -> dict[str, int]:
    """Return the folders directly in this one, each with how many files it holds that this audience may see."""
    shown = read.items(audience, kind="file").where(_under(folder)).subquery()
    counts: dict[str, int] = {}
    for path in await session.exec(select(shown.c.title)):
        name, slash, _ = path.removeprefix(_prefix(folder)).partition("/")
        if slash:
            counts[name] = counts.get(name, 0) + 1
    return dict(sorted(counts.items(), key=lambda entry: entry[0].casefold()))


async def free_path(session: Session, item: Item) -> str:
    """Return the item's path or, if a file in use has that, the first numbered one that is free."""
    query = select(Item.title).filter_by(kind="file", status="active", scope=item.scope)
    taken = set(await session.exec(query.where(_under(paths.folder_of(item.title)))))
    return next(
        path for number in range(1, len(taken) + 2) if (path := paths.numbered(item.title, number)) not in taken
    )


def _prefix(folder: str) -> str:
    return folder and f"{folder}/"


def _under(folder: str) -> ColumnElement[bool]:
    # Not LIKE, which ignores case on SQLite alone.
    return func.substr(Item.title, 1, len(_prefix(folder))) == _prefix(folder)
