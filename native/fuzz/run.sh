#!/usr/bin/env bash
# Runs each fuzzer in turn, and stops at the first finding.
#
#   run.sh SECONDS [TARGET...]
#
# The corpora grow in target/fuzz/corpus, and findings go to target/fuzz/findings. Give one to its
# program in target/fuzz/bin to see it again.
set -euo pipefail
cd "$(dirname "$0")/../.."

seconds=$1
shift
(($#)) || set -- encoding layout mapped footer file filter
work=target/fuzz

# These are cargo-fuzz's flags for a run with no sanitizer, which a stable compiler takes too.
# Naming the target keeps them away from build scripts.
host=$(rustc --print host-tuple)
flags="--cfg fuzzing -C passes=sancov-module -C llvm-args=-sanitizer-coverage-level=3"
for feature in inline-8bit-counters pc-table trace-compares; do
  flags+=" -C llvm-args=-sanitizer-coverage-$feature"
done
# The fuzzers use the versions of crates that the product does.
cp Cargo.lock native/fuzz
RUSTFLAGS=$flags cargo build --manifest-path native/fuzz/Cargo.toml --target "$host" --target-dir $work
ln -sfn "$host/debug" $work/bin
mkdir -p $work/findings
[[ -d $work/corpus/mapped ]] || $work/bin/seed $work/corpus

ulimit -v $((4 << 20))
for target; do
  $work/bin/"$target" $work/corpus/"$target" -max_total_time="$seconds" -timeout=20 -rss_limit_mb=1536 \
    -max_len=32768 -artifact_prefix="$work/findings/$target-" -print_final_stats=1
done
