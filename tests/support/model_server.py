"""A scripted OpenAI-compatible server on loopback: Chat Completions and Responses, streaming and not.

A script is one of:
- a string;
- a list of chunks. Among the strings there may be a `ToolCall`, an `asyncio.Event` to wait for, or an end:
  `Disconnect`, `ErrorEvent`, `OutOfTokens` or `Silence`;
- a `ToolCall`, an `HttpError`, a `Disconnect` or a raw `web.Response`;
- a function of the request, sync or async, that returns any of these, or an async generator that yields chunks.
"""

import asyncio
import inspect
import json
from dataclasses import dataclass, field

from aiohttp import web

from bob.learning import exam


@dataclass
class ToolCall:
    name: str
    arguments: dict = field(default_factory=dict)


@dataclass
class HttpError:
    status: int
    message: str = "Scripted failure."
    code: str | None = None
    headers: dict = field(default_factory=dict)


class Disconnect:
    """Drops the connection at this point."""


class OutOfTokens:
    """Ends the answer at the server's limit on output."""


class Silence:
    """Ends the stream in good order, with no word on how the answer ended."""


@dataclass
class ErrorEvent:
    """An error inside the stream, after HTTP 200."""

    code: str
    message: str = "Scripted failure."


def fact(text, quote=None, **fields):
    """One note of a scripted extraction. Other fields are those of `bob.learning.extraction.Candidate`."""
    quotes = [text] if quote is None else [quote] if isinstance(quote, str) else quote
    return {"evidence": quotes, "text": text, "usefulness": 0.9} | fields


def related(note, relation, *still_holds, **fields):
    return {"id": note.id, "relation": relation, "still_holds": still_holds} | fields


def relations(*claims):
    """A scripted comparison of a note that someone just saved."""
    return json.dumps({"related": claims})


def verdicts(verdict="sound", asked=False):
    """A scripted judge, who says the same of every note."""

    def script(request):
        notes = [
            json.loads(line) for line in request.prompt.rpartition("\nNotes:\n")[2].splitlines() if line[:1] == "{"
        ]
        return json.dumps({"verdicts": [{"id": note["id"], "verdict": verdict, "asked": asked} for note in notes]})

    return script


def passing_the_exam(request):
    if request.is_extraction:
        return extraction(
            fact("Glaze orders go to Calder Clay.", exam.TO_READ[0][1], related=[{"id": 1, "relation": "changes"}])
        )
    marks = [{"id": n, "verdict": "sound" if note[2] else "distorted"} for n, note in enumerate(exam.NOTES, 1)]
    return json.dumps({"verdicts": marks})


def extraction(*facts, opt_out=False):
    """A scripted extraction result. A plain string stands for a fact that quotes itself."""
    return json.dumps({"opt_out": opt_out, "notes": [fact(f) if isinstance(f, str) else f for f in facts]})


def in_turn(*scripts):
    """Plays one script a request, and stays on the last."""
    waiting = list(scripts)
    return lambda request: waiting.pop(0) if len(waiting) > 1 else waiting[0]


def _texts(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)
    elif isinstance(value, dict):
        for key in ("content", "text", "output", "arguments", "tool_calls", "function"):
            yield from _texts(value.get(key))


@dataclass
class ModelRequest:
    api: str
    body: dict
    headers: dict

    @property
    def _items(self):
        return self.body.get("messages") or self.body.get("input") or []

    @property
    def instructions(self):
        system = [item for item in self._items if item.get("role") in ("system", "developer")]
        return "\n".join(_texts([self.body.get("instructions"), system]))

    @property
    def prompt(self):
        return "\n".join(_texts([item for item in self._items if item.get("role") == "user"]))

    @property
    def text(self):
        """Everything that the model was given, tool calls and their results included."""
        return "\n".join(_texts([self.body.get("instructions"), self._items]))

    @property
    def pictures(self):
        """The data URL of each picture."""
        parts = [part for item in self._items if isinstance(item.get("content"), list) for part in item["content"]]
        urls = [part["image_url"] for part in parts if "image_url" in part]
        return [url["url"] if self.api == "chat" else url for url in urls]

    @property
    def tool_results(self):
        is_result = [i for i in self._items if i.get("role") == "tool" or i.get("type") == "function_call_output"]
        return list(_texts(is_result))

    @property
    def is_extraction(self):
        return '"opt_out"' in self.instructions

    @property
    def role(self):
        """The name of the server's script that answers it."""
        if f"Conversation, in #{exam.CRITERIA.channel}:" in self.prompt:
            return "sit_exam"
        marks = {'"opt_out"': "extract", '{"verdicts"': "judge", '{"related"': "compare", '{"rulings"': "curate"}
        return next((role for mark, role in marks.items() if mark in self.instructions), "answer")


class ModelServer:
    def __init__(self):
        self.requests = []
        self.answer = lambda request: request.text
        self.extract = extraction()
        self.judge = verdicts()
        self.compare = relations()
        self.curate = '{"rulings": []}'
        self.sit_exam = passing_the_exam
        self.checks = []
        """The requests to those four, which `requests` leaves out."""
        self.url = ""

    async def start(self):
        app = web.Application(client_max_size=50_000_000)
        app.router.add_post("/v1/chat/completions", self._handle)
        app.router.add_post("/v1/responses", self._handle)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"
        return self

    async def stop(self):
        await self._runner.cleanup()

    async def __aenter__(self):
        return await self.start()

    async def __aexit__(self, *_):
        await self.stop()

    async def _handle(self, http):
        api = "responses" if http.path.endswith("/responses") else "chat"
        request = ModelRequest(api, await http.json(), dict(http.headers))
        (self.requests if request.role in ("answer", "extract") else self.checks).append(request)
        script = getattr(self, request.role)
        while callable(script) or inspect.isawaitable(script):
            script = script(request) if callable(script) else await script
        if isinstance(script, web.Response):
            return script
        if isinstance(script, HttpError):
            error = {"message": script.message, "type": script.code or "error", "code": script.code}
            return web.json_response({"error": error}, status=script.status, headers=script.headers)
        wire = (_Responses if api == "responses" else _Chat)(request, len(self.requests))
        stream = web.StreamResponse(headers={"Content-Type": "text/event-stream"})

        async def send(events):
            if request.body.get("stream"):
                await stream.prepare(http)
                for event in events:
                    await stream.write(f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode())

        async for chunk in _chunks(script):
            if isinstance(chunk, Disconnect):
                http.transport.close()
                return stream
            await send(wire.add(chunk))
            if isinstance(chunk, ErrorEvent | Silence):
                return stream
        await send(wire.end())
        return stream if request.body.get("stream") else web.json_response(wire.whole())


async def _chunks(script):
    if inspect.isasyncgen(script):
        async for chunk in script:
            yield chunk
        return
    for chunk in script if isinstance(script, list) else [script]:
        if isinstance(chunk, asyncio.Event):
            await chunk.wait()
        else:
            yield chunk


class _Wire:
    def __init__(self, request, number):
        self.request, self.number = request, number
        self.text, self.calls, self.is_cut = "", [], False

    def add(self, chunk):
        if isinstance(chunk, OutOfTokens | Silence):
            self.is_cut = True
            return []
        if isinstance(chunk, ErrorEvent):
            return [self.error_event({"code": chunk.code, "message": chunk.message})]
        if isinstance(chunk, ToolCall):
            self.calls.append((f"call_{self.number}_{len(self.calls)}", chunk.name, json.dumps(chunk.arguments)))
            return self.call_events()
        self.text += chunk
        return self.text_events(chunk)

    def usage(self, input_name, output_name):
        """A word counts as a token."""
        read, written = len(self.request.text.split()), len(self.text.split()) + len(self.calls)
        return {input_name: read, output_name: written, "total_tokens": read + written}


class _Chat(_Wire):
    def envelope(self, kind, **choice):
        choices = [{"index": 0, "finish_reason": None} | choice] if choice else []
        model = self.request.body["model"]
        return {"id": f"chat_{self.number}", "object": kind, "created": 1, "model": model, "choices": choices}

    def error_event(self, error):
        return {"error": error}

    def finish_reason(self):
        return "length" if self.is_cut else "tool_calls" if self.calls else "stop"

    def tool_calls(self):
        return [
            {"index": index, "id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}
            for index, (call_id, name, arguments) in enumerate(self.calls)
        ]

    def text_events(self, chunk):
        return [self.envelope("chat.completion.chunk", delta={"role": "assistant", "content": chunk})]

    def call_events(self):
        return [self.envelope("chat.completion.chunk", delta={"tool_calls": self.tool_calls()[-1:]})]

    def end(self):
        last = self.envelope("chat.completion.chunk", delta={}, finish_reason=self.finish_reason())
        usage = self.envelope("chat.completion.chunk") | {"usage": self.usage("prompt_tokens", "completion_tokens")}
        return [last, usage, "[DONE]"]

    def whole(self):
        message = {"role": "assistant", "content": self.text, "tool_calls": self.tool_calls() or None}
        body = self.envelope("chat.completion", message=message, finish_reason=self.finish_reason())
        return body | {"usage": self.usage("prompt_tokens", "completion_tokens")}


class _Responses(_Wire):
    sequence = 0
    message_index = None

    def events(self, *events):
        if not self.sequence:
            created = self.whole() | {"status": "in_progress", "output": [], "usage": None}
            events = (("created", {"response": created}), *events)
        first, self.sequence = self.sequence, self.sequence + len(events)
        return [
            {"type": f"response.{kind}", "sequence_number": n} | rest for n, (kind, rest) in enumerate(events, first)
        ]

    def error_event(self, error):
        return {"type": "error", "sequence_number": self.sequence} | error

    def message(self):
        content = [{"type": "output_text", "text": self.text, "annotations": []}]
        return {"type": "message", "id": f"msg_{self.number}", "role": "assistant", "status": "completed"} | {
            "content": content
        }

    def output(self):
        items = [
            {"type": "function_call", "id": f"fc_{call_id}", "call_id": call_id, "name": name, "arguments": arguments}
            for call_id, name, arguments in self.calls
        ]
        if self.message_index is not None:
            items.insert(self.message_index, self.message())
        return items

    def text_events(self, chunk):
        opening = []
        if self.message_index is None:
            self.message_index = len(self.calls)
            item = self.message() | {"status": "in_progress", "content": []}
            opening = [("output_item.added", {"output_index": self.message_index, "item": item})]
        place = {"item_id": f"msg_{self.number}", "output_index": self.message_index, "content_index": 0}
        return self.events(*opening, ("output_text.delta", place | {"delta": chunk, "logprobs": []}))

    def call_events(self):
        added = {"output_index": len(self.output()) - 1, "item": self.output()[-1]}
        return self.events(("output_item.added", added))

    def end(self):
        done = [("output_item.done", {"output_index": n, "item": item}) for n, item in enumerate(self.output())]
        return self.events(*done, (self.whole()["status"], {"response": self.whole()}))

    def whole(self):
        details = {"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}}
        return {
            "id": f"resp_{self.number}",
            "object": "response",
            "created_at": 1,
            "model": self.request.body["model"],
            "status": "incomplete" if self.is_cut else "completed",
            "incomplete_details": {"reason": "max_output_tokens"} if self.is_cut else None,
            "output": self.output(),
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            "usage": self.usage("input_tokens", "output_tokens") | details,
        }


def calling(*calls):
    """Makes these calls, one a turn, and then answers with the last result."""

    def script(request):
        results = request.tool_results
        return calls[len(results)] if len(results) < len(calls) else f"Result: {results[-1][:2000]}"

    return script


def tools_of(request):
    return {tool.get("function", tool)["name"] for tool in request.body.get("tools", ())}
