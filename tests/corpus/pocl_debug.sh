#!/bin/bash
# Builds libpocl and two of its drivers with debug information, which no package has, into
# pocl-debug/VERSION-COMPILER/ of the corpus. It takes a clone of PoCL, and needs cmake and ninja.
#
#   pocl_debug.sh CLONE 7.0-gcc 7.1-gcc 7.1-clang
set -eu
clone=$1; shift
corpus=${OFFSCOPE_CORPUS:-$HOME/.cache/offscope-corpus}
work=$(mktemp -d); trap 'rm -rf "$work"' EXIT
for variant; do
  version=${variant%-*} compiler=${variant#*-}
  source=$work/$variant build=$work/$variant/build out=$corpus/pocl-debug/$variant
  mkdir -p "$source" "$out/pocl"
  git -C "$clone" archive "v$version" -- . ':!examples' ':!doc' | tar -x -C "$source"
  cxx=g++; [ "$compiler" = clang ] && cxx=clang++
  cmake -G Ninja -S "$source" -B "$build" -DCMAKE_C_COMPILER="$compiler" -DCMAKE_CXX_COMPILER=$cxx \
    -DCMAKE_BUILD_TYPE=Release -DCMAKE_{C,CXX}_FLAGS_RELEASE="-O0 -g -DNDEBUG -w" -DCMAKE_SKIP_RPATH=1 \
    -DPKG_CONFIG_EXECUTABLE=/bin/false -DBUILD_SHARED_LIBS=1 -DHOST_DEVICE_BUILD_HASH=x86_64 \
    -DHOST_CPU_CACHELINE_SIZE=64 -D{DEFAULT_ENABLE_ICD,ENABLE_ICD,ENABLE_LOADABLE_DRIVERS}=1 \
    -DENABLE_{LLVM,LLVM_PLATFORM_SUPPORT,HWLOC,TESTS,EXAMPLES,POCLCC,IPO}=0
  ninja -C "$build" pocl-devices-basic pocl-devices-pthread
  cp -P "$build"/lib/CL/libpocl.so* "$out"
  find "$build/lib/CL/devices" -name 'libpocl-devices-*.so' -exec cp {} "$out/pocl" \;
done
