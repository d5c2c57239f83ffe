#!/bin/bash
# Rebuilds the inputs. Needs gcc on glibc 2.34 or later, and Python's headers. Only the bundled library's floor rises.
set -eu
cd "$(dirname "$0")"
T=$(mktemp -d); trap 'rm -rf "$T"' EXIT
SO="-shared -fPIC -O1 -s"
PY="-DNDEBUG $(python3-config --includes)"
mkdir -p $T/demo $T/demo.libs; : > $T/demo/__init__.py
one() { gcc $SO ${3:-} work.c -Wl,-soname,libwork-$2.so.1 -o $T/demo.libs/libwork-$2.so.1
  gcc $SO $PY ext.c $T/demo.libs/* -Wl,-rpath,'$ORIGIN/../demo.libs',--no-as-needed -lc -o $T/demo/_core.abi3.so
  python3 ../mkwheel.py $T demo $1 cp39-abi3-manylinux_2_28_x86_64; rm $T/demo.libs/*; }
one 1.0 0a1b2c3d
one 1.1 4e5f6a7b -DTHREADS
