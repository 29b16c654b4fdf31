#!/usr/bin/env bash
# Builds the JNI library for this host into OUT/<platform>/, the form that the jar holds.
#
#   build-jni.sh dev OUT        one library, with debug assertions
#   build-jni.sh test OUT       the same, with the Rust tests and Python's extension; also one for x86-64-v3, if it runs here
#   build-jni.sh quick OUT      one optimised library, for this processor alone
#   build-jni.sh release OUT    fully optimised; on x86-64 Linux also one for x86-64-v3
set -euo pipefail

profile=$1
mkdir -p "$2"
out=$(cd "$2" && pwd)
cd "$(dirname "$0")/.."
target=${CARGO_TARGET_DIR:-target}

case $(uname -s) in
  Darwin) os=macos library=libgyre_jni.dylib ;;
  *) os=$(uname -s | tr '[:upper:]' '[:lower:]') library=libgyre_jni.so ;;
esac
platform=$os-$(uname -m | sed 's/x86_64/x86-64/; s/amd64/x86-64/; s/arm64/aarch64/')

# Renames, because overwriting a library would crash a JVM that has it loaded.
publish() {
  mkdir -p "$out/$2"
  cp "$1/$library" "$out/.$library"
  mv "$out/.$library" "$out/$2/$library"
}

# Naming the target keeps the flags away from build scripts, which must run on this CPU.
build_for_v3() {
  local host
  host=$(rustc --print host-tuple)
  env "CFLAGS_${host//-/_}=-march=x86-64-v3" RUSTFLAGS="${RUSTFLAGS:-} -C target-cpu=x86-64-v3" \
    cargo build --locked --profile "$1" --package gyre-jni --target "$host"
  publish "$target/$host/$1" "$platform-v3"
}

rm -rf "${out:?}/$platform" "${out:?}/$platform-v3"
case $profile in
  dev)
    cargo build --locked --package gyre-jni
    publish "$target/debug" "$platform"
    ;;
  test)
    # The same selection as `cargo test`, so that each dependency is compiled once.
    RUSTC_WORKSPACE_WRAPPER=$PWD/native/rustc-tests.sh cargo build --locked --workspace --all-targets
    cp "$target/debug/${library/jni/python}" "$out/_native.abi3.so"
    if native/runs-v3.sh; then
      publish "$target/debug" "$platform-v3"
      # Cargo wraps only Gyre's own crates, and keeps what it builds that way apart.
      RUSTC_WORKSPACE_WRAPPER=$PWD/native/rustc-unoptimised.sh cargo build --locked --workspace --lib --example custom_layout
    fi
    publish "$target/debug" "$platform"
    python3 native/notices.py > "$out/rust-crates.txt"
    ;;
  quick)
    if native/runs-v3.sh; then
      build_for_v3 quick
    else
      cargo build --locked --profile quick --package gyre-jni
      publish "$target/quick" "$platform"
    fi
    ;;
  release)
    cargo build --locked --release --package gyre-jni
    publish "$target/release" "$platform"
    if [[ $platform == linux-x86-64 ]]; then
      build_for_v3 release
    fi
    ;;
  *)
    echo "Unknown profile '$profile': use dev, test, quick or release" >&2
    exit 2
    ;;
esac
