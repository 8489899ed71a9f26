# Every target sets up what it needs, in a virtual environment inside this folder.

PYTHON ?= python3
FLOOR_PYTHON ?= python3.11
PYTEST_ARGS ?=

.PHONY: demo test test-core test-spark test-all lint floor-smoke matrix wheel clean

demo: .venv/has-core  ## scan a simulated cohort
	.venv/bin/mdr-spark demo

test: test-core test-spark  ## the tests; with -j2 the halves run side by side

test-core: .venv/has-test
	.venv/bin/python -m pytest -m "not slow and not spark" $(PYTEST_ARGS)

test-spark: .venv/has-test
	.ci/with-java .venv/bin/python -m pytest -m "not slow and spark" $(PYTEST_ARGS)

test-all: .venv/has-test  ## also the slow tests: kills, clusters, S3 with Delta
	.ci/with-java .venv/bin/python -m pytest $(PYTEST_ARGS)

lint: .venv/has-test .venv/has-lint
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

floor-smoke: .venv-floor/has-test  ## both jobs on the oldest supported stack, on both engines
	.ci/with-java .venv-floor/bin/python -m pytest -m smoke $(PYTEST_ARGS)

matrix: test .venv-floor/has-test  ## the tests on the newest stack that Delta supports, and on the oldest
	.ci/with-java .venv-floor/bin/python -m pytest -m "not slow" $(PYTEST_ARGS)

wheel: | .venv/bin/python
	.venv/bin/python -m pip wheel --quiet --no-deps --wheel-dir dist .

clean:
	rm -rf .venv .venv-floor build dist

.venv/bin/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=...")'
	$(PYTHON) -m venv .venv

.venv/has-core: pyproject.toml | .venv/bin/python
	.venv/bin/python -m pip install --quiet --editable .
	@touch $@

.venv/has-test: pyproject.toml .ci/newest.txt | .venv/bin/python
	.venv/bin/python -m pip install --quiet --constraint .ci/newest.txt --editable '.[spark,test]'
	@touch $@

.venv/has-lint: pyproject.toml | .venv/bin/python
	.venv/bin/python -m pip install --quiet --editable '.[lint]'
	@touch $@

.venv-floor/has-test: pyproject.toml .ci/floor.txt
	$(FLOOR_PYTHON) -m venv .venv-floor
	.venv-floor/bin/python -m pip install --quiet --constraint .ci/floor.txt --editable '.[spark,test]'
	@touch $@
