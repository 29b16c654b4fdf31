#!/usr/bin/env bash
# Builds the JNI library of every platform into OUT/<platform>/, and tests the arm64 reader under
# emulation. `make release` runs it on x86-64 Linux, with the tools on the PATH.
#
#   build-release.sh OUT ARM64_SYSROOT
set -euo pipefail

glibc=2.17
mkdir -p "$1"
out=$(cd "$1" && pwd)
sysroot=$2
cd "$(dirname "$0")/.."
# Apart from the host's builds, which use another compiler.
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-target}/cross

check_glibc() {
  local newest
  newest=$(readelf --version-info "$1" | grep -oP 'GLIBC_\K[\d.]+' | sort -V | tail -n 1)
  echo "$1 needs glibc $newest"
  if ! printf '%s\n' "$newest" $glibc | sort -V --check=quiet; then
    echo "That is newer than $glibc" >&2
    exit 1
  fi
}

build() {
  local platform=$1 triple=$2 library=libgyre_jni.dylib floor=
  if [[ $platform == linux-* ]]; then
    library=libgyre_jni.so floor=.$glibc
  fi
  cargo-zigbuild rustc --locked --release --package gyre-jni --lib --target "$triple$floor" -- "${@:3}"
  install -D "$CARGO_TARGET_DIR/$triple/release/$library" "$out/$platform/$library"
  if [[ $floor ]]; then
    check_glibc "$out/$platform/$library"
  fi
}

rustc --version
build linux-x86-64 x86_64-unknown-linux-gnu
build linux-aarch64 aarch64-unknown-linux-gnu
build macos-aarch64 aarch64-apple-darwin -L framework=native/jni/macos
# cargo-zigbuild passes the CPU on to the C compiler.
CARGO_TARGET_DIR=$CARGO_TARGET_DIR-v3 RUSTFLAGS="${RUSTFLAGS:-} -C target-cpu=x86-64-v3" \
  build linux-x86-64-v3 x86_64-unknown-linux-gnu

CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-execve-aarch64 -L $sysroot" CARGO_INCREMENTAL=0 \
  cargo-zigbuild test --locked --package gyre --test main --target aarch64-unknown-linux-gnu.$glibc \
  -- corpus:: encodings:: scan:: --skip write::
