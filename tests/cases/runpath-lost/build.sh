#!/bin/bash
# Rebuilds the inputs. Needs gcc and Python's headers.
set -eu
cd "$(dirname "$0")"
T=$(mktemp -d); trap 'rm -rf "$T"' EXIT
SO="-shared -fPIC -O1 -s"
PY="-DNDEBUG $(python3-config --includes)"
mkdir -p $T/demo; : > $T/demo/__init__.py
gcc $SO work.c -Wl,-soname,libwork.so -o $T/demo/libwork.so
gcc $SO $PY ext.c -L$T/demo -lwork -Wl,-rpath,'$ORIGIN',--no-as-needed -lc -o $T/demo/_core.abi3.so
python3 ../mkwheel.py $T demo 1.0 cp39-abi3-linux_x86_64
gcc $SO $PY ext.c -L$T/demo -lwork -Wl,--no-as-needed -lc -o $T/demo/_core.abi3.so
python3 ../mkwheel.py $T demo 1.1 cp39-abi3-linux_x86_64
