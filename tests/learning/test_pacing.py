"""How many conversations are learned from at once, with a backlog and a model that takes three seconds."""

import heapq
import random
from contextlib import suppress
from itertools import count
from types import SimpleNamespace

import pytest

from bob.errors import ModelUnavailable
from bob.learning import pacing


def work_off(pace, monkeypatch, slots, conversations=2000):
    """Return the conversations a minute, and how many were with the model as each was answered."""
    clock, chance, numbers = SimpleNamespace(now=0.0), random.Random(0), count()
    monkeypatch.setattr(pacing, "time", SimpleNamespace(monotonic=lambda: clock.now))
    free_at, calls, at_once = [0.0] * slots, [], []
    while len(at_once) < conversations:
        while len(calls) < pacing.FEWEST + pace.beyond_fewest and len(at_once) + len(calls) < conversations:
            end = max(heapq.heappop(free_at), clock.now) + chance.uniform(1, 5)
            heapq.heappush(free_at, end)
            (call := pace.timing()).__enter__()
            heapq.heappush(calls, (end, next(numbers), call))
        at_once.append(len(calls))
        clock.now, _, call = heapq.heappop(calls)
        call.__exit__(None, None, None)
    return 60 * conversations / clock.now, at_once


def test_a_model_with_room_gets_more_at_once_and_the_next_burst_starts_gently(monkeypatch):
    a_minute, at_once = work_off(pace := pacing.Pace(), monkeypatch, slots=100)
    assert a_minute > 700
    assert (max(at_once), pace.beyond_fewest) == (pacing.MOST, 0)


@pytest.mark.parametrize("slots", [1, 4])
def test_a_model_that_takes_requests_in_turn_is_not_given_a_long_line(monkeypatch, slots):
    _, at_once = work_off(pacing.Pace(), monkeypatch, slots)
    assert sum(at_once) / len(at_once) < 10
    assert max(at_once) <= 16


def test_a_failure_goes_back_to_the_fewest():
    pace = pacing.Pace()
    pace.beyond_fewest = 30
    with suppress(ModelUnavailable), pace.timing():
        raise ModelUnavailable("Too many requests.")
    assert pace.beyond_fewest == 0
