PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint bench clean

demo: $(VENV)/has-cofault
	$(BIN)/cofault demo --out demo

test: $(VENV)/has-test
	$(BIN)/pytest --numprocesses auto --dist loadfile

lint: $(VENV)/has-test $(VENV)/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# With DATA=FOLDER, also on Tennessee Eastman.
bench: $(VENV)/has-bench
	$(BIN)/python benchmarks/speed.py $(if $(DATA),--data $(DATA))
	$(BIN)/python benchmarks/streaming.py growth
	$(BIN)/python benchmarks/monitor.py rows pipe
	$(BIN)/python benchmarks/fusion.py $(or $(DATA),.) speed
	$(BIN)/python benchmarks/evidence.py
	$(BIN)/python benchmarks/ml_knn.py
	$(BIN)/python benchmarks/reduction_speed.py dense

clean:
	rm -rf .venv dist

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else \
		"cofault needs Python 3.11 or newer; try: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

# A marker file records each finished install, so that only a changed pyproject.toml repeats it.
$(VENV)/has-cofault: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/has-test $(VENV)/has-lint $(VENV)/has-bench: $(VENV)/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@
