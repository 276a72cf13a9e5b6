"""The quote check: a note stands only if a person's own typed words say the same.

A note is supported when its terms are those of whole clauses that the person asserted, in the same order. That one
rule catches swapped roles, changed figures, a lost "not" and a dropped "unless", also in languages that Bob has no
word lists for. `paraphrase` adds the English rewordings that keep the meaning. Any other is only a proposal.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from bob.learning import cues, dates
from bob.learning.findings import Finding, Reason, Turn, Verdict
from bob.learning.paraphrase import says_the_same
from bob.learning.sentences import LONGEST_MESSAGE, Sentence, sentences_of, stance
from bob.learning.terms import Clause, Term, Voice, bear_out, clauses, terms
from bob.memory import secrets, wording
from bob.memory.phrases import compiled, fold

LONGEST_NOTE = 1000
"""For what Bob picks up. A person who wants more can ask him to remember it."""

_MOST_PLACES = 5
_MOST_CLAUSES = 20
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]|[^\W_\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+")
_JOIN = compiled(rf"{cues.JOINS.pattern}|;|\s[—–-]\s|[.!]\s")
_POINTS_BACK = compiled(cues.POINTS_BACK.pattern)
# Spanish and Portuguese leave out the "I": "llevo la nómina".
_FIRST_PERSON_VERB = compiled(r"(?:\w{3,}o|soy|estoy|sou|estou)\s(?:el|la|los|las|en|de|con|com|em|n[oa]|[oa]s?)\s")


def check_quote(text: str, quote: str, turns: Sequence[Turn]) -> Finding:
    """Judges a note by the quote given for it. The finding's text has its relative dates made absolute."""
    text = " ".join(text.split())
    if len(text) > LONGEST_NOTE:
        return Finding(secrets.mask(text)[:LONGEST_NOTE], None, Reason.TOO_LONG)
    sentences = sentences_of(turns)
    findings = [_judge(text, sentences, span, turns) for span in _places(quote, sentences)[-_MOST_PLACES:]]
    unsupported = Finding(text, None, Reason.UNSUPPORTED)
    finding = min(reversed(findings), key=lambda found: list(Verdict).index(found.verdict), default=unsupported)
    return replace(finding, text=secrets.mask(text), reason=Reason.SECRET) if secrets.find_secret(text) else finding


def _places(quote: str, sentences: Sequence[Sentence]) -> list[range]:
    """The runs of sentences, each within one message, that hold the quote's words."""
    wanted = _WORD.findall(fold(quote[:LONGEST_MESSAGE]).casefold())
    said = [(word, index) for index, s in enumerate(sentences) for word in _WORD.findall(fold(s.text).casefold())]
    line = f" {' '.join(word for word, _ in said)} "
    places = []
    position = counted = 0
    for match in re.finditer(re.escape(f" {' '.join(wanted)}") + "(?= )", line) if wanted else ():
        position, counted = position + line.count(" ", counted, match.start()), match.start()
        first, last = said[position][1], said[position + len(wanted) - 1][1]
        if sentences[first].turn is sentences[last].turn:
            places.append(range(first, last + 1))
    return list(dict.fromkeys(places))


def _judge(text: str, sentences: Sequence[Sentence], span: range, turns: Sequence[Turn]) -> Finding:
    turn = sentences[span[0]].turn
    voice = Voice(turn.name, turn.day, [other.name for other in turns if not other.message.from_bob])
    note = terms(text, voice)
    span = _narrowed(span, note, sentences, voice)
    said = turn.message.typed[sentences[span[0]].start : sentences[span[-1]].end]
    said_clauses = clauses(said, voice)
    readings = list(_readings(said_clauses, sentences, span[0], voice))
    is_borne_out = any(bear_out(reading, note) for reading in readings) or _is_reworded(text, said, readings, voice)
    said_dates = dates.mentions(said, turn.day)
    corrected = text if is_borne_out else _with_date_as_said(text, said_dates, turn)
    reasons = [
        Reason.SECRET if secrets.find_secret(said) else None,
        Reason.UNSUPPORTED if sum(term.kind != "glue" for term in note) < 2 or wording.is_small_talk(text) else None,
        *(stance(sentences, index) for index in span),
        Reason.UNCLEAR_DATE if corrected != text or any(mention.is_ambiguous for mention in said_dates) else None,
        None if is_borne_out else _difference(said_clauses, terms(corrected, voice)),
        Reason.QUESTION if text.endswith(("?", "？")) else None,
        None if stands_alone(text) else Reason.NOT_STANDALONE,
    ]
    worst_first = sorted(filter(None, reasons), key=lambda reason: reason.verdict is not Verdict.DROPPED)
    return Finding(dates.made_absolute(corrected, turn.day), turn, next(iter(worst_first), None))


def stands_alone(text: str) -> bool:
    folded = fold(text)
    return folded.startswith("IT ") or not _POINTS_BACK.match(folded)


def _narrowed(span: range, note: Sequence[Term], sentences: Sequence[Sentence], voice: Voice) -> range:
    """A model often quotes the whole message. The sentence that the note is about is the one to judge."""
    span = span[:_MOST_CLAUSES]
    shares = [_shared(terms(sentences[index].text, voice), note) for index in span]
    best = max(range(len(span)), key=lambda n: len(shares[n]))
    used = [n for n, share in enumerate(shares) if n == best or len(share - shares[best]) > 1]
    return span[used[0] : used[-1] + 1]


def _shared(said: Sequence[Term], note: Sequence[Term]) -> set[Term]:
    distinct = set(said)
    return {term for term in set(note) if term.kind != "glue" and any(word.bears_out(term) for word in distinct)}


def _is_reworded(text: str, said: str, readings: Sequence[list[Term]], voice: Voice) -> bool:
    """Whether it rewords all that was said, or a part that holds by itself."""
    parts = [part for part in _JOIN.split(said)[:_MOST_CLAUSES] if terms(part, voice) in readings]
    return any(says_the_same(part, voice, text, voice) for part in {said, *parts})


def _readings(said: list[Clause], sentences: Sequence[Sentence], index: int, voice: Voice) -> Iterator[list[Term]]:
    """Each run of terms that a note may consist of."""
    yield [term for clause in said for term in clause.terms]
    if not said or len(said) > _MOST_CLAUSES:
        return
    subject = list(takewhile(lambda term: term.kind == "name", said[0].terms))
    previous = sentences[index - 1]
    antecedent = _only_name(terms(previous.text, replace(voice, name=previous.turn.name)), voice) if index else []
    for first, run in _runs(said):
        yield run
        if run[0].kind == "someone":
            if meant := (_only_name(said[first - 1].terms, voice) if first else antecedent):
                yield meant + run[1:]
        elif first and run[0].kind == "word":  # "Mei leads design and runs the book club."
            yield subject + run
        elif not first and _FIRST_PERSON_VERB.match(sentences[index].gist):
            yield [voice.term, *run]


def _runs(said: list[Clause]) -> Iterator[tuple[int, list[Term]]]:
    # One word after "and" continues a list, and a "not" before it may cover what follows too.
    cuts = [
        n for n in range(1, len(said)) if said[n].is_separate and len(said[n].terms) > 1 and len(said[n - 1].terms) > 1
    ]
    for first in (0, *cuts):
        before = [term for clause in said[:first] for term in clause.terms]
        is_framed = not all(clause.is_separate for clause in said[:first])  # "At Globex, … and …"
        if is_framed or _is_negated(before) or any(term.text in ("if", "when", "unless", "was") for term in before):
            break
        for end in (cut for cut in (*cuts, len(said)) if cut > first):
            yield first, [term for clause in said[first:end] for term in clause.terms]


def _only_name(said: Sequence[Term], voice: Voice) -> list[Term]:
    """Whom a "he" or "they" after these words must mean. Nobody, if they name more than one."""
    places = [n for n, term in enumerate(said) if term.kind == "name" and term.text != voice.term.text]
    return [said[n] for n in places] if places and places[-1] - places[0] == len(places) - 1 else []


def _with_date_as_said(text: str, said: Sequence[dates.Mention], turn: Turn) -> str:
    """Puts the day that code worked out in the place of a wrong one."""
    written = dates.mentions(text, turn.day)
    if len(said) == len(written) == 1 and said[0].absolute and written[0].written not in said[0].readings:
        return dates.with_date(text, written[0], said[0].absolute)
    return text


def _is_negated(words: Sequence[Term]) -> bool:
    return any(term.kind == "negation" for term in words)


def _difference(said_clauses: Sequence[Clause], note: Sequence[Term]) -> Reason:
    said = [term for clause in said_clauses for term in clause.terms]
    shared = _shared(said, note)
    if len(shared) < 2 or 3 * len(shared) < len({term for term in note if term.kind != "glue"}):
        return Reason.UNSUPPORTED
    closest = max((clause.terms for clause in said_clauses), key=lambda clause: len(_shared(clause, note)))
    flips = not _is_negated(said) if _is_negated(note) else _is_negated(closest)
    invents_value = any(term.is_value and term not in shared for term in note)
    loses_value = any(word.is_value and not _shared([word], note) for word in said)
    return Reason.MISQUOTED if flips or (invents_value and loses_value) else Reason.GOES_FURTHER
