PYTHON ?= python3
TASK ?= othello
BIN := .venv/bin

# Values reach the commands through the environment, so spaces and quotes in them are safe.
export TASK MODEL BASE_URL MINUTES EGAROUCID EDAX ALFRED

.PHONY: install evolve-othello test lint perf

install: .venv/.installed-base

evolve-othello: .venv/.installed-base
	@$(BIN)/evolve run "$$TASK" $${MODEL:+--model "$$MODEL"} $${BASE_URL:+--base-url "$$BASE_URL"} \
		$${MINUTES:+--minutes "$$MINUTES"} $(ARGS)

test: .venv/.installed-dev
	$(BIN)/pytest -n auto $(ARGS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

perf: .venv/.installed-perf
	$(BIN)/python -m tests.perf $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: set PYTHON=")'
	$(PYTHON) -m venv .venv

# The last line compiles the kernels, so that no run spends its time on that.
.venv/.installed-%: pyproject.toml | $(BIN)/pip
	@echo "Installing into .venv; this takes a minute or two, once." >&2
	@$(BIN)/pip install --quiet --editable '.$(if $(filter-out base,$*),[$*])' >&2
	@$(BIN)/python -c 'import arena.guest, engines.programs.search' && touch $@
