"""Real `bob run` processes in a fraction of a second: each is forked from a parent that has imported everything."""

import asyncio
import gc
import json
import mmap
import os
import signal
import struct
import sys
import traceback
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path


class SharedClock:
    """An offset from the real time, in a file, so that the sandbox and every Bob skip ahead at the same instant."""

    def __init__(self, file):
        self.file = Path(file)
        if not self.file.exists():
            self.file.write_bytes(bytes(8))
        with self.file.open("r+b") as opened:
            self._shared = mmap.mmap(opened.fileno(), 8)

    def __radd__(self, moment):
        return moment + timedelta(seconds=self._seconds())

    def now(self):
        return datetime.now(UTC) + self

    def advance(self, by):
        self._shared[:] = struct.pack("d", self._seconds() + by.total_seconds())

    def _seconds(self):
        return struct.unpack("d", self._shared[:])[0]


class Child:
    def __init__(self, pid):
        self.pid = pid
        self.log = []
        self.is_ready = asyncio.Event()
        self.has_ended = asyncio.Event()
        self.was_killed = False

    def log_what_it_waits_for(self):
        os.kill(self.pid, signal.SIGUSR1)

    async def kill(self):
        self.was_killed = True
        # Its parent never reaps it, so the id cannot have passed to another process.
        os.kill(self.pid, signal.SIGKILL)
        await self.has_ended.wait()


class Nursery:
    def __init__(self, parent):
        self._parent = parent
        self._children = {}
        self._born = asyncio.Queue()
        self._forking = asyncio.Lock()

    async def fork(self, environment, folder, clock):
        async with self._forking:
            order = {"environment": environment, "folder": str(folder), "clock": str(clock.file)}
            self._parent.stdin.write(json.dumps(order).encode() + b"\n")
            if (child := await self._born.get()) is None:
                raise SystemExit("The parent of the Bobs has ended. Its error is above.")
            return child

    async def listen(self):
        async for line in self._parent.stdout:
            pid, text = json.loads(line)
            if pid not in self._children:
                self._children[pid] = child = Child(pid)
                self._watch(child)
                self._born.put_nowait(child)
            self._children[pid].log.append(text)
            if text.startswith("Bob is running"):
                self._children[pid].is_ready.set()
        self._born.put_nowait(None)

    async def kill_all(self):
        for child in list(self._children.values()):
            if not child.has_ended.is_set():
                await child.kill()

    def _watch(self, child):
        loop, handle = asyncio.get_running_loop(), os.pidfd_open(child.pid)

        def ended():
            loop.remove_reader(handle)
            os.close(handle)
            child.has_ended.set()

        loop.add_reader(handle, ended)


@asynccontextmanager
async def nursery():
    pipe, root = asyncio.subprocess.PIPE, Path(__file__).parents[2]
    parent = await asyncio.create_subprocess_exec(
        sys.executable, "-m", __spec__.name, cwd=root, stdin=pipe, stdout=pipe
    )
    made = Nursery(parent)
    listening = asyncio.create_task(made.listen())
    try:
        yield made
    finally:
        await made.kill_all()
        parent.stdin.close()
        await parent.wait()
        await listening


class _Output:
    """Says which child wrote it. A write of this length to a pipe is never split."""

    def write(self, text):
        if not isinstance(text, str):
            raise TypeError("Only text.")
        for line in text.splitlines():
            os.write(1, json.dumps([os.getpid(), line[:300]]).encode() + b"\n")
        return len(text)

    def flush(self):
        pass


def _import_everything():
    import importlib
    import pkgutil

    import bob
    from bob.config import Config
    from bob.llm import ChatModel
    from bob.recall import embedder

    for module in pkgutil.walk_packages(bob.__path__, "bob."):
        if module.name.split(".")[1] not in ("__main__", "console", "demo", "mcp", "sandbox"):
            importlib.import_module(module.name)
    for name in ("sqlalchemy.dialects.postgresql.asyncpg", "sqlalchemy.dialects.sqlite.aiosqlite", "asyncpg"):
        importlib.import_module(name)
    asyncio.run(ChatModel(Config(openai_base_url="http://127.0.0.1/unused")).start())
    embedder.local("english")
    gc.freeze()


def _print_tasks(*_):
    for task in asyncio.all_tasks():
        places, step = [], task.get_coro()
        while frame := getattr(step, "cr_frame", None):
            places.append(f"{Path(frame.f_code.co_filename).stem}:{frame.f_lineno}")
            step = step.cr_await
        print(f"Waiting at {' '.join(places[-14:])}")


def _be_bob(order):
    from bob import clock
    from bob.cli.run import run

    sys.stdout = sys.stderr = _Output()
    signal.signal(signal.SIGUSR1, _print_tasks)
    print("Forked.")
    try:
        os.environ.clear()
        os.environ.update(order["environment"])
        os.chdir(order["folder"])
        clock._offset = SharedClock(order["clock"])
        run()
    except BaseException:
        traceback.print_exc()
    os._exit(1)


if __name__ == "__main__":
    _import_everything()
    children = []
    try:
        for line in sys.stdin:
            children.append(os.fork() or _be_bob(json.loads(line)))
    finally:
        # Also when the harness itself was killed.
        for pid in children:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
