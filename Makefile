PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
PIP := $(BIN)/python -m pip --disable-pip-version-check
LOCK := uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate
PEERS := .venv/peers/.installed
PEERS_LOCK := tests/benchmarks/peers/requirements.lock
BENCH := $(BIN)/pytest -q -o python_files='bench_*.py' tests/benchmarks
PYTEST_IN_PARALLEL := $(BIN)/pytest -q --maxprocesses 8 --dist worksteal
CORES_AND_ONE := $$(($$(getconf _NPROCESSORS_ONLN) + 1))
ON_POSTGRESQL := $(if $(TEST_DATABASE_URL),,$(BIN)/python -m tests.support.postgres)

AGENTS := claude codex gemini opencode
PACKAGES_claude := @agentclientprotocol/claude-agent-acp@0.117.1
PACKAGES_codex := @agentclientprotocol/codex-acp@2.14.1 @openai/codex@0.177.4
PACKAGES_gemini := @google/gemini-cli@0.72.0
PACKAGES_opencode := opencode-ai@1.19.5
GITEA := .venv/gitea/bin/gitea
GITHUB_SCHEMAS := .venv/github-schemas/.installed

# The tests start many processes, and each would compile the source.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help install install-gitea install-github-schemas run test test-runs test-slow test-faults test-postgresql test-agents test-all bench lint lock snapshot

help:
	@echo 'make run              Serve Agentweaver. Options go in ARGS, as in ARGS="--port 9000"'
	@echo 'make test             Run the quick tests'
	@echo 'make test-runs        Run the tests that drive whole runs: agents, Coordinator, pages, terminal'
	@echo 'make test-slow        Run the long tests: servers, a browser, an installer, many runs'
	@echo 'make test-faults      Kill, freeze and starve workers, and see that no run suffers'
	@echo 'make test-postgresql  Run what depends on the database, on a temporary server or TEST_DATABASE_URL'
	@echo 'make test-agents      Install Claude Code, Codex, Gemini CLI and OpenCode, and test them (needs Node 22.15)'
	@echo 'make test-all         Run every test on SQLite and then on PostgreSQL, as before a release'
	@echo 'make bench            Measure speed and size, as ratios. Set TEST_DATABASE_URL for PostgreSQL too'
	@echo 'make lint             Check style, types, imports and migrations'
	@echo 'make install          Build .venv, as the targets above do when they need to'
	@echo 'make install-gitea    Install the Gitea that the slow tests start (needs micromamba)'
	@echo "make install-github-schemas  Install GitHub's API description, for the slow tests (needs npm)"
	@echo 'make lock             Bring requirements.lock in line with pyproject.toml (needs uv)'
	@echo 'make snapshot         Save what a release promises, for the tests of later ones'

install: $(INSTALLED)

install-gitea: $(GITEA)

install-github-schemas: $(GITHUB_SCHEMAS)

run: $(INSTALLED)
	@exec $(BIN)/agentweaver serve $(ARGS)

test: $(INSTALLED)
	$(PYTEST_IN_PARALLEL) -n auto -m "not slow and not whole_runs" $(ARGS)

# One process more than there are cores, since a run often waits for git, the disk or a command.
test-runs: $(INSTALLED)
	$(PYTEST_IN_PARALLEL) -n $(CORES_AND_ONE) -m "whole_runs and not slow" $(ARGS)

# More processes than two cores could keep busy, since these tests often wait for a server or a lease.
test-slow: $(INSTALLED)
	$(BIN)/pytest -q -n 4 --dist loadgroup -m slow --ignore=tests/faults $(ARGS)

test-faults: $(INSTALLED)
	$(BIN)/pytest -q -n 3 --dist loadgroup -rP --show-capture=stdout tests/faults $(ARGS)

test-postgresql: $(INSTALLED)
	$(ON_POSTGRESQL) $(BIN)/pytest -q -n 3 --dist loadgroup -m postgresql $(ARGS)

test-agents: $(INSTALLED) $(AGENTS:%=.venv/agents/%/.installed)
	$(BIN)/pytest -q -n 3 tests/runs/agents/acp/test_real_agents.py tests/end_to_end/test_coding_agent.py $(ARGS)

test-all: $(INSTALLED)
	$(MAKE) test test-runs test-slow test-faults TEST_DATABASE_URL=
	$(ON_POSTGRESQL) $(BIN)/pytest -q -n 3 --dist loadgroup -m "not own_database" $(ARGS)

bench: $(INSTALLED) $(PEERS)
	TEST_DATABASE_URL= $(BENCH) $(ARGS)
	$(if $(TEST_DATABASE_URL),$(BENCH) -k durable_step)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m django makemigrations --check --dry-run --settings tests.settings

lock:
	$(LOCK) --all-extras pyproject.toml --output-file requirements.lock
	$(LOCK) tests/benchmarks/peers/requirements.in --output-file $(PEERS_LOCK)

snapshot: $(INSTALLED)
	TEST_DATABASE_URL= $(BIN)/pytest -q tests/releases/save.py

.venv/agents/%/.installed: Makefile
	npm install --loglevel error --no-audit --no-fund --prefix $(@D) $(PACKAGES_$*)
	@touch $@

$(GITEA):
	micromamba create -y -q -p .venv/gitea -c conda-forge gitea=1.25

$(GITHUB_SCHEMAS): Makefile
	npm install --loglevel error --no-audit --no-fund --prefix $(@D) @octokit/openapi@24.0.0
	@touch $@

$(PEERS): $(PEERS_LOCK) | $(INSTALLED)
	$(PYTHON) -m venv $(@D)
	@$(@D)/bin/python -m pip --disable-pip-version-check install --quiet --requirement $<
	@touch $@

$(INSTALLED): requirements.lock pyproject.toml | $(BIN)/pip
	@echo "Installing the dependencies into .venv. The first time takes a minute or two."
	@$(PIP) install --quiet --no-compile --requirement requirements.lock
	@$(PIP) install --quiet --no-deps --editable .
	@touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || { \
		echo "Agentweaver needs Python 3.11 or newer, and $(PYTHON) is $$($(PYTHON) -V 2>/dev/null || echo missing)."; \
		echo "Install a newer one and name it, as in: make $(MAKECMDGOALS) PYTHON=python3.12"; \
		exit 1; } >&2
	$(PYTHON) -m venv .venv
