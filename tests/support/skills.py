"""Skills, made for the test."""

import yaml

from bob.memory import skills
from bob.memory.drafts import Draft
from bob.workspace.audience import OPERATOR, Actor

QUOTE = "Prepare a price quote for a prospect, with our rate card and discount limits."
STRONG_MATCH = "Prepare a price quote for the prospect Globex"


def skill_text(name="send-quote", description=QUOTE, body="Never discount past twelve percent.", **own):
    metadata = {"metadata": {f"bob-{key}": value for key, value in own.items()}} if own else {}
    return f"---\n{yaml.safe_dump({'name': name, 'description': description} | metadata)}---\n\n{body}\n"


async def store(office, text=None, scope="workspace", files=None, by=None):
    actor = Actor("person", by.id, by.name) if by else OPERATOR
    async with office.services.db.write() as session:
        folder = skills.Folder.of(text or skill_text(), files or {})
        return await skills.add(session, actor, folder, Draft(scope=scope, text=folder.text))


def write_folder(root, name, text=None, **files):
    for path, content in {"SKILL.md": (text or skill_text(name)).encode(), **files}.items():
        (root / name / path).parent.mkdir(parents=True, exist_ok=True)
        (root / name / path).write_bytes(content)
    return root / name


def tools_of(request):
    return {tool["function"]["name"] for tool in request.body.get("tools", ())}
