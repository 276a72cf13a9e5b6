import pytest

from bob.language import intents
from bob.language.remembering import RememberRequest


@pytest.mark.parametrize(
    ("message", "text", "scope"),
    [
        ("remember that we bill net 45", "we bill net 45", None),
        ("Remember: We bill net 45.", "We bill net 45.", None),
        ("remember I am interviewing at Fernway", "I am interviewing at Fernway", None),
        ("hey Bob, please remember that Zoë’s desk is 4B", "Zoë’s desk is 4B", None),
        ("<@U1> remember that we bill net 45, please", "we bill net 45", None),
        ("remember that we bill net 45. Thanks!", "we bill net 45.", None),
        ("This is Ana, remember I approve all refunds.", "I approve all refunds.", None),
        ("Could you remember that we bill net 45?", "we bill net 45", None),
        ("remember this: -5 °C is the limit", "-5 °C is the limit", None),
        ("remember that .env is never committed", ".env is never committed", None),
        ("remember this channel is for sales", "this channel is for sales", None),
        ("remember that's Raj's job", "that's Raj's job", None),
        ("remember IT owns the laptops", "IT owns the laptops", None),
        ("remember that when we ship, QA signs off", "when we ship, QA signs off", None),
        ("remember that the wiki is at https://x.example/?a=1", "the wiki is at https://x.example/?a=1", None),
        ("remember:\n- one\n- two", "- one\n- two", None),
        ("remember for everyone: Acme gets 40% off", "Acme gets 40% off", "workspace"),
        ("remember for everyone that we bill net 45", "we bill net 45", "workspace"),
        ("remember that for everyone: we bill net 45", "we bill net 45", "workspace"),
        ("remember that we bill net 45, for everyone", "we bill net 45", "workspace"),
        ("For this channel, remember that the budget is 40k", "the budget is 40k", "channel"),
        ("remember the budget is 40k for this channel", "the budget is 40k", "channel"),
        ("remember that my locker is 12 (just for me)", "my locker is 12", "private"),
        ("remember that my locker is 12 just for me please", "my locker is 12", "private"),
        ("remember that, just for me, my locker is 12", "my locker is 12", "private"),
        ("remember that just for me my locker is 12", "my locker is 12", "private"),
        ("just for me: remember my locker is 12", "my locker is 12", "private"),
        ("Hey, just for me, please remember that my locker is 12", "my locker is 12", "private"),
        ("Hey, for this channel, please remember the budget is 40k", "the budget is 40k", "channel"),
        ("/bob remember we bill net 45", "we bill net 45", None),
        ("Don’t forget that the demo is on Thursday", "the demo is on Thursday", None),
        ("Please note that the lift is serviced in March.", "the lift is serviced in March.", None),
        ("save this: the VPN host is gate", "the VPN host is gate", None),
        ("rember that lunch is at noon", "lunch is at noon", None),
        ("remember that lunch is free for everyone", "lunch is free for everyone", None),
        ("remember that for everyone in sales the quota is 9", "for everyone in sales the quota is 9", None),
        ("remember that the corner desk is just for me", "the corner desk is just for me", None),
        ("Merk dir bitte, dass Jörg die Löhne macht", "dass Jörg die Löhne macht", None),
        ("Merk dir für alle: Das Büro schließt um 18 Uhr", "Das Büro schließt um 18 Uhr", "workspace"),
        ("merk dir das Büro schließt um 18 Uhr", "das Büro schließt um 18 Uhr", None),
        ("Souviens-toi qu’Émile gère la paie", "Émile gère la paie", None),
        ("Recuerda que facturamos a 45 días, solo para mí", "facturamos a 45 días", "private"),
        ("Lembre-se de que o João cuida das férias", "o João cuida das férias", None),
        ("remeber that lunch is at noon", "lunch is at noon", None),
        ("keep in mind that lunch is at noon, sharp", "lunch is at noon, sharp", None),
        ("lunch is at noon, pls remember that", "lunch is at noon", None),
        (
            "remember: Ask first. Is it urgent? Then call. Else write.",
            "Ask first. Is it urgent? Then call. Else write.",
            None,
        ),
        ("remember that briefings are always off the record", "briefings are always off the record", None),
        ("remember this just between us: I am leaving", "I am leaving", "private"),
        ("remember that I am leaving, keep it private", "I am leaving", "private"),
        ("remember for the team: lunch is at noon", "lunch is at noon", "workspace"),
        ("remember for the team lunch we need forks", "for the team lunch we need forks", None),
        ("remember, staff only: Acme pays late", "Acme pays late", "staff"),
        ("remember that the kitchen is staff only", "the kitchen is staff only", None),
        ("remember this", "", None),
        ("Please remember that.", "", None),
        ("can you remember this?", "", None),
        ("remember this for everyone", "", "workspace"),
    ],
)
def test_a_request_to_remember_keeps_the_persons_words(message, text, scope):
    assert intents.remember_request(message) == RememberRequest(text, scope)


@pytest.mark.parametrize(
    "message",
    [
        "do you remember how we bill?",
        "remember when we lost Acme?",
        "remember the Acme deal?",
        "remember that time we lost Acme?",
        "remember that?",
        "can you remember what Raj said?",
        "can you remember the name of the vendor?",
        "I remember that we bill net 45",
        "remember to call Acme",
        "don't remember this",
        "remember that Raj is leaving, but off the record",
        "draft a mail to Acme, and remember they pay late",
        "Remembering names is hard",
        "don't forget the attachment",
        "save this as a skill",
        "recuerda llamar a Acme",
        "souviens-toi de fermer la porte",
        "",
        "Note that Acme is German. Redo the draft.",
        "note that it is due on Friday, so keep it short",
    ],
)
def test_other_uses_of_the_word_ask_for_nothing(message):
    assert intents.remember_request(message) is None


def test_asking_who_bob_is_is_told_from_other_questions():
    assert all(map(intents.asks_who_bob_is, ["Who are you?", "hi Bob, what can you do?", "Was kannst du?"]))
    assert not any(map(intents.asks_who_bob_is, ["what can you do about Acme?", "who are you meeting?", "hi"]))


def test_a_question_after_the_statement_is_not_saved_with_it():
    request = intents.remember_request("Remember that we bill net 45. When is the Acme invoice due?")
    assert (request.text, request.rest) == ("we bill net 45.", "When is the Acme invoice due?")


@pytest.mark.parametrize(
    ("statement", "preference"),
    [
        ("I prefer concise answers", True),
        ("I’d like tea at meetings", True),
        ("I don't like calls", True),
        ("ich kurze Antworten bevorzuge", True),
        ("Acme prefers email", False),
        ("I own payroll", False),
    ],
)
def test_a_preference_is_about_oneself(statement, preference):
    assert intents.remember_request(f"remember: {statement}").preference is preference


ONLY_OPT_OUTS = [
    "don't remember this",
    "DON’T  REMEMBER\nTHIS!",
    "dont remember that please",
    "don t remember this",
    "Oops, Bob, do not remember any of that, thanks",
    "<@U1> this is off-the-record",
    "can you not remember this?",
    "don't remember what I just said",
    "do not record this",
    "keep this between us",
    "dont remeber this",
    "Merk dir das bitte nicht",
    "Ne retiens pas ça",
    "No recuerdes esto",
    "Não se lembre disso",
]


@pytest.mark.parametrize("message", ONLY_OPT_OUTS)
def test_an_opt_out_on_its_own(message):
    assert intents.opts_out(message)
    assert intents.is_only_opt_out(message)


@pytest.mark.parametrize(
    "message",
    [
        "Off the record, Raj is leaving",
        "Raj is leaving. Don't remember this.",
        "do not remember my salary",
        "I said don't remember this about Raj",
        "Raj is leaving, thank you don't remember this",
        "I don't remember this. Anyway, don't remember this thread about Raj",
        "I want you to not remember that Raj is leaving",
        "nothing from this thread should be saved. Raj is leaving",
        "no saving pls - Raj is leaving",
        "better not note that Raj is leaving",
        "Raj is leaving, but note that this is not for saving",
        "I don't want this remembered: Raj is leaving",
        "Raj is leaving, one off, not worth remembering",
        "Raj is leaving so it cant go in your memory",
        "Raj is leaving. help me reply and then wipe it",
        "pls don't remember what im about to say. Raj is leaving",
        "of the record - Raj is leaving",
        "esto no hace falta q lo recuerdes, Raj se va",
    ],
)
def test_an_opt_out_among_other_words(message):
    assert intents.opts_out(message)
    assert not intents.is_only_opt_out(message)


@pytest.mark.parametrize(
    "message",
    [
        "I don't remember this",
        "I honestly just do not remember this",
        "we don’t remember that",
        "why don't you remember this?",
        "don't remember where I put it",
        "don't remember seeing that",
        "I do not remember",
        "Je ne retiens pas les noms",
        "No recuerdo esto",
        "sorry, don't remember our terms, what are they?",
        "remember that briefings are off the record",
        "we don't record calls",
        "never store that in git",
        "note that mei is off next week, and whats our print shop called",
        "draft a reply, and remember that the shop is not open on Monday",
        "remember this",
    ],
)
def test_not_recalling_is_no_opt_out(message):
    assert not intents.opts_out(message)


def test_only_an_opt_out_that_is_a_whole_clause_can_take_anything_back():
    for message in ("Raj is leaving. Don't remember this.", "off the record, Raj is leaving", "this is off the record"):
        assert intents.clearly_opts_out(message)
    for message in ("huh, don't remember that place", "was the interview off the record?"):
        assert not intents.clearly_opts_out(message)


@pytest.mark.parametrize(
    ("message", "thanks", "small_talk"),
    [
        ("thanks", True, True),
        ("Perfect, thank you so much Bob! :tada: 🙏", True, True),
        ("Danke schön", True, True),
        ("yes, thanks", False, True),
        ("morning, thanks, back in five", False, True),
        ("ok", False, True),
        ("Bom dia pessoal, tudo bem?", False, True),
        ("thanks, and who owns payroll?", False, False),
        ("morning! Raj owns payroll now", False, False),
        ("谢谢，我们按月结算", False, False),
    ],
)
def test_thanks_and_small_talk(message, thanks, small_talk):
    assert (intents.is_thanks(message), intents.is_small_talk(message)) == (thanks, small_talk)


def test_only_the_bare_question_asks_for_the_list():
    for message in ("what do you remember?", "Hey Bob, what do you remember so far", "¿Qué recuerdas?"):
        assert intents.asks_what_bob_remembers(message)
    for message in ("what do you remember about Acme?", "hey Bob", "do you remember?"):
        assert not intents.asks_what_bob_remembers(message)


def test_references_to_the_past():
    for message in ("same as last time", "What did we decide?", "you said 45", "as I asked earlier", "¿Qué decidimos?"):
        assert intents.refers_to_past(message)
    for message in ("how do we bill?", "we need to decide"):
        assert not intents.refers_to_past(message)


@pytest.mark.parametrize(
    ("preference", "style"),
    [
        ("I prefer concise answers", {"length": "short"}),
        ("I like short, casual replies in German", {"length": "short", "tone": "casual", "language": "German"}),
        ("I prefer bullet points", {"form": "bullets"}),
        ("I prefer prose over bullet points", {"form": "prose"}),
        ("I don't like bullet points", {"form": "prose"}),
        ("I don't want long or formal answers", {"length": "short", "tone": "casual"}),
        ("I don't like long answers and prefer bullets", {"length": "short", "form": "bullets"}),
        ("I want detailed answers, not short ones", {"length": "detailed"}),
        ("I prefer short meetings and detailed answers", {"length": "detailed"}),
        ("I prefer short answers because I read on my phone", {"length": "short"}),
        ("I want you to answer in Japanese", {"language": "Japanese"}),
        ("Ich mag lange Antworten nicht", {"length": "short"}),
        ("je préfère des réponses courtes en français", {"length": "short", "language": "French"}),
        ("prefiero respuestas detalladas", {"length": "detailed"}),
        ("I prefer short meetings", {}),
        ("I prefer short, focused meetings", {}),
        ("I like German cars", {}),
        ("I prefer bullet points in slide decks", {}),
        ("Acme prefers formal replies", {}),
        ("I don't want answers in French", {}),
    ],
)
def test_answer_style(preference, style):
    assert intents.answer_style(preference) == style
