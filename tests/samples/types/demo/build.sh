#!/bin/bash
# Rebuilds the two libraries of offscope/demo that have debug information. Needs gcc on x86-64 Linux.
set -eu
cd "$(dirname "$0")"
for version in 1 2; do
  out=../../../../offscope/demo/tinycl-$version.0/lib
  link() { gcc -O2 -g -fdebug-prefix-map="$PWD"=. -DVERSION=$version -shared -fPIC -nostdlib -Wl,-z,noseparate-code "$@"; }
  link runtime.c -Wl,-soname,libtcl_runtime.so.1 -o $out/libtcl_runtime.so.1
  link driver.c $out/libtcl_runtime.so.1 -Wl,-rpath,'$ORIGIN' -o $out/libtcl_cpu.so
done
