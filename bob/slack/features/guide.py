"""Help, and the greeting in a new channel."""

from bob.db.queue import Lease
from bob.outbox.delivery import send_once
from bob.ports import Button, Footer, Place, Post
from bob.services import Services
from bob.slack import blocks
from bob.slack.visit import COMMANDS, Screen, Visit, command

INTRODUCTION = (
    "Mention me or send me a DM, and I'll answer. Say “remember that …” and I'll keep it: for you alone in a DM, "
    "for the channel in a private channel, and for everyone in a public one. I also pick up lasting facts from "
    "conversations with me. Say “don't remember this” and I won't."
)
_MAIN = ("remember", "memory", "forget", "review", "mode", "status")


@command("help", "This list", button="Help")
async def show_help(visit: Visit, _: str) -> Screen:
    return help_screen()


def help_screen(notice: str = "") -> Screen:
    listed = [COMMANDS[name] for name in (*_MAIN, *sorted(COMMANDS.keys() - _MAIN))]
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
