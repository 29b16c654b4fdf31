#!/bin/sh
# A compiler wrapper for Cargo. The core's few unit tests need a second copy of all of it, which is not worth optimising.
case "$*" in
  *native/core/src/lib.rs*" --test "*) exec "$@" -C opt-level=0 ;;
  *) exec "$@" ;;
esac
