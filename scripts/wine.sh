#!/usr/bin/env bash
# Runs this checkout on a Windows Python under Wine. The arguments are Python's:
#
#   scripts/wine.sh -m pytest tests/cli/test_system.py
#   scripts/wine.sh -m offscope diff old.dll new.dll
#
# With no arguments it only installs what it needs: Wine from Debian (which takes root), Python from
# conda-forge (which takes micromamba), and the dependencies from PyPI. All but Wine go into
# $OFFSCOPE_WINE, which must be a folder of their own, and are installed again when pyproject.toml
# or this script changes.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
home=$(realpath -m "${OFFSCOPE_WINE:-$HOME/.cache/offscope-windows}")
version=3.12

export WINEPREFIX=$home/prefix WINEDEBUG=-all
export WINEPATH="Z:$home/python;Z:$home/python/Library/bin"
# Wine would otherwise offer to download Mono and Gecko, add menu entries, and hang in its debugger.
export WINEDLLOVERRIDES="mscoree=;mshtml=;winemenubuilder.exe=;winedbg.exe="
# Wine decodes the names of files by the locale.
export LC_ALL=C.UTF-8
# These would hide the code page that a Windows user has.
unset PYTHONUTF8 PYTHONIOENCODING

install_wine() {
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends wine wine64
}

install_python() {
  rm -rf "$home/python" "$home/packages" "$WINEPREFIX" "$home/installed"
  micromamba create -qy -p "$home/python" --override-channels -c conda-forge --platform win-64 "python=$version"
  # pip evaluates markers for Linux, so it misses colorama, which pytest and tqdm need on Windows.
  # From 0.18 on, rpds-py (for jsonschema) imports bcryptprimitives.dll, which Wine 8 lacks.
  python3 -m pip install -qq --no-compile --no-warn-conflicts --target "$home/packages" \
    --only-binary :all: --platform win_amd64 --python-version "$version" \
    "$checkout[test]" colorama "rpds-py<0.18"
  rm -r "$home/packages/offscope"
  # Wine 8 aborts in CopyFile2 and in a WMI query. The standard library can do without both.
  echo 'import sys, _winapi; del _winapi.CopyFile2; sys.modules["_wmi"] = None' \
    > "$home/packages/sitecustomize.py"
  # Python needs Windows 10, and a new prefix of Wine 8 claims to be Windows 7.
  wine winecfg -v win10
  wineserver --wait
}

command -v wine > /dev/null || install_wine >&2
wanted=$(cat "$checkout/pyproject.toml" "$0" | sha256sum)
if [ "$(cat "$home/installed" 2> /dev/null)" != "$wanted" ]; then
  mkdir -p "$home"
  install_python >&2
  echo "$wanted" > "$home/installed"
fi
[ $# -gt 0 ] || exit 0

python() { PYTHONPATH="Z:$checkout;Z:$home/packages" wine "$home/python/python.exe" "$@"; }
if [ -t 1 ] && [ -t 2 ]; then
  python "$@"
else
  # Under Wine 8, Python does not start if its stdout or stderr is a Unix file. A pipe will do.
  { python "$@" 2>&1 >&3 | cat >&2; } 3>&1 | cat
fi
