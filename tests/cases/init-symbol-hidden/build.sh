#!/bin/bash
# Rebuilds the inputs. Needs gcc and Python's headers.
set -eu
cd "$(dirname "$0")"
T=$(mktemp -d); trap 'rm -rf "$T"' EXIT
SO="-shared -fPIC -O1 -s"
PY="-DNDEBUG $(python3-config --includes)"
mkdir -p $T/demo; : > $T/demo/__init__.py
one() { gcc $SO $PY -fvisibility=$2 ext.c work.c -o $T/demo/_core.abi3.so; python3 ../mkwheel.py $T demo $1 cp39-abi3-linux_x86_64; }
one 1.0 default
one 1.1 hidden
