"""The values of inputs, menus and tick boxes, in the shapes that Slack reports them."""

from collections.abc import Iterator
from typing import Any

from . import reading
from .errors import SandboxError
from .markup import Json

Entered = dict[tuple[str, str], Json]
"""What a person has changed, by block_id and action_id."""

# Slack names an element's state `selected_NOUN` and its starting value `initial_NOUN`.
_NOUNS = {
    "static_select": "option",
    "radio_buttons": "option",
    "overflow": "option",
    "multi_static_select": "options",
    "checkboxes": "options",
    "datepicker": "date",
    "timepicker": "time",
    **{f"{noun}s_select": noun for noun in ("user", "channel", "conversation")},
    **{f"multi_{noun}s_select": f"{noun}s" for noun in ("user", "channel", "conversation")},
}


def fields(blocks: list[Json]) -> Iterator[tuple[Json, Json]]:
    """Each element that holds a value, with its block."""
    for block in blocks:
        for element in reading.controls(block):
            if element["type"] != "overflow" and not reading.buttons(element):
                yield block, element


def state_of(element: Json, value: Any) -> Json:
    """Options are named by value or label, and people and channels by id or as themselves."""
    noun = _NOUNS.get(element["type"])
    if noun is None:
        return {"type": element["type"], "value": str(value) if value not in (None, "") else None}
    given = [] if value in (None, "") else value if isinstance(value, list | tuple | set) else [value]
    chosen = [option(element, one) if noun.startswith("option") else getattr(one, "id", one) for one in given]
    return {"type": element["type"], f"selected_{noun}": chosen if noun.endswith("s") else next(iter(chosen), None)}


def option(element: Json, wanted: str) -> Json:
    offered = reading.options(element)
    by_name = {reading.label(one): one for one in offered} | {one["value"]: one for one in offered}
    if wanted not in by_name:
        raise SandboxError(f"No option {wanted!r}. There are {[reading.label(one) for one in offered]}.")
    return by_name[wanted]


def values(blocks: list[Json], entered: Entered) -> dict[str, Json]:
    found: dict[str, Json] = {}
    for block, element in fields(blocks):
        state = entered.get((block["block_id"], element["action_id"])) or _initial(element)
        found.setdefault(block["block_id"], {})[element["action_id"]] = state
    return found


def held(state: Json) -> Any:
    return next(value for key, value in state.items() if key != "type")


def errors(blocks: list[Json], entered: Entered) -> dict[str, str]:
    """What Slack's own client refuses to submit."""
    found = {}
    current = values(blocks, entered)
    for block, element in fields(blocks):
        value = held(current[block["block_id"]][element["action_id"]])
        least, most = element.get("min_length", 0), element.get("max_length", 3000)
        if block["type"] == "input" and not value and not block.get("optional"):
            found[block["block_id"]] = "Please fill in this field."
        elif isinstance(value, str) and not least <= len(value) <= most:
            found[block["block_id"]] = f"Enter between {least} and {most} characters."
    return found


def _initial(element: Json) -> Json:
    state = state_of(element, None)
    for key in state.keys() - {"type"}:
        state[key] = element.get(f"initial_{key.removeprefix('selected_')}") or state[key]
    return state
