"""Finds the command that a slash command or a message names, and introduces Bob and his commands."""

import re
from collections.abc import Mapping

from bob.jobs.outbox import send_once
from bob.language import intents
from bob.ports import Button, Footer, Place, Post
from bob.services import Services
from bob.slack import blocks
from bob.slack.handlers import Command, Context, Outcome, Router, Screen
from bob.text import shortened
from bob.work.queue import Lease

GREETING = "greeting"
INTRODUCTION = (
    "Mention me or send me a DM, and I'll answer. Say “remember that …” and I'll keep it: for you alone in a DM, "
    "for the channel in a private channel, and for everyone in a public one. I also pick up lasting facts from "
    "conversations with me. Say “don't remember this” and I won't."
)
_MAIN = ("remember", "memory", "forget", "review", "mode", "status")


router = Router()

_OTHER_WORDINGS = {
    r"help me|commands": "help",
    r"notes|memories|list": "memory",
    r"(?:export|download) (?:all )?my data": "export me",
    r"(?:erase|delete|forget) (?:all )?my data|forget (?:me|everything|(?:everything |all )?about me)": "erase me",
    r"(?:go )?incognito(?: mode)?": "mode incognito",
    r"(?:delete|remove) (?:the|that|my|your) (?:notes?|memory) (?:about|on) (.+)": r"forget \1",
    r"(?:delete|remove) (?:the|that|my|your) ([^?,.]{1,60}) note": r"forget \1",
}
# "Please review" and "can you help?" are about the thread.
_ASKED_FOR_POLITELY = ("forget", "erase", "export", "mode")


@router.action("command")
async def run_command(ctx: Context, text: str) -> Outcome:
    name, rest = _split(_in_own_words(text))
    name = name.rstrip(":,.!?")
    if found := ctx.router.commands.get(name) or ctx.router.commands.get(f"{name}s"):
        return await found.handler(ctx, rest)
    unknown = f"I have no command “{shortened(name, 40)}”. To ask me something, mention me or send me a DM."
    return help_screen(ctx, unknown if name else "")


def command_in(commands: Mapping[str, Command], message: str) -> str | None:
    """Return the command that a mention or DM stands for, as Slack delivers no slash commands inside threads."""
    name, rest = _split(message)
    if name == "/bob":
        # "remember" is read as in any message, which keeps the message as the note's source.
        return None if intents.remember_request(message) else rest or "help"
    name, rest = _split(_in_own_words(intents.as_order(message)))
    if name not in _ASKED_FOR_POLITELY:
        name, rest = _split(_in_own_words(message))
    name, rest = name.rstrip(".!?") if not rest else name, rest.rstrip(".!")
    return f"{name} {rest}" if name in commands and commands[name].in_message.fullmatch(rest) else None


def _in_own_words(text: str) -> str:
    if intents.asks_what_bob_remembers(text):
        return "memory"
    for other, own in _OTHER_WORDINGS.items():
        if found := re.fullmatch(other, text.strip(" .!"), re.IGNORECASE):
            return found.expand(own)
    return text


def _split(text: str) -> tuple[str, str]:
    name, rest, *_ = [*text.split(maxsplit=1), "", ""]
    return name.lower(), rest.strip()


@router.command("help", "This list", button="Help")
async def show_help(ctx: Context, _: str) -> Screen:
    return help_screen(ctx)


def help_screen(ctx: Context, notice: str = "") -> Screen:
    commands = ctx.router.commands
    listed = [commands[name] for name in (*_MAIN, *sorted(commands.keys() - _MAIN))]
    lines = [f"`/bob {blocks.escape(entry.usage)}`  {entry.help}" for entry in listed]
    return Screen(
        "How to work with Bob",
        [
            blocks.section(notice or INTRODUCTION),
            blocks.section(blocks.own_markup("\n".join(["*Memory*", *lines[: len(_MAIN)]]))),
            blocks.section(blocks.own_markup("\n".join(["*Everything else*", *lines[len(_MAIN) :]]))),
            blocks.context("Slash commands don't work inside threads. There, mention me with the same words."),
        ],
    )


async def greet(services: Services, lease: Lease) -> None:
    buttons = [Button("Help", "command", "help"), Button("Who can see what here?", "command", "status")]
    post = Post(f"Hi, I'm Bob. {INTRODUCTION}", footer=Footer(buttons=buttons))
    await send_once(services.slack, lease, Place(lease.work.ids["channel"]), post, lease.work.ids["ts"])
