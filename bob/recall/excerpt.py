"""The part of a long passage that bears on a question."""

from collections.abc import Collection

from bob.recall import words


def excerpt(text: str, stems: Collection[str], length: int) -> str:
    """At most `length` characters, with an ellipsis where text was left out."""
    if len(text) <= length:
        return text
    room = max(length - 2, 0)
    step = max(room // 2, 1)

    def matches(start: int) -> int:
        return len({words.stem(word) for word in set(words.words(text[start : start + room]))}.intersection(stems))

    start = max(range(0, len(text) - room + step, step), key=matches)
    return ("…" * (start > 0) + text[start : start + room] + "…" * (start + room < len(text)))[:length]
