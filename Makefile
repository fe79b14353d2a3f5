PYTHON ?= python3
TASK ?= othello
BIN := .venv/bin

# Values reach the commands through the environment, so spaces and quotes in them are safe.
export RUN TASK TASKS MODEL BASE_URL MINUTES EGAROUCID EGAROUCID4 EDAX NTEST GRHINO STOCKFISH ALFRED FFO
RUN_FLAGS = $${MODEL:+--model "$$MODEL"} $${BASE_URL:+--base-url "$$BASE_URL"} $${MINUTES:+--minutes "$$MINUTES"} $(ARGS)

.PHONY: install evolve-othello evolve-chess play report bench gpu-check test lint perf

install: .venv/.compiled

evolve-othello: .venv/.compiled
	@$(BIN)/evolve run "$$TASK" $(RUN_FLAGS)

evolve-chess: .venv/.compiled .venv/.compiled-chess
	@$(BIN)/evolve run chess $(RUN_FLAGS)

play: .venv/.compiled
	@$(BIN)/arena play $(ARGS)

report: .venv/.installed-base
	@$(BIN)/evolve report $${RUN:+"$$RUN"} $(ARGS)

# Where PyTorch cannot be installed, its tasks are rows that say so.
bench: .venv/.installed-base
	@case "$${TASKS:-trimul}" in *trimul* | *vecadd*) $(MAKE) -s .venv/.installed-kernels || true ;; esac
	@$(BIN)/evolve-bench run $${TASKS:+"$$TASKS"} $(RUN_FLAGS)

gpu-check: .venv/.installed-dev
	$(BIN)/evolve eval trimul triton --set task.device=cuda
	$(BIN)/evolve eval vecadd triton --set task.device=cuda
	KERNEL_DEVICE=cuda $(BIN)/pytest tests/benchmarks/test_kernels.py -k "cheat or frees"

test: .venv/.installed-test
	@$(MAKE) -s -j2 .venv/.compiled .venv/.compiled-chess
	$(BIN)/pytest -n auto $(ARGS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

perf: .venv/.installed-perf .venv/.compiled .venv/.compiled-chess
	PYTHONPATH="$$PWD" $(BIN)/python -m tests.perf $(ARGS)

# What the tests of installing, and the Docker image, are made from with no network.
.venv/wheels: .venv/.installed-dev
	@rm -rf $@ && $(BIN)/pip list --format=freeze --exclude-editable > .venv/versions.txt
	$(BIN)/pip wheel --quiet --constraint .venv/versions.txt --wheel-dir $@.new . setuptools wheel
	@rm -rf build $@.new/othello_arena-*.whl && mv $@.new $@

# A real coding agent, which the tests run against a scripted model.
.venv/agents: | $(BIN)/pip
	npm install --silent --prefix $@.new @openai/codex@0.177.3 && mv $@.new $@

.venv/docker-base.tar: .ci/base-image | .venv/wheels
	.ci/base-image

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: set PYTHON=")'
	$(PYTHON) -m venv .venv

# Ahead of time, so that no test or measurement meets it.
.venv/.compiled: $(wildcard othello/*.py engines/*.py engines/*/*.py) .venv/.installed-base
	@$(BIN)/python -c 'from arena.precompile import compile_once; compile_once()' && touch $@

.venv/.compiled-chess: $(wildcard bitchess/*.py engines/*.py engines/chess/*.py) .venv/.installed-chess
	@$(BIN)/python -c 'from arena.precompile import compile_once; compile_once("chess")' && touch $@

.venv/.installed-dev: .venv/.installed-test

# pip would byte-compile on one core. Like pip, we pass over the few files that do not compile.
# The extras test, dev and perf include chess, so they mark it as installed too.
.venv/.installed-%: pyproject.toml | $(BIN)/pip
	@echo "Installing into .venv; this takes a minute or two, once." >&2
	@$(BIN)/pip install --quiet --no-compile --editable '.$(if $(filter-out base,$*),[$*])' >&2
	@$(BIN)/python -W ignore -m compileall -qq -j0 .venv/lib || true
	@touch $@ .venv/.installed-base $(if $(filter test dev perf,$*),.venv/.installed-chess)
