#!/bin/sh
# Builds the RPMs beside this script. Needs gcc and rpmbuild. `rpm -qplv` and `rpm -qpR` give the answers.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cat > "$work/k.spec" <<'SPEC'
Name: k
Version: %{number}
Release: 1.el9
Summary: A library with a link, a second name and a text file
License: CC0-1.0
Requires: k-data
%description
A sample.
%install
mkdir -p %{buildroot}/usr/lib64 && cd %{buildroot}/usr/lib64
echo '%{code}' | gcc -xc - -shared -fPIC -Os -s -Wl,-soname,libk.so.1,-z,noseparate-code -o libk.so.1.%{number}
ln libk.so.1.%{number} k_driver.so
ln -s libk.so.1.%{number} libk.so.1
echo hello > k.txt
%files
/usr/lib64/*
SPEC
build() {
    rpmbuild --quiet -bb "$work/k.spec" -D "_topdir $work" -D "_buildhost example" -D "_build_id_links none" \
        -D "number $1" -D "_binary_payload $2" -D "code int puts(const char*); int f(void){return puts(\"\");} $3"
}
build 1 w9.gzdio 'int g(void){return 2;}'
build 2 w19.zstdio ''
build 3 w6.xzdio ''
cp "$work"/RPMS/*/*.rpm "$here"
