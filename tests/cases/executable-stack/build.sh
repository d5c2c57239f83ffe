#!/bin/bash
# Rebuilds the inputs. Needs gcc, binutils 2.40 or so, and Python's headers. fast.s has no stack note.
set -eu
cd "$(dirname "$0")"
T=$(mktemp -d); trap 'rm -rf "$T"' EXIT
SO="-shared -fPIC -O1 -s"
PY="-DNDEBUG $(python3-config --includes)"
mkdir -p $T/demo; : > $T/demo/__init__.py
one() { gcc $SO work.c ${2:-} -Wl,-soname,libwork.so -o $T/demo/libwork.so 2>/dev/null
  gcc $SO $PY ext.c -L$T/demo -lwork -Wl,-rpath,'$ORIGIN',--no-as-needed -lc -o $T/demo/_core.abi3.so
  python3 ../mkwheel.py $T demo $1 cp39-abi3-manylinux_2_28_x86_64; }
one 1.0
one 1.1 fast.s
