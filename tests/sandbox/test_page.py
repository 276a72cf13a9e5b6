import aiohttp
import pytest


@pytest.fixture
async def http(slack):
    async with aiohttp.ClientSession(slack.url) as session:
        yield session


@pytest.fixture
def words(ana, general):
    return {"person": ana.id, "channel": general.id, "text": "hi"}


@pytest.mark.parametrize(
    "headers", [{"Origin": "https://other.example"}, {"Origin": "null"}, {"Host": "other.example"}]
)
async def test_other_sites_are_refused(slack, http, words, general, headers):
    assert (await http.post("/page/say", json=words, headers=headers)).status == 403
    assert (await http.get("/page/state", headers=headers)).status == 403
    assert (await http.get("/page/changes", headers=headers)).status == 403
    assert slack.messages(general) == []


async def test_own_page_is_served_and_cannot_be_framed(slack, http, words):
    assert "frame-ancestors 'none'" in (await http.get("/")).headers["Content-Security-Policy"]
    assert (await http.post("/page/say", data=words)).status == 415
    assert (await http.post("/page/say", json=words, headers={"Origin": slack.url})).status == 200


@pytest.mark.parametrize("change", [{"text": " "}, {"channel": "C404"}, {"person": []}, {"text": "/rob"}])
async def test_bad_requests_get_a_reason(slack, http, words, general, change):
    response = await http.post("/page/say", json=words | change)
    assert (response.status, list(await response.json())) == (400, ["error"])
    assert slack.messages(general) == []


async def test_state_holds_nothing_that_the_person_cannot_see(slack, http, client, ana, raj, general):
    private = slack.add_channel("payroll", [ana], "private")
    await slack.say(ana, private, "salaries")
    await client.chat_postEphemeral(channel=general.id, user=ana.id, text="salaries")
    for channel in (private, general):
        for person, sees in [(ana, True), (raj, False)]:
            response = await http.get("/page/state", params={"person": person.id, "channel": channel.id})
            assert ("salaries" in await response.text()) == sees


async def test_only_the_author_changes_a_message(slack, http, words, raj, general):
    message = await slack.say(raj, general, "mine")
    for action in ("edit", "delete"):
        assert (await http.post(f"/page/{action}", json=words | {"ts": message.ts})).status == 400
    assert [one.text for one in slack.messages(general)] == ["mine"]
