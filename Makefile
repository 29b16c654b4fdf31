# Needs Rust, a JDK (17 or later), Python 3 and a C compiler. All else is fetched into .tools/.

TOOLS := $(CURDIR)/.tools
VENV := $(TOOLS)/venv
NATIVE := $(CURDIR)/target/native
GRADLE_VERSION := 9.3.1

# A Gradle 9 on the PATH, else conda-forge's where micromamba exists, else the wrapper.
ifneq ($(shell gradle --version 2>/dev/null | grep '^Gradle 9\.'),)
  GRADLE_PROGRAM := $(shell command -v gradle)
else ifneq ($(shell command -v micromamba),)
  GRADLE_PROGRAM := $(TOOLS)/gradle/bin/gradle
else
  GRADLE_PROGRAM := $(CURDIR)/gradlew
endif
GRADLE := $(GRADLE_PROGRAM) --no-daemon --console=plain -PnativeDir=$(NATIVE)
GRADLE_CHECK := $(GRADLE) --continue check
PYTEST := GYRE_BIN=$(CURDIR)/target/debug/gyre $(VENV)/bin/pytest --durations=10 integration-tests

# Tests run in several folders.
ifdef GYRE_CORPUS
  override GYRE_CORPUS := $(abspath $(GYRE_CORPUS))
  export GYRE_CORPUS
endif

.NOTPARALLEL:
.PHONY: help demo bench test lint test-rust test-java test-python test-jars format dist cli jars native clean

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1\t\2/p' Makefile | expand -t 14

demo: native $(GRADLE_PROGRAM) $(VENV)/installed ## Query Iceberg tables of Vortex and of Parquet files in Spark
	$(GRADLE) -Pquick distJar peerJars
	$(VENV)/bin/python benchmarks/demo.py

PARTS := iceberg changes files queries library sizes

bench: native cli $(GRADLE_PROGRAM) $(VENV)/installed ## Measure Gyre beside its peers. PARTS="iceberg sizes" picks parts
	$(GRADLE) -Pquick distJar peerJars workerJars
	set -e; for part in $(PARTS); do case $$part in \
	  library | sizes) $(VENV)/bin/python benchmarks/$$part.py ;; \
	  *) $(VENV)/bin/python benchmarks/in_spark.py $$part ;; \
	esac; done

# Much of this work keeps only one core busy, so it runs two commands at a time.
side_by_side = $(1) & first=$$!; $(2); second=$$?; wait $$first && exit $$second

test: $(VENV)/installed $(GRADLE_PROGRAM) ## Run all linters and all tests
	cargo fetch --locked
	+$(call side_by_side,$(MAKE) lint test-rust,$(MAKE) test-jars)
	$(call side_by_side,$(PYTEST),$(GRADLE_CHECK))

lint: $(VENV)/installed ## Check Rust and Python. Java is checked as test-java compiles it
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/ruff check
	$(if $(PYTHON_SOURCES),$(VENV)/bin/mypy --strict $(PYTHON_SOURCES))

PYTHON_SOURCES = $(wildcard benchmarks/*.py)

test-rust: ## Test the core, the JNI layer and the command line
	cargo test --locked --workspace --no-fail-fast

test-java: native $(GRADLE_PROGRAM) ## Lint and test the Java modules on the release libraries
	$(GRADLE_CHECK)

test-python: test-jars $(VENV)/installed ## Test the packages in PySpark and against the reference
	cargo test --locked --workspace --no-run --quiet
	$(PYTEST)

test-jars: jars
	$(GRADLE) :spark:s3aJars :iceberg-spark:icebergJars

format: $(VENV)/installed $(GRADLE_PROGRAM) ## Format all code
	cargo fmt --all
	$(GRADLE) spotlessApply
	$(VENV)/bin/ruff format

dist: cli jars ## Build dist/bin/gyre, dist/jars and dist/maven for this host

cli:
	cargo build --locked --release --package gyre-cli
	mkdir -p dist/bin
	install target/release/gyre dist/bin/gyre

jars: native $(GRADLE_PROGRAM)
	rm -rf dist/maven
	$(GRADLE) distJar publish

native:
	native/build-jni.sh release $(NATIVE)

clean: ## Remove what was built, but not the tools
	rm -rf target dist build java/*/build examples/build

$(TOOLS)/gradle/bin/gradle:
	micromamba create --quiet --yes --prefix $(TOOLS)/gradle --channel conda-forge --no-deps gradle=$(GRADLE_VERSION)

$(VENV)/installed: $(wildcard integration-tests/requirements*.txt) benchmarks/requirements.txt
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check $(addprefix --requirement ,$^)
	touch $@
