"""The two test servers do the same when people and CI do the same."""

import pytest

pytestmark = pytest.mark.whole_runs


def test_a_discussion_reads_the_same(forge):
    issue = forge.open_issue("Crash", "At start.")
    number = forge.propose({"README.md": "# Journal\n"})
    forge.say(number, "Thanks.", by="stranger")
    forge.review(number, "commented", "No.", [("README.md", 1, "A"), ("README.md", -1, "B")])
    forge.reply(number, "README.md", 1, "C", by="stranger")

    assert (forge.numbers(), forge.texts(issue)) == ([2], ("Crash", "At start."))
    assert forge.comments_on(number) == [("stranger", "Thanks.")]
    assert forge.reviews_on(number) == [("reviewer", "No."), ("stranger", "")]
    assert forge.line_comments_on(number) == [
        ("reviewer", "README.md", 1, "A"),
        ("reviewer", "README.md", -1, "B"),
        ("stranger", "README.md", 1, "C"),
    ]


@pytest.mark.parametrize(("how", "commits"), [("merge", "4"), ("squash", "3"), ("rebase", "3")])
def test_a_forks_pull_request_is_merged_in_each_way(forge, how, commits):
    number = forge.propose({"a": "a\n"}, from_fork=True)
    forge.commit({"b": "b\n"})
    forge.merge(number, how)
    forge.tag("v1")
    assert forge.bare.git("ls-tree", "--name-only", "v1").split() == ["README.md", "a", "b"]
    assert (forge.bare.git("rev-list", "--count", "v1"), forge.branches()) == (commits, ["trunk"])
