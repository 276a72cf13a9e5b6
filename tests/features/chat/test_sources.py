import asyncio
import re

import pytest

from bob.jobs.sources import Source, Sources, settled
from tests.support.threads import link_to

INVENTED = "https://acme.slack.com/archives/C0123456/p1700000000000001"
GIVEN = "https://acme.slack.com/archives/C0123456/p1700000000000002?thread_ts=1700000000.000001"
ANA = "[Ana, 3 Jan](https://a.example/1)"


@pytest.mark.parametrize(
    ("written", "sent"),
    [
        ("Net 45 [^n1].", f"Net 45 ({ANA})."),
        ("Net 45[n1] and more [^n1, ^f2p3; ^n9]!", f"Net 45 ({ANA}) and more (a\\[1\\]\\_b.pdf, page 3)!"),
        ("- A [^f2p3]\n- B [^n1]\n- C [^f2p3][n1].", f"- A (a\\[1\\]\\_b.pdf, page 3)\n- B ({ANA})\n- C."),
        ("Net 45 [^n9]. Area [m2] is [ok].", "Net 45. Area [m2] is [ok]."),
        ("`x[^n1]` and\n```\ny[n1]\n```\nz [^n1]", f"`x[^n1]` and\n```\ny[n1]\n```\nz ({ANA})"),
        (f"See [the thread]({INVENTED}), {INVENTED}, <{INVENTED}|it>.", "See the thread,,."),
        (f"A stray ` hides nothing {INVENTED} here", "A stray ` hides nothing here"),
        ("See https://acme.slack.com/files/U1/F1/a.pdf now", "See now"),
        (f"See [it]({GIVEN}) or {GIVEN}.", f"See [it]({GIVEN}) or {GIVEN}."),
        (
            "See [docs](https://example.com/archives/2020) with <b>",
            "See [docs](https://example.com/archives/2020) with <b>",
        ),
    ],
)
def test_refs_become_links_and_what_was_streamed_always_starts_the_whole(written, sent):
    sources = Sources(by_ref={"n1": Source("Ana, 3 Jan", 1, "https://a.example/1")})
    sources.by_ref["f2p3"] = Source("a[1]_b.pdf, page 3", 2, "")
    assert sources.render(written, GIVEN.startswith) == sent
    for length in range(len(written)):
        assert sent.startswith(sources.render(settled(written[:length]), GIVEN.startswith)), written[:length]


def citing(*texts):
    def script(request):
        refs = [re.search(rf'"ref": "(\w+)"[^\n]*{text}', request.prompt)[1] for text in texts]
        return "So it is " + "".join(f"[^{ref}]" for ref in refs) + f" [^n999], see [here]({INVENTED})."

    return script


@pytest.mark.both_databases
async def test_a_reply_links_to_its_sources_and_the_receipt_tells_cited_from_given(office):
    taught = await office.say(office.ana, office.sales, "@Bob remember that we bill net 45")
    await office.ask(office.ana, office.general, "remember that we bill in euros")
    opener = await office.say(office.raj, office.general, "Globex asks about terms")
    office.model.answer = citing("net 45", "Globex asks")
    reply = await office.ask(office.mei, office.general, "how do we bill?", opener)

    links = re.findall(r"\[(\w+ \w+), [^]]+\]\((.*?)\)", reply.blocks[0]["text"])
    assert links == [("Ana Ruiz", link_to(office, taught)), ("Raj Patel", link_to(office, opener))]
    assert "n999" not in reply.visible_text and "Used 2 notes · Cited 2 sources" in reply.visible_text
    await office.click(office.mei, reply, "Receipt")
    cited, _, given = office.slack.modal(office.mei).visible_text.partition("and did not cite")
    assert "net 45" in cited and "euros" not in cited and "euros" in given and "net 45" not in given


async def test_no_link_leads_into_a_place_that_the_readers_may_not_know_of(office):
    await office.ask(office.raj, office.leads, "remember for everyone: we bill net 45")
    office.model.answer = citing("net 45")
    reply = await office.ask(office.ana, office.general, "how do we bill?")
    assert "(Raj Patel, " in reply.visible_text and "/archives/" not in str(reply.data)
    assert f"/archives/{office.leads.id}/" in str((await office.dm(office.mei, "how do we bill?")).data)

    await office.restart(public_url="https://bob.example")
    [note] = await office.notes()
    reply = await office.ask(office.ana, office.general, "how do we bill?")
    assert f"(https://bob.example/memory/notes/{note.id})" in reply.blocks[0]["text"]


async def test_a_stream_shows_links_and_never_half_a_ref(office):
    opener = await office.say(office.raj, office.general, "Friday works")
    go_on = asyncio.Event()
    office.model.answer = ["Friday [^m1]. Also [^m", go_on, f"7] {INVENTED} lunch."]
    await office.slack.say(office.ana, office.general, "@Bob which day?", opener)
    stream = await office.slack.until(lambda: next(iter(office.replies(office.general, opener)), None))
    assert stream.text.endswith(f"({link_to(office, opener)})). Also")
    go_on.set()
    await office.settle()
    assert office.replies(office.general, opener) == [stream] and "Also lunch." in stream.visible_text
