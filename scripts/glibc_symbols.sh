#!/bin/sh
# Renews the list of names that glibc and libgcc export, from this machine's own.
set -eu
cd "$(dirname "$0")/../offscope/platforms/knowledge"
folder=$(dirname "$(gcc -print-file-name=libc.so.6)")
{
  echo "# The names that libc, libm, ld.so and libgcc_s export. From scripts/glibc_symbols.sh, on $(getconf GNU_LIBC_VERSION)."
  nm -D --defined-only "$folder"/libc.so.6 "$folder"/libm.so.6 "$folder"/ld-linux*.so.* "$folder"/libgcc_s.so.1 |
    awk 'NF == 3 && $2 != "A" && $3 !~ /GLIBC_PRIVATE/ { sub(/@.*/, "", $3); print $3 }' |
    LC_ALL=C sort -u | tr '\n' ' ' | fold -s -w 120 | sed 's/ $//'
  echo
} > glibc_symbols.txt
