"""A newcomer's first minutes: `bob demo`, in a real browser."""

import re
import shutil

import pytest
from playwright.async_api import async_playwright, expect

from bob.demo.company import SUGGESTIONS
from tests.support import process

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed.")


class Visitor:
    def __init__(self, page):
        self.page = page
        self.messages = page.get_by_role("log", name="Messages")
        self.replies = page.get_by_role("log", name="Replies")

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name, exact=True)

    async def go(self, person, place):
        chosen = self.page.get_by_role("radio", name=person)
        await chosen.click()
        await expect(chosen).to_be_checked()
        await self.button(place, self.page.get_by_role("navigation")).click()

    async def say(self, text):
        box = self.page.get_by_role("textbox", name="Message", exact=True)
        await box.fill(text)
        await box.press("Enter")


@pytest.fixture
async def visitor(start_process):
    # A real Bob's settings, which the demo must leave alone.
    real = process.environment(SLACK_BOT_TOKEN="xoxb-real", BOB_DATABASE_URL="postgresql://127.0.0.1:1/real")
    demo = await start_process("demo", "--port", "0", ready="demo is at", env=real)
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = await browser.new_page(viewport={"width": 1360, "height": 800})
        expect.set_options(timeout=20_000)
        await page.goto(re.search(r"http://\S+", demo.ready_line)[0])
        yield Visitor(page)
        await browser.close()


async def test_teach_recall_keep_private_edit_and_delete(visitor, tmp_path):
    page = visitor.page
    await visitor.go("Mei Chen", "Bob")
    await visitor.say(SUGGESTIONS[0].split("`")[1])
    await expect(visitor.messages).to_contain_text("Decided, then: we drop the font licences")
    await visitor.messages.get_by_text("Open in Slack").first.click()
    await expect(visitor.replies).to_contain_text("Renewing is 1,400 euros a year")

    await visitor.go("Ana Ruiz", "general")
    await visitor.say("@Bob remember that the offsite is in Lisbon on 12 May")
    await expect(visitor.replies).to_contain_text("Saved, for everyone in the workspace.")

    await visitor.go("Raj Patel", "general")
    await visitor.say("@Bob where is the offsite?")
    await expect(visitor.replies).to_contain_text("the offsite is in Lisbon on 12 May")
    await expect(visitor.replies).to_contain_text("Used 1 note")

    await visitor.go("Ana Ruiz", "Bob")
    await visitor.say("remember that I am interviewing at Fernway")
    await expect(visitor.messages).to_contain_text("Saved, just for you.")
    await visitor.go("Raj Patel", "Bob")
    await visitor.say("where is Ana interviewing?")
    await expect(visitor.messages).to_contain_text("I have no chat model")
    await visitor.say("/bob memory")
    listed = visitor.messages.get_by_role("article").filter(has_text="that you can see here")
    await expect(listed).to_contain_text("Lisbon")
    await expect(page.get_by_role("main")).not_to_contain_text("Fernway")

    await visitor.button("Edit", listed).first.click()
    form = page.get_by_role("dialog", name="Edit note")
    await form.get_by_role("textbox").fill("the offsite is in Porto on 12 May")
    await visitor.button("Save", form).click()
    await expect(listed).to_contain_text("Porto")
    await expect(listed).not_to_contain_text("Lisbon")

    await visitor.button("Delete", listed).first.click()
    await visitor.button("Delete", page.get_by_role("alertdialog")).click()
    await expect(visitor.messages).to_contain_text("Deleted.")
    await visitor.say("where is the offsite?")
    await expect(visitor.messages.get_by_text("I have no chat model")).to_have_count(2)
    await expect(visitor.messages).not_to_contain_text("Porto")
    assert not (tmp_path / "data").exists()

    await visitor.go("Raj Patel", "acme-project")
    await visitor.say("@Bob what are our payment terms?")
    await expect(visitor.button("Answer just for me")).to_be_visible()
    await expect(visitor.messages.get_by_text("what are our payment terms?")).to_be_in_viewport()

    await visitor.go("Raj Patel", "general")
    await visitor.say("@Bob remember that our payment terms are net 30")
    await expect(visitor.button("They disagree")).to_be_visible()

    # C11: on a phone, every channel and the clock are within reach.
    await page.set_viewport_size({"width": 375, "height": 667})
    for control in await page.get_by_role("navigation").locator("button").all():
        await expect(control).to_be_in_viewport(ratio=1)
