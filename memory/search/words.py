"""Turning any text into plain words to look for."""

import re
from functools import reduce
from operator import or_

from django.db.models import Q

MAX_WORDS = 64
MAX_WORD_LENGTH = 60

# PostgreSQL drops such words by itself and SQLite does not, so neither is given them.
_FILLER = """
    a about above after again against all also am an and any are as at be because been before being
    below between both but by can could did do does doing don down during each few for from further
    had has have having he her here him his how i if in into is it its itself just me more most must
    my no nor not now of off on once only or other our out over own please s same she should so some
    such t than that the their them then there these they this those through to too under until up
    very was we were what when where which while who whom why will with would you your
"""
_STOP_WORDS = frozenset(_FILLER.split())


def words_of(text: str) -> list[str]:
    """The first distinct words that mean something."""
    words = dict.fromkeys(re.findall(r"[^\W_]+", text.lower()))
    return [w for w in words if w not in _STOP_WORDS and len(w) <= MAX_WORD_LENGTH][:MAX_WORDS]


def mentioning(text: str, *fields: str) -> Q:
    """Rows that hold each piece of the text, as typed, in one of the fields."""
    pieces = text.split()[:MAX_WORDS]
    return Q(*(reduce(or_, (Q((f"{f}__icontains", p[:200])) for f in fields)) for p in pieces))
