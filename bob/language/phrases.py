"""The one table of what people say to Bob, in each language that he reads without a model.

A cell is a regular expression. Case and accents are ignored, and a space stands for any white space.
To add a language, add its cell to each row.
"""

import re
import unicodedata
from functools import cached_property
from typing import Any, NamedTuple, cast
from weakref import WeakSet

_FOLDS = {code: unicodedata.normalize("NFD", chr(code))[0] for code in range(0xC0, 0x180)}
# A pattern that ignores case takes these for i, s and k, and then no table has the word that it matched.
_FOLDS |= {ord("ı"): "i", ord("ſ"): "s", ord("\u212a"): "K"}
_FOLDS |= dict.fromkeys(map(ord, "’‘ʼ´′＇"), "'") | dict.fromkeys(map(ord, "\u200b\u2060\ufeff"), " ")


def fold(text: str) -> str:
    """Drop accents and straighten apostrophes, keeping the length, so that a match also indexes the original."""
    return text if text.isascii() else text.translate(_FOLDS)


class Phrase(NamedTuple):
    english: str
    german: str
    french: str
    spanish: str
    portuguese: str

    @property
    def pattern(self) -> str:
        """Return a pattern that matches the phrase in any language, as whole words of folded text."""
        return words("|".join(cell for cell in self if cell))


def words(alternatives: str) -> str:
    spaced = fold(alternatives).replace(" ?", r"\s*+").replace(" ", r"\s++")
    return rf"(?<![^\W_])(?:{spaced})(?:(?<=')|(?![^\W_]))"


class LazyPattern:
    """A pattern that is compiled when it is first used. A command uses few, and all take a fifth of a second."""

    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags
        _LAZY.add(self)

    @cached_property
    def compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern, self._flags)

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, value := getattr(self.compiled, name))
        return value


_LAZY = WeakSet[LazyPattern]()


def compiled(pattern: str, flags: int = re.IGNORECASE) -> re.Pattern[str]:
    return cast("re.Pattern[str]", LazyPattern(pattern, flags))


def compile_all() -> list[re.Pattern[str]]:
    """Compile the patterns now, so that no message waits for that."""
    return [pattern.compiled for pattern in list(_LAZY)]


# Remembering. The Romance verbs also mean "remember to", so they count only before "that", "this" or a pause.

_THEN = r"(?= ?(?:$|[:,]|qu[e']|de que|ça|ceci|cela|esto|eso|isto|isso|disso|pour|juste|para|s[oó]|apenas|por favor))"
REMEMBER = Phrase(
    "remember|rember|memori[sz]e|make a note(?: of)?|save(?= this ?:)|add to your (?:memory|notes)(?= ?:)"
    r"|(?:keep|bear) in mind(?![\s\S]{0,3000}?[.!?;]\s++\w)(?= that\b| ?:|[^,]*+$)"
    r"|(?:(?:do not|don'?t) forget|take (?:a )?note|(?:note|jot) down)(?= that\b| ?:)"
    # Before a second clause or sentence, "note that" gives the background to a request.
    r"|note(?= that\b(?![\s\S]{0,3000}?(?:[.!?;,]\s|\n)))",
    "merke? dir|merken sie sich",
    rf"(?:(?:souviens|rappelle)[-\s]toi|(?:souvenez|rappelez)[-\s]vous|retiens|retenez|mémorise){_THEN}",
    f"(?:recuerd[ae]|acuérdate|memoriza){_THEN}",
    rf"(?:lembr[ae](?:[-\s][st]e)?){_THEN}",
)
THAT = Phrase("that", "dass|daß", "que|qu'", "(?:de )?que", "(?:de )?que")
THIS = Phrase(
    "(?:this|that|it|the following|the above)(?: (?:one|message|file|thread|text|too))?",
    "das|dies|folgendes",
    "ça|ceci|cela",
    "esto|eso|lo siguiente",
    "d?isto|d?isso|o seguinte",
)
NOT_A_STATEMENT = Phrase(
    "(?:not |never |always )?to|when|what|how|where|who|why|which|whether|if|me|us|anything|the time",
    "wann|was|wie|wo|wer|warum|ob",
    "quand|comment",
    "cuándo|cómo",
    "quando",
)
PLEASE = Phrase("please|pls|plz|kindly", "bitte|mal", "s'il (?:te|vous) plaît|stp|svp", "por favor|porfa", "por favor")
COULD_YOU = Phrase("(?:can|could|would|will) you|i(?: want| need|'d like| would like) you to", "", "", "", "")
LEAD_IN = Phrase(
    "bob|hey|hi|hello|yo|ok|okay|oh|so|and|also|just|now|actually|btw|fyi|by the way|one more thing|thanks"
    "|(?:good )?(?:morning|afternoon|evening)|for (?:the )?future(?: reference)?|for next time|from now on",
    "hallo|moin|und|übrigens|ach|guten morgen",
    "salut|bonjour|et|au fait",
    "hola|oye|y|por cierto",
    "olá|oi|e|aliás",
)
INTRODUCTION = Phrase("this is|it's|i am|i'm", "hier ist|ich bin", "c'est|ici|je suis", "soy", "aqui é|sou")
FOR_ME = Phrase(
    "(?:just|only) for (?:me|myself)|for (?:me|myself) only|privately"
    "|just between (?:us|you and me)|between (?:us|you and me)(?= ?[,:])"
    "|(?:and |but )?keep (?:it|this|that) (?:private|between us|to yourself)",
    "nur für mich",
    "(?:juste|seulement|rien que) pour moi",
    "s[oó]lo para mí",
    "(?:só|apenas) para mim",
)
FOR_CHANNEL = Phrase(
    "(?:just |only )?for (?:this|the) channel(?: only)?|(?:just|only) in this channel|in this channel only",
    "(?:nur )?für diesen (?:kanal|channel)",
    "(?:juste |seulement )?pour ce canal",
    "(?:solo )?para este canal",
    "(?:só |apenas )?para este canal",
)
FOR_EVERYONE = Phrase(
    "for (?:every(?:one|body)|all of us|the (?:whole |entire )?(?:workspace|company)|the (?:whole|entire) team)"
    r"|for the team(?= ?(?:[,:.!)]|$)| that\b)",
    "für alle",
    "pour (?:tout le monde|tous)",
    "para todos|para todo el mundo",
    "para todo mundo|para toda a gente",
)
FOR_STAFF = Phrase(
    r"(?:(?:for )?(?:staff|internal(?: use)?)[-\s]only|not for (?:the )?guests)(?= ?(?:[,:.!)]|$)| that\b)",
    "nur intern",
    "en interne seulement",
    "solo interno",
    "só interno",
)
# Words that tie a "for …" into the sentence around it: "the desk is just for me", "for everyone in sales".
TIES_TO_NEXT = Phrase(
    "is|are|was|were|be|not|isn't|aren't|it's|reserved|meant|booked|made|free|works?",
    "ist|sind|nicht|reserviert",
    "est|sont|pas|réservée?",
    "es|son|está|reservad[oa]",
    "é|são",
)
TIES_TO_LAST = Phrase("in|on|at|who|except|but|with|from", "im|außer", "sauf|qui", "en|menos|los", "em|no|na|os")
FIRST_PERSON = Phrase(
    "i|(?-i:^im)(?= an? )|ive|me|my|mine|myself",
    "ich|mich|mir|meine?[nmrs]?",
    "je|j'|moi|mon|ma",
    "yo|soy|estoy|tengo|mis?",
    "(?<!the\\s)(?-i:[Ee]u)|sou|estou|tenho|meus?|minhas?",
)
I_PREFER = Phrase(
    "i(?:'d| would)?(?: (?:really|always|usually|generally|much|strongly|also|do|don't|dont|do not|never)){0,3}"
    " (?:prefer|like|love|want|dislike|hate|rather)|my preference is|my preferred",
    r"ich (?:\S+ ){0,6}(?:bevorzuge|mag|möchte|lieber)",
    "je (?:ne )?(?:préfère|veux|déteste)|j'aime|je n'aime",
    "(?:yo )?(?:no )?(?:prefiero|quiero|me gustan?)",
    "(?:eu )?(?:não )?(?:prefiro|quero|gosto)",
)

# Keeping a file.

SAVE = Phrase(
    "save|store|keep|(?:hold|hang) on ?to", "speichere?", "enregistre[sz]?|garde[sz]?", "guard[ae]", "salv[ae]"
)
THE_FILE = Phrase(
    "(?:this|that|these|those|the|both|my|our)(?: (?:attached|two|three|new|updated))? "
    "(?:files?|documents?|docs?|pdfs?|csvs?|spreadsheets?|sheets?|attachments?)|the attached|these|them|both",
    "(?:diese|die) dateien?|(?:diese|die) datei|(?:dieses|das) dokument",
    "(?:ces?|les?) (?:fichiers?|documents?)",
    "(?:este|estos|el|los) (?:archivos?|documentos?)",
    "(?:estes?|esses?|os?) (?:arquivos?|ficheiros?|documentos?)",
)
FOLDER = Phrase("folder", "ordner", "dossier", "carpeta", "pasta")
INTO = Phrase("(?:in|into|to|under)(?: the)?", "im|in den", "dans le", "en la", "na")

# Opting out. An opt-out only stops things, so these are generous.

_DO_NOT = (
    r"(?:do ?n ?[o'`]? ?t|never|no need to|(?:you|u|to) not|not to|needn'?t|shouldn'?t|you didn'?t|stop)"
    r"(?: (?:ever|even|please|pls|actually|really|need to|have to|want you to|bother(?: to)?|go)){0,2}"
)
_KEEP = (
    r"(?:remember|memori[sz]|sav|stor|record|log|keep|retain|learn|not|captur|archiv|shar|repeat|quot|fil)(?:e|g?ing)?"
    "|(?:hold|hang) on ?to|(?:write|jot|note|take) down"
    "|(?:make|take|keep) (?:a |any )?(?:notes?|record)(?: of| on| about)?"
)
_THIS = (
    r"(?:(?:anything|any|all) (?:of|from) |from )?(?:this|that|it|these|anything|the (?:following|above|next bit)"
    r"|what (?:i|we)(?:'?m| am| just|'?ve| have)? (?:said|told you|wrote|say|about to (?:say|tell you)))"
    "(?: (?:one|bit|part|thread|chat|convo|conversation|message|info|stuff))?"
)
_MEMORY = r"(?:(?:your|ur|the) )?(?:long[-\s]term )?(?:memory|notes|records?|logs?|brain|database)"
OPT_OUT = Phrase(
    rf"{_DO_NOT} (?:\w+ or )?(?:{_KEEP})(?: {_THIS}(?! (?:in|on|to|as|under|for|with|at|into) (?!{_MEMORY}))"
    rf"(?: (?:anywhere|down|(?:in|to) {_MEMORY}))?|(?= ?(?:[:,.!;)—–-]|$)| my\b))"
    rf"|{_DO_NOT} (?:(?:put|add|commit) {_THIS} (?:in|into|to|on) {_MEMORY}|(?:write|jot|take) {_THIS} down"
    r"|tell any(?:one|body))"
    rf"|off[-\s]*+(?:the[-\s]*+)?(?:record|books)|(?<!\w\s)of the record|otr|(?:not|isn'?t) (?:meant )?for {_MEMORY}"
    r"|(?:not|isn'?t) (?:for|to be|something to) (?:remember|sav|stor|keep|kept|record)\w{0,4}"
    rf"|(?:keep|leave) {_THIS} (?:out of {_MEMORY}|to yourself|private|confidential|quiet)"
    rf"|(?:keep {_THIS} |(?:this|that|it) stays )?(?:just |strictly )?between (?:us|you (?:and|&|n) (?:me|i)|ourselves"
    r"|the two of us)(?! and\b)|(?:this|that|it) stays (?:here|in this \w+)|in confidence|for your (?:eyes|ears) only"
    r"|confidential(?:ly)?(?= ?[:,—–-]| but\b)|no notes(?= ?(?:[:,.!]|$)| on this| please| pls)"
    r"|(?:forget|pretend|act like) (?:that )?(?:i|you|u) (?:ever |never |didn'?t )?"
    "(?:said|say|mentioned|told you|saw|see|read|heard?)"
    "(?: (?:this|that|it|anything|so))?"
    r"|(?:then|and) (?:just )?(?:forget|wipe|erase|drop|bin) (?:about )?(?:it|this|that)"
    r"|forg[eo]t(?:ten)? (?:about )?(?:it|this|that) (?:right |straight )?(?:after\w{0,5}|once|when|again|by|as soon)"
    "|(?:going|go|in) incognito|incognito (?:for|pls|please)|burn after reading|in one ear|this never happened"
    "|(?:don'?t|do not) want (?:you to )?(?:this|that|it)? ?(?:\\w{1,20} ){0,4}(?:your|ur) (?:memory|notes)"
    "|you didn'?t hear (?:this|that|it) from me",
    r"(?:merke?|speichere?|notiere?|schreibe?|behalte?)(?: (?:dir|das|dies|es|bitte|davon|aber|hier|lieber|mal)){1,4}"
    r" (?:nichts?|nirgends|nirgendwo)(?: auf| ab)?|(?:(?:das|dies) )?nichts? (?:zu |zum )?(?:merken|(?:ab)?speichern"
    "|notieren|aufschreiben|festhalten|protokollieren)|außerhalb des protokolls|nicht (?:fürs|für das|ins) protokoll"
    "|(?:das bleibt |nur |ganz )?unter uns(?: gesagt)?|im vertrauen|(?:vertraulich|inoffiziell)(?= ?[:,])"
    "|behalte? (?:das|es) (?:bitte )?für dich|vergiss,? dass ich"
    "|vergiss (?:das|es) (?:bitte )?(?:danach|gleich|dann)|(?:danach|dann|gleich) (?:bitte |wieder ){0,2}vergessen",
    r"(?:ne |n')?(?:l[ea] |l')?(?:retiens|retenez|(?:mémorise|enregistre|note|garde|conserve|stocke|sauvegarde)z?)"
    " (?:surtout )?(?:pas|rien)(?: (?:ça|ceci|cela))?|ne (?:te souviens|vous souvenez) pas(?: de (?:ça|ceci|cela))?"
    "|(?:pas besoin d[e']|pas la peine d[e']|inutile d[e']|ne pas) ?(?:le |l')?"
    "(?:retenir|mémoriser|enregistrer|noter|garder)"
    "|hors micro|(?:ça reste )?entre nous|en off|garde (?:ça|le) pour toi|confidentiel(?= ?[:,])|oublie que j'ai"
    "|oublie(?: ça|-le) (?:juste )?(?:après|ensuite)|(?:puis|ensuite|après) oublie",
    "no (?:hace falta que )?(?:te )?(?:lo )?"
    "(?:recuerdes|acuerdes|memorices|guardes|apuntes|anotes|registres|almacenes|grabes)"
    "(?: (?:esto|eso|nada))?|extraoficial(?:mente)?|(?:que quede )?entre (?:nosotros|tú y yo)|en confianza"
    "|fuera de (?:registro|acta)|que no conste|olvida que (?:te )?(?:lo )?(?:dije|he dicho)"
    "|olvídalo (?:después|luego)|(?:luego|después) (?:olvídalo|lo olvidas)",
    "não (?:precisa (?:de )?)?(?:se )?(?:lembr|memoriz|guard|salv|grav|regist|registr|anot)(?:es?|ar?)(?: d?is[st]o)?"
    "|em off|(?:cá |fica |só )?entre (?:nós|a gente)|esque[cç][ea] que (?:eu )?(?:disse|falei)|depois esque[cç][ea]",
)
# A short clause with a refusal, a word for keeping and a pointer at the conversation is taken for an opt-out too.
REFUSAL = Phrase(
    "not|no|do ?n'?t|should ?n'?t|must ?n'?t|need ?n'?t|never|nothing|none|skip|without|out|off|avoid|exclude|stop"
    "|can'?t go|wipe|purge|flush|scrub",
    "nichts?|nix|kein(?:e[nmrs]?)?|nie|ohne|raus",
    "pas|rien|jamais|sans|hors|évite",
    "nada|nunca|sin|fuera",
    "n[aã]o|sem|fora",
)
KEEPING = Phrase(
    r"remember(?:ed|ing)?(?! (?:\w{2,20}ing|wh\w{1,3}|how|if)\b)|memor\w{1,7}|sav(?:e|ed|ing)|stor(?:e|ed|ing|age)"
    r"|record(?:s|ed|ing)?|log(?:s|ged|ging)?(?! ?(?:in|out|on)\b)|not(?:es?|ed|ing)|retain\w{0,3}|learn(?:t|ed|ing)?"
    "|kept|keeping|your (?:brain|head|knowledge|files)|what (?:you|u) know|knowledge base|pick (?:this|that|it) up",
    r"(?:ge)?merk\w{0,3}|(?:ab)?(?:ge)?speicher\w{0,3}|notier\w{0,3}|gedächtnis|notizen|protokoll|behalten",
    r"reten\w{1,3}|retiens|mémo\w{1,7}|enregistr\w{1,3}|souv\w{3,5}|garder?|noter|trace",
    r"recuerd\w{1,2}|record\w{2,5}|guard\w{1,5}|registr\w{1,5}|apunt\w{1,5}|anot\w{1,5}",
    r"lembr\w{1,4}|memória|salv\w{1,4}|grav[ae]r?",
)
THIS_TALK = Phrase(
    "(?:this|that|it|these|(?<!@)here)(?! (?:in|on|to|under|with|at|into) (?!your|ur|mem|what|the know))"
    "|worth|need|nothing|something|what i|i'?m about|your|ur|bob|pls|please",
    "das|dies(?:e[nmrs]?)?|hier|davon|bitte|dein(?:e[nm]?)?",
    "ça|ceci|cela|ce|cette|ta|tes|stp|svp",
    "est[oae]|eso|lo|tu|porfa|por favor",
    "d?is[st]o|ess[ae]|sua|pfv",
)
# In such a clause, these show that it tells of someone's habit or forgetfulness.
TELLS_OF_OTHERS = Phrase(
    "we|they|he|she|people|who|why|how|if|forget|was|were|did|didn'?t|doesn'?t|won'?t|can'?t(?! go)|cannot|wouldn'?t"
    "|that (?:the|we|i)|i(?! (?:(?:do ?n'?t|do not) )?(?:want|need|would|just|said|say|told|tell|wrote)|'d|'m about)",
    "wir|ich(?! (?:will|möchte))|vergiss|vergessen|kann|wer|warum",
    "nous|je(?! (?:ne )?(?:veux|préfère))|oublie|qui|pourquoi",
    "nosotros|me|tengo|olvides|quién|recuerdo",
    "nós|esque[cç]a|quem|lembro",
)
UNDO = Phrase(
    "(?:forget|scratch|undo|delete|remove|cancel|scrap|erase) (?:that|this|the last)(?: last)?(?: (?:one|note))?|undo"
    "|i take (?:that|it) back",
    "vergiss das(?: wieder)?|lösche? das(?: wieder)?|mach das rückgängig",
    "(?:oublie|annule|efface|supprime) ça",
    "(?:olvida|borra|deshaz) eso|olvídalo|bórralo",
    "(?:esque[cç][ea]|apag[ae]|apague|desfaz) isso",
)
# Without a model, a message with one of these that the table cannot read gets the button for it.
HINTS = {
    "remind": Phrase(
        "remind me(?! (?:what|who|how|why|where|wh(?:en|ich)))|reminder",
        "erinnere? mich",
        "rappelle-moi",
        "recuérdame",
        "lembr[ae]-me|me lembr[ae]",
    ),
    "forget": Phrase(
        "(?<!t\\s)forget|scratch that|(?:delete|remove|erase|undo)",
        "vergiss|lösche?",
        "oublie|efface|supprime",
        "olvida|borra",
        "esque[cç][ea]|apag[ae]",
    ),
    "remember": Phrase(
        r"(?<!you\s)(?<!i\s)remember(?! when)|memori[sz]e|save|note (?:that|this|down)|in mind|t forget"
        "|(?:hold|hang) on ?to|(?:jot|write) (?:th(?:is|at) |it )?down|make a note"
        "|(?:to|in) (?:your|ur) (?:memory|notes)",
        "merke? dir|speichere?|notiere?",
        "retiens|souviens-toi|note que",
        "recuerda|guarda|apunta|anota",
        "lembr[ae]|guard[ae]|anot[ae]",
    ),
}
# With one of these before it, "don't remember" describes someone and asks for nothing.
SUBJECT = Phrase(r"i|we|they|(?<!thank\s)you|people|who|some|many|others", "ich", "je|tu", "", "eu")
ADVERB = Phrase(r"\w+ly|just|still|also|even|sure|often|simply|all|both|kinda|myself", "", "", "", "")

# Talk that holds nothing to learn.

THANKS = Phrase(
    "(?:many )?thanks?(?: (?:you|u))?(?: (?:so|very) much| a (?:lot|ton|million|bunch)| again)?"
    "(?: for (?:that|this|(?:the|your) help|helping))?|thx|ty|tysm|ta|cheers|much appreciated|appreciate it",
    "danke(?: ?(?:schön|sehr|dir))?|vielen dank",
    "merci(?: beaucoup| bien)?",
    "(?:muchas |mil )?gracias",
    "(?:muito )?obrigad[oa]|valeu",
)
ACKNOWLEDGEMENT = Phrase(
    "ok|okay|k|kk|great|perfect|cool|nice|awesome|brilliant|excellent|lovely|got it|noted|understood|all ?right"
    "|(?:that|this) (?:helps|helped|works)|makes sense|sounds good|will do|oh|ah|bob|mate",
    "super|prima|alles klar|perfekt",
    "parfait|d'accord|génial",
    "vale|perfecto|genial|entendido",
    "perfeito|ótimo|beleza",
)
YES_OR_NO = Phrase("yes|yeah|yep|sure|no|nope", "ja|nein", "oui|non", "sí", "sim|não")
SMALL_TALK = Phrase(
    r"(?:good ?)?(?:morning|afternoon|evening|night|bye)|gm|hi+|hey+|hello|hiya|yo|yes|yeah|yep|no|nope|sure|lol"
    r"|(?:ha){2,}h?|wow|hm+|oops|sorry|np|no (?:problem|worries)|never ?mind|all|team|folks|everyone|there|and|you too"
    r"|brb|afk|omw|on my way|be right back|(?:i'll be |be |i'm )?back(?: (?:soon|later|now|shortly))?"
    r"|in (?:a (?:bit|sec|minute|moment|few)|\d{1,2}|two|five|ten|fifteen|twenty)(?: ?(?:m|mins?|minutes))?"
    r"|(?:one|just a) (?:sec|second|moment|minute)|see (?:you|ya)(?: (?:later|tomorrow|soon))?|talk (?:soon|later)"
    r"|how are (?:you|things)(?: doing)?(?: today)?|how's it going|what's up|happy (?:mon|fri)day"
    r"|have a (?:good|great|nice) (?:one|day|weekend|evening)",
    "hallo|moin|servus|(?:guten )?(?:morgen|tag|abend)|tschüss|bis (?:später|gleich|morgen|dann)|ja|nein|zusammen"
    "|wie geht'?s|gleich zurück|schönes wochenende",
    "salut|bonjour|bonsoir|coucou|à (?:plus|demain|bientôt|tous)|oui|non|ça va|bonne (?:journée|soirée)",
    "hola|buen[oa]s(?: (?:días|tardes|noches))?|adiós|hasta (?:luego|mañana)|sí|qué tal|a todos|ahora vuelvo",
    "olá|oi|bom dia|boa (?:tarde|noite)|tchau|até (?:logo|amanhã|já)|sim|não|tudo bem|pessoal|já volto",
)

# Asking about memory.

WHAT_DO_YOU_REMEMBER = Phrase(
    "what (?:all |else )?(?:do|did|have) (?:you|u) (?:remember(?:ed)?|learn(?:ed|t)?|saved?)(?: so far| here)?"
    "|what do you know(?: so far)?|(?:tell|show) me (?:what|everything) you remember|what(?:'s| is) in your memory"
    "|(?:(?:show|list)(?: me)?(?: all)?(?: your| my| the)?|your|my) (?:memory|memories|notes)",
    "woran erinnerst du dich|was hast du dir (?:alles )?gemerkt",
    "de quoi (?:te souviens-tu|tu te souviens)|qu'as-tu retenu|qu'est-ce que tu as retenu",
    "qué recuerdas|de qué te acuerdas",
    "(?:d?o|de) que (?:é que )?(?:você )?(?:se |te )?lembras?",
)
WHO_ARE_YOU = Phrase(
    "(?:who|what) are you|what (?:can|do) you do|how do (?:you work|i use you)",
    "wer bist du|was kannst du",
    "qui es-tu|que sais-tu faire",
    "quién eres|qué puedes hacer",
    "quem é você|o que você faz",
)
STATES = Phrase("is|are|owns?|leads?|handles?|manages?|approves?|runs?|pays?|uses?|has|have", "", "", "", "")
ASKS = Phrase(
    "wh(?:at|en|ere|ich|om?|ose|y|ether)|how|if|you|please|tell|show|find|list|check|know|wonder(?:ing)?|need"
    "|^(?:is|are|do|does|did|has|have|can|could|should|will|would)",
    "",
    "",
    "",
    "",
)
THE_PAST = Phrase(
    "(?:last|that|previous) time|earlier|previously|(?:as|like|from) before|the other day|yesterday"
    "|last (?:week|month)|(?:days?|weeks?|months?|while) ago|remind me (?:what|how|who|why|where|of)"
    "|(?:did|have|had) (?:we|i|you) (?:ever |already |just )?(?:decided?|agreed?|discuss(?:ed)?|say|said|tell|told"
    "|talk(?:ed)?|ask(?:ed)?|mention(?:ed)?|settled?|suggest(?:ed)?|land|pick|choose|conclude|write|draft)"
    "|(?:we|i|you) (?:just |already )?(?:decided|agreed|discussed|said|told|talked|spoke|asked|mentioned|suggested"
    "|wrote|drafted|gave|recommended)|(?:was|were) (?:decided|agreed|discussed|said)|as (?:discussed|agreed|usual)"
    "|(?:our|the|that) (?:last|previous) (?:chat|conversation|discussion|thread)|you (?:remember|recall)|remember when",
    "letzte[ns] mal|vorhin|neulich|gestern|letzte woche|wie besprochen"
    r"|(?:haben wir|wir haben|hast du|du hast) (?:\S+ ){0,6}(?:entschieden|beschlossen|besprochen|gesagt|vereinbart)",
    "dernière fois|tout à l'heure|plus tôt|l'autre jour|semaine dernière|comme convenu"
    "|(?:avons(?:-nous)?|on a|a-t-on|tu as|as-tu|tu m'as) (?:décidé|dit|convenu|discuté)",
    "última vez|vez pasada|el otro día|ayer|semana pasada|decidimos|acordamos|hablamos|dijiste",
    "outro dia|ontem|semana passada|mais cedo|combinamos|falamos|você disse|disseste",
)

# Answer style.

STYLES = {
    ("length", "short"): Phrase(
        "short(?:er)?|brief(?:ly|er)?|concise(?:ly)?|succinct|terse|to the point|brevity",
        "k[uü]rz(?:e|er|ere|en)?|knapp(?:e|en)?",
        "courte?s?|concise?s?|brefs?|brèves?|brièvement",
        "cort[oa]s?|breves?|concis[oa]s?|brevemente",
        "curt[oa]s?",
    ),
    ("length", "detailed"): Phrase(
        r"detail(?:ed|s)?|long(?:er)?|lengthy|thorough|in[-\s]depth|verbose|wordy",
        "ausführlich(?:e|er|ere|en)?|lange?n?|detailliert(?:e|en)?",
        "détaillée?s?|longue?s?",
        "detallad[oa]s?|larg[oa]s?",
        "detalhad[oa]s?|long[oa]s?",
    ),
    ("form", "bullets"): Phrase(
        r"bullet(?:s|ed)?(?:[-\s](?:points?|lists?))?|lists?",
        "stichpunkte?n?|aufzählung(?:en)?",
        "(?:listes? à )?puces|listes?",
        "viñetas|listas?",
        "tópicos|marcadores",
    ),
    ("form", "prose"): Phrase(
        "prose|paragraphs?|(?:full|whole|complete) sentences",
        "flie(?:ß|ss)text|ganzen? sätzen?",
        "paragraphes?",
        "prosa|párrafos?",
        "parágrafos?|texto corrido",
    ),
    ("tone", "formal"): Phrase(
        "formal(?:ly)?|professional(?:ly)?", "förmliche?n?|formelle?n?", "formel(?:le)?s?", "formales", "formais"
    ),
    ("tone", "casual"): Phrase(
        "casual(?:ly)?|informal(?:ly)?|relaxed|chatty",
        "locker(?:e|en)?",
        "décontractée?s?|informel(?:le)?s?",
        "informales",
        "informais|descontraíd[oa]s?",
    ),
}
# A language that is not here is still known by its English name.
LANGUAGE_NAMES = {
    "English": Phrase("", "englisch", "anglais", "inglés", "inglês"),
    "German": Phrase("", "deutsch", "allemand", "alemán", "alemão"),
    "French": Phrase("", "französisch", "français", "francés", "francês"),
    "Spanish": Phrase("", "spanisch", "espagnol", "español|castellano", "espanhol"),
    "Portuguese": Phrase("", "portugiesisch", "portugais", "portugués", "português"),
    "Italian": Phrase("", "italienisch", "italien", "italiano", "italiano"),
}
ANSWERS = Phrase(
    "answers?|answered|repl(?:y|ies)|respon(?:d|ses?)|explanations?|(?:talk|speak|write)(?: to| with)? me|tone|you",
    "antwort(?:e|en|est)?|ton|du",
    "réponses?|répond(?:s|es|ez|re)|tu",
    "respuestas?|respond(?:e|as?|er)|respóndeme|contesta|tono",
    "respostas?|tom|você",
)
NEGATION = Phrase(
    "not|no|never|don'?t|without|hate|dislike|avoid|stop|less|too|can't stand|rather than|instead of",
    "nicht|keine?n?|nie|ohne|weniger|zu|statt",
    "ne|n'|pas|jamais|sans|moins|trop|déteste",
    "nunca|sin|menos|demasiado|odio",
    "não|sem|odeio",
)
CONTRAST = Phrase("but|because|since|when|so that", "aber|sondern|weil", "mais|parce", "pero|sino|porque", "mas")
AND = Phrase("and|or|nor", "und|oder", "et|ou|ni", "y|o", "e")
STYLE_FILLER = Phrase(
    "i'd|i'm|i|me|my|your|it|them|things|ones?|a|an|the|to|be|is|are|as|in|of|with|over|than|that|do|would|all|more"
    "|very|much|really|always|usually|only|possible|prefer|like|love|want|rather|keep|kept|use|using|give|get|have"
    "|write|written|speak|make|should|style|form|format|language|sweet|simple|clear|direct|plain|friendly|from|lots",
    "ich|mir|mich|deine|die|einen|auf|immer|lieber|bevorzuge|mag|möchte|will|sehr|halte?|dich|als",
    "je|j'|moi|tes|les|des|un|une|en|de|que|toujours|préfère|aime|veux|plus|très|sois",
    "yo|tus|las|los|con|siempre|prefiero|quiero|gustan?|muy|sé",
    "eu|suas|os|um|em|com|sempre|prefiro|quero|gosto|muito|seja",
)
