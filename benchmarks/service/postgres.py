"""A PostgreSQL server of one's own, to crash."""

import asyncio
import os
import shutil
import socket
import subprocess
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


def programs():
    """The folder of `pg_ctl`, or None. Debian keeps it off the path."""
    found = shutil.which("pg_ctl") or max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None)
    return found and Path(found).parent


class Postgres:
    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self._port = listener.getsockname()[1]
        self.url = f"postgresql://postgres@127.0.0.1:{self._port}/postgres"
        self._folder = folder
        # It refuses to run as root.
        self._user = "postgres" if os.geteuid() == 0 else None
        shutil.chown(folder, self._user or os.geteuid())

    async def create(self):
        await self._run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync")

    async def start(self):
        options = f"-p {self._port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off"
        await self._run("pg_ctl", "-l", "log", "-o", options, "start")

    async def crash(self):
        await self._run("pg_ctl", "-m", "immediate", "stop")

    @property
    def is_running(self):
        return Path(self._folder, "data", "postmaster.pid").exists()

    async def _run(self, program, *arguments):
        options = {"cwd": self._folder, "user": self._user, "stdout": subprocess.DEVNULL}
        # In a thread, as uvloop cannot start a process as another user.
        if await asyncio.to_thread(subprocess.call, [programs() / program, "-D", "data", *arguments], **options):
            raise SystemExit(f"{program} failed.")


@asynccontextmanager
async def throwaway():
    if not programs():
        raise SystemExit("This needs PostgreSQL's server programs. Install them, or use --database sqlite.")
    with TemporaryDirectory() as folder:
        server = Postgres(folder)
        try:
            await server.create()
            await server.start()
            yield server
        finally:
            if server.is_running:
                await server.crash()
