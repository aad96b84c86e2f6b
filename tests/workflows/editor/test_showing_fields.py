from django.urls import reverse

from tests.workflows.sources import graph
from workflows.editor.actions import retype

NODES = {
    "each": "fan_out, for_each: [<b>, two, three], max_parallel: 2",
    "one": "prompt, declared_output_paths: ['{{ item }}.md'], overwrite: true, retries: 1",
    "join": "fan_in, min_successes: 2",
    "call": "workflow, workflow: default",
    "last": "prompt, timeout: 10m",
    "done": "terminal",
}
TEXT = graph(NODES, "each>one one>join join>call call>last last>done")
ON_CARDS = ["&lt;b&gt;, two, three", "2 tries", "First 2 to succeed", "Runs default", ">10m<"]
IN_WORDS = [
    "For each of &lt;b&gt;, two, three",
    "2 at a time",
    "Writes {{ item }}.md, replacing what is there",
    "1 retry",
    "Goes on with the first 2 to succeed",
    "Runs the workflow default",
    "Stopped after 10m",
]


def test_the_viewer_and_the_dry_run_show_loops_joins_calls_and_tries(
    client, project, contributor, draft, do, file
):
    file.with_name("sample.yaml").write_text(TEXT)
    retype(contributor, draft, draft.revision, TEXT)

    def viewed(name):
        return client.get(reverse(f"workflows:{name}", args=[project.pk, "sample"])).text

    for page, phrases in [
        (viewed("detail"), ON_CARDS),
        (viewed("steps"), IN_WORDS),
        (do("look", tab="dry-run").text, [*IN_WORDS, "once for each item"]),
    ]:
        assert [phrase for phrase in phrases if phrase not in page] == []
