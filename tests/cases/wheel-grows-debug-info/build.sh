#!/bin/bash
# Rebuilds the inputs. Needs g++. The code is the same; 1.1 keeps its debug information.
set -eu
cd "$(dirname "$0")"
T=$(mktemp -d); trap 'rm -rf "$T"' EXIT
mkdir -p $T/demo
g++ -shared -fPIC -O2 -g -ffile-prefix-map="$PWD"=. -fdebug-prefix-map=/usr=sys work.cpp -Wl,--version-script=work.map -o $T/demo/libwork.so
python3 ../mkwheel.py $T demo 1.1 py3-none-linux_x86_64
strip $T/demo/libwork.so
python3 ../mkwheel.py $T demo 1.0 py3-none-linux_x86_64
