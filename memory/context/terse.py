"""Shortening prose by dropping words that carry nothing. Whatever may be code is left alone."""

import re

_VERBATIM = re.compile(
    r"""
      (?P<fence>`+|~{3,}).*?(?:(?<![`~])(?P=fence)(?![`~])|\Z)   # Code, closed or not.
    | "[^"]*" | “[^”]*” | (?<!\w)'[^'\n]*'                       # Quotations.
    | ^(?:[ ]{2}|\t|[$>%][ ])[^\n`~]*                            # An indented line, or a prompt.
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_SENTENCE = re.compile(r"(?:[^.!?\n]|[.!?](?!\s))+")
# A sentence with an operator or a flag in it may be a command that nobody marked as one.
_CODE_LIKE = re.compile(r"[=(){}\[\]<>|&$\\*#]|(?<!\S)--?\w")
# "a" is often a variable, and "just" and "only" change what a sentence says.
_FILLER = re.compile(
    r"""(?<!\S)(?:
        [Pp]lease[ ]note[ ]that | [Ii]t[ ]is[ ](?:important[ ]to[ ]note|worth[ ]noting)[ ]that
      | [Kk]eep[ ]in[ ]mind[ ]that | [Ii]n[ ]order(?=[ ]to[ ]) | [Tt]he | [Aa]n | [Pp]lease
      | (?:[Aa]ctually|[Bb]asically|[Ee]ssentially|[Oo]bviously),? | really | very
    )[ ]+(?=\S)""",
    re.VERBOSE,
)
_NEGATED = re.compile(r"(?:\b(?:not|no|never|cannot|nor)|n['\u2019]t)[ ]+$", re.IGNORECASE)


def compress(text: str) -> str:
    """It only ever removes words from a fixed list, in which there is no negation."""
    # Quotations are blanked out first, so that a sentence is judged whole, by its prose alone.
    prose = _VERBATIM.sub(lambda found: "\0" * len(found[0]), text)
    kept, position = [], 0
    for sentence in _SENTENCE.finditer(prose):
        if _CODE_LIKE.search(sentence[0]):
            continue
        for filler in _FILLER.finditer(prose, *sentence.span()):
            # "Not really safe" does not say "not safe".
            if not _NEGATED.search(prose[max(filler.start() - 12, 0) : filler.start()]):
                kept.append(text[position : filler.start()])
                position = filler.end()
    return "".join([*kept, text[position:]])
