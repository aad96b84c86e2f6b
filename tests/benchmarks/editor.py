"""Times the work behind one gesture of the editor: python -m tests.benchmarks.editor"""

import statistics
import sys
import time
import timeit

from projects.base.yaml import Source
from tests.workflows.sources import graph, valid
from workflows.editor.operations.graph import set_node_field
from workflows.language import load
from workflows.layout import Arrangement, lay_out


def chain(size):
    steps = {f"n{n}": "peer_review" if n % 3 == 2 else "prompt" for n in range(size - 2)}
    ids, edges = [*steps, "done"], []
    for n, (node_id, kind) in enumerate(steps.items()):
        if kind == "prompt":
            edges.append(f"{node_id}>{ids[n + 1]}")
        else:
            edges += [f"{node_id}>{ids[n + 1]}:pass", f"{node_id}>{ids[n - 2]}:fail"]
            edges.append(f"{node_id}>stop:declined")
    return graph({**steps, "done": "terminal", "stop": "terminal"}, " ".join(edges))


def milliseconds(work):
    times = timeit.repeat(work, timer=time.process_time, repeat=21, number=1)
    return f"{1000 * statistics.median(times):.1f} ms"


def row(size):
    text = chain(size)
    workflow = valid(text)
    return [
        size,
        len(workflow.edges),
        milliseconds(lambda: lay_out(workflow, 4)),
        milliseconds(lambda: lay_out(workflow, 4, Arrangement.STAIRCASE)),
        milliseconds(lambda: load(text)),
        milliseconds(lambda: set_node_field(Source(text), "n0", "label", "First")),
    ]


if __name__ == "__main__":
    head = ["Nodes", "Edges", "Grid layout", "Staircase layout", "Validation", "One field edited"]
    for cells in [head, ["---"] * len(head), row(12), row(128)]:
        sys.stdout.write(f"| {' | '.join(map(str, cells))} |\n")
