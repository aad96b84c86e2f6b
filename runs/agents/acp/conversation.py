"""A conversation with an installed agent.

The agent keeps it, so there is nothing for us to replay. After a crash or a wait, a new
process reloads the conversation and is told what has happened. One that cannot is briefed afresh.
"""

import time
from collections.abc import Sequence
from dataclasses import asdict
from decimal import Decimal
from typing import Any

from acp import schema
from pydantic_ai.messages import ToolCallPart

from projects.base.connections import release_connection
from projects.llm.prompts import render_prompt
from projects.llm.providers.coding_agents import find_agent
from projects.llm.providers.models import ModelCall
from projects.llm.providers.selection import ModelSpec
from runs.agents.acp import resuming
from runs.agents.acp.launching import launch
from runs.agents.acp.metering import Meter
from runs.agents.acp.pace import AgentEnded
from runs.agents.acp.permissions import Permissions, may_write
from runs.agents.acp.profiles import profile_of
from runs.agents.acp.session import RECEIVED, Host
from runs.agents.acp.toolbox import ToolAnswer
from runs.agents.acp.transcript import Transcript
from runs.agents.arrivals import arrivals
from runs.agents.briefs.brief import Brief, Image
from runs.agents.briefs.given import GIVEN
from runs.agents.budget import hold_to_budget
from runs.agents.built_in.images import TAKES_NONE, UNSEEN
from runs.agents.corrections import Correction, Corrections
from runs.agents.tools import files
from runs.agents.tools.use import image_of, use_tool
from runs.checks.commands.approval import may_run
from runs.engine.context import StepContext
from runs.engine.events import scrub
from runs.engine.exits import OutOfTurns, StepFailed
from runs.engine.journal import Journal, count_of
from runs.guardrails.screening import Screen
from runs.models import PendingRequest

RESTART_SECONDS = (1, 5)
LISTEN_SECONDS = 2
NOT_THE_AGENT = "Only the agent may call Agentweaver's tools, and not a command that it runs."

# Most coding agents have their own.
_FILE_TOOLS = (*files.READING, files.WriteFile, files.EditFile, files.MultiEdit)


class CodingAgentConversation(Host):
    def __init__(self, context: StepContext, brief: Brief, spec: ModelSpec) -> None:
        self._context, self._journal, self._brief = context, context.journal, brief
        self._name = spec.name
        self._agent, self._model = find_agent(spec.model)
        self._profile = profile_of(self._agent)
        own = _FILE_TOOLS if self._profile.has_file_tools else ()
        self._tools = [tool for tool in brief.tools if tool not in own]
        self._corrections = Corrections(brief, self._tools)
        self._names = [each.name for each in self._corrections.definitions]
        self._meter = Meter(self._agent)
        self._transcript = Transcript(context, self._meter, self._names)
        self._permissions = Permissions(context, brief)
        self._refused: list[tuple[str, str]] = []
        self._prompts = count_of(self._journal, "prompt")
        self._calls = self._prompts + sum(each["batches"] for each in _readings(self._journal))
        self._limit = context.options.max_turns or context.settings.max_turns
        self._listen_at: float | None = None

    def run(self) -> str:
        """Work until the agent is done. Returns its last message, or else its output as JSON."""
        if "answer" not in self._journal:
            try:
                self._converse()
            except AgentEnded as ended:
                if "answer" not in self._journal:
                    self._start_again(ended)
        return str(self._journal["answer"])

    def _converse(self) -> None:
        context, agent, workspace = self._context, self._agent, self._context.bench
        context.lease.raise_if_stopped()
        hold_to_budget(context)
        if not may_run(context, "agent", agent.command_line):
            raise StepFailed("agent_denied", f"{agent.label} was not allowed to run.")
        results, decisions = self._finish_calls(), self._permissions.decided()
        read_only = not may_write(self._brief)
        # An author could leave instructions in its home, so those who judge its work have another.
        home = workspace.agent_homes / (f"{agent.id}.read-only" if read_only else agent.id)
        with launch(
            agent,
            self._model,
            self,
            self._corrections.definitions,
            sandbox=workspace.sandbox,
            home=home,
            read_only=read_only,
        ) as self._session:
            is_reloaded = self._open(home.name)
            is_sequel = resuming.goes_on(self._journal)
            text = render_prompt(
                "coding_agent/opening",
                is_reloaded=is_reloaded,
                is_resumed=self._prompts > 0,
                brief=self._brief,
                prompt=self._brief.news if is_sequel else self._brief.prompt,
                knows_system=is_sequel and self._brief.keeps_system,
                tools=self._names,
                profile=self._profile,
                results=results,
                decisions=decisions,
                heard=[text for n in range(self._prompts) for text in arrivals(context, n + 1)],
            )
            images: Sequence[Image] = ()
            if not (is_reloaded and self._prompts) and self._is_given_news(is_sequel):
                text, images = self._with_given(text)
            while "answer" not in self._journal:
                text, images = self._reply_to(self._prompt(text, images)), ()

    def _is_given_news(self, is_sequel: bool) -> bool:
        """Whether the conversation lacks what the person gave with the task."""
        known = self._brief.earlier[-1].journal.get(GIVEN) if is_sequel else None
        return bool(known != self._journal.get(GIVEN))

    def _with_given(self, text: str) -> tuple[str, Sequence[Image]]:
        brief = self._brief
        if brief.images and not self._session.takes_images:
            self._context.emit("run.warning", message=UNSEEN.format(model=self._agent.label))
            return f"{text}\n\n{brief.given}\n{TAKES_NONE}", ()
        return f"{text}\n\n{brief.given}".strip(), brief.images

    def _open(self, home: str) -> bool:
        """Reload the agent's conversation, of this step or its last, and say so. Else begin one."""
        journal, session = self._journal, self._session
        number = count_of(journal, "session")
        earlier = None if number else resuming.segment_to_resume(self._context, self._brief, home)
        source = earlier.journal if earlier else journal
        known = resuming.session_of(source)
        is_reloaded = bool(known) and session.reload(known)
        if not is_reloaded:
            session.begin()
        elif readings := _readings(source):
            self._meter.go_on_from(readings[-1]["size"], Decimal(readings[-1]["charged"]))
        if earlier or not is_reloaded:
            with journal.saving(f"session:{number + 1}", session.id):
                journal.once(resuming.HOME, lambda: home)
                if is_reloaded:
                    journal.save(resuming.WENT_ON, True)
        resuming.inherit(journal, self._brief)
        self._context.emit(
            "agent.connected",
            runner=self._agent.label,
            conversation="reloaded" if is_reloaded else "lost" if self._prompts else "new",
        )
        return is_reloaded

    def _prompt(self, text: str, images: Sequence[Image]) -> str:
        context = self._context
        context.lease.raise_if_stopped()
        hold_to_budget(context)
        self._hold_to_limit(1)
        text = "\n\n".join(filter(None, [text, *arrivals(context, self._prompts + 1)]))
        self._prompts += 1
        self._calls += 1
        self._journal.save(f"prompt:{self._prompts}", True)
        self._meter.told(text)
        self._transcript.last_word, self._refused = "", []
        self._listen_at = time.monotonic() + LISTEN_SECONDS
        try:
            return self._session.prompt(text, images)
        finally:
            self._listen_at = None
            self._transcript.end_prompt()
            self._record_usage()

    def _reply_to(self, stop_reason: str) -> str:
        """Save the agent's answer, or else return what to tell the agent next."""
        context, label = self._context, self._agent.label
        if "answer" in self._journal:
            return ""
        if stop_reason == "refusal":
            raise StepFailed("model_refused", f"{label} refused to go on.")
        if stop_reason == "max_turn_requests":
            raise OutOfTurns("turn_limit_reached", f"{label} reached its own limit of model calls.")
        text = Screen(context).output(scrub(self._transcript.last_word))
        # A refusal makes some agents stop where they are, and the protocol carries no reason.
        if arrivals(context, self._prompts + 1) or (self._refused and not text):
            return render_prompt("coding_agent/going_on", decisions=self._refused)
        try:
            if stop_reason == "max_tokens":
                raise self._corrections.correction("response_cut_off")
            answer = self._corrections.answer_in("" if stop_reason == "cancelled" else text)
        except Correction as correction:
            context.emit("agent.corrected", fault=correction.fault, text=correction.text)
            return correction.text
        self._journal.save("answer", answer)
        return ""

    def hear(self, update: object) -> None:
        self._transcript.hear(update)

    def permit(self, call: schema.ToolCallUpdate) -> bool:
        own = self._transcript.follow(call)
        self._hold_to_limit()
        if own.is_ours(self._names):
            return True
        if "answer" in self._journal:
            return False
        if objection := self._permissions.objection(own):
            self._refused.append((own.summary, objection))
            self._context.emit("agent.refused", text=objection)
        return not objection

    def use(self, tool_name: str, arguments: dict[str, Any]) -> ToolAnswer:
        self._transcript.end_message()
        self._hold_to_limit()
        if "answer" in self._journal:
            return RECEIVED
        if not self._transcript.accounts_for(tool_name):
            self._context.emit("agent.refused", text=NOT_THE_AGENT)
            return f"{NOT_THE_AGENT} If you are the agent, call the tool again."
        if tool_name == self._brief.output_tool:
            given = ToolCallPart(tool_name, Screen(self._context).output(arguments))
            try:
                self._journal.save("answer", self._corrections.output_in(given))
            except Correction as correction:
                return correction.text
            return RECEIVED
        number = count_of(self._journal, "call") + 1
        self._journal.save(f"call:{number}", [tool_name, arguments])
        text, image = self._carry_out(number), image_of(self._context, self._key(number))
        return (text, image) if image else text

    def tick(self) -> None:
        context, transcript = self._context, self._transcript
        # A worker that is leaving lets the agent's call finish, as it would one of ours.
        if context.lease.stopped.is_set() or not transcript.is_busy:
            context.lease.raise_if_stopped()
        self._hold_to_limit()
        transcript.stream()
        if self._listen_at and self._listen_at < time.monotonic() and not transcript.is_busy:
            self._listen_at = time.monotonic() + LISTEN_SECONDS
            if "answer" not in self._journal and arrivals(context, self._prompts + 1):
                self._listen_at = None
                self._session.interrupt()
        release_connection()

    def _carry_out(self, number: int) -> str:
        part = ToolCallPart(*self._journal[f"call:{number}"])
        return use_tool(self._context, self._tools, self._key(number), part)

    def _key(self, number: int) -> str:
        return f"call{self._brief.turns_before + number}"

    def _finish_calls(self) -> list[tuple[str, str]]:
        """The call to a tool of ours that was waiting or under way when the last process ended.

        Its result is owed until a prompt has carried it, and a process may end before its first.
        """
        journal = self._journal
        number = count_of(journal, "call")
        owed = f"owed:{number}"
        if not number or (f"result:{self._key(number)}" in journal and owed not in journal):
            return []
        if journal.once(owed, lambda: self._prompts) < self._prompts:
            return []
        return [(journal[f"call:{number}"][0], self._carry_out(number))]

    def _hold_to_limit(self, more: int = 0) -> None:
        """A prompt takes one model call, and each batch of tool calls leads to another."""
        if self._calls + self._transcript.batches + more > self._limit:
            if "answer" in self._journal:
                raise AgentEnded("agent_ended", "It went on after it had given its result.")
            raise OutOfTurns(
                "turn_limit_reached",
                f"{self._context.step.agent_name} was not done after {self._limit} model calls. "
                "Continue it with a follow-up, split the task, or raise max_turns.",
            )

    def _record_usage(self) -> None:
        context, run, meter = self._context, self._context.run, self._meter
        batches, self._transcript.batches = self._transcript.batches, 0
        self._calls += batches
        reading = meter.take(self._session.usage)
        state = {"batches": batches, "size": meter.size, "charged": str(meter.charged)}
        with self._journal.saving(f"usage:{self._prompts}", state):
            ModelCall.objects.create(
                project=context.project,
                run_id=run.pk,
                budget_id=run.budget_id,
                step_id=context.step.pk,
                conversation=context.scope,
                agent_name=context.step.agent_name,
                model=self._name,
                **asdict(reading),
            )
            context.emit(
                "agent.turn.usage",
                agentName=context.step.agent_name,
                model=self._name,
                inputTokens=reading.input_tokens,
                outputTokens=reading.output_tokens,
                cost=None if reading.cost is None else str(reading.cost),
            )

    def _start_again(self, ended: AgentEnded) -> None:
        context, kind = self._context, PendingRequest.Kind.PROVIDER_RETRY
        tries = context.step.requests.filter(key__startswith=f"{context.scope}restart:").count()
        if tries >= len(RESTART_SECONDS):
            raise StepFailed(ended.code, f"Gave up after {tries + 1} tries. {ended.message}")
        context.back_off(f"restart:{tries}", kind, ended.message, RESTART_SECONDS[tries])


def _readings(journal: Journal) -> list[dict[str, Any]]:
    keys = (f"usage:{number + 1}" for number in range(count_of(journal, "prompt")))
    return [journal[key] for key in keys if key in journal]
