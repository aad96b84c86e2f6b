"""Putting a run's pending request to the person at the terminal."""

import time
from dataclasses import dataclass
from datetime import timedelta

from django.utils import timezone

from agentweaver.cli.terminal.review import show_answer, show_change, show_diff
from agentweaver.cli.terminal.screen import POLL_SECONDS, NoAnswer, Terminal, Withdrawn, one_line
from projects.models import Role
from projects.people.accounts.models import User
from projects.refusals import Refusal
from projects.repository.git import Repository
from runs import actions
from runs.models import PendingRequest, Run

Kind = PendingRequest.Kind

SHORT_WAIT = timedelta(seconds=20)
LATER = "later"
QUESTION = "question the author"
_ASK_AGAIN = ("request_not_open", "stale_tree", "answer_too_long", "run_taken_over")
ONWARD: dict[str, str] = {
    Kind.BUDGET_EXCEEDED: "grant as much again",
    Kind.CHECKS_FAILING: "allow one more round",
    Kind.NO_PROGRESS: "go on",
}


def needs_a_person(terminal: Terminal, request: PendingRequest) -> bool:
    """A timed wait ends by itself. Someone who is there may still cut a long one short."""
    if request.run.taken_over_at:
        return not (request.run.parent and request.run.parent.taken_over_at)
    if request.wake_at is None:
        return request.kind != Kind.CHILD_WORK
    return terminal.is_interactive and request.wake_at - timezone.now() > SHORT_WAIT


def put_to_person(terminal: Terminal, user: User, request: PendingRequest) -> None:
    """Raises ``NoAnswer`` to leave the run waiting."""
    if request.run.parent_id:
        agent = one_line(request.step.agent_name or "An agent")
        terminal.say((f"  {agent} is waiting, on: ", "dim"), one_line(request.run.title))
    prompt = Prompt(terminal, user, request.run, request)
    by_kind = {
        Kind.REVIEW: prompt.review,
        Kind.OUTCOME_SPEC: prompt.confirm_outcome,
        Kind.QUESTION: prompt.answer,
        Kind.TOOL_APPROVAL: prompt.decide_on_command,
    }
    try:
        usual = by_kind.get(Kind(request.kind), prompt.carry_on)
        (prompt.hand_back if request.run.taken_over_at else usual)()
    except Withdrawn:
        terminal.say(("The run no longer waits for an answer here.", "dim"))
    except Refusal as refusal:
        if refusal.code not in _ASK_AGAIN:
            raise
        terminal.warn(refusal.message)


@dataclass
class Prompt:
    terminal: Terminal
    user: User
    run: Run
    request: PendingRequest

    def review(self) -> None:
        self.run.refresh_from_db()
        tree, feedback, choice = self.run.tree_hash, "", ""
        show_change(self.terminal, self.run, self.request)
        verdicts = {
            "approve": "approved",
            "request changes": "request-changes",
            "decline": "declined",
        }
        while not self._is_settled(choice, feedback):
            choice = self._choose(*verdicts, *(() if self.run.project.is_demo else (QUESTION,)))
            if choice == "request changes":
                feedback = self.terminal.ask("What should change?", self._is_open)
            elif choice == QUESTION:
                self._ask_author(tree)
        decisions = self._choose_decisions() if choice == "approve" else []
        actions.review_run(
            self.user,
            self.run,
            verdicts[choice],
            feedback=feedback,
            tree_hash=tree,
            decisions=decisions,
        )

    def _choose_decisions(self) -> list[int]:
        """A script that answers for a person has read none, so they wait for an owner."""
        chosen, terminal = [], self.terminal
        can_choose = terminal.is_interactive and self.run.project.role_of(self.user) == Role.OWNER
        for each in self.request.details.get("decisions", ()) if can_choose else ():
            terminal.say("The Coordinator asks that this bind every later run:")
            terminal.quote(f"{each['title']}\n{each['content']}\n{each['rationale']}".strip())
            if terminal.choose("yes", "no", is_open=self._is_open) == "yes":
                chosen.append(each["id"])
        return chosen

    def _is_settled(self, choice: str, feedback: str) -> bool:
        """A script that answers for a person is not asked twice."""
        if choice == "decline" and self.terminal.is_interactive:
            self.terminal.say("The run ends, and nothing of this change lands.")
            return self.terminal.choose("yes", "no", is_open=self._is_open) == "yes"
        return choice in ("approve", "decline") or bool(feedback)

    def _ask_author(self, tree: str) -> None:
        if not (text := self.terminal.ask("Your question for the author:", self._is_open)):
            return
        comment = actions.ask_author(self.user, self.run, text, tree_hash=tree)
        while not comment.answered_at:
            if not self._is_open():
                raise Withdrawn
            time.sleep(POLL_SECONDS)
            comment.refresh_from_db()
        show_answer(self.terminal, comment)

    def hand_back(self) -> None:
        self.terminal.say(f"{self.run.taken_over_by or 'Someone'} has taken the run over.")
        self._choose("hand back")
        note = self.terminal.ask("A note for the agents, or an empty line:", self._is_open)
        actions.hand_back(self.user, self.run, note)

    def confirm_outcome(self) -> None:
        details = self.request.details
        self.terminal.quote(f"{details['spec']}\n\n{details.get('plan', '')}".strip())
        for reason in details.get("reasons", ()):
            self.terminal.say((f"  ! {one_line(reason, 1000)}", "yellow"))
        self.terminal.say(self.request.message)
        while self._choose("confirm", "revise") == "revise":
            if feedback := self.terminal.ask("What should be different?", self._is_open):
                actions.revise_outcome(self.user, self.run, feedback, self.request.pk)
                return
        actions.confirm_outcome(self.user, self.run, self.request.pk)

    def answer(self) -> None:
        self.terminal.say(("  ? The agent asks:", "yellow"))
        self.terminal.quote(self.request.message)
        answer = self.terminal.ask("Your answer, or an empty line for later:", self._is_open)
        if not answer:
            raise NoAnswer
        actions.answer_question(self.user, self.run, self.request.pk, answer)

    def decide_on_command(self) -> None:
        self.terminal.warn(self.request.message)
        self.terminal.quote(self.request.details["command"], "bold")
        if self.request.details.get("paths"):
            repository = Repository(self.run.project.path)
            show_diff(self.terminal, repository, *self.request.details["revisions"])
        choice = self._choose("allow once", "run all such commands in this run", "deny")
        actions.decide_tool_approval(
            self.user,
            self.run,
            self.request.pk,
            approved=choice != "deny",
            for_run=choice not in ("allow once", "deny"),
        )

    def carry_on(self) -> None:
        if wake_at := self.request.wake_at:
            self.terminal.say(f"It tries again by itself at {wake_at:%H:%M:%S} UTC.")
        onward = ONWARD.get(self.request.kind, "try again now")
        if self._choose(onward, "cancel the run") == onward:
            actions.carry_on(self.user, self.run, self.request.pk)
        else:
            actions.cancel_run(self.user, self.run.parent or self.run)

    def _choose(self, *choices: str) -> str:
        choice = self.terminal.choose(*choices, LATER, is_open=self._is_open)
        if choice == LATER:
            raise NoAnswer
        return choice

    def _is_open(self) -> bool:
        """Taking the run over, or handing it back, changes what there is to ask."""
        same = self.run.requests.filter(run__taken_over_at=self.run.taken_over_at)
        return same.filter(pk=self.request.pk, closed_at=None).exists()
