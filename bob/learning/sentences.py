"""Splits a person's typed words into sentences, and tells which of them they really assert."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from bob.learning import cues
from bob.learning.findings import Reason, Turn
from bob.learning.terms import topic_words
from bob.memory.phrases import compiled, fold

LONGEST_MESSAGE = 6000
"""Of a longer message only the start is read. Beyond this it is a document, and not something said."""
LONGEST_CONTEXT = 400
LONGEST_CONVERSATION = 40_000
"""In characters. Of a longer conversation only the end is read."""

_ABBREVIATION = "".join(
    rf"(?<!\b{re.escape(word)})" for word in ("e.g", "i.e", "mr", "ms", "mrs", "dr", "vs", "approx")
)
_BREAK = compiled(
    r"(?<!\bthat)(?<!\bif)(?<!\bwhether)\n(?!(?-i:if|when|unless|except|but|for|until)\s)"
    rf"|[。！？]++|[!?][!?.\"”)]*+(?=\s)|{_ABBREVIATION}\.(?!(?<=\b\d\.)\s(?-i:[JFMASOND][a-z]+\s\d))[.\"”)]{{0,3}}(?=\s)"
    rf"|(?:[,;]|\s[—–-])(?=\s(?:so\s|and\s)?(?:{cues.TURNS_TO_BOB.pattern}|¿))"
)
_OPENING = rf"(?:[\W_]|{cues.FILLER.pattern}|{cues.JOINS.pattern}|{cues.BUT.pattern})*+"
_LEAD_IN = compiled(_OPENING)
_ASKS = compiled(f"{cues.ASKS.pattern}|{cues.REQUESTS.pattern}")
_QUESTION = compiled(r"[?？](?!\w)|¿|[吗嗎][。\s]*+$|,\s(?:right|correct|no|oder)\W*+$")
_CHECKS_BACK = compiled(rf"\W*+{cues.CHECKS_BACK.pattern}\s?\?")
_EXCEPTS = compiled(rf"\W*+{cues.EXCEPTS.pattern}")
_INSTRUCTS = compiled(cues.INSTRUCTS.pattern)
_IMAGINES = compiled(cues.IMAGINES.pattern)
_WISHES = compiled(cues.WISHES.pattern)
_JOKES = compiled(f"{cues.JOKES.pattern}|{cues.JOKING_FACES}")
_DOUBTS = compiled(cues.DOUBTS.pattern)
_RETRACTS = compiled(rf"(?:[\W_]|{cues.CORRECTS.pattern}|{cues.JOINS.pattern})*?{cues.RETRACTS.pattern}")
_CORRECTS = compiled(rf"\W*+{cues.CORRECTS.pattern}")
_INTRODUCES_TEXT = re.compile(cues.INTRODUCES_TEXT.pattern, re.IGNORECASE | re.MULTILINE)
_SET_APART = re.compile(r'"[^"]{1,1500}"|“[^“”]{1,1500}”|„[^„“]{1,1500}“|«[^«»]{1,1500}»|(?<!\w)~[^~\n]{1,1500}~')
_LOOKS_AHEAD = 6
_LINE = 60  # The name and date that go with each message.


@dataclass(frozen=True)
class Sentence:
    turn: Turn
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.turn.message.typed[self.start : self.end]

    @property
    def gist(self) -> str:
        """Folded, and without an opening such as "hey Bob, FYI"."""
        folded = fold(self.text)
        opening = _LEAD_IN.match(folded)
        return folded[opening.end() if opening else 0 :]


def words_of(turn: Turn) -> str:
    """As much of a message as a learner reads: less where it is only context."""
    words = turn.message.text if turn.message.from_bob else turn.message.typed
    return words[: LONGEST_MESSAGE if turn.teaches else LONGEST_CONTEXT]


def readable(turns: Sequence[Turn]) -> Sequence[Turn]:
    sizes = accumulate(len(words_of(turn)) + _LINE for turn in reversed(turns))
    return turns[len(turns) - sum(size <= LONGEST_CONVERSATION for size in sizes) :]


def sentences_of(turns: Sequence[Turn]) -> list[Sentence]:
    """Every sentence that may teach, in order."""
    sentences = []
    for turn in readable(turns):
        typed = fold(turn.message.typed[:LONGEST_MESSAGE]) if turn.teaches else ""
        cuts = [0, *(found.end() for found in _BREAK.finditer(typed))]
        cuts += [len(typed)] if len(turn.message.typed) <= LONGEST_MESSAGE else []
        for start, end in pairwise(cuts):
            piece = typed[start:end]
            if piece.strip():
                sentences.append(Sentence(turn, end - len(piece.lstrip()), start + len(piece.rstrip())))
    return sentences


def stance(sentences: Sequence[Sentence], index: int) -> Reason | None:
    """Why this sentence is no plain assertion by its author, if it is none."""
    sentence = sentences[index]
    folded = fold(sentence.text)
    message = fold(sentence.turn.message.typed[:LONGEST_MESSAGE])
    author = sentence.turn.message.author_id
    later = [s for s in sentences[index + 1 : index + 1 + _LOOKS_AHEAD] if s.turn.message.author_id == author]
    so_far = [s for s in sentences[max(0, index - _LOOKS_AHEAD) : index + 1] if s.turn is sentence.turn]
    following = fold(later[0].text) if later else ""
    if _is_pasted(sentence, message):
        return Reason.PASTED
    if _WISHES.search(folded) or any(_IMAGINES.search(s.gist) for s in so_far):
        return Reason.HYPOTHETICAL
    if _QUESTION.search(folded) or _ASKS.match(sentence.gist) or _CHECKS_BACK.match(following):
        return Reason.QUESTION
    if _JOKES.search(message) or (len(following) < 30 and _JOKES.search(following)):
        return Reason.JOKE
    if _is_retracted(sentence, later):
        return Reason.RETRACTED
    if _DOUBTS.search(folded) or _is_under_a_heading(so_far):
        return Reason.UNSURE
    if _EXCEPTS.match(following):
        return Reason.GOES_FURTHER
    return Reason.INSTRUCTION if _INSTRUCTS.match(sentence.gist) else None


def _is_pasted(sentence: Sentence, message: str) -> bool:
    introduction = _INTRODUCES_TEXT.search(message)
    if introduction and introduction.start() < sentence.end:
        return True
    inside = sum(
        max(0, min(m.end(), sentence.end) - max(m.start(), sentence.start)) for m in _SET_APART.finditer(message)
    )
    return inside > 0.6 * len(sentence.text)


def _is_under_a_heading(so_far: Sequence[Sentence]) -> bool:
    """ "Options:" or "Old terms:" changes the meaning of every line below it."""
    return any(s.text.endswith(":") and topic_words(s.text) for s in so_far[:-1])


def _is_retracted(sentence: Sentence, later: Sequence[Sentence]) -> bool:
    topic = topic_words(sentence.text)
    for distance, other in enumerate(later):
        folded = fold(other.text).rstrip(".!")
        shared = len(topic & topic_words(other.text))
        if _RETRACTS.match(folded[:200]) and (distance == 0 or shared):
            return True
        is_new_figure = (
            distance == 0 and re.search(r"\d", sentence.text) and re.search(r"\d", folded) and len(folded) < 30
        )
        if _CORRECTS.match(folded) and "?" not in folded and (2 * shared >= len(topic) > 0 or is_new_figure):
            return True
    return False
