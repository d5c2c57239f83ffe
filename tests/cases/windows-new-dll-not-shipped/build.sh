#!/bin/bash
# Rebuilds the inputs. LLVM is the bin folder of clang and lld. 1.1 still ships its OpenMP runtime, but links to another.
set -eu
cd "$(dirname "$0")"
T=$(mktemp -d); trap 'rm -rf "$T"' EXIT
cc() { $LLVM/clang --target=x86_64-pc-windows-msvc -O1 -c "$@"; }
dll() { $LLVM/lld-link /dll /noentry /nodefaultlib /brepro "$@"; }
implib() { printf "LIBRARY %s\\nEXPORTS\\n%s\\n" $1 $2 > $T/i.def; $LLVM/llvm-dlltool -m i386:x86-64 -d $T/i.def -l $T/$3; }
mkdir -p $T/w/demo/lib; cc omp.c -o $T/omp.obj; cc gemm.c -o $T/gemm.obj
dll $T/omp.obj /out:$T/w/demo/lib/ompshipped.dll /implib:$T/1.0.lib
implib ompdevonly.x86_64.dll omp_threads 1.1.lib
for v in 1.0 1.1; do dll $T/gemm.obj $T/$v.lib /noimplib /out:$T/w/demo/lib/gemm.dll; python3 ../mkwheel.py $T/w demo $v py3-none-win_amd64; done
