"""One module a domain. Every text column has its rule in `tests/db/test_schema.py`."""

import importlib
import pkgutil

for _domain in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_domain.name}")
