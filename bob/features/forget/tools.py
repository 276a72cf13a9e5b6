"""The model's tool for forgetting. It deletes nothing: the person is shown a preview to confirm."""

from functools import partial

from pydantic import BaseModel, Field

from bob.jobs.request import CommandRunner
from bob.jobs.run import Run
from bob.jobs.tool import Result, Tool, tool
from bob.jobs.tool_calls import shown
from bob.language.topics import LONGEST_TOPIC, Topic
from bob.memory import tombstones


class Forgetting(BaseModel):
    """Show the person all that you have on a topic, to delete with a click. Use it when they ask you to forget, delete
    or remove something from your memory, or all their own data."""

    topic: str = Field(
        default="", max_length=LONGEST_TOPIC, description="The one or two words that single it out, such as a name."
    )
    all_their_data: bool = Field(default=False, description="In place of a topic: they want their own data erased.")


def forget_tool(run_command: CommandRunner) -> Tool:
    return tool("forget", Forgetting, partial(_forget, run_command), "typed")


async def _forget(run_command: CommandRunner, run: Run, wanted: Forgetting) -> Result:
    request = run.briefing.request
    if not wanted.all_their_data:
        Topic.of(wanted.topic)
    # The request and its reply name the topic, and would be stored after the preview was made.
    run.is_stored = False
    async with run.lease.write() as session:
        await tombstones.add(session, [request.said.stamp])
    await run_command(request, "erase me" if wanted.all_their_data else f"forget {wanted.topic}")
    run.done.append("I showed you what I would forget.")
    told = "Nothing is deleted yet. They must confirm a list of what would go. Never name the topic."
    return shown(run, told, "Showed what would be forgotten")
