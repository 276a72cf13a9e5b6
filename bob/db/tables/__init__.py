"""One module a domain. Every text column has its rule in `tests/db/test_schema.py`."""

from bob.db.tables import memory, work, workspace

__all__ = ["memory", "work", "workspace"]
