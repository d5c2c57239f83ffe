#!/bin/bash
# Rebuilds offscope/demo/workbench from src/. Debian packages: clang lld llvm.
set -euo pipefail
src=$(cd "$(dirname "$0")/src" && pwd)
out=$src/../../../../offscope/demo/workbench
rm -rf "$out"; mkdir -p "$out"/{objects,marked-objects,auto,marked,fixed}; cd "$out"

compile() { clang --target=x86_64-w64-mingw32 -mno-incremental-linker-compatible -O1 -fno-asynchronous-unwind-tables -fno-ident -fno-exceptions -c "$src/$1" -o "$2" "${@:3}"; }
link() { ld.lld -m i386pep --shared -s --no-insert-timestamp -e DllMainCRTStartup "$@"; }
library() {
  compile entry.c "$1/entry.obj"
  compile runtime.c "$1/runtime.obj" "${@:2}"
  compile compiler.cpp "$1/compiler.obj" -fno-rtti "${@:2}"
  compile toyllvm.cpp toyllvm.obj -fno-rtti
  llvm-ar rcsD "$1/libtoyllvm.a" toyllvm.obj; rm toyllvm.obj
}
library objects
library marked-objects -DMARK_API
compile driver.c driver.obj
link objects/* -o auto/libtinycl.dll
link --exclude-all-symbols marked-objects/* -o marked/libtinycl.dll
printf 'EXPORTS\ntcl_alloc\ntcl_compile\ntcl_debug_level DATA\ntcl_log\n' > drivers.def
link --exclude-all-symbols marked-objects/* drivers.def -o fixed/libtinycl.dll
rm drivers.def
