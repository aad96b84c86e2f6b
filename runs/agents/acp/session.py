"""A conversation with an agent's process, for ordinary synchronous code.

The protocol runs on a thread of its own. All that the agent says or asks is queued for the calling
thread, so a ``Host`` may use the ORM, and may raise in order to stop the agent.
"""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, TypeVar, cast

import acp
from acp import schema
from anyio.from_thread import BlockingPortal, start_blocking_portal
from pydantic import ValidationError
from pydantic_ai.tools import ToolDefinition

from projects.llm.providers.coding_agents import CodingAgent
from projects.refusals import Refusal
from runs.agents.acp import toolbox
from runs.agents.acp.calls import OURS
from runs.agents.acp.pace import AgentEnded, Pace
from runs.agents.acp.pipes import Pipes
from runs.agents.acp.profiles import Profile
from runs.agents.briefs.brief import Image
from runs.workspace.sandbox import Peer

TICK_SECONDS = 0.2
WIND_DOWN_SECONDS = 5
MAX_QUEUED = 1000
AUTHENTICATION_REQUIRED = -32000
RECEIVED = "Received. End your turn now, with no further call."
PUT_OFF = "Agentweaver has paused this step. You will be told how this call ended."

T = TypeVar("T")


class Host(ABC):
    """Our side of a prompt."""

    @abstractmethod
    def hear(self, update: object) -> None: ...

    @abstractmethod
    def permit(self, call: schema.ToolCallUpdate) -> bool: ...

    @abstractmethod
    def use(self, tool_name: str, arguments: dict[str, Any]) -> toolbox.ToolAnswer: ...

    @abstractmethod
    def tick(self) -> None:
        """Called several times a second, for as long as the agent is waited for."""


class Session:
    def __init__(
        self, agent: CodingAgent, profile: Profile, host: Host, portal: BlockingPortal, peer: Peer
    ) -> None:
        self.id = ""
        self.usage: schema.Usage | None = None
        """What the agent reported for the last prompt, even if we cut that short."""
        self._agent, self._host, self._portal, self._peer = agent, host, portal, peer
        self._profile, self._pace = profile, Pace(agent.label)
        self._queue: SimpleQueue[Callable[[], object]] = SimpleQueue()
        self._pipes = Pipes(peer, lambda: self._queue.qsize() > MAX_QUEUED)
        self._is_prompting = self._is_stopping = self._has_history = False
        self._failure: str | None = None
        self._unanswered: set[asyncio.Future[Any]] = set()

    @classmethod
    @contextmanager
    def over(
        cls,
        peer: Peer,
        agent: CodingAgent,
        profile: Profile,
        host: Host,
        address: toolbox.Address,
        tools: Sequence[ToolDefinition],
    ) -> Iterator["Session"]:
        with start_blocking_portal() as portal, ExitStack() as stack:
            session = cls(agent, profile, host, portal, peer)
            portal.call(session._connect)
            stack.callback(portal.call, session._connection.close)
            if tools:
                serving = toolbox.serve(address, tools, session._use)
                stack.enter_context(portal.wrap_async_context_manager(serving))
            stack.callback(portal.call, session._hang_up)
            session._greet(needs_tools=bool(tools))
            yield session

    def begin(self) -> None:
        begun = self._wait(partial(self._connection.new_session, **self._place()))
        self.id = begun.session_id
        # Or it asks a model for one, which Codex does with its shell on.
        if (abilities := self._abilities.session_capabilities) and abilities.title:
            self._wait(partial(self._connection.set_session_title, self.id, "Agentweaver"))
        self._configure(begun.config_options or [])

    def reload(self, session_id: str) -> bool:
        """Take up an earlier conversation. False if the agent cannot, or has nothing of it."""
        if not self._abilities.load_session:
            return False
        load = partial(self._connection.load_session, session_id=session_id)
        try:
            loaded = self._wait(partial(load, **self._place()))
        except Refusal as refusal:
            if refusal.code != "agent_failed":
                raise
            return False
        self.id = session_id
        self._configure(loaded.config_options or [])
        return self._has_history

    @property
    def takes_images(self) -> bool:
        abilities = self._abilities.prompt_capabilities
        return bool(abilities and abilities.image)

    def prompt(self, text: str, images: Sequence[Image] = ()) -> str:
        """Have the agent work until it stops, and return its reason. If this raises, leave."""
        self.usage, self._is_prompting = None, True
        try:
            response = self._wait(partial(self._prompt, text, images))
        finally:
            self._is_prompting = False
        if self._failure is not None:
            raise self._failed(self._failure)
        return response.stop_reason

    def interrupt(self) -> None:
        """Ask the agent to end the present prompt early."""
        with suppress(ConnectionError):
            self._portal.call(self._connection.cancel, self.id)

    def _place(self) -> dict[str, Any]:
        profile = self._profile
        server = schema.HttpMcpServer(
            type="http", name=toolbox.NAME, url=profile.tools_url, headers=[]
        )
        servers = [server] if profile.tools and not profile.configures_toolbox else []
        return {"cwd": str(profile.folder), "mcp_servers": servers, **profile.session_meta()}

    def _configure(self, options: Sequence[Any]) -> None:
        """The mode comes last, since a change of model can change it."""
        profile, connection = self._profile, self._connection
        if profile.model and not profile.configures_model:
            option = next((each for each in options if each.category == "model"), None)
            if option is None:
                raise Refusal("agent_failed", f"{self._agent.label} offers no choice of model.")
            self._wait(partial(connection.set_config_option, option.id, self.id, profile.model))
        if profile.mode:
            self._wait(partial(connection.set_session_mode, self.id, profile.mode))

    def _greet(self, needs_tools: bool) -> None:
        # Otherwise its warnings would arrive as its own words, and end up in its report.
        notices = schema.ClientSessionCapabilities(notices=schema.NoticeCapabilities())
        ours = schema.ClientCapabilities(session=notices)
        try:
            greeting = self._wait(partial(self._connection.initialize, acp.PROTOCOL_VERSION, ours))
        except AgentEnded as ended:
            message = f"{ended.message} {self._agent.requirement}".strip()
            raise AgentEnded(ended.code, message) from None
        self._abilities = greeting.agent_capabilities or schema.AgentCapabilities()
        label, mcp = self._agent.label, self._abilities.mcp_capabilities
        if (version := greeting.protocol_version) != acp.PROTOCOL_VERSION:
            message = f"{label} speaks version {version} of the protocol, and Agentweaver does not."
            raise Refusal("agent_unsupported", message)
        if needs_tools and not (mcp and mcp.http):
            message = f"{label} cannot use MCP over HTTP, which is how it would get our tools."
            raise Refusal("agent_unsupported", message)

    def _wait(self, request: Callable[[], Awaitable[T]]) -> T:
        reply = self._portal.start_task_soon(request)
        reply.add_done_callback(lambda _: self._queue.put(lambda: None))
        try:
            self._serve_until(reply)
        except Exception:
            if self._is_prompting:
                self._wind_down(reply)
            raise
        return self._result(reply)

    def _serve_until(self, reply: Future[Any]) -> None:
        self._pace, ticked_at = Pace(self._agent.label), time.monotonic()
        while not (reply.done() and self._queue.empty()):
            with suppress(Empty):
                self._queue.get(timeout=TICK_SECONDS)()
            if not reply.done():
                self._pace.require_progress()
            if time.monotonic() - ticked_at >= TICK_SECONDS and not reply.done():
                self._host.tick()
                ticked_at = time.monotonic()

    def _hear(self, update: object) -> None:
        match update:
            case schema.ToolCallStart() | schema.ToolCallProgress() if self._profile.is_our_call(
                update
            ):
                update.field_meta = OURS
            case schema.SessionInfoUpdate() if self._profile.reports_failure(update):
                self._failure = ""
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text)) if (
                self._failure is not None
            ):
                self._failure += text
                return
        self._pace.hear(update)
        self._host.hear(update)

    def _wind_down(self, reply: Future[Any]) -> None:
        """Give the agent a moment to save its conversation, and to say what it has used."""
        self._is_stopping = True
        self.interrupt()
        self._portal.call(self._hang_up)
        deadline = time.monotonic() + WIND_DOWN_SECONDS
        while not (reply.done() and self._queue.empty()) and time.monotonic() < deadline:
            with suppress(Empty):
                self._queue.get(timeout=TICK_SECONDS)()

    def _result(self, reply: Future[T]) -> T:
        label = self._agent.label
        try:
            return reply.result()
        except ConnectionError:
            message = f"The process of {label} ended. {self._pipes.last_words}"
            if self._peer.ceiling:  # A new process would only reach it again.
                raise Refusal("ceiling_reached", message) from None
            raise AgentEnded("agent_ended", message.strip()) from None
        except ValidationError:
            raise Refusal("agent_failed", f"{label} gave an answer outside the protocol.") from None
        except acp.RequestError as error:
            if error.code == AUTHENTICATION_REQUIRED:
                how = f"Run `{self._agent.sign_in}`" if self._agent.sign_in else "Sign in"
                message = f"{label} is not signed in. {how} as the account that runs the server."
                raise Refusal("agent_not_signed_in", message) from None
            raise self._failed(f"{error} {error.data or ''}") from None

    def _failed(self, said: str) -> Refusal:
        return Refusal("agent_failed", f"{self._agent.label} failed: {said[:2000].strip()}")

    # The rest runs on the protocol's thread. The SDK calls the two public methods.

    async def _connect(self) -> None:
        await self._pipes.open()
        self._connection = acp.connect_to_agent(cast(acp.Client, self), self._pipes)

    async def _prompt(self, text: str, images: Sequence[Image]) -> schema.PromptResponse:
        blocks: list[Any] = [schema.TextContentBlock(type="text", text=text)]
        for caption, data_uri in images:
            media_type, _, data = data_uri.removeprefix("data:").partition(";base64,")
            blocks += [
                schema.TextContentBlock(type="text", text=caption),
                schema.ImageContentBlock(type="image", data=data, mime_type=media_type),
            ]
        response = await self._connection.prompt(session_id=self.id, prompt=blocks)
        self.usage = response.usage
        return response

    async def session_update(self, session_id: str, update: object, **meta: object) -> None:
        if self._is_prompting or isinstance(update, schema.SessionUpdateNotice):
            self._queue.put(partial(self._hear, update))
        elif isinstance(update, schema.UserMessageChunk | schema.AgentMessageChunk):
            self._has_history = True  # A reload replays what the timeline already has.

    async def request_permission(
        self,
        session_id: str,
        tool_call: schema.ToolCallUpdate,
        options: list[schema.PermissionOption],
        **meta: object,
    ) -> schema.RequestPermissionResponse:
        is_allowed = await self._ask(partial(self._host.permit, tool_call))
        # Never "always": the agent would stop asking, and the policy may change.
        kind = {True: "allow_once", False: "reject_once", None: ""}[is_allowed]
        if chosen := next((option for option in options if option.kind == kind), None):
            selected = schema.AllowedOutcome(outcome="selected", option_id=chosen.option_id)
            return schema.RequestPermissionResponse(outcome=selected)
        return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))

    async def _use(self, tool_name: str, arguments: dict[str, Any]) -> toolbox.ToolAnswer:
        result = await self._ask(partial(self._host.use, tool_name, arguments))
        return PUT_OFF if result is None else result

    async def _ask(self, question: Callable[[], T]) -> T | None:
        """The host's answer, or None if the prompt ends first."""
        if self._is_stopping or not self._is_prompting:
            return None
        loop = asyncio.get_running_loop()
        answer: asyncio.Future[T | None] = loop.create_future()

        def put_to_host() -> None:
            if not self._is_stopping:
                with self._pace.answering():
                    loop.call_soon_threadsafe(_settle, answer, question())

        self._unanswered.add(answer)
        answer.add_done_callback(self._unanswered.discard)
        self._queue.put(put_to_host)
        return await answer

    async def _hang_up(self) -> None:
        for answer in list(self._unanswered):
            _settle(answer, None)


def _settle(answer: asyncio.Future[T], value: T) -> None:
    if not answer.done():
        answer.set_result(value)
