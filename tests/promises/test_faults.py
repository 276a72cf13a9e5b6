"""A short run of the faults benchmark: every kind of mishap once, on both databases at the same time."""

import asyncio
import os

import pytest

from benchmarks.service import postgres
from benchmarks.service.faults import BOBS, storm
from benchmarks.service.forking import nursery


@pytest.mark.skipif(not hasattr(os, "pidfd_open") or not postgres.programs(), reason="Needs Linux and PostgreSQL.")
async def test_the_promises_hold_through_kills_and_mishaps():
    async with nursery() as parent, asyncio.TaskGroup() as group:
        runs = [group.create_task(storm(parent, database, kills=5, seed=1, rate=4)) for database in BOBS]

    for report in (run.result() for run in runs):
        assert report.faults == []
        assert report.counts["kills"] == 5
        assert report.counts["answered"] and report.counts["looks"]
