PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
ENGINE ?= $(or $(MEMORY_ENGINE),onnxruntime)
EXTRA := $(filter sentence-transformers,$(ENGINE))
LOWEST := $(VENV)/lowest
# One more than the cores, as tests often wait for a server.
WORKERS ?= $(shell $(PYTHON) -c "import os; print(os.cpu_count() + 1)")
TEST_TOOLS := hypothesis pytest pytest-asyncio pytest-xdist
CENTRAL_TESTS := $(addprefix tests/,access cli client connect embedding ingest/test_reading.py mcp protocol service/test_search.py)

.PHONY: help install run demo test test-slow lint format openapi lowest wheels bench soak

help: ## List the targets
	@grep -E '^[a-z]+:.*## ' Makefile | sed -E 's/:.*## /\t/' | expand -t 12

install: $(VENV)/.installed-$(or $(EXTRA),default) ## Install into .venv (ENGINE=sentence-transformers adds that extra)

run: install ## Serve on 127.0.0.1:7411 (ARGS="--port 7500")
	MEMORY_ENGINE=$(ENGINE) exec $(BIN)/memory-service serve $(ARGS)

demo: install ## Show what the service does, in a throw-away store
	MEMORY_ENGINE=$(ENGINE) $(BIN)/memory-service demo

test: install $(VENV)/.installed-dev ## Run the quick tests (ARGS="-k facts")
	$(BIN)/pytest -n $(WORKERS) -m "not slow" $(ARGS)

test-slow: install $(VENV)/.installed-dev ## Run the other tests
	$(BIN)/pytest -n $(WORKERS) -m slow $(ARGS)

lint: $(VENV)/.installed-dev ## Run ruff, mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/.installed-dev ## Format the code
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

openapi: install ## Write openapi/openapi.json, docs/reference and the TypeScript types again
	$(BIN)/python -m memory_service.api.openapi > openapi/openapi.json
	$(BIN)/python -m memory_service.reference docs/reference
	$(BIN)/python clients/typescript/generate.py > clients/typescript/src/api.ts

lowest: $(VENV)/.installed-dev ## Run the central quick tests on the lowest versions that pyproject.toml allows
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --constraint constraints.txt $(TEST_TOOLS)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --upgrade --editable .
	$(LOWEST)/bin/pytest -n $(WORKERS) -m "not slow" $(or $(ARGS),$(CENTRAL_TESTS))

wheels: $(VENV)/.installed-dev ## Check that every machine and Python in docs/install.md has wheels (downloads 1 GB)
	$(BIN)/python .ci/wheels $(ARGS)

bench: $(VENV)/.installed-bench ## Run the benchmarks on the sets in DATA=folder; see docs/benchmarks.md
	$(BIN)/python -m benchmarks "$(DATA)" $(ARGS)

soak: $(VENV)/.installed-dev ## Run the crash test for 200 rounds
	CRASH_ROUNDS=200 $(BIN)/pytest tests/reliability/test_crashes.py

# Debian's Python comes without ensurepip unless python3-venv is installed; the system's pip can do the job too.
$(BIN)/pip:
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=...")'
	$(PYTHON) -m venv $(VENV) || { $(PYTHON) -m venv --without-pip $(VENV) && $(PYTHON) -m pip --python $(BIN)/python install pip; }

$(VENV)/.installed-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable ".$(if $(filter-out default,$*),[$*])"
	@touch $@
