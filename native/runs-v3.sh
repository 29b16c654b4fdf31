#!/bin/sh
# Succeeds if this processor runs code for x86-64-v3.
exec grep -sqw avx2 /proc/cpuinfo
