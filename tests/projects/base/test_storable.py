import json

import pytest

from projects.base.storable import storable, storable_json

TEXTS = {
    "a\0b": "a\ufffdb",
    "\ud83d, \ude00": "\ufffd, \ufffd",
    "\ud83d\ud83d\ude00": "\ufffd😀",
    "😀 naïve": "😀 naïve",
    r"\ud800 \u0000": r"\ud800 \u0000",
    "\\\ud800": "\\\ufffd",
}


@pytest.mark.parametrize(("text", "stored"), TEXTS.items(), ids=ascii)
def test_only_what_no_database_holds_is_replaced(text, stored):
    assert storable({text: [text, 1]}) == {stored: [stored, 1]}
    assert json.loads(storable_json(json.dumps(text))) == stored
    assert json.loads(storable_json(json.dumps(text, ensure_ascii=False))) == stored
