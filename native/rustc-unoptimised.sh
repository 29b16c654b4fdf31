#!/bin/sh
# A compiler wrapper for Cargo that turns on the x86-64-v3 kernels.
exec "$@" -C target-cpu=x86-64-v3
