import re
import sys
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from bob.db.engine import Database
    from bob.features.admin.settings import Entered, SettingRow


def settings(
    name: Annotated[str | None, typer.Argument(help="Leave it out to list them all.")] = None,
    value: Annotated[str | None, typer.Argument(help="The new value. Separate channels with commas.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask before a change that deletes something.")] = False,
) -> None:
    """List, show or change the workspace's settings. A running Bob follows at once."""
    import asyncio

    from bob.config import load_config
    from bob.db.engine import open_database
    from bob.features.admin.settings import sheet
    from bob.text import printable
    from bob.workspace.audience import OPERATOR

    wanted = _known(name) if name is not None else None

    async def work() -> None:
        async with open_database(load_config()) as db:
            form = await sheet(db, OPERATOR, with_states=wanted is None)
            rows = {row.name: row for group in form.groups for row in group.rows}
            if wanted is None:
                for row in rows.values():
                    typer.echo(printable(f"{row.name:<22}{_shown(row.value)}".rstrip()))
                for group in filter(lambda group: group.state, form.groups):
                    typer.echo(f"{group.title}: {group.state}", err=True)
            elif value is None:
                typer.echo(_shown(rows[wanted].value))
            else:
                await _change(db, rows[wanted], value, form.seen, yes=yes)

    asyncio.run(work())


def _known(typed: str) -> str:
    from difflib import get_close_matches

    from bob.errors import InvalidInput
    from bob.workspace.settings import ABOUT

    if (name := typed.strip().lower().replace("-", "_")) in ABOUT:
        return name
    guess = "".join(f" Did you mean {one}?" for one in get_close_matches(name, ABOUT, 1))
    raise InvalidInput(f"There is no setting {typed[:40]!r}.{guess} Run bob settings for the list.")


def _shown(value: "Entered") -> str:
    return value if isinstance(value, str) else ",".join(value)


async def _change(db: "Database", row: "SettingRow", value: str, seen: str, *, yes: bool) -> None:
    from bob.errors import InvalidInput
    from bob.features.admin.settings import SettingsRefused, save
    from bob.workspace.audience import OPERATOR

    entered = await _channel_ids(db, value) if row.about.control == "channels" else value
    try:
        saved = await save(db, None, OPERATOR, {row.name: entered}, seen)
    except SettingsRefused as refusal:
        choices = f" They are {', '.join(row.about.choices)}." if row.about.choices else ""
        raise InvalidInput(f"{row.name} was not changed. {refusal}{choices}") from None
    if held := saved.held:
        if held.deletes_now:
            typer.echo("\n".join([*held.lines, held.footnote]))
            if not (yes or (sys.stdin.isatty() and typer.confirm("Save and delete?"))):
                raise InvalidInput("Nothing was changed. Add --yes to save it and delete these.")
        saved = await save(db, None, OPERATOR, held.entered, held.seen, confirmed=True)
    later = "Bob deletes them now if he is running, and otherwise when he starts." if held and held.deletes_now else ""
    typer.echo(" ".join(filter(None, ("Saved." if saved.labels else "Nothing changed.", saved.remark, later))))


async def _channel_ids(db: "Database", typed: str) -> list[str]:
    """Take ids, and the names of the public channels that Bob has seen."""
    from sqlmodel import select

    from bob.db.tables.history import ChannelHistory
    from bob.db.tables.workspace import Channel
    from bob.errors import InvalidInput

    async with db.read() as session:
        ids = dict((await session.exec(select(ChannelHistory.name, ChannelHistory.channel_id))).all())
        ids |= (await session.exec(select(Channel.name, Channel.id).filter_by(kind="public"))).all()
    found = [ids.get(one, one) for one in re.findall(r"[^\s,#\[\]\"']+", typed)]
    if unknown := [one for one in found if not re.fullmatch(r"[CG][A-Z0-9]{1,30}", one)]:
        raise InvalidInput(f"I know no public channel {unknown[0][:80]!r}. Give its id, such as C042AB1CD.")
    return found
