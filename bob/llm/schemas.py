"""Rewrites JSON schemas into the part of the standard that every provider takes. Tools still check their arguments."""

from typing import Any

Json = dict[str, Any]

_COMBINATIONS = ("allOf", "anyOf", "oneOf")
_REFUSED_AT_THE_TOP = (*_COMBINATIONS, "$ref", "$schema", "enum", "const", "not")
_SCHEMAS_BY_NAME = ("properties", "patternProperties", "$defs", "definitions")
_SCHEMAS = (*_COMBINATIONS, "items", "prefixItems", "additionalProperties")
_BOUNDS = ("maxLength", "minLength", "maxItems", "minItems")
# They stop only absurd arguments, and the error then names the limit.
_GUARDS = ("minLength", "maxLength", "minimum", "maximum", "pattern")
# llama.cpp turns a bound into that many repetitions in a grammar, and refuses this many.
_LARGEST_BOUND = 2000


def for_tool(schema: Json) -> Json:
    """Return a tool's parameters as one plain object, with the fields of all alternatives if it had any."""
    top = _resolved(schema, schema)
    always = [top, *_branches(top, schema, "allOf")]
    alternatives = _branches(top, schema, "anyOf") + _branches(top, schema, "oneOf")
    properties: Json = {}
    for part in (*always, *alternatives):
        for name, field in _of_type(part, "properties", dict).items():
            is_rival = part in alternatives and properties.get(name, field) != field
            properties[name] = {"anyOf": [properties[name], field]} if is_rival else field
    required = [
        name
        for name in properties
        if any(name in _of_type(part, "required", list) for part in always)
        or (alternatives and all(name in _of_type(part, "required", list) for part in alternatives))
    ]
    kept = {key: value for key, value in top.items() if key not in (*_REFUSED_AT_THE_TOP, "required")}
    return dict(
        portable(kept | {"type": "object", "properties": properties} | ({"required": required} if required else {}))
    )


def portable(schema: Any) -> Any:
    """Return a schema in which every array says what it holds, and no bound is very large."""
    if isinstance(schema, list):
        return [portable(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    mended: Json = {}
    for key, value in schema.items():
        if key in _SCHEMAS_BY_NAME and isinstance(value, dict):
            mended[key] = {name: portable(part) for name, part in value.items()}
        elif not (key in _BOUNDS and isinstance(value, int | float) and value >= _LARGEST_BOUND):
            mended[key] = portable(value) if key in _SCHEMAS else value
    if schema.get("type") == "array" or "array" in _of_type(schema, "type", list):
        mended.setdefault("items", {})
    return mended


def without(schema: Json, *keys: str) -> Json:
    """Take these keys out of a Pydantic model's schema, its definitions and their fields, and return it."""
    for part in (schema, *schema.get("$defs", {}).values()):
        for described in (part, *part.get("properties", {}).values()):
            for key in keys:
                described.pop(key, None)
    return schema


def shortened(schema: Json) -> Json:
    """Take out of a Pydantic model's schema what tells a model nothing. It goes with every request, and is paid for."""
    for field in without(schema, "title", *_GUARDS).get("properties", {}).values():
        if len(kinds := [kind for kind in field.get("anyOf", ()) if kind != {"type": "null"}]) == 1:
            del field["anyOf"]
            field |= without(kinds[0], *_GUARDS)
        if not field.get("default"):
            field.pop("default", None)
    return schema


def _branches(schema: Json, root: Json, key: str) -> list[Json]:
    return [_resolved(part, root) for part in _of_type(schema, key, list) if isinstance(part, dict)]


def _resolved(schema: Json, root: Json) -> Json:
    folder, _, name = _of_type(schema, "$ref", str).removeprefix("#/").partition("/")
    return {**_of_type(_of_type(root, folder, dict), name, dict), **schema}


def _of_type(schema: Json, key: str, kind: type) -> Any:
    return value if isinstance(value := schema.get(key), kind) else kind()
