"""Whether two English statements differ only in ways that keep the meaning.

Both are rewritten into one plain form: active voice, the name first, circumstances last, one word for each set of
synonyms. Their terms must then agree in order, so roles, figures and conditions still cannot move or go missing.
"""

import re

from bob.learning import cues
from bob.learning.terms import Term, Voice, bear_out, terms
from bob.memory.phrases import compiled, fold

# A longer sentence must be kept word for word. This also bounds the patterns' backtracking.
_LONGEST = 300

_BE = "(?:is|are|am)"
_NAME = r"(?:(?-i:(?!(?:The|Our|My)\b)@?[A-Z][\w-]*(?: [A-Z][\w-]*){0,2})|i|me|we|us)"
_WEEKDAY = "(?:mon|tues|wednes|thurs|fri|satur|sun|week)day"
_HOUR = r"at \d{1,2}(?:[:.]\d\d)?(?: ?[ap]m)?(?!\S)"
_PLACE = r"(?:at|in) (?:the )?(?-i:[A-Z]\w*)(?: (?-i:[A-Z]\w*)| room| office)*"
_PARTICIPLES = {
    "owned": "own",
    "headed": "head",
    "led": "lead",
    "run": "run",
    "paid": "pay",
    "sent": "send",
    "kept": "keep",
    "set": "set",
    "done": "do",
    "made": "make",
    "built": "build",
    "written": "write",
}

_FILLER = compiled(rf"{cues.FILLER.pattern}(?![-@/.]\w)|(?<!\w):[a-z_+1]{{2,40}}:")
_NEGATION = compiled(cues.NEGATION.pattern)
# These mean something else beside another word: "approved by Raj only" is not "Raj only approves".
_FOCUS = compiled(r"\b(?:only|just|even|too|alone|either)\b")
_FRONTED = compiled(
    rf"(?P<front>(?:if|when|in|on|at|for|every|from|after|before|during) [^,]+(?=,)|every {_WEEKDAY}),? (?:then )?"
    r"(?P<rest>(?:(?!\b(?:and|but|or|so|if|when|unless|that|which|who)\b)[^,;])+)"
)
_TIMES = [
    compiled(rf" {time}(?=(?: (?:{_HOUR}|every {_WEEKDAY}|{_PLACE}))*$)") for time in (f"every {_WEEKDAY}", _HOUR)
]
_PASSIVE = compiled(
    rf"(?P<thing>.+?) (?:{_BE}|gets?) (?P<how>(?:not|never|always|usually) )?"
    rf"(?P<verb>\w{{2,}}ed|{'|'.join(_PARTICIPLES)}) by "
    rf"(?P<who>{_NAME}(?= (?:on|every|before|after|within|at \d))|.+)(?P<when>.*)"
)
_POSSESSED = compiled(
    rf"(?P<thing>.+) (?:{_BE} (?P<owner>mine|ours|{_NAME}(?='s$))(?:'s)?|belongs? to (?P<to>{_NAME}))"
)
_EQUATED = compiled(rf"(?P<one>.+?) {_BE} (?P<other>.+)")
_DESCRIPTION = compiled(rf"(?:the|our|my|{_NAME}'s) ")
_NOUN_OF = compiled(r"(?:the|our) (?P<noun>\w+(?: \w+)?) (?:of|for) (?P<whose>.+)")
_IS_NAME = compiled(_NAME)
_SYNONYMS = [
    (compiled(rf"\b(?:{others})\b"), usual)
    for others, usual in {
        rf"on ({_WEEKDAY})s|each ({_WEEKDAY})": r"every \1\2",
        rf"{_BE} (?:responsible for|in charge of)|looks? after|takes? care of": "handles",
        rf"{_BE} using": "uses",
        rf"takes? place|happens?|occurs?|{_BE} (?:held|located|scheduled)(?= (?:at|on|in|every) )": "is",
        "requires?": "needs",
        "begins?": "starts",
        r"(?:more than|greater than|above|exceeding)(?= \W?\d)": "over",
        r"(?:less than|below)(?= \W?\d)": "under",
        "(needs?|has|have|charges?|gives?) no": r"not \1",
        "any ?more": "",
    }.items()
]
# Not with a negation, as "don't have to" is not "must not".
_MUST = compiled(rf"\b(?:has|have|needs?|{_BE} required) to\b")
_COPULA = compiled(rf"\b{_BE}(?P<one_of> an?)?\b")
_OWNS, _HANDLES = Term("own"), Term("handle")


def says_the_same(said: str, said_by: Voice, note: str, note_by: Voice) -> bool:
    said_terms, note_terms = _terms(said, said_by), _terms(note, note_by)
    # Whoever owns a thing is responsible for it, but not the other way round.
    weaker = [_HANDLES if word.kind == "word" and word.bears_out(_OWNS) else word for word in said_terms]
    return bool(note_terms) and (bear_out(said_terms, note_terms) or bear_out(weaker, note_terms))


def _terms(text: str, voice: Voice) -> list[Term]:
    """Terms leave "is" and "a" out. Without them, "Mei's lead is Raj" would read as "Mei leads Raj"."""
    return terms(_COPULA.sub(lambda copula: "≈" if copula["one_of"] else "=", plain(text)), voice)


def plain(text: str) -> str:
    if len(text := fold(text)) > _LONGEST:
        return text
    may_reorder = not _FOCUS.search(text)
    text = " ".join(_FILLER.sub(" ", text).split()).strip(" ,.:;!-")
    text = re.sub(r"(?<=\w)'(?:m|re)\b", " is", text)
    for pattern, usual in _SYNONYMS:
        text = pattern.sub(usual, text).strip()
    if not _NEGATION.search(text):
        text = _MUST.sub("must", text)
    if may_reorder:
        for rewrite in (_circumstances_last, _active, _name_first):
            text = rewrite(text)
    return text


def _circumstances_last(text: str) -> str:
    if fronted := _FRONTED.fullmatch(text):
        text = f"{fronted['rest']} {fronted['front'][0].lower()}{fronted['front'][1:]}"
    # With two times, their order says which goes with which place.
    if any(len(time.findall(text)) > 1 for time in _TIMES):
        return text
    for time in _TIMES:
        if found := time.search(text):
            text = text[: found.start()] + text[found.end() :] + found[0]
    return text


def _active(text: str) -> str:
    if possessed := _POSSESSED.fullmatch(text):
        owner = possessed["owner"] or possessed["to"]
        return f"{'we' if owner.lower() == 'ours' else owner} owns {possessed['thing']}"
    if passive := _PASSIVE.fullmatch(text):
        verb = _PARTICIPLES.get(passive["verb"].lower()) or re.sub(r"([gmnpt])\1e$", r"\1", passive["verb"][:-1])
        return f"{passive['who']} {passive['how'] or ''}{verb} {passive['thing']}{passive['when']}"
    return text


def _name_first(text: str) -> str:
    """ "The manager of Mei is Raj" becomes "Raj is Mei manager"."""
    if not (equated := _EQUATED.fullmatch(text)):
        return text
    one, other = equated["one"], equated["other"]
    if _DESCRIPTION.match(one) and _IS_NAME.fullmatch(other):
        one, other = other, one
    if (role := _NOUN_OF.fullmatch(other)) and role["noun"].lower() == "owner":
        return f"{one} owns {role['whose']}"
    return " is ".join(
        f"{noun['whose']} {noun['noun']}" if (noun := _NOUN_OF.fullmatch(side)) else side for side in (one, other)
    )
