# `make` installs what is missing and leaves .venv/bin/zipchain. docs/architecture.md has the rest.
export PATH := $(CURDIR)/.venv/bin:$(PATH)
BUILD := build/wheel
CODE := $(shell find cli cmake include python src -type f -not -name '*.pyc')

.PHONY: all generate demo test test-engines test-sanitized test-threads lint fuzz bench dist clean

all: .venv/installed

.venv/ready: requirements-build.txt
	scripts/install-packages build
	python3 -m venv .venv
	.venv/bin/pip install --quiet -r requirements-build.txt
	touch $@

.venv/tools: .venv/ready requirements-dev.txt
	.venv/bin/pip install --quiet -r requirements-dev.txt
	touch $@

.venv/installed: .venv/ready pyproject.toml CMakeLists.txt $(CODE)
	@echo "Building zipchain; the first time takes some minutes."
	.venv/bin/pip install --quiet --no-build-isolation --no-deps --force-reinstall \
	  -C build-dir=$(BUILD) -C cmake.define.ZIPCHAIN_TESTS=ON .
	touch $@

.venv/engines: .venv/tools tests/engines/requirements.txt tests/engines/java/*/pom.xml
	scripts/install-engines
	touch $@

# Writes Python's types and the reference page after a change to an option, a result or a command.
generate: all .venv/tools
	.venv/bin/python scripts/generate.py
	$(MAKE) all

demo: all
	@examples/demo.sh build/demo

test: all .venv/tools
	scripts/install-packages test
	.venv/bin/cmake --build $(BUILD) --target zipchain_tests
	$(BUILD)/zipchain_tests --gtest_brief=1
	.venv/bin/pytest tests/cli tests/python tests/project

test-engines: all .venv/engines
	.venv/bin/pytest $(or $(ENGINES),tests/engines)

test-sanitized: .venv/ready
	scripts/test-sanitized address,undefined

test-threads: .venv/ready
	ZIPCHAIN_THREADS=3 ZIPCHAIN_SEEDS=0:10 scripts/test-sanitized thread --gtest_filter='Random*:Storage*:Cost*'

lint: all .venv/engines
	scripts/lint $(BUILD)

fuzz: .venv/ready
	scripts/fuzz $(or $(SECONDS_EACH),60)

bench: all .venv/engines
	.venv/bin/python bench/run.py $(BENCH)

dist: .venv/ready
	scripts/dist

clean:
	rm -rf build dist .venv
