#!/usr/bin/env bash
# Rebuilds the samples here from the sources in this script. Needs gcc, clang and llvm-dlltool.
set -euo pipefail
cd "$(dirname "$0")"
SMALL=(-nostdlib -s -Wl,-z,noseparate-code,--build-id=none,--no-as-needed -L.)
lib() { local out=$1 code=$2; shift 2; echo "$code" | gcc -xc - -xnone -shared -fPIC "${SMALL[@]}" -o "$out" "$@"; }
A=-Wl,-soname,liba.so.1 B=-Wl,-soname,libb.so.1
F='int f(void) { return 1; }' G='int g(void) { return 2; }'

lib a-fg.so "$F $G" $A
lib a-g.so "$G" $A
lib b-f.so "$F" $B
lib b-empty.so 'int h;' $B
lib a-runpath.so "$F $G" $A '-Wl,-rpath,$ORIGIN/deps'
lib a-end.so "$F $G int end(void) { return 3; }" $A
lib nameless.so "$F"
echo 'V1 { global: g; }; V2 { global: f; local: *; };' > v.map
lib a-late.so "$G"' int f2(void) { return 1; } __asm__(".symver f2, f@V2");' $A -Wl,--version-script=v.map
echo 'int f(void); void _start(void) { __asm__("syscall" :: "a"(60), "D"(f() - 1)); }' |
  gcc -xc - -xnone "${SMALL[@]}" -l:a-fg.so -o program.elf

for n in 1 2; do
  echo "inline int twice(int x) { return 2 * x; } const char *v() { return \"v$n\"; } int t(int x) { return twice(x); }" |
    clang -xc++ - --target=x86_64-pc-windows-msvc -O$((2 * n - 2)) -mno-incremental-linker-compatible -c -o "msvc$n.obj"
  printf 'LIBRARY k.dll\nEXPORTS\na @%d NONAME\nb @%d NONAME\n' $n $((3 - n)) > k.def
  llvm-dlltool -m i386:x86-64 -d k.def -l "noname$n.lib"
done
rm v.map k.def
chmod a-x ./*.so ./*.elf
