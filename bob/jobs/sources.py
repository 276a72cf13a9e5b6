"""What a reply may cite and whom it may mention. The model writes short refs, and only code makes links of them."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from bob.db.tables.memory import Item
from bob.memory import captions
from bob.ports import Message, Place
from bob.text import day, shortened

MOST_MENTIONS = 10
_LABEL_LENGTH = 80
_LONGEST_LINK = 600

_REF = r"[mncf]\d{1,18}(?:p\d{1,7})?"
_ITEM_REF = re.compile(r"[ncf](\d+)")
_PERMALINK = re.compile(
    r"https?://[^\s/<>]{1,200}/archives/([CDG][A-Z0-9]{2,20})/p(\d{10})(\d{6})(?:\?\S{0,200}?thread_ts=(\d{10}\.\d{6}))?"
)
_SLACK_URL = (
    r"https?://(?:[^\s/<>]{1,200}/archives/(?=[CDG][A-Z0-9]{2})|[\w.-]{0,100}slack(?:-gov)?\.com/(?:files|client)/)"
    r"[^\s<>()\[\]|`]{0,300}[^\s<>()\[\]|`.,;:!?'\"*_~]"
)
_CODE = r"```(?s:.*?)(?:```|\Z)|`[^`\n]+`"
_PIECE = re.compile(
    rf"(?P<code>{_CODE})"
    rf"| ?\[(?P<refs>\^?{_REF}(?:[,;] ?\^?{_REF}){{0,20}})\](?!\()"
    rf"|\[(?P<label>[^\[\]\n]{{0,200}})\]\((?P<target>{_SLACK_URL})\)"
    rf"| ?<?(?P<url>{_SLACK_URL})(?:(?:\|[^<>\n]{{0,200}})?>)?"
    r"|<@(?P<person>[UW][A-Z0-9]{2,20})>"
)
_UNFINISHED = re.compile(
    rf"(?P<finished>{_CODE}|\[[^\[\]\n]*\]\([^\s)]*\)|<[^<>\n]*>)"
    r"|(?:`[^`\n]*|\[[^\[\]\n]*(?:\](?:\([^\s)]*)?)?|<[^<>\n]*|(?<![^\W_])h(?:t(?:t(?:p\S*)?)?)?)\Z"
)
_MARKUP = re.compile(r"[\\`*_~\[\]<>|]")


@dataclass
class Source:
    label: str
    item_id: int = 0
    link: str | None = None
    """Empty if it has none that the audience may have. An item's is looked up when it is first cited."""


@dataclass
class Sources:
    """All that a job's model was shown under a ref, and how fully it was read."""

    timezone: str = "UTC"
    by_ref: dict[str, Source] = field(default_factory=dict)
    messages: dict[str, tuple[str, str, str]] = field(default_factory=dict)
    """The channel, thread and timestamp of each ref that is a message in Slack."""
    known: dict[str, str] = field(default_factory=dict)
    """The ref of each of those, by its place and label."""
    people: dict[str, str] = field(default_factory=dict)
    """The names, by id, of those whom the reply may mention."""
    unfinished: set[str] = field(default_factory=set)
    """A key for each thing that was read only in part."""
    is_condensed: bool = False
    covered: dict[str, set[int] | None] = field(default_factory=dict)
    """For each file that was opened, the positions of the passages that were read, or None for all."""
    passages_found: dict[int, set[int]] = field(default_factory=dict)
    """For each saved file, the hashes of the passages that were shown."""

    def cover(self, key: str, positions: Collection[int], total: int) -> None:
        """Record that these passages of a file were read. It is unfinished until all of them were."""
        read = self.covered.setdefault(key, set())
        if read is not None:
            read.update(positions)
            (self.unfinished.add if len(read) < total else self.unfinished.discard)(key)

    def cover_all(self, key: str) -> None:
        self.covered[key] = None
        self.unfinished.discard(key)

    def item(self, item: Item, page: int | None = None) -> str:
        """Return the ref of a note, a stored message, or a page of a saved file."""
        ref = {"file": "f", "message": "c"}.get(item.kind, "n") + str(item.id) + (f"p{page}" if page else "")
        said = f"{item.author_name or item.kind}, {day(item.at, self.timezone)}"
        self.by_ref.setdefault(ref, Source(captions.cited(item, page) if item.kind == "file" else said, item.id))
        return ref

    def message(self, message: Message, label: str = "") -> str:
        """Return the ref of a message in Slack or, with a label, of something attached to it."""
        key = f"{message.channel_id} {message.ts} {label}"
        if key not in self.known:
            ref = self.known[key] = f"m{len(self.known) + 1}"
            self.by_ref[ref] = Source(label or f"{message.author_name or 'message'}, {day(message.at, self.timezone)}")
            self.messages[ref] = (message.channel_id, message.thread, message.ts)
        return self.known[key]

    def turn_page(self, key: str, skip: int, shown: int, total: int) -> str:
        """Note how far a list has been read, and return the words that tell the model."""
        if skip + shown >= total:
            self.unfinished.discard(key)
            return " This is the last page." if skip else ""
        self.unfinished.add(key)
        return f" These are {skip + 1} to {skip + shown}. For the rest, call again with skip={skip + shown}."

    def cited_in(self, text: str) -> list[str]:
        refs = (ref for piece in _PIECE.finditer(text) for ref in re.findall(_REF, piece["refs"] or ""))
        return [ref for ref in dict.fromkeys(refs) if ref in self.by_ref]

    def mentioned_in(self, text: str) -> frozenset[str]:
        found = dict.fromkeys(piece["person"] for piece in _PIECE.finditer(text) if piece["person"] in self.people)
        return frozenset([*found][:MOST_MENTIONS])

    def render(self, text: str, was_given: Callable[[str], bool]) -> str:
        """Return the text with links for its refs, and without the refs and Slack links that were made up.

        Each source is named once, where it is first cited, so that what was streamed never has to change.
        """
        mentioned, named = self.mentioned_in(text), set[str]()

        def rendered(piece: re.Match[str]) -> str:
            if piece["refs"]:
                links = dict.fromkeys(_link(self.by_ref[ref]) for ref in self.cited_in(piece[0]))
                if new := [link for link in links if link not in named]:
                    named.update(new)
                    return f" ({'; '.join(new)})"
                # Without a caret, an unknown ref may be ordinary text, as in "area [m2]".
                return "" if links or "^" in piece["refs"] else piece[0]
            if (url := piece["target"] or piece["url"]) and not was_given(url):
                return piece["label"] or ""
            is_past_limit = piece["person"] in self.people and piece["person"] not in mentioned
            return _escaped(self.people[piece["person"]]) if is_past_limit else piece[0]

        return _PIECE.sub(rendered, text).strip()


def settled(text: str) -> str:
    """Return the start of a text that is still being written, up to where a ref, link or code span may be open."""
    for piece in _UNFINISHED.finditer(text):
        if not piece["finished"] and len(piece[0]) < _LONGEST_LINK:
            return text[: piece.start()]
    return text


def permalinks(text: str) -> dict[str, tuple[Place, str]]:
    """Return the place and timestamp of each link to a Slack message, by its address."""
    return {link[0]: (Place(link[1], link[4] or ""), f"{link[2]}.{link[3]}") for link in _PERMALINK.finditer(text)}


def without_other_links(text: str, original: str) -> str:
    """Return the text without the Slack links that the original lacks."""
    return re.sub(_SLACK_URL, lambda url: url[0] if url[0] in original else "", text)


def item_ids(refs: Collection[str]) -> set[int]:
    return {int(found[1]) for ref in refs if (found := _ITEM_REF.match(ref))}


def _link(source: Source) -> str:
    return f"[{_escaped(source.label)}]({source.link})" if source.link else _escaped(source.label)


def _escaped(label: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", shortened(" ".join(label.split()), _LABEL_LENGTH))
