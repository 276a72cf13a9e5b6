"""An "always …" or "never …" that someone tells Bob becomes a proposed preference, whatever a model made of it."""

from collections.abc import Sequence
from dataclasses import replace

from bob.learning.checks import unfit
from bob.learning.findings import Criteria, Finding, Harvest, Reason, Turn, Verdict
from bob.learning.sentences import sentences_of, stance
from bob.learning.terms import topic_words
from bob.memory.phrases import Phrase, compiled, fold

MOST_CORRECTIONS = 5
_LONGEST = 400

_LEAD_IN = Phrase(
    "no|nope|please|and|but|also|ok|okay|bob|next time|from now on|in (?:the )?future|going forward"
    "|you (?:should|must)",
    "nein|bitte|ab jetzt|künftig",
    "non|désormais|à l'avenir",
    "por favor|a partir de ahora",
    "não|a partir de agora",
)
_STANDING = Phrase(
    r"(?:always|never|(?:don't|do not) ever)(?! ?(?:mind|again|been|had|heard|seen|thought|knew|was|did|got|happy|glad"
    r"|good|great|nice|a|an|the|too|so|\w{2,}[^e\W]ed|\w{3,}ing)\b)",
    "immer(?! (?:noch|wieder))|nie|niemals",
    r"toujours(?! pas)|ne \w+ jamais",
    "siempre|nunca",
    "sempre",
)
_CORRECTION = compiled(rf"(?:[\W_]|{_LEAD_IN.pattern})*+(?P<order>{_STANDING.pattern})(?=\s++\S++\s++\S)")


def added_to(harvest: Harvest, turns: Sequence[Turn], criteria: Criteria) -> Harvest:
    findings, sentences = list(harvest.findings), sentences_of(turns)
    orders = [(n, found) for n, sentence in enumerate(sentences) if (found := _CORRECTION.match(fold(sentence.text)))]
    for index, order in orders[-MOST_CORRECTIONS:]:
        sentence = sentences[index]
        text = sentence.text[order.start("order") :]
        doubt = stance(sentences, index)
        # "Please never …" reads as a request, and is one.
        is_meant = doubt in (None, Reason.INSTRUCTION) or (doubt is Reason.QUESTION and "?" not in text)
        if not is_meant or len(text) > _LONGEST or unfit(text, criteria):
            continue
        others = [one for one in findings if not (one.turn is sentence.turn and _is_about(one, text))]
        same = next((one for one in findings if one not in others and one.verdict is not Verdict.DROPPED), None)
        finding = same or Finding(text[0].upper() + text[1:], sentence.turn)
        findings = [*others, replace(finding, reason=Reason.INSTRUCTION, category="preference")]
    return replace(harvest, findings=tuple(findings))


def _is_about(finding: Finding, order: str) -> bool:
    topic = topic_words(order)
    return finding.text == order or 2 * len(topic & topic_words(finding.text)) > len(topic)
