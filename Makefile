PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed
# Files go out in their own order. Sorted by their number of tests, the long ones would come last and leave a core idle.
PYTEST := $(BIN)/pytest --quiet -rfE --numprocesses auto --maxprocesses 8 --dist loadfile --no-loadscope-reorder

.PHONY: demo test test-all e2e packages packages-check installs lint audit bench dashboards rules targets-script docs clean

demo: $(READY)
	$(BIN)/htcondor-log-exporter demo

test: $(READY)
	$(PYTEST) --tier quick $(ARGS)

test-all: $(READY)
	$(PYTEST) --tier all $(ARGS)

e2e: $(READY)
	$(BIN)/pytest --capture=no tests/e2e/steps.py tests/e2e/repairs.py tests/e2e/paging.py

packages:
	$(PYTHON) packaging/build.py $(ARGS)

packages-check: $(READY)
	packaging/tools
	$(BIN)/pytest tests/deploy/unpacked.py

installs: $(READY) packages
	packaging/tools --tests
	$(BIN)/pytest tests/deploy/unpacked.py tests/deploy/packages.py tests/deploy/installs.py tests/deploy/podman.py tests/deploy/rollout.py

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 exporter deploy/windows/service.py
	$(BIN)/lint-imports

audit: $(READY)
	$(BIN)/python -m audit $(ARGS) $(ROOTS)

bench: $(READY)
	$(BIN)/python -m compileall -q exporter
	$(BIN)/python -m bench $(ARGS)

dashboards: $(READY)
	$(BIN)/python -m grafana

rules: $(READY)
	$(BIN)/python -c 'from exporter.classify import prepared, rulebook; prepared.FILE.write_text(rulebook.prepared_json())'
	$(BIN)/htcondor-log-exporter rules > deploy/prometheus/rules.yml.new
	mv deploy/prometheus/rules.yml.new deploy/prometheus/rules.yml

targets-script:
	sed -e '/^from exporter.durations /{r exporter/durations.py' -e 'd;}' exporter/cli/pool_targets.py > deploy/prometheus/pool_targets.py

docs: $(READY)
	$(BIN)/python docs/build_runbooks.py
	$(BIN)/python docs/build_metrics.py

clean:
	rm -rf .venv .tools build dist *.egg-info

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "$(PYTHON) is older than 3.11; name a newer one, as in: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable '.[dev]'
	$(BIN)/python -m compileall -q exporter
	touch $@
