#!/bin/sh
# Rebuilds builds.tar.xz. Needs Debian's g++, clang-14 and lld-14.
set -eu
cd "$(dirname "$0")"
top=$(mktemp -d)
build() {
  name=$1
  shift
  for v in 1 2; do
    mkdir -p "$top/$name/$v"
    "$@" -DV=$v -O1 -fPIC -shared -nostdlib -Wl,-soname,libs.so -o "$top/$name/$v/libs.so" shapes.cpp
  done
}
LLD='clang++-14 -fuse-ld=lld-14'
build gcc g++ -s
build symbolic g++ -s -Wl,-Bsymbolic
build relr g++ -s -Wl,-Bsymbolic -Wl,-z,pack-relative-relocs
build folded $LLD -s -ffunction-sections -Wl,-Bsymbolic -Wl,--icf=all
build i386 $LLD -s -target i386-linux-gnu -Wl,-Bsymbolic
build powerpc64 $LLD -s -target powerpc64-linux-gnu
build no-rtti g++ -s -fno-rtti
build debug g++ -g -fdebug-prefix-map="$PWD"=.
tar -C "$top" --sort=name --mtime=@0 --owner=0 --group=0 -cJf builds.tar.xz .
rm -r "$top"
