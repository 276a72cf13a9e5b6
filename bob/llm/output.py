"""Reads a typed value out of whatever a model wrapped it in."""

import json
import re
from typing import TypeVar, get_origin

from pydantic import BaseModel

Shape = TypeVar("Shape", bound=BaseModel)

_JSON_START = re.compile(r"\[\s*+[{\]]|\{")


def parse(text: str, shape: type[Shape]) -> Shape | None:
    """Cut-off JSON is not mended: what is missing could be the very part that narrows the rest."""
    start = _JSON_START.search(text)
    if not start:
        return None
    try:
        value, _ = json.JSONDecoder(strict=False).raw_decode(text, start.start())
        lists = [name for name, field in shape.model_fields.items() if get_origin(field.annotation) is list]
        if isinstance(value, list) and len(lists) == 1:
            is_wrapped = len(value) == 1 and isinstance(value[0], dict) and lists[0] in value[0]
            value = value[0] if is_wrapped else {lists[0]: value}
        return shape.model_validate(value)
    except (ValueError, RecursionError):
        return None
