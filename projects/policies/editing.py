"""Changing one value in the settings file, leaving the rest of its text as the user wrote it."""

import math
import re
from collections.abc import Sequence
from copy import deepcopy
from decimal import Decimal
from difflib import SequenceMatcher
from typing import Any

import yaml

from projects.policies.document import InvalidSettings, compose, key_name, load
from projects.policies.schema import SETTINGS_PATH
from projects.refusals import Conflict

Keys = Sequence[str]


def with_value(text: str, keys: Keys, value: object) -> str:
    """`text` with the setting at `keys` changed. None unsets it."""
    source = text.replace("\r\n", "\n")
    if source.strip("\ufeff") and not source.endswith("\n"):
        source += "\n"
    root = compose(source)
    edited = _set(source, root, keys, value) if root else source + _block(keys, value, 0)
    # An anchor can make an edit in one place change another, so read the result back.
    try:
        faithful = load(edited).data == _intended(source, keys, value)
    except InvalidSettings:
        faithful = False
    if not faithful:
        raise Conflict(
            "settings_not_editable",
            f"`{'.'.join(keys)}` cannot be changed without disturbing the rest of "
            f"{SETTINGS_PATH}, as when it shares an anchor. Edit the file by hand.",
        )
    return edited.replace("\n", "\r\n") if "\r\n" in text else edited


def _intended(text: str, keys: Keys, value: object) -> dict[str, object]:
    data = deepcopy(load(text).data)
    section: Any = data
    for key in keys[:-1]:
        section = section.setdefault(key, {})
    section.pop(keys[-1], None)
    section.update(load(_block(keys[-1:], value, 0)).data)
    return data


def _set(text: str, mapping: yaml.MappingNode, keys: Keys, value: object) -> str:
    for key, old in mapping.value:
        if key_name(key) != keys[0]:
            continue
        if keys[1:] and isinstance(old, yaml.MappingNode):
            return _set(text, old, keys[1:], value)
        block_list = isinstance(old, yaml.SequenceNode) and not old.flow_style
        if block_list and isinstance(value, tuple) and value:
            return _replace_items(text, old, value)
        return _replace_value(text, key, old, _flow(keys[1:], value))
    return _add(text, mapping, keys, value)


def _add(text: str, mapping: yaml.MappingNode, keys: Keys, value: object) -> str:
    if mapping.flow_style:
        last = mapping.value[-1][1] if mapping.value else None
        at = _end(text, last) if last else mapping.end_mark.index - 1
        addition = f"{', ' if last else ''}{keys[0]}: {_flow(keys[1:], value)}"
    else:
        indent = mapping.value[0][0].start_mark.column
        at = _line_end(text, _end(text, mapping)) if indent else mapping.end_mark.index
        addition = _block(keys, value, indent)
    return text[:at] + addition + text[at:]


def _replace_value(text: str, key: yaml.Node, old: yaml.Node, new: str) -> str:
    line = _line_start(text, key.start_mark.index)
    start, end = key.end_mark.index, _end(text, old)
    if end < start:  # An alias: the node's marks are those of its anchor.
        end = start + len(re.split(r"(?<=\w)[\s,}]", text[start:], maxsplit=1)[0])
    rescued = _comments(text, start, end, key.start_mark.column)
    return f"{text[:line]}{rescued}{text[line:start]}: {new}{text[end:]}"


def _replace_items(text: str, old: yaml.SequenceNode, items: tuple[str, ...]) -> str:
    """Items that stay keep their lines. The comments of those that go stay in their place."""
    indent = old.start_mark.column
    cuts = [_line_start(text, old.start_mark.index)]
    cuts += [_line_end(text, _end(text, item)) for item in old.value]
    before = [item.value.strip() for item in old.value]
    pieces = []
    for change, i, j, m, n in SequenceMatcher(None, before, items).get_opcodes():
        if change == "equal":
            pieces.append(text[cuts[i] : cuts[j]])
        else:
            pieces += [_comments(text, cuts[i], cuts[j], indent), _items(items[m:n], indent)]
    return text[: cuts[0]] + "".join(pieces) + text[cuts[-1] :]


def _comments(text: str, start: int, end: int, indent: int) -> str:
    """The comments between two offsets, each on a line of its own."""
    outside = list(text)
    for token in yaml.scan(text, yaml.BaseLoader):
        for index in range(token.start_mark.index, token.end_mark.index):
            outside[index] = " "
    found = re.findall(r"#.*", "".join(outside[start:end]))
    return "".join(f"{' ' * indent}{comment}\n" for comment in found)


def _end(text: str, node: yaml.Node) -> int:
    """Where a node's own text ends. The marks of a block reach over the comments after it."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        last = node.value[-1]
        return _end(text, last[1] if isinstance(node, yaml.MappingNode) else last)
    return len(text[: node.end_mark.index].rstrip())


def _line_start(text: str, index: int) -> int:
    return text.rfind("\n", 0, index) + 1 or int(text.startswith("\ufeff"))


def _line_end(text: str, index: int) -> int:
    return text.index("\n", index) + 1


def _block(keys: Keys, value: object, indent: int) -> str:
    head = f"{' ' * indent}{keys[0]}:"
    if keys[1:]:
        return f"{head}\n{_block(keys[1:], value, indent + 2)}"
    if isinstance(value, tuple) and value:
        return f"{head}\n{_items(value, indent + 2)}"
    return f"{head} {_flow((), value)}\n"


def _items(items: tuple[str, ...], indent: int) -> str:
    return "".join(f"{' ' * indent}{_dump([item], flow=False)}\n" for item in items)


def _flow(keys: Keys, value: object) -> str:
    if keys:
        return f"{{{keys[0]}: {_flow(keys[1:], value)}}}"
    if isinstance(value, tuple):
        return _dump(list(value), flow=True)
    if isinstance(value, Decimal):
        return f"{value.normalize():f}"
    return "null" if value is None else str(value).lower()


def _dump(items: list[str], *, flow: bool) -> str:
    style = None if all(item.isprintable() for item in items) else '"'
    return yaml.safe_dump(
        items, default_flow_style=flow, default_style=style, width=math.inf, allow_unicode=True
    ).rstrip("\n")
