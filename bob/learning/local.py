"""Picks out a person's lasting statements, word for word, when there is no chat model."""

import asyncio
import re
from collections.abc import Iterator, Sequence

from bob.language import date_mentions, intents, remembering, secrets
from bob.language.phrases import I_PREFER, Phrase, compiled, fold
from bob.learning import lines
from bob.learning.findings import MOST_FINDINGS, ChatTurn, Criteria, Evidence, Finding, Findings, Reason

OPENS = Phrase(
    r"(?:(?:hey|hi|hello|ok|okay|thanks|no)(?: bob)?|bob|anyway|well|actually|morning|update)(?= ?[,:!])"
    "|fyi|btw|by the way|heads up|hey|ok|so|and|but|also|please|from now on",
    "übrigens|zur info",
    "au fait|pour info",
    "por cierto",
    "aliás",
)
TURNS_TO_BOB = Phrase("(?:so )?(?:can|could|would) (?:you|u)|please|pls", "kannst du", "peux-tu", "puedes", "você pode")
ORDERS = Phrase(r"(?:always|never)(?! (?:mind|again|been|had|heard|seen|\w+ed)\b)(?= \S+ \S)", "", "", "", "")
ASKS_OR_POINTS_BACK = Phrase(
    "wh(?:o|y|ich|at)|how|is|are|does|did|should|could|would|can|do (?:we|i|you)|summari[sz]e|translate|explain|tell"
    "|remind|give|draft|write|send|help|make|let'?s|he|she|they|it|(?:this|that)(?='s| is| was)",
    "wer|wie|warum|wann|kannst|schreibe?|er|sie",
    "qui|comment|pourquoi|écris|rédige|ils?|elles?",
    "quién|cuál|puedes|escribe|redacta|ella",
    "quem|qual|escrev[ae]|eles?|elas?",
)
NOT_MEANT = Phrase(
    r"what if|suppose|imagine|hypothetical\w*|pretend|let'?s say|role-?play|i wish|lol|jk|(?:ha){2,}|kidding|maybe"
    "|apparently|rumou?r|i heard|scratch that|(?:wrote|says|said|from|subject)(?= ?:)|dear",
    "angenommen|stell dir vor|vielleicht|angeblich",
    "imaginons|supposons|peut-être|mdr",
    "imagina|supongamos|quizás?",
    "suponha|talvez",
)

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
    r"wir \w+en|\w{1,30}en wir|unsere?|(?:wird|werden) (?:\S+ ){0,6}ge\w+|beginnt|endet|kostet|läuft|liegt|liegen",
    r"nous \w+ons|notre|nos|commence|coûte|ouvre|ferme|paie",
    r"\w{3,30}[aei]mos|nuestr[oa]s?|empieza|cuesta|abre|cierra|paga",
    "noss[oa]s?|começa|custa|fecha|funciona|fica",
)
_GOING_ON = Phrase(
    r"(?:is|are|am|(?<=')(?:m|re|s)|keeps?|been)(?: not| still| just)? (?!going with"
    r"|\w{0,30}thing)\w{2,30}ing|^\w{3,}ing (?:to|a|the|off|on|in|for)"
    r"|i'll|we'll|i've|i have|i need|i can|i can't|i'm (?!the|based|responsible|in charge|vegan|vegetarian|allergic)"
    "|right now|at the moment|today|tonight|this (?:morning|afternoon)|last night|again|already|yet|soon|later|so far"
    "|(?:minutes?|hours?) ago|in an hour|for (?:now|the (?:morning|afternoon|day))|a bit",
    "gerade|gleich|heute|wieder|später|ich bin",
    "en train de|aujourd'hui|encore|je suis|je vais",
    r"estoy|hoy|luego|otra vez|voy|\w{3,30}[ae]ndo",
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
    r"|(?:\w+\s){0,2}(?!this\b)\w{3,30}s\s(?:have\sto|do|go|get|need|start|ship|live|stay|come|use"
    r"|run|take|pay|cost|work|last|expire|belong|report|receive|include)"
    r"|\w{1,30}s\s(?:\w+\s){1,3}(?:ship|go|get|need|come|cost|expire))\b"
)
_NAME = r"(?<=[a-z,]\s)(?-i:[A-Z][A-Za-z]{2,})"
WEIGHTS = (
    (_RECURS.pattern, 2),
    (_ASSIGNS.pattern, 2),
    (_DECIDES.pattern, 3),
    (_PRESENT.pattern, 2),
    (f"^{I_PREFER.pattern}(?<!like)(?<!love)", 2),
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

RANKS_PEOPLE = Phrase(
    r"(?:best|worst|weakest|strongest|laziest|slowest|smartest|top|bottom|poor|low|high) (?:\w+ )?(?:performer|engineer"
    r"|developer|designer|employee|rep|hire|candidate|person|manager|intern|analyst|seller)s?|underperform\w*"
    r"|(?:is|are) (?:\w+ )?(?:lazy|incompetent|stupid|an idiot|smarter|lazier)"
    r"|performance (?:rating|score) (?:is|was|of)"
    r"|(?:better|worse) (?:\w+ )?(?:engineer|developer|designer|manager|rep) than"
    r"|(?:is an?|rated|scored|(?:rate|give) \w+(?: an?)?) \d+(?:\.\d)?(?: ?/ ?| out of )(?:5|10)",
    "(?:schlechteste|schwächste|beste)r? (?:mitarbeiter|entwickler)(?:in)?|ist (?:faul|unfähig)",
    "(?:pire|meilleure?) (?:employée?|développeur)|est (?:nul|incompétent)e?",
    "(?:peor|mejor) (?:emplead[oa]|vendedora?)|es incompetente",
    "(?:pior|melhor) (?:funcionári[oa]|vendedora?)",
)
PERSONAL = Phrase(
    r"(?:is|am|i'm) (?:\w+ )?(?:pregnant|gay|lesbian|bisexual|trans|muslim|jewish|catholic|hindu|diabetic|depressed"
    r"|autistic|bipolar|in (?:therapy|rehab|debt|hospital)|dating"
    r"|interviewing (?:at|with))|diagnosed|chemo\w*|miscarriage"
    r"|ivf|divorc\w+|an affair|(?:has|have|had) (?:\w+ )?(?:cancer|depression"
    r"|adhd|diabetes|hiv|anxiety|epilepsy|surgery)"
    r"|(?:(?<='s\s)|(?:my|his|her) )(?:salary|home address|wife|husband|girlfriend|boyfriend|medication|therapist)"
    r"|earns [$€£]?\d\w*|lives? at \d+|(?:social security|passport) number|date of birth|was born on|votes? for the",
    "schwanger|scheidung|krebs|depressionen|privatadresse|(?:sein|ihr|mein) gehalt",
    "est enceinte|un cancer|(?:son|mon) salaire",
    "embarazada|divorcio|tiene cáncer|(?:su|mi) (?:sueldo|salario)",
    "grávida|tem câncer|(?:seu|meu) salário",
)


_ENOUGH = 2
_LONGEST = 400
_BREAK = compiled(rf"\n|(?<![.!?])[.!?]++(?=\s|$)|[。！？]|[,;](?=\s{TURNS_TO_BOB.pattern})")
_OPENING = compiled(rf"(?:[\s,:;!•*—–]|-\s|{OPENS.pattern})*+")
_ORDER = compiled(ORDERS.pattern)
_NOT_A_STATEMENT = compiled(ASKS_OR_POINTS_BACK.pattern)
_NOT_MEANT = compiled(NOT_MEANT.pattern)
_RANKS_PEOPLE, _PERSONAL = compiled(RANKS_PEOPLE.pattern), compiled(PERSONAL.pattern)
_WEIGHTS = [(compiled(pattern), weight) for pattern, weight in WEIGHTS]


async def learn(turns: Sequence[ChatTurn], criteria: Criteria) -> Findings:
    return Findings(await asyncio.to_thread(_findings, turns, criteria))


def _findings(turns: Sequence[ChatTurn], criteria: Criteria) -> tuple[Finding, ...]:
    found: dict[str, Finding] = {}
    for turn in (one for one in lines.within_limit(turns) if one.teaches):
        said = lines.words_of(turn)
        for text in () if _NOT_MEANT.search(fold(said)) or secrets.find_secret(said) else _statements(said):
            is_order = bool(_ORDER.match(fold(text)))
            if len(found) < MOST_FINDINGS and _is_fit(text, criteria) and (is_order or _is_lasting(text, turn)):
                finding = Finding(
                    date_mentions.made_absolute(text, turn.day),
                    (Evidence(turn, text),),
                    Reason.NO_MODEL,
                    "preference" if is_order or remembering.is_preference(text) else "fact",
                )
                found.setdefault(text.casefold(), finding)
    return tuple(found.values())


def _statements(said: str) -> Iterator[str]:
    folded, start = fold(said), 0
    for end in [*(found.end() for found in _BREAK.finditer(folded)), len(said)]:
        opening = _OPENING.match(folded, start, end)
        text, start = said[opening.end() if opening else start : end].rstrip(" \n,;—–-"), end
        if 0 < len(text) < _LONGEST and not (re.search("[?？¿]|:$", text) or _NOT_A_STATEMENT.match(fold(text))):
            yield text


def _is_fit(text: str, criteria: Criteria) -> bool:
    return not (_RANKS_PEOPLE.search(fold(text)) or (criteria.shared and _PERSONAL.search(fold(text))))


def _is_lasting(text: str, turn: ChatTurn) -> bool:
    score = sum(weight for pattern, weight in _WEIGHTS if pattern.search(fold(text)))
    # People write a date out when it is far enough away to matter for a while.
    dated = date_mentions.find(text, turn.day)
    score += max((2 if mention.written[-1].isdigit() and not mention.absolute else 1 for mention in dated), default=0)
    return score >= _ENOUGH and " " in text and not intents.is_small_talk(text)
