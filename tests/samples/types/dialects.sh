#!/bin/bash
# Builds shapes.c in every dialect, into dialects.tar.xz.
# Needs gcc, clang, lld, MinGW's gcc, dwz, dsymutil and dpkg-deb.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d); trap 'rm -rf "$work"' EXIT
cd "$work"; cp "$here"/shapes.[ch] .; mkdir out
CLANG=${CLANG:-clang}
FLAGS="-O2 -w -fdebug-prefix-map=$work=."
SHARED="-shared -nostdlib -fPIC -Wl,--build-id,-z,noseparate-code,-z,max-page-size=4096"
by_gcc() { name=$1; shift; gcc $FLAGS $SHARED shapes.c "$@" -o "out/$name"; }
by_clang() { name=$1; shift; $CLANG $FLAGS $SHARED -fuse-ld=lld shapes.c "$@" -o "out/$name"; }

for version in 2 3 4 5; do by_gcc gcc-$version.so -gdwarf-$version; by_clang clang-$version.so -gdwarf-$version; done
for version in 4 5; do by_gcc type-units-$version.so -gdwarf-$version -fdebug-types-section; done
by_gcc dwarf64.so -g -gdwarf64
by_gcc lto.so -g -flto
by_gcc 32-bit.so -g -m32
by_clang arm.so -g --target=thumbv7-linux-gnueabihf
by_clang big-endian.so -gdwarf-3 --target=aarch64_be-linux-gnu
for method in zlib zlib-gnu zstd; do objcopy --compress-debug-sections=$method out/gcc-5.so out/$method.so; done
gcc $FLAGS -g -c shapes.c -o out/object.o
x86_64-w64-mingw32-gcc $FLAGS -g -shared -nostdlib -e 0 shapes.c -o out/mingw.dll
$CLANG $FLAGS -gdwarf --target=i686-w64-mingw32 -fuse-ld=lld -shared -nostdlib -Wl,--entry=_shapes_canvas shapes.c -o out/mingw-32.dll

# Those that have no types.
by_gcc g1.so -g1
by_clang line-tables.so -gline-tables-only
by_gcc split.so -g -gsplit-dwarf; rm -f out/*.dwo
by_gcc stripped.so -s
echo 'int shapes_plain(int a) { return a; }' > plain.c; gcc -c -fPIC plain.c
echo 'int shapes_terse(int a) { return a; }' > terse.c; gcc $FLAGS -c -fPIC -g1 terse.c
by_gcc mixed.so -g plain.o terse.o

# Those whose types are in another file.
mkdir out/{build-id,link,mingw-link,dwz,dsym}
split() { objcopy --only-keep-debug "$1" "$2"; objcopy --strip-all "$1"; }
by_gcc build-id/libshapes.so -g; split out/build-id/libshapes.so out/build-id/other-name.debug
by_gcc link/libshapes.so -g -Wl,--build-id=none; split out/link/libshapes.so out/link/libshapes.debug
objcopy --add-gnu-debuglink=out/link/libshapes.debug out/link/libshapes.so
cp out/mingw.dll out/mingw-link/shapes.dll; split out/mingw-link/shapes.dll out/mingw-link/shapes.debug
objcopy --add-gnu-debuglink=out/mingw-link/shapes.debug out/mingw-link/shapes.dll

by_gcc dwz/libshapes.so -g; by_gcc dwz/twin.so -g -O1
dwz -m out/dwz/shared.debug -M /usr/lib/debug/.dwz/shared.debug out/dwz/*.so; rm out/dwz/twin.so

$CLANG $FLAGS -g --target=arm64-apple-macos11 -c shapes.c -o shapes.o
$CLANG --target=arm64-apple-macos11 -fuse-ld=lld -dynamiclib -nostdlib shapes.o -o out/dsym/libshapes.dylib \
  -Wl,-platform_version,macos,11.0,11.0,-install_name,libshapes.dylib
dsymutil out/dsym/libshapes.dylib

mkdir -p deb/DEBIAN deb/usr/lib/debug/.build-id/00
cp out/build-id/other-name.debug deb/usr/lib/debug/.build-id/00/00.debug
printf 'Package: libshapes-dbgsym\nVersion: 1\nArchitecture: amd64\nMaintainer: none\nDescription: none\n' > deb/DEBIAN/control
dpkg-deb --root-owner-group --build deb out/libshapes-dbgsym.deb

tar --sort=name --owner=0 --group=0 --mtime=@0 -C out -cJf "$here/dialects.tar.xz" .
