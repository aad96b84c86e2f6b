"""The demo's repository. It needs nothing but Python."""

TASK = """Splitting a bill loses cents

Three people who split 100.00 each pay 33.33, so the restaurant is a cent short. The shares \
should always add up to the bill, and differ by one cent at most."""

CHECK = "python3 -m unittest"

BUGGY = """\
    share = total_cents // people
    return [share] * people
"""

FIXED = """\
    share, left_over = divmod(total_cents, people)
    return [share + 1] * left_over + [share] * (people - left_over)
"""

LAST_TEST = """\
    def test_nobody_cannot_pay(self):
"""

NEW_TEST = """\
    def test_shares_differ_by_one_cent_at_most(self):
        self.assertEqual(split(1002, 4), [251, 251, 250, 250])

"""

FILES = {
    "README.md": "# Split the bill\n\nShares a bill between friends, to the cent.\n",
    ".agentweaver/settings.yml": f"checks:\n  default: [{CHECK}]\n",
    "bill.py": f'''\
def split(total_cents, people):
    """Return what each person pays, in cents."""
    if people < 1:
        raise ValueError("Someone has to pay.")
{BUGGY}''',
    "test_bill.py": f"""\
import unittest

from bill import split


class SplitTests(unittest.TestCase):
    def test_an_even_bill_is_shared_equally(self):
        self.assertEqual(split(900, 3), [300, 300, 300])

    def test_the_shares_add_up_to_the_bill(self):
        self.assertEqual(sum(split(10000, 3)), 10000)

{LAST_TEST}\
        with self.assertRaises(ValueError):
            split(900, 0)
""",
}
