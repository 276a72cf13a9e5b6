"""How well Bob offers and loads skills, on the model-labelled requests in skills.yaml.

Usage: python -m benchmarks.skills [--stored 500] [--misses]
"""

import argparse
import asyncio
import itertools
import tempfile
from pathlib import Path

import yaml

from bob.config import Config
from bob.db.engine import open_database
from bob.jobs import skill_matching
from bob.memory import skill_format, skills
from bob.recall.search import Search
from bob.workspace.audience import Audience

LABELLED = yaml.safe_load(Path(__file__).with_name("skills.yaml").read_text("utf-8"))
VERBS = ["audit", "archive", "label", "count", "clean", "inspect", "repair", "weigh", "store", "rotate"]
THINGS = ["pallets", "greenhouses", "lab samples", "forklifts", "fire doors", "uniforms", "shelves", "boilers"]
SITES = ["north", "south", "east", "west", "harbour", "airport", "river", "hill"]


def descriptions(stored):
    """The labelled skills, then made-up ones until there are this many."""
    fillers = (
        (f"{verb}-{thing}-{site}".replace(" ", "-"), f"How to {verb} the {thing} at the {site} site, step by step.")
        for site, verb, thing in itertools.product(SITES, VERBS, THINGS)
    )
    labelled = ((name, entry["description"]) for name, entry in LABELLED["skills"].items())
    return dict(itertools.islice(itertools.chain(labelled, fillers), stored))


async def measure(db, search, stored):
    """For each request: whether it was held out, its words, the right skill, those offered, and the one loaded."""
    async with db.write() as session:
        for name, description in descriptions(stored).items():
            folder = skills.Folder.of(skill_format.compose(name, description, "Steps."), {})
            await skills.import_folder(session, folder, "workspace")
    await search.settle()
    lists = {name: entry["requests"] for name, entry in LABELLED["skills"].items()} | {None: LABELLED["no skill"]}
    rows = []
    for right, requests in lists.items():
        for number, request in enumerate(requests):
            match = await skill_matching.match_skills(db, search, Audience.of_scopes(["workspace"]), request)
            offered = [known.skill.name for known in match.offered]
            rows.append((number % 2 == 1, request, right, offered, match.strong and match.strong.skill.name))
    return rows


def figures(rows):
    """Each is a count and what it is out of."""
    wanted = [row for row in rows if row[2]]
    return {
        "right skill offered": (sum(right in offered for _, _, right, offered, _ in wanted), len(wanted)),
        "right skill loaded": (sum(right == loaded for _, _, right, _, loaded in wanted), len(wanted)),
        "wrong skill loaded": (sum(loaded not in (None, right) for _, _, right, _, loaded in rows), len(rows)),
    }


async def main(stored, shows_misses):
    with tempfile.TemporaryDirectory() as folder:
        config = Config(data_dir=Path(folder), database_url=None)
        async with open_database(config) as db:
            search = Search(db, config)
            rows = await measure(db, search, stored)
            await search.stop()
    tuning, held_out = ([row for row in rows if row[0] == half] for half in (False, True))
    for title, part in {"tuning half": tuning, "held-out half": held_out, "all": rows}.items():
        print(title, *(f"\n  {name}: {n}/{of} ({n / of:.1%})" for name, (n, of) in figures(part).items()))
    for _, request, right, offered, loaded in tuning if shows_misses else ():
        if (right and right not in offered) or loaded not in (None, right):
            print(f"{request!r} wants {right}, was offered {offered}, and loaded {loaded}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stored", type=int, default=len(LABELLED["skills"]), help="how many skills to store")
    parser.add_argument("--misses", action="store_true", help="list the misses of the tuning half")
    arguments = parser.parse_args()
    asyncio.run(main(arguments.stored, arguments.misses))
