"""Made-up notes, and a question for each."""

import random
from itertools import product

_SYLLABLES = ["bar", "cor", "del", "fen", "gal", "hol", "jun", "kel", "lum", "mar", "nor", "pel", "quin", "ros", "sol"]
_SYLLABLES += ["tam", "ul", "vex", "wil", "yar", "zen", "ash", "bri", "cal", "dor", "eld", "fal", "gri", "hal", "ix"]
_PEOPLE = ["Ana Ruiz", "Raj Patel", "Mei Chen", "Tom Weber", "Lea Martin", "Ivan Petrov", "Sara Costa", "Omar Haddad"]
_FACTS = [
    ("{client} is billed net {number}, in euros.", "what are the payment terms for {client}?"),
    ("{person} owns the {client} account.", "who looks after {client}?"),
    ("The {client} contract renews in month {month} each year.", "when does the {client} contract renew?"),
    ("The budget for the {client} project is {number}k.", "how much can we spend on {client}?"),
    ("{client} wants its weekly report on day {month} of the month.", "when do we send {client} their report?"),
]


def facts(count):
    """Pairs of a note and a question that it answers."""
    chance = random.Random(0)
    names = ["".join(parts).title() for parts in product(_SYLLABLES, repeat=3)]
    chance.shuffle(names)
    for number in range(count):
        values = {
            "client": names[number // len(_FACTS)],
            "person": chance.choice(_PEOPLE),
            "number": chance.randrange(10, 99),
            "month": chance.randrange(1, 13),
        }
        yield tuple(text.format(**values) for text in _FACTS[number % len(_FACTS)])
