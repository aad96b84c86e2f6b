import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.context.terse import compress

NEGATIONS = ["not", "no", "never", "Never", "don't", "cannot", "without", "nor", "none", "unless"]
PROSE = ["the", "The", "an", "very", "really", "please", "in order to", "use", "it.", "so,", "\n"]
EXACT = [
    "`run the thing`",
    "``a ` the b``",
    "\n```sh\necho the very end\n```\n",
    "\n~~~\nthe an x\n~~~\n",
    "\n    print the value\n",
    "\n$ grep the notes\n",
    "\ngit commit -m the fix\n",
    '"the very name"',
    "src/the/an.py",
    "https://example.com/the?an=very",
    "the_value",
    "really.please",
    "an-id",
    "THE",
    "a",
]


@given(st.lists(st.sampled_from([*NEGATIONS, *PROSE * 3, *EXACT]), max_size=30))
def test_code_paths_and_negations_survive_in_their_order(pieces):
    text = " ".join(pieces)
    kept = [re.escape(piece.strip("\n")) for piece in pieces if piece not in PROSE]

    short = compress(text)

    assert re.search(".*?".join(kept), short, re.DOTALL)
    assert len(short) <= len(text)
    negations = [[word for word in each.split() if word in NEGATIONS] for each in (text, short)]
    assert negations[0] == negations[1]


@pytest.mark.parametrize(
    ("text", "short"),
    [
        ("Run the linter in order to find an error in a.py.", "Run linter to find error in a.py."),
        (
            "It is not really safe. It isn't very fast.",
            "It is not really safe. It isn't very fast.",
        ),
        ("Basically, the tests don't need the network.", "tests don't need network."),
    ],
)
def test_prose_gets_shorter_and_keeps_its_sense(text, short):
    assert compress(text) == short
