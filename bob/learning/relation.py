"""Whether a new statement repeats a note, conflicts with it, or is about something else.

A conflict can retire a note, and a repeat saves nothing new, so both need evidence in the words themselves.
A model's claim only lowers how much. In doubt, both notes stay.
"""

from dataclasses import dataclass

from bob.learning.findings import NearNote, Relation
from bob.learning.paraphrase import plain, says_the_same
from bob.learning.terms import Term, Voice, terms
from bob.memory import wording
from bob.memory.phrases import Phrase, compiled, fold

_TAKES_OVER = Phrase(
    "(?:took|takes?|taken|taking) over|inherited", "übernimmt|übernommen", "a repris|reprend", "asumió|asume", "assumiu"
)
_IN_CHARGE = Phrase(
    "owns?|leads?|runs?|manages?|handles?|heads?|looks? after|in charge of|responsible for|(?:owner|head) of",
    "leitet?|verantwortet?|betreut?|macht|zuständig für",
    "gère|dirige|s'occupe|responsable",
    "llev[ao]|gestion[ao]|se encarga",
    "cuid[ao]|lider[ao]|responsável",
)
_CHANGES = Phrase(
    "moved?|moves|changed?|switched|raised|lowered|increased|reduced|rescheduled|postponed|new|instead|any ?more",
    "verschoben|geändert|neuer?",
    "déplacée?|changée?|nouveau|nouvelle",
    "cambió|cambiamos|nuev[oa]",
    "mudou|mudamos|nov[oa]",
)
_NOW = Phrase(
    "now|no longer|actually|from now on|these days", "jetzt|ab sofort", "désormais|maintenant", "ahora", "agora"
)
_FORMERLY = Phrase("from|instead of|rather than|(?<=,\\s)not", "statt", "au lieu de", "en vez de", "em vez de")
_ADDS = Phrase("also|too|as well|another", "auch", "aussi", "también", "também")
# Said of several things or days at once, so a second one takes nothing from the first.
_MANY_AT_ONCE = Phrase(
    "speaks?|likes?|loves?|knows?|supports?|sells?|ships?|offers?|accepts?|works? (?:with|on)|attends?|joined|visits?"
    r"|is an?|(?:is|are|am|be|(?<=')m|(?<=')re)(?: \w+)? (?:out|off|away)|(?:days?|time) off"
    "|closed|holiday|leave|vacation",
    "spricht|mag|urlaub|geschlossen",
    "parle|aime|congé|fermé",
    "habla|vacaciones|cerrad[oa]",
    "fala|férias|fechad[oa]",
)

_ROLE = compiled(f"(?P<takeover>{_TAKES_OVER.pattern})|{_IN_CHARGE.pattern}")
_NEUTRAL = compiled(rf"(?:\b(?:was|been|got)\s)?{_CHANGES.pattern}|\b(?:uses?|will)\b")
_SAYS_CHANGE = compiled(f"{_CHANGES.pattern}|{_NOW.pattern}|{_TAKES_OVER.pattern}")
_OLD_VALUE = compiled(rf"{_FORMERLY.pattern}\s(?P<old>(?:(?!\sto\s)[^,;]){{1,40}})")
_ADDITION = compiled(_ADDS.pattern)
_SEVERAL = compiled(_MANY_AT_ONCE.pattern)
_THE_ONE = compiled(r"(?:the|our|my|\w+'s)\s[^.]{1,60}?\sis\s")
_IS_THE = compiled(r"\b(?:is|am|(?<=')m)\s(?:now\s)?(?:the|our|\w+'s)\s|^(?:the|our)\s.{1,60}\sis\s")
_PART = compiled(r"(?:,\sand|[.;])\s")
_MOST_PARTS = 5
_WE = compiled(r"\W*(?:we|wir|nous)\b")


@dataclass(frozen=True)
class _Statement:
    text: str
    voice: Voice

    def terms(self, start: int = 0, end: int | None = None) -> list[Term]:
        return [term for term in terms(_NEUTRAL.sub(" ", self.text[start:end]), self.voice) if term.kind != "glue"]

    @property
    def plain(self) -> "_Statement":
        return _Statement(plain(self.text), self.voice)

    @property
    def parts(self) -> list["_Statement"]:
        return [_Statement(part, self.voice) for part in _PART.split(self.text)[:_MOST_PARTS]]


def relate(text: str, author_name: str, note: NearNote, claim: Relation | None = None) -> Relation:
    people = (fold(author_name), fold(note.author_name))
    new = _Statement(fold(text), Voice(people[0], others=people))
    old = _Statement(fold(note.text), Voice(people[1], others=people))
    if _repeats(new.terms(), old.terms(), claim is Relation.REPEAT) or _is_reworded(new, old):
        return Relation.REPEAT
    if _ADDITION.search(new.text):
        return Relation.UNRELATED
    claimed = claim is Relation.CONFLICT
    if _conflicts(new, old, claimed) or _role_passes_on(new.plain, old.plain, claimed) or _changes_style(new, old):
        return Relation.CONFLICT
    is_doubtful = _conflicts_in_part(new, old, claimed) or (claimed and _differs_in_one_place(new, old))
    return Relation.DOUBT if is_doubtful else Relation.UNRELATED


def _same(one: Term, other: Term) -> bool:
    return one.bears_out(other) or other.bears_out(one)


def _missing(these: list[Term], others: list[Term]) -> list[Term]:
    return [term for term in these if not any(_same(term, other) for other in others)]


def _alike(new: list[Term], old: list[Term]) -> bool:
    return bool(new) and len(new) == len(old) and all(map(_same, new, old))


def _is_reworded(new: _Statement, old: _Statement) -> bool:
    return says_the_same(old.text, old.voice, new.text, new.voice)


def _repeats(new: list[Term], old: list[Term], claimed: bool) -> bool:
    if _alike(new, old):
        return True
    # The model may vouch for another word order, as long as nobody and no figure changes place.
    unmatched = [term for term in _missing(new, old) + _missing(old, new) if term.text != "by"]
    anchors = [[term.text for term in side if term.kind != "word"] for side in (new, old)]
    in_both = [[text for text in side if all(text in other for other in anchors)] for side in anchors]
    return claimed and bool(new) and not unmatched and in_both[0] == in_both[1]


def _conflicts(new: _Statement, old: _Statement, claimed: bool) -> bool:
    says_change = bool(_SAYS_CHANGE.search(new.text))
    former = _OLD_VALUE.search(new.text)
    replaced = new.terms(*former.span("old")) if former and (says_change or former[0][0] in "nir") else []
    if former and replaced:
        new = _Statement(f"{new.text[: former.start()]} {new.text[former.end() :]}", new.voice)
    new_terms, old_terms = new.terms(), old.terms()
    positive = [[term for term in side if term.kind != "negation"] for side in (new_terms, old_terms)]
    if (len(positive[0]) < len(new_terms)) != (len(positive[1]) < len(old_terms)):
        return _alike(*positive)
    if (passes := _role_passes_on(new, old, claimed)) is not None:
        return passes
    gained, lost = _missing(new_terms, old_terms), _missing(old_terms, new_terms)
    if not gained or not lost:
        return False
    if claimed and replaced and len(new_terms) == len(gained) and not _missing(replaced, lost):
        return True  # "We switched from Jira to Linear."
    if len(new_terms) == len(gained) or (_SEVERAL.search(old.text) and not (claimed and says_change)):
        return False
    if _names_the_subject(new, gained) or _names_the_subject(old, lost):
        return False
    return _fills_one_slot(gained, lost, claimed, says_change, bool(_THE_ONE.match(old.text)))


def _changes_style(new: _Statement, old: _Statement) -> bool:
    wanted, so_far = wording.answer_style(new.text), wording.answer_style(old.text)
    is_only_style = len(old.parts) == 1 and new.voice.name == old.voice.name
    return is_only_style and wanted.keys() == so_far.keys() and wanted != so_far


def _conflicts_in_part(new: _Statement, old: _Statement, claimed: bool) -> bool:
    pairs = [(one, other) for one in new.parts for other in old.parts]
    return len(pairs) > 1 and any(_conflicts(one, other, claimed) for one, other in pairs)


def _differs_in_one_place(new: _Statement, old: _Statement) -> bool:
    """In a figure, or in who holds a role. Both can be true at once, so only a model's claim makes it count."""
    new_terms, old_terms = new.plain.terms(), old.plain.terms()
    gained, lost = _missing(new_terms, old_terms), _missing(old_terms, new_terms)
    if not gained or not lost or len(new_terms) == len(gained):
        return False
    if all(term.kind == "figure" for term in gained + lost):
        return not (_names_the_subject(new.plain, gained) or _names_the_subject(old.plain, lost))
    is_one_role = _SAYS_CHANGE.search(new.text) or (_IS_THE.search(new.text) and _IS_THE.search(old.text))
    lead = new_terms[: len(gained)] == gained and old_terms[: len(lost)] == lost
    is_holder = lead and all(term.kind == "name" for term in gained + lost)
    return bool(is_one_role and is_holder and not _SEVERAL.search(old.text))


def _role_passes_on(new: _Statement, old: _Statement, claimed: bool) -> bool | None:
    """For two statements of who is in charge of what: whether one thing has two holders. Otherwise None."""
    new_role, old_role = _ROLE.search(new.text), _ROLE.search(old.text)
    if not new_role or not old_role:
        return None
    holders = new.terms(0, new_role.start()), old.terms(0, old_role.start())
    things = [
        [term for term in side.terms(role.end()) if term.kind != "date"]
        for side, role in ((new, new_role), (old, old_role))
    ]
    if _alike(*holders) and any(term.is_value for term in new.terms(new_role.end())):
        return None  # "Payroll runs on the 25th."
    is_same_role = new_role["takeover"] or old_role["takeover"] or new_role[0][:3].lower() == old_role[0][:3].lower()
    return all(holders) and not _alike(*holders) and _alike(*things) and bool(is_same_role or claimed)


def _names_the_subject(statement: _Statement, differing: list[Term]) -> bool:
    """ "Acme pays net 30" and "Room 4 seats ten" differ from their like in what they are about."""
    said = statement.terms()
    if _WE.match(statement.text):
        return False
    verb = statement.text.find(" is ")
    subject = statement.terms(0, verb) if verb > 0 else said[: 2 if len(said) > 3 and said[1].is_value else 1]
    return any(term in differing for term in subject)


def _fills_one_slot(gained: list[Term], lost: list[Term], claimed: bool, says_change: bool, is_the_one: bool) -> bool:
    """Whether what differs is one value, and not a second fact that shares some words."""
    words = [[term for term in side if not term.is_value] for side in (gained, lost)]
    has_values = [len(side) > len(rest) for side, rest in zip((gained, lost), words, strict=True)]
    if all(has_values):
        only_adds_words = not all(words) and all(term.kind == "word" for side in words for term in side)
        return not any(words) or (claimed and says_change and only_adds_words)
    if any(has_values):
        return False
    if all(term.kind == "name" for term in gained + lost):
        return claimed or is_the_one
    return claimed and (says_change or is_the_one) and max(len(gained), len(lost)) <= 2
