# Every target sets up what it needs from Python and npm alone.
PYTHON ?= python3
PROJECT ?=
export PROJECT
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check

.PHONY: run test pytest sweep fit clients toolchains languages lint format bench soak screenshots bytecode

run: .venv/installed
	@if [ -n "$$PROJECT" ]; then $(BIN)/pando open "$$PROJECT"; else $(BIN)/pando demo; fi

test: lint pytest

# Three workers fill two cores: many tests wait for a process of their own.
pytest: bytecode
	$(BIN)/pytest -q -n 3 --dist worksteal -m "not sweep and not fit and not clients and not toolchains and not languages"

sweep: bytecode
	$(BIN)/pytest -q -n 2 -m sweep

# One at a time, so that the table's seconds mean something. A set-up that cannot run fails.
# A job cannot write the folder that holds its checkout, so that must not be the one that its own pytest uses.
fit: bytecode
	PANDO_TEST_EVERYTHING=1 $(BIN)/pytest -v --basetemp="$${TMPDIR:-/tmp}/pando-fit-$$(id -u)" \
		tests/fit$(if $(ONLY),/test_fit.py::'test_loop[$(ONLY)]')

# What needs the network is fetched first. The clients then see loopback alone.
clients: bytecode
	PYTHONPATH=tests $(BIN)/python -m clients.install
	unshare --map-root-user --net sh -c 'ip link set lo up && exec $(BIN)/pytest -v tests/clients $(if $(ONLY),-k $(ONLY))'

# It needs cargo on the PATH, and fails without it.
toolchains: bytecode
	PANDO_TEST_EVERYTHING=1 $(BIN)/pytest -v -m toolchains tests/sibling tests/jobs

# Rust, Java and C++. It needs micromamba, and Debian's apt for a machine without rust-analyzer or clangd.
languages: bytecode build/go/bin/gopls build/jdtls/bin/jdtls build/gradle/bin/gradle
	rust-analyzer --version || apt-get install -y -qq rust-web-analyzer rust-web-src cargo-web
	ls /usr/bin/clangd* || apt-get install -y -qq clangd-22
	for each in javac:default-jdk-headless mvn:maven cmake:cmake c++:g++; do \
		command -v $${each%:*} || apt-get install -y -qq $${each#*:} || exit; done
	PATH="$$PATH:$(CURDIR)/build/go/bin:$(CURDIR)/build/jdtls/bin:$(CURDIR)/build/gradle/bin" \
		PANDO_TEST_EVERYTHING=1 $(BIN)/pytest -v -m languages $(if $(ONLY),-k '$(ONLY)')

build/go/bin/gopls:
	micromamba create -y -q -p $(CURDIR)/build/go -c conda-forge gopls go-nocgo

build/jdtls/bin/jdtls:
	micromamba create -y -q -p $(CURDIR)/build/jdtls -c conda-forge jdtls

build/gradle/bin/gradle:
	micromamba create -y -q -p $(CURDIR)/build/gradle -c conda-forge gradle

lint: .venv/installed build/src/pando
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --cache-dir build/import-linter

format: .venv/installed
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

bench: bytecode
	$(BIN)/python -m benchmarks $(ONLY)

soak: bytecode
	$(BIN)/python -m benchmarks.soak $(ONLY) $(ARGS)

# As an installation would. Where Python may not write bytecode, each process would compile the source again.
bytecode: .venv/installed
	@$(BIN)/python -m compileall -q app backend themes widgets

screenshots: .venv/installed
	PYTHONPATH=tests $(BIN)/python -m support.screenshots screenshots

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) --constraint constraints.txt --editable '.[dev]'
	touch $@

# mypy cannot follow the package-dir mapping, so it reads the four folders through links.
build/src/pando:
	mkdir -p $@
	for folder in app backend themes widgets; do ln -s ../../../$$folder $@/$$folder; done
