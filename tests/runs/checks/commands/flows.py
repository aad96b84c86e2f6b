from tests.workflows.sources import graph

FAN = graph(
    {"out": "fan_out", "one": "prompt, prompt: One.", "two": "prompt, prompt: Two."}
    | {"join": "fan_in", "done": "terminal"},
    "out>one out>two one>join two>join join>done",
)
STEP_THEN_FAN = graph(
    {"first": "prompt", "out": "fan_out", "one": "prompt, prompt: One."}
    | {"two": "prompt, prompt: Two.", "join": "fan_in", "done": "terminal"},
    "first>out out>one out>two one>join two>join join>done",
)
TWO_STEPS = graph({"one": "prompt", "two": "prompt", "done": "terminal"}, "one>two two>done")
