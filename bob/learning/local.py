"""Picks out a person's lasting statements, word for word, when there is no chat model.

A sentence that its author plainly asserts is scored by its grammar: signs of a standing fact add to the score, and
signs of the passing moment take from it. Every find is a proposal.
"""

import asyncio
import re
from collections.abc import Sequence

from bob.learning import cues, dates
from bob.learning.checks import unfit
from bob.learning.extraction import MOST_FINDINGS
from bob.learning.findings import Criteria, Finding, Harvest, Reason, Turn
from bob.learning.quotes import stands_alone
from bob.learning.sentences import Sentence, sentences_of, stance
from bob.learning.terms import Voice, terms
from bob.memory import phrases, wording
from bob.memory.phrases import Phrase, compiled, fold

_RECURS = Phrase(
    r"(?:every|each) (?!time|one|other|moment|step)\w+|daily|weekly|monthly|quarterly|annually|yearly|by default"
    "|weekdays|(?:mon|tues|wednes|thurs|fri|satur|sun)days|per (?:seat|user|person|head|unit|mile|hour|night|quarter)"
    "|(?:per|an?) (?:minute|day|week|month|year)(?! ago)|no longer|any ?more|from now on|going forward"
    "|^(?:always|never) (?:use|send|copy|cc|include|write|put|add|ask|check|call|share|mention|attach)",
    r"immer|nie|jede[nmrs]?|täglich|wöchentlich|monatlich|(?:mon|diens|donners|frei)tags|mittwochs|pro \w+|ab sofort",
    "toujours|jamais|chaque|tous les|toutes les|par (?:jour|semaine|mois|an)|désormais",
    "siempre|nunca|cada|todos los|todas las|al (?:mes|año)|de lunes a",
    "sempre|todos os|todas as|por (?:dia|semana|mês|ano)|de segunda a",
)
_OBLIGES = Phrase(
    "always|never|every(?:one|body)|usually|must|(?:have|has) to|requires?|required|mandatory|allowed"
    "|only|unless|policy|deadline|due|sign[-\\s]?off|approval"
    "|up to|at (?:least|most)|go(?:es)? through",
    "muss|müssen|darf|dürfen|nur|frist|spätestens|gilt|gelten",
    "doit|doivent|il faut|obligatoire|seulement|au plus tard",
    "deben?|hay que|obligatori[oa]|plazo",
    "devem?|precisam de|obrigatóri[oa]|prazo",
)
_ASSIGNS = Phrase(
    "owns?|leads|manages?|handles?|approves?|covers|maintains|looks? after|reports? to|took over|in charge of|contact"
    "|responsible for|(?:head|owner|director) of|is (?:our|my)|are our|based in|stands for"
    "|means(?! a lot| so| the world| everything)|is called|name for",
    "zuständig|verantwortlich|leitet?|betreut|kümmert|übernimmt|ansprechpartner(?:in)?|ist unsere?",
    "gère|dirige|s'occupe|responsable|valide|est notre",
    "se encarga|encargad[oa]|lleva|gestiona|aprueba|es nuestr[oa]",
    "cuida|responsável|lidera|gerencia|aprova|é noss[oa]",
)
_DECIDES = Phrase(
    "decided|decision|agreed(?= [a-z])|going with|settled on|chose|switched|signed(?! up)"
    "|(?:moved|changed|renamed) to|lesson|turns out",
    "beschlossen|entschieden|vereinbart",
    "décidé|convenu|signé",
    "decidimos|acordamos|firmamos",
    "combinamos|assinamos",
)
# A verb in the simple present, or a passive, says how things are and not what is going on.
_PRESENT = Phrase(
    r"(?<!i\s)(?:we(?: don't| do not)? (?!are|were|have|had|did|just|should|can|could|will|need|\w+ed\b)\w+)|^our"
    r"|(?:is|are|gets?)(?: \w+ly| always| never| not)? (?:\w{2,}ed|sent|kept|paid|held|set|run|written|done|made|built)"
    r" (?:in|on|at|by|for|from|to|as|with|every|through|via|within|under|after|before)"
    r"|^i (?:don't |do not )?(?:work|take|use|run|lead|sit|live|speak)"
    "|(?:use|pay|bill|charge|cost|ship|run|live|stay|last|start|begin|end|open|close|renew|expire|rotate|accept|reject"
    "|allow|include|support|host|store|provide|deliver|prefer|join|belong|take"
    "|offer|sit|work)s(?= )|go(?:es)? (?:to|out|up)"
    "|^i(?:'m| am) (?:vegan|vegetarian|allergic|colou?r-?blind|part-time|remote)",
    r"wir \w+en|\w+en wir|unsere?|(?:wird|werden) (?:\S+ ){0,6}ge\w+|beginnt|endet|kostet|läuft|liegt|liegen",
    r"nous \w+ons|notre|nos|commence|coûte|ouvre|ferme|paie",
    r"\w{3,}[aei]mos|nuestr[oa]s?|empieza|cuesta|abre|cierra|paga",
    "noss[oa]s?|começa|custa|fecha|funciona|fica",
)
_GOING_ON = Phrase(
    r"(?:is|are|am|(?<=')(?:m|re|s)|keeps?|been)(?: not| still| just)? (?!going with"
    r"|\w*thing)\w{2,}ing|^\w{3,}ing (?:to|a|the|off|on|in|for)"
    r"|i'll|we'll|i've|i have|i need|i can|i can't|i'm (?!the|based|responsible|in charge|vegan|vegetarian|allergic)"
    "|right now|at the moment|today|tonight|this (?:morning|afternoon)|last night|again|already|yet|soon|later|so far"
    "|(?:minutes?|hours?) ago|in an hour|for (?:now|the (?:morning|afternoon|day))|a bit",
    "gerade|gleich|heute|wieder|später|ich bin",
    "en train de|aujourd'hui|encore|je suis|je vais",
    r"estoy|hoy|luego|otra vez|voy|\w{3,}[ae]ndo",
    "estou|hoje|de novo|vou|daqui a pouco",
)
_HAPPENED = Phrase(
    r"was|were|had|did(?:n't)?|went|came|took(?! over)|got|saw|(?:^|(?<=\bi\s)|(?<=\bwe\s)|(?<=just\s))"
    r"(?:\w{2,}[^e\W]ed|sent|hit|found|made|met|spoke|forgot|lost|drove|ran|left)",
    "war|waren|hatte",
    "était|j'ai",
    "fue|estaba",
    "foi|estava",
)
_OPINES = Phrase(
    "^thanks?|we all|proud|excited|thrilled|cool|favou?rite|great|good|bad|nice|amazing"
    "|awesome|awful|terrible|fine|happy|sad|tired|fun"
    "|funny|weird|boring|broken|down(?=\\W*$)"
    "|love|hate|feels?|looks?(?! after)|sounds?|too \\w+|ugh|yay|wow|could|should"
    "|idea|(?<!of\\s)(?:this|that|the \\w+) one",
    "toll|schön|kaputt|müde|vielleicht",
    "génial|mauvais|en panne|fatiguée?",
    "genial|roto|cansad[oa]",
    "ótimo|quebrad[oa]",
)
_QUANTITY = (
    r"[$€£]\s?\d|\d\s?(?:%|k\b|[ap]m\b|h\b)|\w@\w|https?://"
    r"|(?:\d|\b(?:two|three|four|five|six|ten))[\s-](?:euros?|dollars?|days?|weeks?|months?|years?|tage|jours|dias)"
)
# Any other verb in the simple present: "Omar signs off on …", "Branch names start with …".
_SUBJECT_AND_VERB = (
    r"^(?:(?-i:[A-Z]\w+\s){1,3}(?!(?:is|was|\w+ss)\b)(?-i:[a-z]{2,}s)\s(?:an?|the"
    r"|our|all|off|on|to|for|with|from|in|at)"
    r"|(?:\w+\s){0,2}(?!this\b)\w{3,}s\s(?:have\sto|do|go|get|need|start|ship|live|stay|come|use"
    r"|run|take|pay|cost|work|last|expire|belong|report|receive|include)"
    r"|\w+s\s(?:\w+\s){1,3}(?:ship|go|get|need|come|cost|expire))\b"
)
_NAME = r"(?<=[a-z,]\s)(?-i:[A-Z][A-Za-z]{2,})"
_WEIGHTS = [
    (compiled(pattern), weight)
    for pattern, weight in (
        (_RECURS.pattern, 2),
        (_ASSIGNS.pattern, 2),
        (_DECIDES.pattern, 3),
        (_PRESENT.pattern, 2),
        (f"^{phrases.I_PREFER.pattern}(?<!like)(?<!love)", 2),
        (_SUBJECT_AND_VERB, 2),
        (_OBLIGES.pattern, 1.5),
        (_QUANTITY, 1),
        (_NAME, 1),
        (r"\byour?\b", -1.5),
        ("!$", -0.5),
        (_GOING_ON.pattern, -2.5),
        (_HAPPENED.pattern, -2),
        (_OPINES.pattern, -2),
    )
]
_ENOUGH = 2
_LONGEST = 400
_MOST_CANDIDATES = 100
_PREFERENCE = compiled(phrases.I_PREFER.pattern)
_OPENING = compiled(
    rf"(?:[\s,:;!•*—–]|[.-]\s|\d\.\s|(?:{cues.FILLER.pattern}|anyway|well)(?=\s?[,:!]|\s[—–-]\s)"
    r"|(?:fyi|btw|hey|ok|so|and|but)\s)*+"
)


async def learn(turns: Sequence[Turn], criteria: Criteria) -> Harvest:
    return Harvest(await asyncio.to_thread(_findings, turns, criteria))


def _findings(turns: Sequence[Turn], criteria: Criteria) -> tuple[Finding, ...]:
    sentences = sentences_of(turns)
    found: dict[str, Finding] = {}
    lasting = [(index, s) for index, s in enumerate(sentences) if _is_lasting(_statement(s), s.turn)]
    for index, sentence in lasting[-_MOST_CANDIDATES:]:
        text, doubt = _statement(sentence), stance(sentences, index)
        if doubt in (None, Reason.INSTRUCTION) and not unfit(sentence.text, criteria) and len(found) < MOST_FINDINGS:
            is_preference = doubt or _PREFERENCE.match(fold(text))
            finding = Finding(
                dates.made_absolute(text, sentence.turn.day),
                sentence.turn,
                Reason.NO_MODEL,
                "preference" if is_preference else "fact",
            )
            found.setdefault(text.casefold(), finding)
    return tuple(found.values())


def _statement(sentence: Sentence) -> str:
    opening = _OPENING.match(fold(sentence.text))
    return re.sub(r"[\s,;—–-]+$", "", sentence.text[opening.end() if opening else 0 :][: _LONGEST + 1])


def _is_lasting(text: str, turn: Turn) -> bool:
    folded = fold(text)
    if len(text) >= _LONGEST or text.endswith(":") or not stands_alone(text):
        return False
    score = sum(weight for pattern, weight in _WEIGHTS if pattern.search(folded))
    # People write a date out when it is far enough away to matter for a while.
    dated = dates.mentions(text, turn.day)
    score += max((2 if mention.written[-1].isdigit() and not mention.absolute else 1 for mention in dated), default=0)
    return score >= _ENOUGH and len(terms(text, Voice(turn.name))) > 1 and not wording.is_small_talk(text)
