#!/bin/sh
# Numba reads compiled kernels only from a folder that it can also write to.
set -e
mkdir -p "$NUMBA_CACHE_DIR"
cp -R "$(dirname "$0")/../kernels/." "$NUMBA_CACHE_DIR"
exec triagist "$@"
