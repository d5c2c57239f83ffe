#!/bin/bash
# Builds the Mach-O samples and their answers. Needs clang, ld64.lld and LLVM's tools (14 was used).
set -euo pipefail
cd "$(dirname "$0")"
T=$(mktemp -d); trap 'rm -rf "$T"' EXIT
llvm=$(dirname "$(realpath "$(command -v llvm-objdump)")")
export PATH=$llvm:$PATH
object() { echo "$3" | clang++ -nostdinc++ -xc++ --target="$1-apple-macos$2" -c - -o "$T/$1.o"; }
link() { ld64.lld -arch "$1" -platform_version macos "$2" "$2" -undefined dynamic_lookup "$T/$1.o" -o "$3" "${@:4}"; }
library() { object "$1" "$2" "$4"; link "$1" "$2" "$3" -dylib -install_name @rpath/libk.dylib "${@:5}"; }

F='extern "C" int f() { return 1; }' G='extern "C" int g() { return 2; }'
REST='int count = 1; namespace k { template <class T> int twice(T x) { return x; } int use() { return twice(1); } }'
library arm64 11.0 fg.dylib "$F $G $REST"
library arm64 11.0 f.dylib "$F $REST"
library arm64 14.0 fg-14.dylib "$F $G $REST"
library x86_64 10.13 "$T/fg-intel" "$F $G $REST"
library x86_64 10.13 "$T/f-intel" "$F $REST"
llvm-lipo -create fg.dylib "$T/fg-intel" -output universal.dylib
llvm-lipo -create fg.dylib "$T/f-intel" -output universal-g-on-arm.dylib

# g moves to a library that libk exports again.
object arm64 11.0 "$G"; link arm64 11.0 g.dylib -dylib -install_name @loader_path/libg.dylib
library arm64 11.0 f-and-libg.dylib "$F $REST" -reexport_library g.dylib

USE='extern "C" { int f(), g(), PyErr_Occurred(); int PyInit_m() { return f() + g() + PyErr_Occurred(); } }'
object arm64 11.0 "$USE"; link arm64 11.0 user.bundle -bundle fg.dylib -rpath @loader_path/lib
link arm64 11.0 user-no-rpath.bundle -bundle fg.dylib

for machine in arm64 x86_64; do object $machine 11.0 "$F $G"; llvm-ar --format=darwin rcD "$T/$machine.a" "$T/$machine.o"; done
cp "$T/arm64.o" fg.o; llvm-lipo -create "$T/arm64.a" "$T/x86_64.a" -output universal.a
