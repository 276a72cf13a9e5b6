from bob.db.tables.teammates import EarlierText
from bob.workspace import settings
from tests.console.client import field, words
from tests.console.table import for_admins


async def earlier_guidance(office):
    await office.configure(guidance_curate="Keep clients apart.")
    await office.configure(guidance_curate="")
    return {"earlier": (await office.rows(EarlierText))[-1].id}


ROUTES = [
    for_admins("GET /settings"),
    for_admins("POST /settings", 303),
    for_admins("POST /settings/guidance", 303, given=earlier_guidance, form={"earlier": "{earlier}"}),
]


async def stored(office):
    async with office.services.db.read() as session:
        return await settings.load(session)


async def test_every_setting_is_shown_and_a_change_is_saved(office, sign_in):
    ana = await sign_in(office.ana)
    page = await ana.get("/settings")
    assert all(f'"{name}"' in page.text for name in settings.Settings.model_fields)
    form = {"learning": "ask", "listening": "chosen", "listening_channels": office.sales.id}
    assert "Saved 3 settings." in await ana.submit("/settings", seen=field(page, "seen"), **form)
    assert ((await stored(office)).learning, (await stored(office)).listening_channels) == ("ask", (office.sales.id,))

    seen = field(await ana.get("/settings"), "seen")
    await ana.submit("/settings", seen=seen, listening="off", shown="listening_channels")
    assert (await stored(office)).listening_channels == ()


async def test_replaced_guidance_comes_back_in_slack_and_in_the_console(office, sign_in):
    await office.configure(guidance_curate="Keep clients apart.")
    await office.command(office.ana, None, "settings")
    await office.submit(office.ana, {"guidance_curate": "Merge freely.", "guidance_remember": "Deadlines."})
    await office.click(office.ana, office.whisper(office.ana), "Undo the new guidance")
    assert (await stored(office)).guidance_curate == "Keep clients apart."

    ana = await sign_in(office.ana)
    assert "How to curate, replaced by Ana Ruiz" in await ana.read("/settings")
    await ana.submit("/settings/guidance", earlier=(await office.rows(EarlierText))[-1].id)
    assert (await stored(office)).guidance_curate == "Merge freely."


async def test_a_wrong_value_saves_nothing_and_keeps_what_was_typed(office, sign_in):
    ana = await sign_in(office.ana)
    form = {"usefulness_threshold": "7", "guidance_remember": "Keep client names."}
    page = await ana.submit("/settings", seen=field(await ana.get("/settings"), "seen"), **form)
    assert "Enter a number from 0 to 1" in page and "Keep client names." in page
    assert await stored(office) == settings.Settings()


async def test_a_shorter_retention_waits_for_a_confirmation_and_the_rest_is_saved(office, sign_in):  # C8
    await office.dm(office.raj, "what is the plan for the zebu?")
    await office.later(days=3)
    ana = await sign_in(office.ana)
    form = {"retention_days": "2", "monthly_token_budget": "5.000", "listening_channels": office.sales.id}
    asking = await ana.send_form("/settings", seen=field(await ana.get("/settings"), "seen"), **form)
    assert "deletes 2 stored messages, and the receipts and timelines of 1 job" in words(asking)
    assert "no effect yet" in words(asking)
    await office.settle()
    assert await stored(office) == settings.Settings(monthly_token_budget=5000, listening_channels=[office.sales.id])
    assert len(await office.stored_chats()) == 2

    confirming = {name: field(asking, name) for name in ("seen", "retention_days", "confirmed")}
    assert "Saved 1 setting." in await ana.submit("/settings", **confirming)
    await office.settle()
    assert await office.stored_chats() == []
