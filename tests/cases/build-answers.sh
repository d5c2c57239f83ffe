#!/bin/bash
# Builds answers.tar.xz, from the samples and with gcc.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd) S=$(cd "$(dirname "$0")/../samples" && pwd) top=$(mktemp -d)
trap 'rm -rf "$top"' EXIT
start() { mkdir -p "$top/$1/old" "$top/$1/new"; cd "$top/$1"; }
so() { echo "$2" | gcc -shared -fPIC -O2 -xc - -xnone -o "$1" -Wl,--no-as-needed,-soname,"${1##*/}" "${@:3}"; }

# One file loses its PTX, which the file beside it still has.
start spare-ptx-in-a-set
for side in old new; do
  cp "$S/gpu/bin/ptx80.fatbin" $side/k.compute_80.fatbin
  cp "$S/gpu/bin/sm90.fatbin" $side/k.sm_90.fatbin
done
cp "$S/gpu/bin/sm80+ptx80.fatbin" old/k.sm_80.fatbin
cp "$S/gpu/bin/sm80.fatbin" new/k.sm_80.fatbin

# Of two equal copies, one loses Turing.
start twin-copies
mkdir {old,new}/cu{118,126}
for folder in old/cu118 old/cu126 new/cu118; do cp "$S/cuda/base.so" $folder/libk.so; done
cp "$S/cuda/arch-dropped.so" new/cu126/libk.so

# The new library imports what libdep.so.1 lacks, and that library is in neither build.
start outside-library
so libdep.so.1 'int dep_old(void){return 1;}'
so old/libu.so.1 'int dep_old(void);int u(void){return dep_old();}' libdep.so.1
so new/libu.so.1 'int dep_new(void);int u(void){return dep_new();}' libdep.so.1

tar --owner=0 --group=0 --sort=name -C "$top" -cJf "$here/answers.tar.xz" .
