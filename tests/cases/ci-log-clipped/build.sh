#!/bin/bash
# Rebuilds the inputs. ICPX is Intel DPC++ 2025.3. Two verbose links; in the new log the second loses its per-kernel split.
set -eu
cd "$(dirname "$0")"
T=$(mktemp -d); trap 'rm -rf "$T"' EXIT
sdk=$(realpath "$(dirname "$ICPX")/.."); here=$PWD; cp k.cpp $T; cd $T; mkdir t; export PATH=$sdk/bin:$PATH TMPDIR=$T/t
icpx -fsycl -fPIC -c k.cpp -o k.o
link() { echo "icpx -fsycl -shared -v $*"; icpx -fsycl -shared -v "$@" 2>&1; }
S=-fsycl-device-code-split=per_kernel
link $S k.o -o liba.so > a; link $S k.o -o libb.so > b-old; link k.o -o libb.so > b-new
for v in old new; do cat a b-$v | sed "s#$sdk#/sdk#g; s#$T/t#/scratch#g; s#$T#/src#g; s#/usr/#/host/#g" > "$here/$v.log"; done
cd "$here"
for v in old new; do python3 dress.py < $v.log > $v-clipped.log; done
