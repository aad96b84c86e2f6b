"""Finding rows by the words that a person has typed."""

import re

from django.db.models import Q

MAX_QUERY_CHARACTERS = 200
MAX_WORDS = 12


def words_in(query: str) -> list[str]:
    return list(dict.fromkeys(query[:MAX_QUERY_CHARACTERS].split()))[:MAX_WORDS]


def containing(query: str, *fields: str) -> Q:
    """Rows that hold every word, in any order and any case, each in one of the fields."""
    return Q(
        *(Q(*(_holds(each, word) for each in fields), _connector=Q.OR) for word in words_in(query))
    )


def contains(query: str, *texts: str) -> bool:
    """The same, for what is not in the database."""
    whole = " ".join(texts).casefold()
    return all(word.casefold() in whole for word in words_in(query))


def _holds(field: str, word: str) -> Q:
    """SQLite, and PostgreSQL in the C locale, know the two cases of ASCII letters only."""
    if all(letter.isascii() or letter.lower() == letter.upper() for letter in word):
        return Q((f"{field}__icontains", word))
    cases = (sorted({letter, letter.lower(), letter.upper()}) for letter in word)
    pattern = "".join(f"(?:{'|'.join(map(re.escape, each))})" for each in cases)
    return Q((f"{field}__regex", pattern))
