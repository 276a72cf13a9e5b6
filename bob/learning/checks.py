"""What stays out of memory even when a person did say it."""

from bob.learning import cues
from bob.learning.findings import Criteria, Reason
from bob.learning.terms import Voice, terms
from bob.memory import secrets
from bob.memory.phrases import compiled, fold

_RANKS_PEOPLE = compiled(cues.RANKS_PEOPLE.pattern)
_PERSONAL = compiled(cues.PERSONAL.pattern)
_RECORD = compiled(
    r"\b(?:invoice|order|ticket|po|shipment|rechnung|facture|factura|pedido)\s(?:no\.?\s|#)?[a-z-]{0,6}\d{3}"
)
_MOST_FIGURES = 6


def unfit(text: str, criteria: Criteria) -> Reason | None:
    folded = fold(text)
    if secrets.find_secret(text):
        return Reason.SECRET
    if _RANKS_PEOPLE.search(folded):
        return Reason.RANKS_PEOPLE
    if criteria.shared and _PERSONAL.search(folded):
        return Reason.PERSONAL
    figures = sum(term.is_value for term in terms(text, Voice()))
    # A numbered invoice with its amount, or a row of figures, goes stale here while its own system keeps it right.
    return Reason.RECORD if figures > _MOST_FIGURES or (figures > 1 and _RECORD.search(folded)) else None
