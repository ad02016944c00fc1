PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(PYTHON) scripts/install.py
REQUIREMENTS := pyproject.toml constraints.txt .python-version

# uv compiles no bytecode. With this variable set, every process would compile torch again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: book lint check test verify pdf mutants pins

book: .venv/installed
	$(BIN)/aebook build

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-logo
	$(BIN)/mypy

check: lint
	$(BIN)/pytest --quiet --numprocesses auto -m 'not built and not slow'

# The browser and notebook tests read the built site.
test: lint book
	$(BIN)/pytest --numprocesses auto

verify pdf: .venv/installed
	$(BIN)/aebook $@

mutants: .venv/installed-mutation
	nice $(BIN)/python benchmarks/mutants.py --max-children 1

# Pin the latest release of every library, for Linux, macOS and Windows at once.
pins: .venv/installed
	$(BIN)/uv pip compile pyproject.toml --all-extras --group install --universal --upgrade \
		--no-annotate --custom-compile-command 'make pins' --quiet --output-file constraints.txt

.venv/installed: $(REQUIREMENTS)
	@$(INSTALL)
	@touch $@

.venv/installed-%: .venv/installed
	@$(INSTALL) $*
	@touch $@

.PRECIOUS: .venv/installed-%
