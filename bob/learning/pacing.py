"""How many conversations are learned from at once.

Replies share the model. A server that takes requests in turn would keep a reply waiting behind all of learning's,
so learning grows only while the model answers as quickly as it does with a few.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from bob.work import queue

FEWEST, MOST = queue.RUNNING_A_PERSON, 48
_SLOWER = 1.15
_GROWTH = 1.3
_WEIGHT = 0.1


class Pace:
    def __init__(self) -> None:
        self.beyond_fewest = 0
        """How many more than `FEWEST` may run."""
        self._calls = 0
        self._seconds: dict[bool, float] = {}
        """A call's usual time, by whether it began beside more than the fewest."""

    @contextmanager
    def timing(self) -> Iterator[None]:
        """Go by how the call to the model in this block fares."""
        self._calls += 1
        started, crowd, is_crowded = time.monotonic(), self._calls, self._calls > FEWEST
        try:
            yield
        except Exception:
            self.beyond_fewest = 0
            raise
        finally:
            self._calls -= 1
        seconds = time.monotonic() - started
        usual = self._seconds.get(is_crowded, seconds)
        self._seconds[is_crowded] = usual + _WEIGHT * (seconds - usual)
        if not is_crowded:
            # One more shows how the model takes it.
            wanted = max(self.beyond_fewest, 1)
        elif self._seconds[True] > _SLOWER * self._seconds.get(False, 0):
            wanted = self.beyond_fewest - 2
        else:
            # This call vouches for little more than the crowd that it began in.
            wanted = self.beyond_fewest + (FEWEST + self.beyond_fewest < int(_GROWTH * crowd))
        # It stays close to what is in use, so a burst after a lull starts gently and does not crowd out replies.
        self.beyond_fewest = max(0, min(wanted, self._calls, MOST - FEWEST))
