import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlmodel import select

from bob.db.engine import open_database
from bob.db.tables.memory import Blob, EarlierFile, Item, Passage
from bob.errors import NotAllowed, Refused
from bob.exchange import export as exporting
from bob.exchange import pages, remote
from bob.features.files import service as files
from bob.memory import delete as deleting
from bob.memory import edit, exports, guidance, lists
from bob.memory.exports import Details
from bob.workspace import teammates
from bob.workspace.audience import OPERATOR, Audience
from tests.console.client import actor, address, contradict, teach
from tests.exchange.support import export, holding, imported, local, sync, tree
from tests.mcp.support import add_skill, skill_text, token_for
from tests.support.teammates import hire

AWKWARD = '# Not a heading\n\n- not a note\n<!-- bob {"locked": true} -->\n   \n\tend\u2028日本語'
KEPT = ("text", "kind", "category", "status", "title", "subject", "labels", "author_name", "author_id", "at", "locked")


async def change(office, item, act, **arguments):
    async with office.services.db.write() as session:
        await act(session, OPERATOR, await session.get(Item, item.id), **arguments)


async def delete(office, item):
    async with office.services.db.write() as session:
        await deleting.delete_items(session, OPERATOR, [await session.get(Item, item.id)])


async def fill(office):
    db, ana = office.services.db, office.ana
    note = await teach(office, ana, "Acme pays net 45.", subject="Acme", title="Terms -->", labels=["billing", "é"])
    await contradict(office, office.raj, "Acme pays net 60.", note)
    await change(office, note, edit.set_lock, locked=True)
    await teach(office, ana, AWKWARD, subject="../../=SUM(A1)")
    await teach(office, ana, "Check the currency first.", category="lesson")
    await teach(office, ana, "Nobody kept this.", status="proposed")
    await teach(office, ana, "Never quote on Mondays.", category="rule")
    rule = await teach(office, ana, "Never quote on Fridays.", category="rule")
    async with db.write() as session:
        for step, person in (
            (guidance.approve_rule, office.raj),
            (guidance.approve_rule, office.mei),
            (guidance.turn_rule_on, ana),
        ):
            await step(
                session,
                actor(office, person),
                await guidance.get_rule(session, Audience.of_scopes(["workspace"]), rule.id),
            )
        await guidance.save_instructions(session, OPERATOR, "Be brief.\n\n## Tone\n" + "Friendly. " * 400, version=0)
    await add_skill(office, ana, "send-quote", {"references/prices.md": b"5\r\n", "logo.png": b"\0\xff"})
    await add_skill(office, ana, "drafted", status="proposed")
    for path in ("sales/Prices.csv", "sales/prices.csv"):
        await files.add(db, actor(office, ana), "workspace", path, f"item;price\r\n{path};=1+1\r\n".encode())


async def rows(db):
    async with db.read() as session:
        return {tuple(str(getattr(item, name)) for name in KEPT) for item in await session.exec(select(Item))}


@pytest.fixture
def other(config, tmp_path):
    """The settings of a second, empty Bob."""
    return config.model_copy(update={"data_dir": tmp_path / "other", "database_url": None})


@pytest.mark.both_databases
async def test_a_round_trip_changes_no_byte_and_importing_twice_adds_nothing(office, other, tmp_path, monkeypatch):
    monkeypatch.setattr(exports, "PAGE", 3)
    await fill(office)
    first, second = tmp_path / "first", tmp_path / "second"
    await export(office.services.db, first)

    assert await imported(other, first) == "10 added, 0 updated, 0 unchanged, 0 refused."
    for config in (other, office.config):
        assert await imported(config, first) == "0 added, 0 updated, 10 unchanged, 0 refused."
    async with open_database(other) as db:
        await export(db, second)
        missing = await rows(office.services.db) - await rows(db)
    assert tree(first, without=("log", ".bob")) == tree(second, without=("log", ".bob"))
    assert {row[0] for row in missing} == {"Nobody kept this.", skill_text("drafted")}
    assert sorted(tree(first, without=".bob")) == [
        "details.jsonl",
        "facts/acme.md",
        "facts/general.md",
        "facts/sum-a1.md",
        "files/(2)/sales/prices.csv",
        "files/sales/Prices.csv",
        "lessons/general.md",
        "log/changes.log",
        "rules/in-force.md",
        "rules/instructions.md",
        "rules/not-in-force.md",
        "skills/send-quote/SKILL.md",
        "skills/send-quote/logo.png",
        "skills/send-quote/references/prices.md",
    ]
    assert (holding(first, "Fridays"), holding(first, "Mondays")) == (["rules/in-force.md"], ["rules/not-in-force.md"])
    assert holding(second, '"disputes"') == ["facts/general.md"]


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.lists(st.sampled_from([*"a-# \n\t>", "\r ", pages.OPENING, "-->"])).map("".join).map(str.strip)))
def test_any_text_comes_back_from_its_page(texts):
    texts = [text for text in texts if text]
    page = "# Heading\n\n" + "\n".join(pages.written(text, Details(title=text)) for text in texts)
    notes = list(pages.read(page.split("\n")))

    assert [(note.text, pages.from_json(note.details, Details).title) for note in notes] == [
        (text, text) for text in texts
    ]


async def test_the_default_export_holds_nothing_private_or_of_a_channel(office, other, tmp_path):
    await office.dm(office.ana, "remember I am interviewing at Fernway")
    await office.ask(office.mei, office.leads, "remember Fernway gets a bonus")
    await office.ask(office.raj, office.leads, "remember for everyone that we bill net 45")
    await add_skill(office, office.ana, "fernway", scope=f"private:{office.ana.id}")
    await export(office.services.db, tmp_path / "out")

    for word in ("ernway", "Ana", "Mei", office.ana.id, office.leads.id, "leads"):
        assert holding(tmp_path / "out", word) == []
    [entry] = (tmp_path / "out/log/changes.log").read_text().splitlines()
    assert entry.endswith("Z created by Raj Patel in facts/general.md")

    asked = (f"private:{office.ana.id}", f"channel:{office.leads.id}")
    await export(office.services.db, tmp_path / "more", *asked)
    await imported(other, tmp_path / "more")
    async with open_database(other) as db, db.read() as session:
        places = {(item.scope, item.staff_only) for item in await session.exec(select(Item))}
    assert places == {(asked[0], False), (asked[1], True)}


async def test_a_later_export_removes_what_was_deleted_and_nothing_else(office, tmp_path):
    folder, db = tmp_path / "out", office.services.db
    note = await teach(office, office.ana, "The mascot is a quokka.", subject="Mascot")
    skill = await add_skill(office, office.ana, "quokka", {"a/b.md": b"quokka"})
    await export(db, folder)
    for path in ("README.md", "facts/ours.md", "facts/acme.md"):
        (folder / path).write_text("Ours.")
    await delete(office, note)
    await delete(office, skill)
    await teach(office, office.ana, "Acme pays late.", subject="Acme")
    report = await export(db, folder)

    assert holding(folder, "quokka") == holding(folder, "mascot") == []
    assert not (folder / "skills").exists()
    assert holding(folder, "Ours.") == ["README.md", "facts/acme.md", "facts/ours.md"]
    assert report.left_alone == {"facts/acme.md": "Bob did not write it"}


async def test_an_old_export_undoes_no_deletion_or_correction(office, tmp_path, capsys):
    gone, mended = [await teach(office, office.ana, text) for text in ("The mascot is a quokka.", "We bill net 45.")]
    await export(office.services.db, tmp_path / "out")
    await delete(office, gone)
    await change(office, mended, edit.edit, text="We bill net 60.", version=1)

    assert await imported(office.config, tmp_path / "out") == "0 added, 0 updated, 1 unchanged, 1 refused."
    assert capsys.readouterr().err.startswith("facts/general.md, line 3: That was deleted")
    assert await office.note_texts() == ["We bill net 60."]


async def test_an_export_edited_by_hand_updates_notes_but_takes_a_rule_out_of_force(office, tmp_path):
    await fill(office)
    await export(office.services.db, folder := tmp_path / "out")
    for page, old, new in (("rules/in-force.md", "Fridays", "Sundays"), ("facts/acme.md", "45.", "30.")):
        (folder / page).write_text((folder / page).read_text().replace(old, new), newline="\r\n")
    (folder / "lessons/new.md").write_text("- Ask before a refund.\n- The wifi password is Tr0ub4dor&3\n")
    (folder / "files/sales/Prices.csv").write_text("item\nnew\n")

    assert await imported(office.config, folder) == "1 added, 2 updated, 7 unchanged, 2 refused."
    assert await imported(office.config, folder) == "0 added, 0 updated, 10 unchanged, 2 refused."
    assert "Never quote on Sundays." in await office.note_texts("proposed")
    assert [note.category for note in await office.notes() if "refund" in note.text] == ["lesson"]


async def test_an_export_cannot_name_a_file_outside_itself(config, tmp_path, capsys):
    (tmp_path / "outside.txt").write_text("Not part of it.")
    (folder := tmp_path / "out").mkdir()
    (folder / "details.jsonl").write_text('{"path": "../outside.txt", "kind": "file"}\n')

    assert await imported(config, folder) == "0 added, 0 updated, 0 unchanged, 1 refused."
    assert "outside the export" in capsys.readouterr().err


def test_a_name_in_the_log_is_no_formula():
    entry = exports.Logged(
        id=1, at="2026-03-02T09:00:00Z", outcome="created", reason="", actor="x,=1+1;\t@A\n-2", item_id=1
    )
    assert exporting._log_line(entry, "") == "2026-03-02T09:00:00Z created by x__1_1___A__2\n"


async def test_a_remote_export_is_the_local_one_and_keeps_to_its_owners_scopes(office, tmp_path):
    await fill(office)
    token = await token_for(office, office.ana)
    await exporting.export(local(office.services.db), tmp_path / "local")
    async with remote.connect(f"{address(office)}/mcp", token=token) as bob:
        await exporting.export(bob, tmp_path / "remote")
        assert (await bob.propose(remote.Proposal(text="I use vim."))).startswith("Proposed.")
    assert tree(tmp_path / "remote") == tree(tmp_path / "local")
    assert (await office.notes("proposed"))[-1].scope == f"private:{office.ana.id}"

    guest = await token_for(office, office.gus)
    for secret, scope in (
        (token, "leads"),
        (token, f"private:{office.raj.id}"),
        (guest, "workspace"),
        (guest, "project"),
    ):
        async with remote.connect(address(office), [scope], secret) as bob:
            for read in (bob.stamp(), bob.log(None), bob.items(["note"], 0)):
                with pytest.raises(Refused, match=r"not (open to you|a channel that you)"):
                    await read
    async with remote.connect(address(office), token=token[:-1]) as bob:
        with pytest.raises(NotAllowed, match="Connect page"):
            await exporting.export(bob, tmp_path / "remote")
    assert tree(tmp_path / "remote") == tree(tmp_path / "local")


async def owned_by_scout(office):
    db, ana = office.services.db, office.ana
    scout = await hire(office, "Scout", icon="mag", learning="ask", memory_budget="8000")
    for _ in range(2):
        skill = await add_skill(office, ana, "send-quote", {"prices.md": b"5"})
        note = await teach(office, ana, "Acme pays net 45.")
        file = await files.add(db, actor(office, ana), "workspace", "terms.txt", b"Net 45.")
        if not await office.rows(Item, teammate_id=scout.id):
            for item in (skill, note, file.item, await teach(office, ana, "Zanzibar is a lead.")):
                await change(office, item, lists.give_to_teammate, teammate_id=scout.id)
    return scout


@pytest.mark.both_databases
async def test_a_teammate_and_its_own_items_come_back_as_its_own(office, other, tmp_path):
    await hire(office, "Idle")
    scout = await owned_by_scout(office)
    first, second = tmp_path / "first", tmp_path / "second"
    async with remote.connect(address(office), token=await token_for(office, office.ana)) as bob:
        await exporting.export(bob, first)

    assert await imported(other, first) == "8 added, 0 updated, 0 unchanged, 0 refused."
    for config in (other, office.config):
        assert await imported(config, first) == "0 added, 0 updated, 8 unchanged, 0 refused."
    async with open_database(other) as db, db.read() as session:
        [copy] = await teammates.everyone(session)
        assert copy.model_dump(exclude={"id"}) == scout.model_dump(exclude={"id"})
        kinds = await session.exec(select(Item.kind).filter_by(teammate_id=copy.id))
        assert sorted(kinds) == ["file", "note", "note", "skill"]
        await export(db, second)
        await sync(db, tmp_path / "project")
    assert tree(first, without=("log", ".bob")) == tree(second, without=("log", ".bob"))
    assert holding(tmp_path / "project", "Zanzibar") == []


@pytest.mark.parametrize("line", ["", "{", '{"name": "<!here>", "brief": "x"}', '{"name": "Scout", "brief": ""}'])
async def test_an_item_whose_teammate_is_lost_does_not_become_everyones(office, other, tmp_path, line):
    await change(
        office,
        await teach(office, office.ana, "Zanzibar."),
        lists.give_to_teammate,
        teammate_id=(await hire(office)).id,
    )
    await export(office.services.db, tmp_path / "out")
    (tmp_path / "out/teammates.jsonl").write_text(line)
    assert await imported(other, tmp_path / "out") == f"0 added, 0 updated, 0 unchanged, {1 + bool(line)} refused."


async def test_a_file_that_is_called_like_a_folder_is_exported_beside_it(office, tmp_path):
    for path in ("plans", "plans/2027.txt"):
        await files.add(office.services.db, OPERATOR, "workspace", path, b"Zanzibar")
    await export(office.services.db, tmp_path / "out")
    assert holding(tmp_path / "out", "Zanzibar") == ["files/(2)/plans/2027.txt", "files/plans"]


async def test_a_large_file_is_imported_and_brought_up_to_date_beside_a_running_bob(office, tmp_path, monkeypatch):
    monkeypatch.setattr("bob.memory.staging.LARGE_BYTES", 1)
    (tmp_path / "in/files").mkdir(parents=True)
    (tmp_path / "in/details.jsonl").touch()
    for text, result in (("Zanzibar", "1 added"), ("Zanzibar", "1 unchanged"), ("Timbuktu", "1 updated")):
        (tmp_path / "in/files/plan.txt").write_text(text)
        assert result in await imported(office.config, tmp_path / "in")
        [file] = await office.rows(Item, kind="file")
        assert [one.text for one in await office.rows(Passage, item_id=file.id)] == [text]
        assert [(one.item_id, one.content.decode()) for one in await office.rows(Blob)] == [(file.id, text)]
    assert file.edition and [one.text for one in await office.rows(EarlierFile)] == ["Zanzibar"]
