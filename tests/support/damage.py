"""Sound files, damaged at random. FUZZ_EXAMPLES and FUZZ_SEED make the tests look further."""

import os
import re

import hypothesis
from hypothesis import strategies as st

VALUES = [
    *["", "~", "true", "no", "0", "-1", "1.5", "1e999", ".nan", "0x10", "1_0", "9" * 5000, "²"],
    *["٣", "25:61", "2026-02-30", "[]", "{}", "[[]]", "[{}]", "[a, a]", "{a: b}", "{[a]: b}"],
    *["&a x", "&a [x]", "&a {id: x}", "*a", "{<<: *a}", "!x y", "!!binary x", "!%ff x", "|", ">-"],
    *['"\\0"', '"\\ud800"', '"\\u0000"', '"\\U00110000"', '"\\x85"', '" "', '"a\\nb"', "null"],
    *['"\\UFFFFFFFF"', "1e400", "inf", "NaN", "1" * 30],
    *["../x", "/", ".", "**", "[a-", "(", "(a*)*b", "{{ x }}", '"{{ x }}"', '"{{"', '"{{ a.b }}"'],
    *["x" * 300, "[" * 400, "İß😀", '"* * * * *"', '"0 0 30 2 *"', '"*/0 * * * *"', "http://["],
]
MARKS = [
    *"\n\r\t \0\x1b\x85\xa0\u2028\ufeff\u202e:,-#&*!|>?%@`'\"\\[]{}",
    *["\r\n", ": ", "- ", " #", "\n---\n", "\n...\n", "\n%YAML 9.9\n", "/*", "//", "<<: "],
]
_PAIR = re.compile(r"""([\w-]+)"?: ("[^"\n]*"|\[[^\]\n]*\]|[^,}\n]*)""")


def fuzzed(examples):
    """Call the test ``examples`` times with a seeded ``random``, the same ones in every run."""
    settings = hypothesis.settings(
        max_examples=int(os.environ.get("FUZZ_EXAMPLES", examples)),
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    seed = hypothesis.seed(int(os.environ.get("FUZZ_SEED", "1")))
    given = hypothesis.given(random=st.randoms(use_true_random=True))
    return lambda test: seed(settings(given(test)))


def damaged(random, samples, keys=()):
    """One sample, with up to three slips. Most leave it well formed, and so reach the rules."""
    text = random.choice(samples)
    for _ in range(random.choice([1, 1, 2, 3])):
        slip = random.choice([_value, _value, _value, _key, _new_key, _line, _characters])
        text = slip(random, text, _PAIR.findall(random.choice(samples)), keys)
    text = random.choice(["", "\ufeff"]) + text.replace("\n", random.choice(["\n", "\r\n"]))
    hypothesis.note(f"The text: {text!r}")
    return text


def _value(random, text, pairs, keys):
    return _replace(random, text, 2, random.choice([*VALUES, *(value for _, value in pairs)]))


def _key(random, text, pairs, keys):
    return _replace(random, text, 1, random.choice([*keys, *(key for key, _ in pairs), "<<"]))


def _replace(random, text, group, new):
    spans = [found.span(group) for found in _PAIR.finditer(text)]
    start, end = random.choice(spans or [(0, 0)])
    return text[:start] + new + text[end:]


def _new_key(random, text, pairs, keys):
    lines = text.split("\n")
    at = random.randrange(len(lines))
    margin = " " * len(re.match(r"[ -]*", lines[at])[0])
    key, value = random.choice(pairs or [("a", "b")])
    if keys and random.random() < 0.7:
        key, value = random.choice(keys), random.choice([value, *VALUES])
    lines.insert(at + 1, f"{margin}{key}: {value}")
    return "\n".join(lines)


def _line(random, text, pairs, keys):
    lines = text.split("\n")
    at = random.randrange(len(lines))
    line = lines[at]
    lines[at : at + 1] = random.choice([[], [line, random.choice(lines)], [f" {line}"], [line[1:]]])
    return "\n".join(lines)


def _characters(random, text, pairs, keys):
    at = random.randint(0, len(text))
    return text[:at] + random.choice(MARKS) + text[at + random.choice([0, 0, 1, 9, len(text)]) :]
