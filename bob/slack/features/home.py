"""The Home tab."""

from bob.ports import Button
from bob.slack import blocks
from bob.slack.features.guide import INTRODUCTION
from bob.slack.visit import COMMANDS, Screen, Visit, action


@action("home")
async def home(visit: Visit, _: str) -> Screen:
    buttons = [Button(entry.button, "command", name) for name, entry in COMMANDS.items() if entry.button]
    greeting = blocks.heading(f"Hi {visit.viewer.person.name}")
    return Screen("Home", [greeting, blocks.section(INTRODUCTION), blocks.actions(*buttons)], again="home")
