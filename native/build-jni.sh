#!/usr/bin/env bash
# Builds the JNI library for this host into OUT/<platform>/, the form that the jar holds.
#
#   build-jni.sh dev OUT        one quick library, with debug assertions
#   build-jni.sh release OUT    optimised; on x86-64 Linux also a second one for x86-64-v3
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

if [[ $profile == dev ]]; then
  # Engines push millions of rows through it, which is too slow with no optimisation at all.
  cargo build --locked --package gyre-jni \
    --config profile.dev.package.gyre.opt-level=1 --config profile.dev.package.gyre-jni.opt-level=1
  publish "$target/debug" "$platform"
  exit
fi

cargo build --locked --release --package gyre-jni
publish "$target/release" "$platform"

if [[ $platform == linux-x86-64 ]]; then
  # Naming the target keeps the flags away from build scripts, which must run on this CPU.
  host=$(rustc --version --verbose | sed -n 's/^host: //p')
  env "CFLAGS_${host//-/_}=-march=x86-64-v3" RUSTFLAGS="${RUSTFLAGS:-} -C target-cpu=x86-64-v3" \
    cargo build --locked --release --package gyre-jni --target "$host"
  publish "$target/$host/release" "$platform-v3"
fi
