#!/bin/sh
# A compiler wrapper for Cargo, so that `make test` optimises the core only once. The core's unit tests run
# the portable kernels, and all other tests those for x86-64-v3 where the processor has it.
case "$*" in
  *native/core/src/lib.rs*" --test "*) exec "$@" -C opt-level=0 ;;
esac
if "$(dirname "$0")/runs-v3.sh"; then
  exec "$@" -C target-cpu=x86-64-v3
fi
exec "$@"
