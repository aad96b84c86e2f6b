"""What would break a client that was written against an earlier OpenAPI document.

A request that was accepted must still be, and mean the same. An answer must keep its keys and
their types. Either may gain keys and values, which the manual tells clients to ignore.
"""

import operator

TIGHTER = dict.fromkeys(["maxLength", "maxItems", "maximum"], operator.lt) | dict.fromkeys(
    ["minLength", "minItems", "minimum"], operator.gt
)


def breaking_changes(old, new):
    requests, answers = _Requests(old, new), _Answers(old, new)
    for path, operations in old["paths"].items():
        for method, was in operations.items():
            where = f"{method.upper()} {path}"
            if (now := new["paths"].get(path, {}).get(method)) is None:
                yield f"{where} is gone"
                continue
            if was["operationId"] != now["operationId"]:
                yield f"{where} has another operationId"
            if any(way not in now.get("security", []) for way in was.get("security", [])):
                yield f"{where} takes other credentials"
            yield from requests.compare(_request(was), _request(now), f"{where} request")
            yield from answers.compare(_answers(was), _answers(now), f"{where} answer")


def _request(operation):
    """Parameters and bodies, as the keys of one object."""
    parameters = {f"{each['in']}:{each['name']}": each for each in operation.get("parameters", [])}
    body = operation.get("requestBody", {})
    schemas = {name: each["schema"] for name, each in parameters.items()}
    required = [name for name, each in parameters.items() if each.get("required")]
    return {
        "properties": schemas | {"body": _by_media_type(body)},
        "required": required + ["body"] * body.get("required", False),
    }


def _answers(operation):
    responses = operation["responses"].items()
    return {"properties": {status: _by_media_type(each) for status, each in responses}}


def _by_media_type(message):
    contents = message.get("content", {}).items()
    return {"properties": {name: each.get("schema", {}) for name, each in contents}}


class _Comparison:
    def __init__(self, old, new):
        self.old, self.new = old["components"]["schemas"], new["components"]["schemas"]
        self.entered = set()

    def compare(self, was, now, where):
        if (pair := (was.get("$ref"), now.get("$ref"))) in self.entered:  # It contains itself.
            return
        self.entered |= {pair} - {(None, None)}
        before, after = _variants(was, self.old), _variants(now, self.new)
        if self.types_break({v.get("type") for v in before}, {v.get("type") for v in after}):
            yield f"{where} has another type"
        for variant in before:
            fits = [each for each in after if each.get("type") == variant.get("type")]
            found = [list(self._compare_one(variant, each, where)) for each in fits]
            yield from min(found, key=len, default=[])
        self.entered.discard(pair)

    def _compare_one(self, was, now, where):
        yield from self.differences(was, now, where)
        if "enum" in now and (lost := [v for v in was.get("enum", []) if v not in now["enum"]]):
            yield f"{where} has lost the values {lost}"
        for name, schema in was.get("properties", {}).items():
            if name in now.get("properties", {}):
                yield from self.compare(schema, now["properties"][name], f"{where} {name}")
            else:
                yield f"{where} {name} is gone"
        for key in ("items", "additionalProperties"):
            if isinstance(was.get(key), dict) and isinstance(now.get(key), dict):
                yield from self.compare(was[key], now[key], f"{where} []")


class _Requests(_Comparison):
    def types_break(self, before, after):
        return None not in after and not before <= after

    def differences(self, was, now, where):
        for name in sorted({*now.get("required", [])} - {*was.get("required", [])}):
            yield f"{where} {name} is now required"
        for key, is_tighter in TIGHTER.items():
            if key in now and (key not in was or is_tighter(now[key], was[key])):
                yield f"{where} has a tighter {key}"
        for key in ("pattern", "format"):
            if key in now and now[key] != was.get(key):
                yield f"{where} has another {key}"
        if "enum" in now and "enum" not in was:
            yield f"{where} takes only some values"
        if _is_closed(now) and not _is_closed(was):
            yield f"{where} now refuses unknown keys"
        if "default" in was and was["default"] != now.get("default"):
            yield f"{where} has another default"


class _Answers(_Comparison):
    def types_break(self, before, after):
        return None not in before and not after <= before

    def differences(self, was, now, where):
        optional = {*now.get("properties", {})} - {*now.get("required", [])}
        for name in sorted(optional & {*was.get("required", [])}):
            yield f"{where} {name} may now be missing"
        if "format" in was and was["format"] != now.get("format"):
            yield f"{where} has another format"


def _is_closed(schema):
    return schema.get("additionalProperties") is False


def _variants(schema, components):
    """The schema as a list of alternatives, each with one type or none."""
    if reference := schema.get("$ref"):
        return _variants(components[reference.rpartition("/")[2]], components)
    if alternatives := schema.get("oneOf") or schema.get("anyOf") or schema.get("allOf"):
        return [variant for each in alternatives for variant in _variants(each, components)]
    if isinstance(schema.get("type"), list):
        return [schema | {"type": each} for each in schema["type"]]
    return [schema]
