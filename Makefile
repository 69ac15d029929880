PYTHON ?= python3
SEEDS ?= 1-5

# Harbor hashes and lints the whole checkout, so the environment and all caches live outside it.
VENV ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/pf-drift/$(shell (pwd; $(PYTHON) -V) | cksum | cut -d' ' -f1)
BIN := $(VENV)/bin
export PYTHONDONTWRITEBYTECODE := 1
export RUFF_CACHE_DIR := $(VENV)/ruff
export MYPY_CACHE_DIR := $(VENV)/mypy
export HYPOTHESIS_STORAGE_DIRECTORY := $(VENV)/hypothesis

.PHONY: check test bench venv

check: $(VENV)/ready
	@kinds=$$($(BIN)/python -c 'from pf_drift.task import generate; print(*generate.KINDS)') && \
	for kind in $$kinds; do $(BIN)/pf-drift check --seeds $(SEEDS) --kind $$kind && echo || exit; done

test: $(VENV)/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -q -n auto --dist worksteal

bench: $(VENV)/ready
	@$(BIN)/python tools/bench/bench.py

venv: $(VENV)/ready
	@echo $(VENV)

$(VENV)/ready: pyproject.toml environment/requirements.txt tools/requirements.txt
	@echo "Setting up $(VENV)" >&2
	@$(PYTHON) -m venv $(VENV)
	@$(BIN)/pip install --quiet --disable-pip-version-check --only-binary :all: \
		-r tools/requirements.txt -e . >&2
	@touch $@
