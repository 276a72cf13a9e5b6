"""Hundreds of tests each start a Bob. Migrating and compiling once for them all halves what that costs."""

import asyncio
import shutil
import uuid

from pydantic import SecretStr
from sqlalchemy.ext.asyncio import create_async_engine

from bob.config import Config
from bob.db.engine import open_database


class Templates:
    """Empty databases, made by the real migrations."""

    def __init__(self, folder):
        self._folder = folder
        self._server = self._name = None

    async def copy_to(self, data_dir):
        if not (self._folder / "bob.db").exists():
            async with open_database(Config(data_dir=self._folder)):
                pass
        shutil.copytree(self._folder, data_dir)

    async def template_on(self, admin, server):
        if not self._name:
            self._server, self._name = server, f"bob_template_{uuid.uuid4().hex}"
            await admin.execute(f"CREATE DATABASE {self._name} ENCODING 'UTF8' TEMPLATE template0")
            async with open_database(Config(database_url=SecretStr(f"{server.rpartition('/')[0]}/{self._name}"))):
                pass
        return self._name

    def drop(self):
        async def drop_template():
            import asyncpg

            admin = await asyncpg.connect(self._server)
            await admin.execute(f"DROP DATABASE {self._name}")
            await admin.close()

        if self._name:
            asyncio.run(drop_template())


def sharing_compiled_statements():
    """SQLAlchemy keeps them for each engine and dialect, so a new engine takes both from the first that connected."""
    first = {}

    def create(url, **options):
        engine = create_async_engine(url, query_cache_size=5000, **options)
        own, donor = engine.sync_engine, first.get(url.drivername)
        if donor and donor.dialect.server_version_info:
            own.dialect, own._compiled_cache = donor.dialect, donor._compiled_cache
        else:
            first[url.drivername] = own
        return engine

    return create
