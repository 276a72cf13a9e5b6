"""The `bob` command in this process, which saves the seconds that a new one takes to import."""

import asyncio

import pytest

from bob.cli import app
from bob.errors import BobError
from tests.support import process


@pytest.fixture
def bob(empty_office, monkeypatch, capsys):
    """Runs a command against the office. Keywords are variables of its environment."""

    def call(arguments):
        try:
            return app([str(one) for one in arguments], standalone_mode=False) or 0, ""
        except BobError as error:
            return 1, str(error)

    async def run(*arguments, **variables):
        with monkeypatch.context() as patch:
            for name, value in process.environment(empty_office, **variables).items():
                patch.setenv(name, str(value))
            code, error = await asyncio.to_thread(call, arguments)
        return process.Finished(code, capsys.readouterr().out, error)

    return run
