# The README lists what this needs. All else is fetched into .tools/.

TOOLS := $(CURDIR)/.tools
VENV := $(TOOLS)/venv
NATIVE := $(CURDIR)/target/native
RELEASE_NATIVE := $(CURDIR)/target/release-native
CROSS := $(TOOLS)/cross
GRADLE_VERSION := 9.3.1
CONDA_CREATE := micromamba create --quiet --yes --channel conda-forge --prefix

# A Gradle 9 on the PATH, else conda-forge's where micromamba exists, else the wrapper.
ifneq ($(shell gradle --version 2>/dev/null | grep '^Gradle 9\.'),)
  GRADLE_PROGRAM := $(shell command -v gradle)
else ifneq ($(shell command -v micromamba),)
  GRADLE_PROGRAM := $(TOOLS)/gradle/bin/gradle
else
  GRADLE_PROGRAM := $(CURDIR)/gradlew
endif
GRADLE := $(GRADLE_PROGRAM) --no-daemon --console=plain --parallel
# Tests and the demo package quickly built libraries, in build/dist. Only release builds go to dist.
GRADLE_TEST := $(GRADLE) --continue -PnativeProfile=test
GRADLE_RELEASE = $(GRADLE) -PnativeDir=$(NATIVE) -PdistDir=dist
RELEASED := GYRE_DIST=$(CURDIR)/dist
PYTEST := env GYRE_BIN=$(CURDIR)/target/debug/gyre $(VENV)/bin/pytest --durations=10
CARGO_TEST := env RUSTC_WORKSPACE_WRAPPER=$(CURDIR)/native/rustc-tests.sh cargo test --locked
PHASE := scripts/phase

# Tests run in several folders.
ifdef GYRE_CORPUS
  override GYRE_CORPUS := $(abspath $(GYRE_CORPUS))
  export GYRE_CORPUS
endif

# With huge pages rustc takes a tenth less time.
ifeq ($(shell uname),Linux)
  demo test quick: export MALLOC_CONF := thp:always,metadata_thp:always
endif

# Much of this work keeps only one core busy, so it runs two commands at a time.
side_by_side = $(1) & first=$$!; $(2); second=$$?; wait $$first && exit $$second

.NOTPARALLEL:
.PHONY: help demo bench test quick lint test-rust test-java test-python test-jars test-suites test-install
.PHONY: soak fuzz asan format dist release cli wheel jars packages native release-native clean

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1\t\2/p' Makefile | expand -t 14

demo: $(GRADLE_PROGRAM) ## Query Iceberg tables of Vortex and of Parquet files in Spark
	+$(call side_by_side,$(PHASE) Python $(MAKE) $(VENV)/installed,$(PHASE) build $(GRADLE) -Pquick -PnativeProfile=quick distJar peerJars)
	$(PHASE) demo $(VENV)/bin/python benchmarks/demo.py

PARTS := queries stars totals comet cold latency iceberg changes files filters library embeddings vector_sql scale sizes storage tradeoff lookups variants flink python

bench: native cli wheel $(GRADLE_PROGRAM) $(VENV)/installed ## Measure Gyre beside its peers. PARTS="iceberg sizes" picks parts
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --requirement benchmarks/requirements-peers.txt
	$(GRADLE_RELEASE) -Pquick distJar peerJars workerJars s3Jars distJarFlink workerClassPath
	set -e; export $(RELEASED); for part in $(PARTS) chart; do case $$part in \
	  iceberg | changes | files | queries | stars | totals) $(VENV)/bin/python benchmarks/in_spark.py $$part ;; \
	  *) PYTHONPATH=integration-tests:dist/python $(VENV)/bin/python benchmarks/$$part.py ;; \
	esac; done

# Started last, one of these would run alone at the end. A module's tasks run one at a time.
LONGEST_FIRST := :iceberg-spark:test :bundle:check :spark:test :iceberg:check :comet:test

# The linters take the time in which the suites wait.
test: ## Run all linters and all tests
	cargo fetch --locked
	+$(call side_by_side,$(MAKE) test-jars,$(MAKE) test-rust $(VENV)/installed)
	+$(call side_by_side,nice -n 19 $(MAKE) lint,$(MAKE) test-suites)

test-suites:
	$(call side_by_side,$(PHASE) 'Python tests' $(PYTEST) integration-tests,$(PHASE) 'JVM tests' $(GRADLE) --continue -PnativeDir=build/native $(LONGEST_FIRST) check)

SINCE := HEAD
changed = $(shell scripts/changed-checks $(1) $(SINCE))

quick: lint $(GRADLE_PROGRAM) ## Lint, and test the modules that differ from the commit SINCE
	$(if $(call changed,rust),cargo test --locked $(call changed,rust))
	$(if $(call changed,gradle),$(GRADLE_PROGRAM) --console=plain --parallel $(call changed,gradle))
	$(if $(call changed,pytest),$(MAKE) test-python TESTS="$(call changed,pytest)")

lint: $(VENV)/installed ## Check Rust and Python. Java is checked as test-java compiles it
	cargo fmt --all --check
	cargo fmt --manifest-path native/fuzz/Cargo.toml --check
	! grep -rl --include='*.rs' 'allow(unsafe_code' native python | grep -Ev '$(MAY_BE_UNSAFE)'
	$(PHASE) clippy cargo clippy --locked --workspace --all-targets -- -D warnings
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/ruff check
	$(VENV)/bin/mypy benchmarks native/notices.py python/gyre

# The compiler denies unsafe code, and only the kernels and the boundaries may lift that.
MAY_BE_UNSAFE := /kernel/|/jni/|/arrow/export_strings.rs|/io/source.rs|python/src/capsule.rs

test-rust: ## Test the core, the JNI layer and the command line
	$(PHASE) 'Rust tests' $(CARGO_TEST) --workspace --no-fail-fast

test-java: $(GRADLE_PROGRAM) ## Lint and test the Java modules
	$(GRADLE_TEST) check

TESTS := integration-tests

test-python: test-jars $(VENV)/installed ## Test the packages in PySpark and against the reference, or only TESTS
	$(PYTEST) $(TESTS)

test-jars: $(GRADLE_PROGRAM)
	rm -rf build/dist
	$(PHASE) 'compiling and packaging' $(GRADLE_TEST) distJars publish testClasses s3aJars icebergJars spotlessCheck
	mkdir build/dist/python
	cp -R python/gyre build/dist/python
	cp build/native/_native.abi3.so build/dist/python/gyre

FUZZ_SECONDS := 720

fuzz: ## Run each fuzzer for FUZZ_SECONDS, or those in FUZZERS. Needs a C++ compiler
	native/fuzz/run.sh $(FUZZ_SECONDS) $(FUZZERS)

# The sanitizer makes stack frames larger, so the tests of their size are left out. Building for
# this processor brings in the vector kernels.
asan: ## Test the core under AddressSanitizer. Needs nightly Rust
	RUSTFLAGS="-Zsanitizer=address -Ctarget-cpu=native" cargo +nightly test --locked --package gyre --lib --test main \
	  --target $$(rustc --print host-tuple) --target-dir target/asan -- --skip small_stack

soak: dist wheel $(VENV)/installed ## Run the slow, full-size tests that `make test` leaves out
	cargo test --locked --workspace
	cargo test --locked --release --workspace -- --ignored
	$(GRADLE_RELEASE) -Psoak --continue test workerClassPath s3aJars icebergJars cometJars
	$(RELEASED) $(VENV)/bin/pytest -m soak integration-tests

JDKS := $(TOOLS)/jdk-17 $(TOOLS)/jdk-25

test-install: jars wheel $(VENV)/installed $(TOOLS)/pyspark-3.5/installed $(TOOLS)/torch $(JDKS) ## Install as users do. Needs mvn and micromamba
	$(GRADLE_RELEASE) icebergJars
	$(RELEASED) GYRE_JDKS="$(JDKS:=/lib/jvm)" GYRE_PYSPARK_35=$(TOOLS)/pyspark-3.5 GYRE_TORCH=$(TOOLS)/torch \
	  $(VENV)/bin/pytest integration-tests/slow_*installs.py

format: $(VENV)/installed $(GRADLE_PROGRAM) ## Format all code
	cargo fmt --all
	cargo fmt --manifest-path native/fuzz/Cargo.toml
	$(GRADLE) spotlessApply
	$(VENV)/bin/ruff format

dist: cli jars ## Build dist/bin/gyre, dist/jars and dist/maven for this host

release: cli wheel release-native ## As dist and wheel, with every platform's library in the jars. Needs micromamba
	$(MAKE) packages NATIVE=$(RELEASE_NATIVE)
	$(GRADLE) -PnativeDir=$(RELEASE_NATIVE) :core:test --tests '*.CorpusTest' --tests '*.LoadingTest'

cli:
	cargo build --locked --release --package gyre-cli
	mkdir -p dist/bin
	install target/release/gyre dist/bin/gyre

# Also unpacked, for the soak and the benchmarks.
wheel: ## Build the Python package for this host, in dist/wheels
	rm -rf dist/wheels dist/python
	python3 -m venv $(TOOLS)/pip
	$(TOOLS)/pip/bin/pip wheel --quiet --disable-pip-version-check --wheel-dir dist/wheels ./python
	python3 -m zipfile --extract dist/wheels/*.whl dist/python

jars: native packages

packages: $(GRADLE_PROGRAM)
	python3 native/notices.py > $(NATIVE)/rust-crates.txt
	rm -rf dist/maven
	$(GRADLE_RELEASE) distJars publish

native:
	native/build-jni.sh release $(NATIVE)

release-native: $(CROSS)/installed
	PATH="$(CROSS)/zig/bin:$(CROSS)/rust/bin:$$PATH" \
	  native/build-release.sh $(RELEASE_NATIVE) $(CROSS)/arm64/aarch64-conda-linux-gnu/sysroot

clean: ## Remove what was built, but not the tools
	rm -rf target dist build java/*/build examples/build

$(TOOLS)/gradle/bin/gradle:
	$(CONDA_CREATE) $(TOOLS)/gradle --no-deps gradle=$(GRADLE_VERSION)

$(TOOLS)/torch:
	$(CONDA_CREATE) $@ python=3.12 pip pytorch-cpu 'libblas=*=*openblas'

$(TOOLS)/jdk-%:
	$(CONDA_CREATE) $@ openjdk=$*

# The oldest Rust that Gyre supports, and the oldest glibc for the arm64 tests to run on.
$(CROSS)/installed:
	$(CONDA_CREATE) $(CROSS)/rust rust=1.94.0 rust-std-aarch64-unknown-linux-gnu rust-std-aarch64-apple-darwin qemu-execve-aarch64
	$(CONDA_CREATE) $(CROSS)/arm64 sysroot_linux-aarch64=2.17
	python3 -m venv $(CROSS)/zig
	$(CROSS)/zig/bin/pip install --quiet --disable-pip-version-check cargo-zigbuild==0.24.0 ziglang==0.15.2
	touch $@

$(TOOLS)/pyspark-3.5/installed:
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check pyspark==3.5.10
	touch $@

# uv takes a third of pip's time. PySpark comes as source, and its jars need not be compressed again.
$(VENV)/installed: $(wildcard integration-tests/requirements*.txt) benchmarks/requirements.txt
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check uv==0.13.15
	$(VENV)/bin/uv pip install --quiet --system-certs --python $(VENV) $(addprefix --requirement ,$^) \
	  --config-settings-package pyspark:--build-option=--compression=stored
	touch $@
