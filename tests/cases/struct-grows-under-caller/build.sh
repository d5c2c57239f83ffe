#!/bin/bash
# Rebuilds the inputs. Needs gcc. The libraries keep their debug information; app is built against the old one.
set -eu
cd "$(dirname "$0")"
T=$(mktemp -d); trap 'rm -rf "$T"' EXIT
SO="-shared -fPIC -O1 -Wl,-z,noseparate-code,--no-as-needed"
rm -rf old new app; mkdir old new
for v in old new; do gcc $SO -g -fdebug-prefix-map=$PWD=. -DNEW=$([ $v = new ] && echo 1 || echo 0) lib.c -Wl,-soname,libk.so.1 -o $v/libk.so.1; done
gcc -O1 -g -fdebug-prefix-map=$PWD=. -DNEW=0 app.c old/libk.so.1 -Wl,-z,noseparate-code -o app
mkdir -p stripped/old stripped/new; for v in old new; do strip -o stripped/$v/libk.so.1 $v/libk.so.1; done
