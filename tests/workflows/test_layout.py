from itertools import combinations, pairwise
from random import Random

import pytest

from tests.workflows.sources import MINIMAL, graph, valid
from workflows.language import Edge, Node, Workflow
from workflows.layout import Arrangement, lay_out
from workflows.library.entries import built_in_workflows
from workflows.templatetags.workflow_graph import MAX_WIDTH, workflow_graph

BUILT_INS = {entry.id: entry.workflow for entry in built_in_workflows()}
VERDICTS = ["approved", "pass", "request-changes", "fail", "declined"]


def tangle(random):
    """Wilder than any valid workflow: edges go anywhere, and some nodes are never reached."""
    ids = [f"n{n}" for n in range(random.randint(1, 24))]
    edges = [Edge(a, b) for a, b in pairwise(ids) if random.random() < 0.8]
    for source in ids:
        verdicts = random.sample(VERDICTS, random.choice([0, 0, 1, 2, 5]))
        edges += [Edge(source, random.choice(ids), verdict) for verdict in verdicts]
    nodes = [Node(node_id, "peer_review") for node_id in ids]
    if random.random() < 0.4:
        branches = [f"b{n}" for n in range(random.randint(2, 9))]
        nodes += [Node("out", "fan_out"), Node("in", "fan_in")]
        nodes += [Node(branch, "prompt") for branch in branches]
        edges += [Edge(ids[0], "out", "review"), Edge(random.choice(ids), "out", "merged")]
        edges += [Edge("in", random.choice(ids))]
        edges += [edge for b in branches for edge in (Edge("out", b), Edge(b, "in"))]
    random.shuffle(nodes)
    random.shuffle(edges)
    return Workflow("tangle", "Tangle", start=ids[0], nodes=tuple(nodes), edges=tuple(edges))


@pytest.fixture(scope="module")
def layouts():
    drawn = [lay_out(workflow, n) for workflow in BUILT_INS.values() for n in (1, 2, 5, 20)]
    randoms = map(Random, range(300))
    drawn += [lay_out(workflow, 4, Arrangement.STAIRCASE) for workflow in BUILT_INS.values()]
    return drawn + [
        lay_out(tangle(random), random.randint(1, 7), random.choice(list(Arrangement)))
        for random in randoms
    ]


def box(shape):
    left, top = getattr(shape, "left", shape.x), getattr(shape, "top", shape.y)
    return left, top, left + shape.width, top + shape.height


def segments(route):
    return [
        (min(a.x, b.x), min(a.y, b.y), max(a.x, b.x), max(a.y, b.y))
        for a, b in pairwise(route.points)
    ]


def overlap(a, b):
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


def holds(area, x, y):
    return area[0] <= x <= area[2] and area[1] <= y <= area[3]


def pills(layout):
    return [box(route.pill) for route in layout.routes if route.pill]


def test_routes_join_their_cards_at_right_angles(layouts):
    for layout in layouts:
        cards = {card.node_id: box(card) for card in layout.cards}
        for route in layout.routes:
            assert holds(cards[route.source], *route.points[0])
            assert holds(cards[route.target], *route.points[-1])
            assert all((a.x == b.x) != (a.y == b.y) for a, b in pairwise(route.points))
            assert route.path.count("Q") == len(route.points) - 2


def test_no_route_crosses_a_card(layouts):
    for layout in layouts:
        cards = [box(card) for card in layout.cards]
        for route in layout.routes:
            assert not any(overlap(part, card) for part in segments(route) for card in cards)


def test_no_two_routes_share_a_segment(layouts):
    for layout in layouts:
        parts = [part for route in layout.routes for part in segments(route)]
        across = sorted((top, left, right) for left, top, right, bottom in parts if top == bottom)
        down = sorted((left, top, bottom) for left, top, right, bottom in parts if left == right)
        for one, other in [*pairwise(across), *pairwise(down)]:
            assert one[0] != other[0] or one[2] < other[1]


def test_cards_and_pills_never_overlap(layouts):
    for layout in layouts:
        boxes = [*map(box, layout.cards), *pills(layout)]
        assert not any(overlap(*pair) for pair in combinations(boxes, 2))


def test_a_pill_sits_on_its_route_and_every_verdict_that_loops_has_one(layouts):
    for route in (route for layout in layouts for route in layout.routes):
        if route.pill or (route.is_loop and route.verdict):
            assert any(holds(part, route.pill.x, route.pill.y) for part in segments(route))


def test_everything_is_inside_the_drawing(layouts):
    for layout in layouts:
        boxes = [*map(box, layout.cards + layout.frames), *pills(layout)]
        for area in boxes + [part for route in layout.routes for part in segments(route)]:
            assert min(area) >= 0
            assert holds((0, 0, layout.width, layout.height), *area[2:])


def test_a_frame_holds_the_branches_of_its_fan_and_nothing_else(layouts):
    framed = [(layout, frame) for layout in layouts for frame in layout.frames]
    assert framed
    for layout, frame in framed:
        inside = {card.node_id for card in layout.cards if overlap(box(card), box(frame))}
        assert inside == {route.target for route in layout.routes if route.source == frame.node_id}


@pytest.mark.parametrize("workflow_id", BUILT_INS)
def test_a_built_in_fits_the_run_page_and_no_pill_hides_another_edge(workflow_id):
    workflow = BUILT_INS[workflow_id]
    usual, fitted = lay_out(workflow), workflow_graph(workflow)["layout"]
    assert usual.width <= 1100
    assert usual.height <= 520
    assert fitted.width <= MAX_WIDTH
    for layout in (usual, fitted):
        for route in (route for route in layout.routes if route.pill):
            others = [part for other in layout.routes if other != route for part in segments(other)]
            assert not any(overlap(box(route.pill), part) for part in others)


@pytest.mark.parametrize("workflow_id", BUILT_INS)
def test_given_room_the_success_path_is_one_straight_line(workflow_id):
    workflow = BUILT_INS[workflow_id]
    routes = dict(zip(workflow.edges, lay_out(workflow, columns=20).routes, strict=True))
    node_id, heights = workflow.start, set()
    while edge := workflow.edge_for(node_id):
        heights |= {point.y for point in routes[edge].points}
        node_id = edge.target
    assert len(heights) == 1


def test_loops_are_found_from_the_start_whatever_the_order_of_the_file():
    nodes = {"work": "prompt", "done": "terminal", "fix": "prompt", "gate": "peer_review"}
    layout = lay_out(valid(graph(nodes, "fix>gate gate>fix:fail gate>done:pass work>gate")))
    assert [(r.source, r.target) for r in layout.routes if r.is_loop] == [("fix", "gate")]
    assert [card.node_id for card in layout.cards] == ["work", "gate", "done", "fix"]


def test_the_staircase_goes_across_and_down_by_turns():
    nodes = {**dict.fromkeys("abcd", "prompt"), "e": "terminal"}
    a, b, c, d, e = lay_out(valid(graph(nodes, "a>b b>c c>d d>e")), 5, Arrangement.STAIRCASE).cards
    assert a.y == b.y < c.y == d.y < e.y
    assert a.x < b.x == c.x < d.x == e.x


def test_only_a_long_run_carries_a_mark_of_its_direction():
    nodes = {**dict.fromkeys("abcd", "prompt"), "e": "terminal"}
    *short, wrapping = lay_out(valid(graph(nodes, "a>b b>c c>d d>e")), columns=4).routes
    assert [route.waymarks for route in short] == ["", "", ""]
    assert wrapping.waymarks.endswith("l-4,4 l4,4")


def test_a_layout_needs_a_column():
    with pytest.raises(ValueError, match="at least one column"):
        lay_out(valid(MINIMAL), columns=0)
