"""The policy for generated fans, as a table of cases."""

from itertools import pairwise

import pytest

from workflows.generation.fans import branches_of
from workflows.generation.judging import judge
from workflows.generation.outputs import is_content, requested_branches
from workflows.language import Edge, Node, Workflow, dump, load
from workflows.library.entries import built_in_workflows

REQUEST = "Independently: one writes only notes/users.md, and one writes only notes/costs.csv."


def branch(key, path, more="", **fields):
    defaults = {"prompt": f"Write only {path}. {more}", "independent": True}
    return Node(key, "prompt", **{**defaults, "declared_output_paths": (path,), **fields})


ASK = branch("ask", "notes/users.md", label="Interview summary")
PRICE = branch("price", "notes/costs.csv")
SUM_UP, DONE = Node("sum", "prompt"), Node("done", "terminal")


def fan(*branches):
    edges = [edge for b in branches for edge in (Edge("out", b.id), Edge(b.id, "join"))]
    nodes = (Node("out", "fan_out"), *branches, Node("join", "fan_in"), SUM_UP, DONE)
    edges += [Edge("join", "sum"), Edge("sum", "done")]
    return Workflow("w", "W", start="out", nodes=nodes, edges=tuple(edges))


def chain(*nodes):
    edges = tuple(Edge(a.id, b.id) for a, b in pairwise((*nodes, DONE)))
    return Workflow("w", "W", start=nodes[0].id, nodes=(*nodes, DONE), edges=edges)


def outcome(workflow, request="Research it.", base=None):
    judgement = judge(dump(workflow), request, content_only=True, base=base)
    if judgement.problems:
        return "rejected"
    settled = load(judgement.text).workflow
    return "fan" if branches_of(settled) else " ".join(n.id for n in settled.success_path())


@pytest.mark.parametrize("path", ["a.md", "Reports\\Q1.CSV", "./docs/é notes.rst", "x/y.adoc"])
def test_documents_and_tables_are_content(path):
    assert is_content(path)


@pytest.mark.parametrize(
    "path",
    [
        *("app.py", "package.json", "uv.lock", "app.sln", "reports", "reports/*.md", "{name}.md"),
        *(".github/a.md", "../a.md", "/a.md", "db/migrations/1.txt", "dist/a.md"),
        *("requirements.txt", "dev-requirements.txt", "src/CMakeLists.txt"),
    ],
)
def test_nothing_else_is(path):
    assert not is_content(path)


@pytest.mark.parametrize(
    ("request_text", "branches"),
    [
        (REQUEST, 2),
        ("In parallel, write only `a.md` and `b.md`; and write only c.md.", 2),
        ("Write only a.md. Write only b.md.", 0),
        ("They are not independent. Write only a.md. Write only b.md.", 0),
        ("Independently write only a.md; b depends on it and writes only b.md.", 0),
        ("Independently write only a.md, but do not write only b.md.", 0),
        ("Independently write only a.md. Write only A.MD.", 0),
        ("Independently write only a.md. Write only b.py.", 0),
        ("Independently research two things.", 0),
        ("They can\u2019t run in parallel. Write only a.md. Write only b.md.", 0),
        ("In parallel, write only a.md; write only b.md. Then an editor writes only c.md.", 2),
        ("Write only plan.md, and then in parallel write only a.md; write only b.md.", 2),
    ],
)
def test_only_a_plain_request_asks_for_a_fan(request_text, branches):
    assert len(requested_branches(request_text)) == branches


SEQUENCE = "ask price sum done"


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        (PRICE, "fan"),
        (
            branch("price", "notes/costs.csv", "See https://example.com/list.html, e.g. tiers."),
            "fan",
        ),
        (branch("price", "notes/costs.csv", independent=False), SEQUENCE),
        (branch("price", "notes/costs.csv", declared_output_paths=()), SEQUENCE),
        (branch("price", "notes/costs.csv", prompt="Look at notes/costs.csv."), SEQUENCE),
        (branch("price", "notes/costs.csv", "Update README.md too."), SEQUENCE),
        (branch("price", "src/price.py"), SEQUENCE),
        (branch("price", "Notes/Users.md"), SEQUENCE),
        (branch("price", "notes/users.md/more.md"), SEQUENCE),
        (branch("price", "notes/costs.csv", "Start from notes/users.md."), "rejected"),
        (branch("price", "notes/costs.csv", "Read users.md first."), "rejected"),
        (branch("price", "notes/costs.csv", "Use the interview summary."), "rejected"),
        (branch("price", "notes/costs.csv", "Wait for ask."), "rejected"),
        (branch("price", "notes/costs.csv", "Use the other branch's findings."), "rejected"),
    ],
)
def test_a_fan_is_kept_demoted_or_rejected(second, expected):
    assert outcome(fan(ASK, second)) == expected


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Compare Node.js and Next.js with ASP.NET, as of v2.1.", "fan"),
        ("See stripe.com, www.example.org/list.html and sales@acme.co.uk.", "fan"),
        ("Ask what customers pay.", "fan"),
        ("Summarise the results from the other vendors.", "fan"),
        ("Do not use the other branch's findings.", "fan"),
        ("Work without relying on the interview summary.", "fan"),
        ("Update App.js too.", SEQUENCE),
        ("Update src/node.js too.", SEQUENCE),
        ("Update main.c too.", SEQUENCE),
        ("Do not touch notes/users.md.", SEQUENCE),
        ("Build on the ask step.", "rejected"),
        ("Build on `ask`.", "rejected"),
        ("Build on ask's findings.", "rejected"),
        ("Build on the output of ask.", "rejected"),
        ("Use the results from the other branch.", "rejected"),
        ("Do not use guesses, but read users.md.", "rejected"),
        ("Do not write until notes/users.md exists.", "rejected"),
    ],
)
def test_ordinary_prose_is_not_taken_for_a_file_or_a_sibling(sentence, expected):
    assert outcome(fan(ASK, branch("price", "notes/costs.csv", sentence))) == expected


@pytest.mark.parametrize(
    "prompt",
    ["Write only the file a.md.", "Write only: a.md", "Write only **a.md**.", "Write only “a.md”."],
)
def test_the_contract_may_be_worded_and_marked_up_as_models_do(prompt):
    assert outcome(fan(ASK, branch("price", "a.md", prompt=prompt))) == "fan"


def test_the_model_is_told_which_words_to_correct():
    def complaint(sentence):
        text = dump(fan(ASK, branch("price", "notes/costs.csv", sentence)))
        [problem] = judge(text, REQUEST, content_only=True, base=None).problems
        return problem

    assert '"interview summary"' in complaint("Use the Interview Summary.")
    assert "price also names readme.md" in complaint("Read README.md first.")


@pytest.mark.parametrize(
    ("workflow", "expected"),
    [
        (fan(ASK, PRICE), "fan"),
        (chain(ASK, PRICE, SUM_UP), "fan"),
        (chain(SUM_UP, PRICE, branch("ask", "notes/users.md", independent=False)), "fan"),
        (chain(ASK, SUM_UP, PRICE), "rejected"),
        (chain(ASK, branch("price", "notes/costs.csv", "Read users.md.")), "rejected"),
        (chain(ASK, SUM_UP), "rejected"),
        (fan(ASK, branch("price", "notes/other.md")), "rejected"),
        (fan(ASK, branch("price", "notes/costs.csv", independent=False)), "rejected"),
        (fan(ASK), "rejected"),
    ],
)
def test_a_requested_fan_is_promoted_from_a_plain_chain_or_asked_for_again(workflow, expected):
    assert outcome(workflow, REQUEST) == expected


def test_a_chain_that_nobody_asked_to_fan_stays():
    assert outcome(chain(ASK, PRICE, SUM_UP)) == SEQUENCE


def test_a_revision_leaves_the_persons_own_fan_alone():
    own = fan(Node("a", "prompt"), Node("b", "prompt"))

    assert outcome(own, base=own) == "fan"
    assert outcome(own) == "a b sum done"


def test_a_generated_fan_works_on_every_run():
    judgement = judge(dump(fan(ASK, PRICE)) + "# Mine\n", "Look.", content_only=True, base=None)

    assert load(judgement.text).problems == ()
    assert "# Mine" in judgement.text


def test_a_reference_in_a_path_leaves_a_branch_proven():
    dated = branch("ask", "notes/{{ date }}-users.md")

    judgement = judge(dump(fan(dated, PRICE)), "Look.", content_only=True, base=None)

    assert len(branches_of(load(judgement.text).workflow)) == 2


@pytest.mark.parametrize(("path", "stays"), [("notes/{{ item }}.md", True), ("{{ item }}", False)])
def test_a_for_each_may_write_only_documents(path, stays):
    text = dump(fan(branch("ask", path))).replace("type: fan_out", "type: fan_out\n    for_each: a")

    assert (judge(text, "Look.", content_only=True, base=None).problems == []) is stays


def test_the_gates_of_a_called_workflow_count():
    call = Node("fix", "workflow", workflow="bug-fix")
    find = {entry.id: entry.loaded for entry in built_in_workflows()}.get

    assert judge(dump(chain(call)), "Fix.", content_only=False, base=None, find=find).problems == []
    assert "no workflow" in judge(dump(chain(call)), "", content_only=True, base=None).problems[0]


@pytest.mark.parametrize(("writes", "stays"), [((), True), (None, False)])
def test_a_for_each_with_no_files_must_say_that_it_only_reports(writes, stays):
    text = dump(fan(Node("fix", "prompt", prompt="Fix {{ item }}.", writes=writes)))
    text = text.replace("type: fan_out", "type: fan_out\n    for_each: a.py")

    assert (judge(text, "Look.", content_only=True, base=None).problems == []) is stays


def test_a_generated_race_stays_a_race():
    text = dump(fan(branch("one", "notes/x.md"), branch("two", "notes/x.md")))
    text = text.replace("type: fan_in", "type: fan_in\n    min_successes: 1")

    judged = judge(text, "Take the first answer.", content_only=True, base=None)

    assert (judged.problems, load(judged.text).workflow.node("join").min_successes) == ([], 1)
