"""JSON flows, with one step on each line."""

import json


def step(kind, step_id="", **fields):
    return {"id": step_id or kind, "type": kind, **fields}


def flow(*steps, **root):
    head = {"schema": 1, "name": "Ours", **root}
    fields = "".join(f"  {json.dumps(key)}: {json.dumps(value)},\n" for key, value in head.items())
    lines = ",\n".join(f"    {json.dumps(each)}" for each in steps)
    return f'{{\n{fields}  "steps": [\n{lines}\n  ]\n}}\n'


PLAN = step("plan", brainstorm=False)
SIGN = step("approve", prompt="Go on?")
BUILD = step("implement")
CHECK = step("check", check="default")
REVIEW = step("review")
SHIP = step("ship")
