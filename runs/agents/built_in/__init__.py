"""Our own agent: a loop of model calls and tool calls, each journalled as it finishes."""
