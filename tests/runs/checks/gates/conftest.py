from itertools import pairwise

import pytest
import yaml

from tests.support.runs import work


@pytest.fixture
def run_through(start, checkout):
    """Runs these nodes in a row. A gate's rework goes to the first of them."""

    def run(*nodes, **root):
        nodes = [{"type": "prompt", **node} for node in (*nodes, {"id": "end", "type": "terminal"})]
        edges = []
        for node, following in pairwise(nodes):
            edge = {"from": node["id"], "to": following["id"]}
            if node["type"] == "prompt":
                edges.append(edge)
                continue
            is_duck = node.get("gate_kind") == "rubberduck"
            onward, back = ("pass", "revise") if is_duck else ("approved", "request-changes")
            edges += [edge | {"when": onward}, edge | {"to": nodes[0]["id"], "when": back}]
            if node["type"] == "check":
                node["branches"] = [onward, back]
        flow = {"id": "row", "name": "Row", "start": nodes[0]["id"], "nodes": nodes, "edges": edges}
        checkout.write({".agentweaver/workflows/row.yaml": yaml.safe_dump(flow | root)})
        return work(start("row"))

    return run
