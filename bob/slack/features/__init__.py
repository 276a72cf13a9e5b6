"""One module a feature. Importing it registers its commands, buttons and forms."""

import importlib
import pkgutil

from bob.memory import wording
from bob.slack.features import guide
from bob.slack.visit import COMMANDS, Outcome, Visit, action
from bob.text import shortened

for _feature in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_feature.name}")


@action("command")
async def run_command(visit: Visit, text: str) -> Outcome:
    name, rest = _split(text)
    if name in COMMANDS:
        return await COMMANDS[name].handler(visit, rest)
    if wording.asks_what_bob_remembers(text):
        return await COMMANDS["memory"].handler(visit, "")
    unknown = f"I have no command “{shortened(name, 40)}”. To ask me something, mention me or send me a DM."
    return guide.help_screen(unknown if name else "")


def command_in(message: str) -> str | None:
    """The command that a mention or DM stands for, as Slack delivers no slash commands inside threads."""
    if wording.asks_what_bob_remembers(message):
        return "memory"
    name, rest = _split(message)
    if name == "/bob":
        name, rest = _split(rest)
        # "remember" is read as in any message, which keeps the message as the note's source.
        return f"{name} {rest}" if name != "remember" else None
    name, rest = name.rstrip(".!?") if not rest else name, rest.rstrip(".!")
    return f"{name} {rest}" if name in COMMANDS and COMMANDS[name].in_message.fullmatch(rest) else None


def _split(text: str) -> tuple[str, str]:
    name, rest, *_ = [*text.split(maxsplit=1), "", ""]
    return name.lower(), rest.strip()
