"""What a tree still owes before it may be reviewed or land, whatever the workflow draws."""

from collections.abc import Iterator

from django.db.models import Exists, OuterRef, Q, QuerySet

from projects.settings.reading import read_settings, review_policy
from projects.settings.schema import DEFAULT_CHECKS
from runs.engine import pull_requests
from runs.engine.pin import pinned_workflow
from runs.engine.routing import steering
from runs.engine.routing.reviewers import begins_review
from runs.models import Proof, Run, Step
from workflows.language import Meaning, Node, Workflow, meaning
from workflows.language.rules.paths import spread

FETCH = Node(id="landing:fetch", type="check", gate_kind="fetch", label="Fetch")
CONFLICTS = Node(id="landing:conflicts", type="check", gate_kind="conflicts", label="Conflict scan")
RAI = Node(id="landing:rai", type="check", gate_kind="rai", label="Safety check")
RUBBERDUCK = Node(
    id="landing:rubberduck", type="check", gate_kind="rubberduck", label="Rubber duck"
)
CHECKS = Node(id="landing:checks", type="build_test", label="Build & Test")
REVIEW = Node(id="landing:review", type="check", gate_kind="human-review", label="Human review")
MERGE = Node(id="landing:merge", type="merge", label="Merge")
PULL_REQUEST = Node(id="landing:pull-request", type="open_pull_request", label="Pull request")
SCRIBE = Node(id="landing:scribe", type="scribe", label="Scribe")
REWORK = Node(id="landing:rework", type="prompt", label="Rework")
FIX = Node(id="landing:fix", type="prompt", label="Fix")

_GATES = {
    "conflicts": CONFLICTS,
    "rai": RAI,
    "rubberduck": RUBBERDUCK,
    "checks": CHECKS,
    "approval": REVIEW,
}
LANDING_NODES = {
    node.id: node for node in (FETCH, *_GATES.values(), MERGE, PULL_REQUEST, SCRIBE, REWORK, FIX)
}
WORK_TYPES = ("prompt", "coordinator_composed", "fan_out")
_DELIVERY = ("merge", "open_pull_request")
_PASSING = (Proof.Result.PASSED, Proof.Result.FLAGGED)


def current_proofs(run: Run) -> dict[str, Proof]:
    """The last word of each gate on the run's present tree."""
    proofs = _standing(run).filter(tree_hash=run.tree_hash).select_related("approver")
    return {proof.key: proof for proof in proofs}


def check_sets_owed(run: Run, tree: str) -> dict[str, tuple[str, ...]]:
    """What must yet pass on the tree that is to land, by the set's name, with "" for the default.

    A named set counts if it passed on a tree that the run brought to a merge, or if a merge has
    failed it. One that held only on the way there, such as "the new test fails", does not.
    """
    sent_back = [step.checkpoint["files"]["tree_hash"] for step in run.steps.failed_merges()]
    passed_alone = Q(tree_hash__in=[run.tree_hash, *sent_back], result__in=_PASSING)
    failed_together = Q(step__kind="merge", result=Proof.Result.FAILED)
    named = run.proofs.filter(passed_alone | failed_together, kind=Proof.Kind.CHECKS)
    proofs = _standing(run).filter(kind=Proof.Kind.CHECKS, tree_hash=tree)
    latest, settings = {proof.name: proof for proof in proofs}, read_settings(run.project)
    return {
        name: commands
        for name in ("", *named.values_list("name", flat=True))
        if (commands := settings.check_set(name)) is not None and not _holds(run, latest.get(name))
    }


def owed_before(run: Run, workflow: Workflow, node: Node, *, succeeding: bool) -> Node | None:
    """The next step that must run before ``node``, if any.

    ``succeeding`` says that ``node`` belongs to the successful end of the run.
    """
    if run.parent_id:  # A child's work is judged once it has been assembled.
        return None
    if run.is_step_try:  # It never lands, and no Scribe files it.
        return None
    if run.has_unlanded_changes and not pull_requests.adds_nothing_to(run):
        if begins_review(workflow, node) and _checkers_after(run, workflow, node):
            return _owed_before_reviewer(run)
        if node.runtime_kind == "human-review":
            return None if is_sign_off(workflow, node) else _unproven(run)
        if pull_requests.delivery_of(run):
            if owed := _owed_for_pull_request(run, workflow, node, succeeding=succeeding):
                return owed
        elif node.type == "merge":
            return _unproven(run, "approval")
        elif succeeding and workflow.land:
            return _unproven(run, "approval") or MERGE
    elif (succeeding or node.type == "merge") and _dropped_unseen(run):
        return REVIEW
    if succeeding and node.type == "terminal":
        scribed = run.steps.own().filter(kind="scribe").exclude(status=Step.Status.RUNNING)
        return None if scribed.exists() else SCRIBE
    return None


def drawn_checks_after(run: Run, workflow: Workflow, step: Step) -> Node | None:
    """The drawn Build & Test whose commands this step runs early, in front of a reviewer."""
    if step.is_drawn:
        return None
    ahead = _checkers_after(run, workflow, workflow.node(step.stands_before))
    return ahead[0] if ahead and all(each.type == "build_test" for each in ahead) else None


def reviews_owed(run: Run) -> list[Node]:
    """The gates of the review policy that the present tree has yet to pass."""
    return list(_missing(run, *review_policy(run.project).gates))


def passed_checks(run: Run, name: str) -> Proof | None:
    """The proof that the present tree has passed this set, as the set is now.

    A flagged one counts, or else a lucky third try would hide the first failure.
    """
    proofs = _standing(run).filter(kind=Proof.Kind.CHECKS, name=name, tree_hash=run.tree_hash)
    proof = proofs.last()
    return proof if proof and proof.result in _PASSING and _holds(run, proof) else None


def owed_before_pushing(run: Run) -> Node | None:
    """A safety finding that outlasted its revisions is for a person to judge, before any push."""
    safety = current_proofs(run).get(Proof.Kind.RAI)
    is_flagged = safety is not None and safety.result == Proof.Result.FLAGGED
    is_free = pull_requests.may_push_unreviewed(run) and not is_flagged
    return _unproven(run) if is_free else _unproven(run, "approval")


def is_after_landing(run: Run, step: Step) -> bool:
    """Whether the step only winds up a run whose change is merged or in a pull request.

    Such a step waits for nothing, and its failure is not the run's.
    """
    if run.landed_tree and not run.has_unlanded_changes:
        return step.kind in ("open-pull-request", "scribe", "terminal")
    return step.kind in ("scribe", "terminal") and pull_requests.delivered(run) is not None


def has_work_after(run: Run, step: Step) -> bool:
    """Whether a node that does more than wind the run up can still follow the step."""
    workflow = pinned_workflow(run)
    links = [(edge.source, edge.target) for edge in workflow.edges]
    ahead = spread([step.stands_before or step.node_id], links)
    winding_up = ("open_pull_request", "scribe", "terminal")
    return any(node.id in ahead and node.type not in winding_up for node in workflow.nodes)


def _owed_for_pull_request(
    run: Run, workflow: Workflow, node: Node, *, succeeding: bool
) -> Node | None:
    """Landing opens the pull request itself unless a drawn step has tried to, or is about to."""
    if node.type in ("merge", "open_pull_request"):
        return owed_before_pushing(run)
    if (
        not (succeeding and workflow.land)
        or pull_requests.delivered(run)
        or pull_requests.failure_of(run)
    ):
        return None
    while node.type == "scribe" and (following := workflow.follow(node.id)):
        node = following
    return owed_before_pushing(run) or (None if node.type == "open_pull_request" else PULL_REQUEST)


def _dropped_unseen(run: Run) -> bool:
    """A conflict was settled wholly the branch's way, so none of the approved change is left."""
    if not run.steps.failed_merges().exists():
        return False
    return not _holds(run, current_proofs(run).get(Proof.Kind.APPROVAL))


def _standing(run: Run) -> QuerySet[Proof]:
    """A failed merge voids all before it: on the new base, the same tree is another change.

    An approval is void too once a person has taken the change back, even if it stays the same.
    """
    later = Q(pk__gt=OuterRef("step_id"))
    withdrawn = Q(kind="human-review", status=Step.Status.SKIPPED)
    taken_back = run.steps.filter(later, withdrawn | Q(feedback=steering.FEEDBACK))
    proofs = run.proofs.exclude(Exists(run.steps.failed_merges().filter(later)))
    return proofs.exclude(Exists(taken_back), kind=Proof.Kind.APPROVAL)


def _checkers_after(run: Run, workflow: Workflow, node: Node) -> list[Node]:
    """The nodes at which the tree that stands before ``node`` is going to owe the default checks.

    There are none if it may be worked on first, as a test that is meant to fail will be.
    """
    checks = {each.id for each in workflow.nodes if _needs_checks(run, workflow, each)}
    work = {
        each.id
        for each in workflow.nodes
        if each.type in (*WORK_TYPES, "action")
        and each.writes != ()
        and not begins_review(workflow, each)
    }
    onward = [
        (edge.source, edge.target)
        for edge in workflow.edges
        if edge.source not in checks and meaning(edge.when) in (Meaning.PASS, Meaning.OTHERWISE)
    ]
    ahead = spread([node.id], onward)
    return [] if ahead & work else [each for each in workflow.nodes if each.id in ahead & checks]


def _needs_checks(run: Run, workflow: Workflow, node: Node) -> bool:
    match node.type:
        case "build_test":
            return node.checks.casefold() in ("", DEFAULT_CHECKS)
        case "terminal":
            return workflow.land and node.outcome in ("", "success")
        case "open_pull_request":
            return bool(pull_requests.delivery_of(run))
    is_review = node.runtime_kind == "human-review" and not is_sign_off(workflow, node)
    return is_review or node.type == "merge"


def _owed_before_reviewer(run: Run) -> Node | None:
    has_checks = read_settings(run.project).default_checks
    return next(_missing(run, "checks"), None) if has_checks else None


def _unproven(run: Run, *further: str) -> Node | None:
    """The checks cost no tokens, so they come first. With none to run, nothing waits for them."""
    reviews = review_policy(run.project).gates
    has_checks = read_settings(run.project).default_checks
    gates = ("checks", *reviews) if has_checks else (*reviews, "checks")
    return next(_missing(run, *gates, *further), None)


def _missing(run: Run, *kinds: str) -> Iterator[Node]:
    proofs, scan = current_proofs(run), ["conflicts"] if run.conflicts else []
    return (_GATES[kind] for kind in (*scan, *kinds) if not _holds(run, proofs.get(kind)))


def _holds(run: Run, proof: Proof | None) -> bool:
    if proof is None or proof.result == Proof.Result.FAILED:
        return False
    if proof.kind == Proof.Kind.CHECKS:
        ran = tuple(entry["command"] for entry in proof.commands)
        return ran == read_settings(run.project).check_set(proof.name)
    return True


def is_sign_off(workflow: Workflow, node: Node) -> bool:
    """A gate with a question, whose approval leads to more work before anything is delivered.

    It is a go-ahead for that work, and no review of a tree.
    """
    if not (node.question and node.runtime_kind == "human-review"):
        return False
    ahead: Node | None = node
    for _ in workflow.nodes:
        ahead = ahead and workflow.follow(ahead.id, "approved")
        if ahead and ahead.type in (*WORK_TYPES, *_DELIVERY):
            return ahead.type in WORK_TYPES
    return False
