# Needs Rust, a JDK (17 or later), Python 3 and a C compiler. All else is fetched into .tools/.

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
GRADLE := $(GRADLE_PROGRAM) --no-daemon --console=plain -PnativeDir=$(NATIVE)
GRADLE_CHECK := $(GRADLE) --continue check
PYTEST := GYRE_BIN=$(CURDIR)/target/debug/gyre $(VENV)/bin/pytest --durations=10 integration-tests

# Tests run in several folders.
ifdef GYRE_CORPUS
  override GYRE_CORPUS := $(abspath $(GYRE_CORPUS))
  export GYRE_CORPUS
endif

.NOTPARALLEL:
.PHONY: help demo bench test lint test-rust test-java test-python test-jars test-install
.PHONY: soak fuzz asan format dist release cli jars packages native release-native clean

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1\t\2/p' Makefile | expand -t 14

demo: native $(GRADLE_PROGRAM) $(VENV)/installed ## Query Iceberg tables of Vortex and of Parquet files in Spark
	$(GRADLE) -Pquick distJar peerJars
	$(VENV)/bin/python benchmarks/demo.py

PARTS := iceberg changes files queries latency library embeddings scale sizes

bench: native cli $(GRADLE_PROGRAM) $(VENV)/installed ## Measure Gyre beside its peers. PARTS="iceberg sizes" picks parts
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --requirement benchmarks/requirements-peers.txt
	$(GRADLE) -Pquick distJar peerJars workerJars s3Jars
	set -e; for part in $(PARTS) chart; do case $$part in \
	  iceberg | changes | files | queries) $(VENV)/bin/python benchmarks/in_spark.py $$part ;; \
	  *) PYTHONPATH=integration-tests $(VENV)/bin/python benchmarks/$$part.py ;; \
	esac; done

# Much of this work keeps only one core busy, so it runs two commands at a time.
side_by_side = $(1) & first=$$!; $(2); second=$$?; wait $$first && exit $$second

test: ## Run all linters and all tests
	cargo fetch --locked
	+$(call side_by_side,$(MAKE) lint test-rust,$(MAKE) test-jars)
	$(call side_by_side,$(PYTEST),$(GRADLE_CHECK))

lint: $(VENV)/installed ## Check Rust and Python. Java is checked as test-java compiles it
	cargo fmt --all --check
	cargo fmt --manifest-path native/fuzz/Cargo.toml --check
	! grep -rl --include='*.rs' 'allow(unsafe_code' native | grep -Ev '$(MAY_BE_UNSAFE)'
	cargo clippy --locked --workspace --all-targets -- -D warnings
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/ruff check
	$(VENV)/bin/mypy benchmarks native/notices.py

# The compiler denies unsafe code, and only the kernels and the boundaries may lift that.
MAY_BE_UNSAFE := /kernel/|/jni/|/arrow/export_strings.rs|/io/source.rs

test-rust: ## Test the core, the JNI layer and the command line
	cargo test --locked --workspace --no-fail-fast

test-java: native $(GRADLE_PROGRAM) ## Lint and test the Java modules on the release libraries
	$(GRADLE_CHECK)

test-python: test-jars $(VENV)/installed ## Test the packages in PySpark and against the reference
	cargo test --locked --workspace --no-run --quiet
	$(PYTEST)

test-jars: $(GRADLE_PROGRAM)
	+$(call side_by_side,$(MAKE) native,$(GRADLE) testClasses compileLines s3aJars icebergJars spotlessCheck --continue)
	$(MAKE) packages

FUZZ_SECONDS := 720

fuzz: ## Run each fuzzer for FUZZ_SECONDS, or those in FUZZERS. Needs a C++ compiler
	native/fuzz/run.sh $(FUZZ_SECONDS) $(FUZZERS)

# The sanitizer makes stack frames larger, so the tests of their size are left out. Building for
# this processor brings in the vector kernels, which `make test` runs only from Java.
asan: ## Test the core under AddressSanitizer. Needs nightly Rust
	RUSTFLAGS="-Zsanitizer=address -Ctarget-cpu=native" cargo +nightly test --locked --package gyre --lib --test main \
	  --target $$(rustc --print host-tuple) --target-dir target/asan -- --skip small_stack

soak: test-jars $(VENV)/installed ## Run the slow, full-size tests that `make test` leaves out
	cargo test --locked --release --workspace -- --ignored
	$(GRADLE) -Psoak --continue test
	$(PYTEST) -m soak

JDKS := $(TOOLS)/jdk-17 $(TOOLS)/jdk-25

test-install: test-jars $(VENV)/installed $(TOOLS)/pyspark-3.5/installed $(JDKS) ## Install as users do. Needs mvn and micromamba
	GYRE_JDKS="$(JDKS:=/lib/jvm)" GYRE_PYSPARK_35=$(TOOLS)/pyspark-3.5 $(VENV)/bin/pytest integration-tests/slow_installs.py

format: $(VENV)/installed $(GRADLE_PROGRAM) ## Format all code
	cargo fmt --all
	cargo fmt --manifest-path native/fuzz/Cargo.toml
	$(GRADLE) spotlessApply
	$(VENV)/bin/ruff format

dist: cli jars ## Build dist/bin/gyre, dist/jars and dist/maven for this host

release: cli release-native ## As dist, with every platform's library in the jars. Needs micromamba
	$(MAKE) packages NATIVE=$(RELEASE_NATIVE)
	$(GRADLE) -PnativeDir=$(RELEASE_NATIVE) :core:test --tests '*.CorpusTest' --tests '*.LoadingTest'

cli:
	cargo build --locked --release --package gyre-cli
	mkdir -p dist/bin
	install target/release/gyre dist/bin/gyre

jars: native packages

packages: $(GRADLE_PROGRAM)
	python3 native/notices.py > $(NATIVE)/rust-crates.txt
	rm -rf dist/maven
	$(GRADLE) distJars publish

native:
	native/build-jni.sh release $(NATIVE)

release-native: $(CROSS)/installed
	PATH="$(CROSS)/zig/bin:$(CROSS)/rust/bin:$$PATH" \
	  native/build-release.sh $(RELEASE_NATIVE) $(CROSS)/arm64/aarch64-conda-linux-gnu/sysroot

clean: ## Remove what was built, but not the tools
	rm -rf target dist build java/*/build examples/build

$(TOOLS)/gradle/bin/gradle:
	$(CONDA_CREATE) $(TOOLS)/gradle --no-deps gradle=$(GRADLE_VERSION)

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

$(VENV)/installed: $(wildcard integration-tests/requirements*.txt) benchmarks/requirements.txt
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check $(addprefix --requirement ,$^)
	touch $@
