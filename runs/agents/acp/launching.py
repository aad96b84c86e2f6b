"""Starting an agent's program in the sandbox."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from projects.llm.providers.coding_agents import CodingAgent
from runs.agents.acp.login import lend_login, own_variables
from runs.workspace.sandbox import Peer, Sandbox


@contextmanager
def launch(agent: CodingAgent, sandbox: Sandbox, home: Path, *, read_only: bool) -> Iterator[Peer]:
    """The network is on, whatever the project says: the agent has to reach its model."""
    program = Path(agent.program or agent.command[0]).resolve()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Our tools are on loopback, which no proxy can reach.
    direct = ",".join(filter(None, ["127.0.0.1", os.getenv("NO_PROXY") or os.getenv("no_proxy")]))
    with (
        lend_login(agent, home),
        sandbox.start(
            [str(program), *agent.command[1:]],
            network=True,
            read_only=read_only,
            variables={**own_variables(agent), "NO_PROXY": direct, "no_proxy": direct},
            readable=[_installation(program)],
            home=home,
        ) as peer,
    ):
        yield peer


def _installation(program: Path) -> Path:
    """A program from npm needs the packages around it."""
    return next((p for p in reversed(program.parents) if p.name == "node_modules"), program)
