"""Drops the reasoning that some models write between think tags."""

import re

_OPEN = re.compile(r"(?<!`)<think(?:ing)?>")
_CLOSE = re.compile(r"</think(?:ing)?>")
_LONGEST_TAG = len("</thinking>")


class ThinkingFilter:
    """Takes an answer piece by piece, and holds back whatever may turn out to be a tag."""

    def __init__(self) -> None:
        self._pending = ""
        self._thought: list[str] | None = None
        self._has_spoken = False

    def feed(self, piece: str) -> str:
        self._pending += piece
        shown = ""
        while tag := (_OPEN if self._thought is None else _CLOSE).search(self._pending):
            if self._thought is None:
                shown += self._speak(self._pending[: tag.start()])
            self._thought = [tag[0]] if self._thought is None else None
            self._pending = self._pending[tag.end() :]
        if self._thought is not None:
            self._thought.append(self._pending[:-_LONGEST_TAG])
            self._pending = self._pending[-_LONGEST_TAG:]
            return shown
        held = _start_of_partial_tag(self._pending)
        ready, self._pending = self._pending[:held], self._pending[held:]
        return shown + self._speak(ready)

    def finish(self) -> str:
        """A tag that opens the answer and never closes is cut-off reasoning. Later on, it is part of the text."""
        if self._thought is not None and not self._has_spoken:
            return ""
        return self._speak("".join(self._thought or ()) + self._pending)

    def _speak(self, text: str) -> str:
        text = text if self._has_spoken else text.lstrip()
        self._has_spoken = self._has_spoken or bool(text)
        return text


def _start_of_partial_tag(text: str) -> int:
    starts = range(max(0, len(text) - _LONGEST_TAG), len(text))
    return next((i for i in starts if "<thinking>".startswith(text[i:].removeprefix("`"))), len(text))


def without_thinking(text: str) -> str:
    # Some chat templates open the tag themselves, so only its end is in the answer.
    if (close := _CLOSE.search(text)) and "<think" not in text[: close.start()]:
        text = text[close.end() :]
    thinking = ThinkingFilter()
    return (thinking.feed(text) + thinking.finish()).strip()
