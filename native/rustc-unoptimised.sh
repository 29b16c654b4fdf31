#!/bin/sh
# A compiler wrapper for Cargo, for a library that the tests only load and try.
exec "$@" -C opt-level=0
