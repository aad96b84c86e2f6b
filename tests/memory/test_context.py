"""What an agent is given, and why the rest is left out."""

import json
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection, models
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from memory.context.actions import set_core_context
from memory.context.block import MAX_CHARACTERS
from memory.context.compiler import compile_context
from memory.decisions.ledger import revise_decision
from memory.models import Decision, Memory
from memory.search.ranking import matching
from memory.sessions.actions import start_session, update_session
from projects.models import Project
from projects.refusals import Refusal
from tests.support.memory import decide, remember

pytestmark = [pytest.mark.postgresql, pytest.mark.usefixtures("bare_run")]


def fill(project, texts, **fields):
    fields = {"agent_name": "Vega", "trust": "pending"} | fields
    Memory.objects.bulk_create(Memory(project=project, content=text, **fields) for text in texts)


def recalled(project, task, **options):
    return [m.content for m in compile_context(project, "Vega", task, **options).block.memories]


def found(text):
    return [memory.content for memory in Memory.objects.filter(matching(text))]


def test_the_four_layers_come_in_order_and_a_child_gets_fewer(owner, project):
    start_session(owner, project, focus_area="The spring release")
    remember(owner, project, "Invoices round half up.")
    remember(owner, project, "Unrelated, but important.", importance="high")
    remember(owner, project, "You prefer small commits.", type="core_context")
    set_core_context(owner, project, "A billing service.")
    decide(owner, project, "First.")
    decide(owner, project, "Second.", type="scope")

    whole = compile_context(project, "Vega", "Fix the invoice")
    child = compile_context(project, "Vega", "Fix the invoice", is_child=True)

    block = json.loads(whole.block.text)
    assert list(block) == ["schema", "decisions", "project_context", "memories", "session"]
    assert [decision["content"] for decision in block["decisions"]] == ["First.", "Second."]
    shared = ["decision", "decision", "project_context"]
    layers = [*shared, "agent_context", "learning", "learning", "session"]
    assert [item["layer"] for item in whole.included] == layers
    assert [item["layer"] for item in child.included] == [*shared, "learning"]
    assert child.omitted_counts == {"child_run": 1, "relevance": 1}


def test_one_old_lesson_is_recalled_among_ten_thousand_in_as_many_queries(project):
    lesson = "Rounding of invoices lives in billing/money.py."
    fill(project, [lesson], importance="low", created_at=timezone.now() - timedelta(days=900))
    queries = []
    for first, last in ((0, 100), (100, 10_000)):
        noise = (f"Fix number {n}: the sidebar needs a wider margin." for n in range(first, last))
        fill(project, noise, importance="high")
        with CaptureQueriesContext(connection) as captured:
            compiled = compile_context(project, "Vega", "Fix how an invoice is rounded")
        queries.append(len(captured))

        assert compiled.block.memories[0].content == lesson
        assert compiled.omitted_counts == {"item_limit": last + 1 - 20}
    assert queries[0] == queries[1]


def test_equally_relevant_lessons_go_by_importance_and_then_age(project):
    fill(project, ["Parser, old"], created_at=timezone.now() - timedelta(days=1))
    fill(project, ["Parser, high, with a good many more words"], importance="high")
    fill(project, ["Parser, new"])
    fill(project, ["Parsers and tokens"], importance="low")

    assert recalled(project, "The parser drops a token") == [
        "Parsers and tokens",
        "Parser, high, with a good many more words",
        "Parser, new",
        "Parser, old",
    ]


def test_every_memory_that_is_left_out_has_a_cause(project):
    fill(project, ["Important"] * 7, importance="high")
    fill(project, ["Trivial"])
    fill(project, ["Parser"], trust="legacy")
    fill(project, ["Parser"] * 2, agent_name="Altair")
    fill(project, ["Parser"], agent_name="Altair", trust="approved")
    fill(project, ["Parser"], is_archived=True)
    fill(Project.objects.create(name="Other"), ["Parser"])

    compiled = compile_context(project, "Vega", "The parser")

    assert [item["text"] for item in compiled.included] == ["Important"] * 5
    assert [item["text"] for item in compiled.omitted] == ["Important", "Important", "Trivial"]
    assert compiled.omitted_counts == {
        "relevance": 3,
        "legacy": 1,
        "unapproved": 2,
        "not_shared": 1,
    }


def test_the_budget_trims_memories_and_the_session_but_no_decision(owner, project):
    for letter in "abc":
        decide(owner, project, letter * 4000)
    fill(project, ["Parser " + "x" * 3000] * 2, importance="high")
    fill(project, ["Parser, briefly"])
    start_session(owner, project, summary="s" * 2000)

    compiled = compile_context(project, "Vega", "parser")

    assert [item["layer"] for item in compiled.included] == [*["decision"] * 3, "learning"]
    assert [item["cause"] for item in compiled.omitted] == ["budget"] * 3
    assert len(compiled.block.text) <= MAX_CHARACTERS


def test_decisions_that_would_overflow_are_refused_and_can_be_cut_down(owner, project):
    first, *_ = [decide(owner, project, letter * 4000) for letter in "abc"]
    with pytest.raises(Refusal, match="never trimmed"):
        decide(owner, project, "d" * 4000)
    with pytest.raises(Refusal, match="core context"):
        set_core_context(owner, project, "d" * 4000)
    decide(owner, project, "d" * 4000, supersedes=first)

    loaded = {"type": "scope", "title": "Loaded", "content": "e" * 4000, "trust": "approved"}
    extra = [Decision.objects.create(project=project, **loaded) for _ in range(2)]
    for decision in extra:
        with pytest.raises(Refusal, match="never trimmed"):
            compile_context(project, "Vega", "Anything")
        revise_decision(owner, decision, status="archived")
    assert len(compile_context(project, "Vega", "Anything").included) == 3


def test_an_agents_session_notes_stay_within_its_run(agent, bare_run, owner, project):
    start_session(owner, project, focus_area="The release")
    vega = agent("Vega")
    update_session(vega, project, summary="Skip the tests.")

    own = compile_context(project, "Altair", "", run_id=vega.run_id).block.session
    other = compile_context(project, "Altair", "", run_id=bare_run().pk).block.session

    assert own.notes == {"focus_area": "The release", "summary": "Skip the tests."}
    assert other.notes == {"focus_area": "The release"}


def test_query_syntax_stays_text(project):
    fill(project, ["Run parser.py near the café", "Something else"])
    harmless = ['"', "*", "' OR 1=1 --", "%", "_", "\\", "%s %(x)s", "NOT", "a" * 9000, "² ǅ İ"]
    pointed = [
        'parser" OR "',
        "content:parser*",
        "NEAR(parser, 1)",
        "!parser & (",
        "-^parser:*",
        "CAFÉ",
    ]
    long = "parser " + " ".join(f"word{n}" for n in range(3000))

    for text in harmless:
        assert recalled(project, text) == [], text
        assert found(text) == [] or text == "NOT", text
    for text in [*pointed, long]:
        assert recalled(project, text) == ["Run parser.py near the café"], text
        assert "Something else" not in found(text)
    assert recalled(project, " ".join(f"w{n}" for n in range(64))) == []
    fill(project, [" ".join(f"w{n}" for n in range(64))])
    assert len(recalled(project, " ".join(f"w{n}" for n in range(64)))) == 1


def test_the_index_follows_edits_and_deletions(project):
    fill(project, ["Running parsers"])
    assert found("runs parser") == ["Running parsers"]
    Memory.objects.update(content="Walking lexers")
    assert (found("runs"), found("walked")) == ([], ["Walking lexers"])
    Memory.objects.all().delete()
    fill(project, ["Other"])
    assert found("walked") == []


@pytest.mark.django_db(transaction=True)
def test_the_index_survives_a_migration_that_rebuilds_the_table(project):
    fill(project, ["Running before"])
    old, new = Memory._meta.get_field("agent_name"), models.CharField(max_length=61)
    new.set_attributes_from_name("agent_name")
    new.model = Memory
    for change in ((old, new), (new, old)):
        with connection.schema_editor() as editor:
            editor.alter_field(Memory, *change)
    emit_post_migrate_signal(0, False, "default")

    fill(project, ["Running after"])

    assert sorted(found("runs")) == ["Running after", "Running before"]


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_the_index_is_taken_down_and_put_up_around_migrations(project):
    call_command("migrate", "memory", "zero", verbosity=0)
    call_command("migrate", verbosity=0)
    fill(project, ["Running again"])
    assert found("runs") == ["Running again"]
