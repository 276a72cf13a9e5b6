"""The tools that the chat model reads with, each timed inside a real job."""

import statistics
import time
from dataclasses import replace

from bob.features.files import service as files
from bob.ports import Place
from bob.workspace import scopes, settings
from bob.workspace.audience import OPERATOR
from tests.support.model_server import ToolCall, in_turn

ROWS = 5000
MESSAGES = 100
# These change something or wait for an approval. Saving and forgetting are timed as commands.
NOT_TIMED = {
    *(
        "save_note",
        "correct_note",
        "undo_save",
        "go_off_the_record",
        "forget",
        "draft_skill",
        "write_file",
        "keep_file",
    ),
    *("create_schedule", "set_reminder", "cancel_reminder", "post_message", "send_dm", "mail_teammate"),
}


async def measure(office, client, question, rounds):
    """The median of each, in milliseconds, without the rest of its job."""
    ledger = ("Invoice,Client,Amount\n" + "".join(f"INV-{n},Client {n},{n % 900}.50\n" for n in range(ROWS))).encode()
    await files.add(office.services.db, OPERATOR, scopes.WORKSPACE, "ledger.csv", ledger)
    brief = office.slack.attach("brief.txt", b"The launch is in May, and Raj owns it.\n\n" * 200)
    thread = await office.say(office.raj, office.sales, "Here is the brief.", files=[brief])
    for number in range(MESSAGES):
        await office.say(office.raj, office.sales, f"Step {number} is done.", thread if number % 2 else None)
    await office.services.search.settle()
    arguments = {
        "search_memory": {"query": question},
        "list_notes": {"about": client},
        "search_history": {"words": question},
        "read_thread": {"message": office.services.slack.permalink(Place(office.sales.id), thread.ts)},
        "search_files": {"query": "what does Client 7 pay?"},
        "read_file": {"name": "ledger.csv", "look_for": "INV-4321"},
        "read_attachment": {"name": "brief.txt"},
        "query_table": {"name": "ledger.csv", "sql": "SELECT sum(Amount) FROM t1"},
        "find_skills": {"task": "send a quote"},
        "load_skill": {"name": "send-quote-0"},
    }
    async with office.services.db.read() as session:
        switched_off = {"search_history"} if (await settings.load(session)).history == "off" else set()
    figures = {}
    for name in sorted(office.services.tools.keys() - NOT_TIMED - switched_off):
        seconds = _time_calls(office.services.tools, name)
        for number in range(1, rounds + 1):
            office.model.answer = in_turn(ToolCall(name, arguments.get(name, {})), "Done.")
            # People take turns, as one may start only so many jobs.
            asker = (office.ana, office.raj)[number % 2]
            reply = await office.ask(asker, office.sales, "could you look into this?", thread)
            if len(seconds) != number:
                results = office.model.requests[-1].tool_results
                raise SystemExit(f"The tool {name} failed: {reply and reply.visible_text}\n{results}")
        figures[f"Tool `{name}`"] = 1000 * statistics.median(seconds)
    return figures


def _time_calls(tools, name):
    """Return a list that gets the seconds of each call that succeeds."""
    tool, seconds = tools[name], []

    async def call(run, arguments):
        started = time.perf_counter()
        result = await tool.call(run, arguments)
        seconds.append(time.perf_counter() - started)
        return result

    tools[name] = replace(tool, call=call)
    return seconds
