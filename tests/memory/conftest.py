from tests.support.memory import agent, bare_run

__all__ = ["agent", "bare_run"]
