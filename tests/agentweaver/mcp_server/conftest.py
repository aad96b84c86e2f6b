from tests.support.mcp import mcp

__all__ = ["mcp"]
