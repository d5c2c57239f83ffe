#!/bin/bash
# Rebuilds the inputs. Needs gcc and Python's headers. 1.0 links work() in; 1.1 makes it a library and does not pack it; 1.2 names a bundled copy that is not there.
set -eu
cd "$(dirname "$0")"
T=$(mktemp -d); trap 'rm -rf "$T"' EXIT
SO="-shared -fPIC -O1 -s"
PY="-DNDEBUG $(python3-config --includes)"
mkdir -p $T/w/demo; : > $T/w/demo/__init__.py; tag=cp39-abi3-manylinux_2_28_x86_64
echo '{ global: PyInit_*; local: *; };' > $T/map
gcc $SO $PY ext.c work.c -Wl,--version-script=$T/map -o $T/w/demo/_core.abi3.so
python3 ../mkwheel.py $T/w demo 1.0 $tag
for p in 1.1:libwork.so 1.2:libwork-0a1b2c3d.so.1; do
  gcc $SO work.c -Wl,-soname,${p#*:} -o $T/libwork.so
  gcc $SO $PY ext.c -L$T -lwork -Wl,-rpath,'$ORIGIN/../demo.libs',--no-as-needed -lc -o $T/w/demo/_core.abi3.so
  python3 ../mkwheel.py $T/w demo ${p%:*} $tag
done
