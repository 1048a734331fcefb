PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint types imports docs site benchmark baselines severska-baba-table test-integrations test-lowest

# A .venv whose Python is missing is made again.
$(BIN)/python:

.venv/installed-core: pyproject.toml constraints.txt $(BIN)/python
	$(PYTHON) .ci/install.py
	touch $@

.venv/installed: pyproject.toml constraints.txt $(BIN)/python
	$(PYTHON) .ci/install.py train,onnx,report,web,dev
	touch $@ .venv/installed-core

demo: .venv/installed-core
	$(BIN)/python examples/demo.py

test: lint types imports
	$(BIN)/pytest --numprocesses auto

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# The folders install under one name, so the checkers read a tree of links that has that shape.
build/types/kostky: $(wildcard api/*.py api/*.pyi)
	rm -rf $@ && mkdir -p $@
	cd $@ && ln -s $(addprefix ../../../,$(wildcard api/*.py api/*.pyi) envs agents evaluation training configs cli) .

types: .venv/installed build/types/kostky
	cd build/types && ../../$(BIN)/mypy --config-file ../../pyproject.toml -p kostky

imports: .venv/installed build/types/kostky
	cd build/types && ../../$(BIN)/lint-imports --no-cache --no-logo ../../pyproject.toml

docs: .venv/installed
	$(BIN)/python tests/regenerate.py

.venv/installed-site: .venv/installed-core
	$(PYTHON) .ci/install.py site
	touch $@

site: .venv/installed-site
	$(BIN)/python -m sphinx --quiet --fail-on-warning --fresh-env --conf-dir docs --doctree-dir build/doctrees . build/site
	cp build/site/README.html build/site/index.html

.venv-peers/installed: benchmarks/speed/requirements.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet --requirement $<
	touch $@

benchmark: .venv/installed .venv-peers/installed
	$(BIN)/python benchmarks/speed/compare.py .venv-peers/bin/python
	$(BIN)/python benchmarks/speed/scaling.py
	$(BIN)/python benchmarks/speed/exact.py
	$(BIN)/python benchmarks/speed/scoring.py
	$(BIN)/python benchmarks/speed/stages.py
	$(BIN)/python benchmarks/speed/learning.py

test-integrations: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[ray]'
	$(BIN)/pytest -m integration

test-lowest: .venv/installed
	$(BIN)/pytest -m integration tests/integration/test_installs.py -k lower_bounds

# About two CPU hours.
baselines: .venv/installed
	$(BIN)/kostky sweep configs/sweeps/baselines.yaml --out runs/baselines
	$(BIN)/python benchmarks/baselines.py runs/baselines

# Rewrites the shipped solution, in about three CPU minutes.
severska-baba-table: .venv/installed
	$(BIN)/python benchmarks/solve_severska_baba.py
