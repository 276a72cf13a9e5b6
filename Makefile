PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo run test lint

demo: .venv/bob-installed
	$(BIN)/bob demo $(ARGS)

run: .venv/bob-installed
	$(BIN)/bob run

test: .venv/dev-installed
	$(BIN)/pytest -q -n 3 --maxschedchunk 4 -rfE -o faulthandler_timeout=300 -o faulthandler_exit_on_timeout=true $(ARGS)

lint: .venv/dev-installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Bob needs Python 3.11 or newer. Try: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/bob-installed: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable .
	@touch $@

.venv/dev-installed: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable '.[dev]'
	@touch $@ .venv/bob-installed
