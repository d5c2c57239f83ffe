#!/bin/bash
# Establishes the right answer without offscope. 
set -u
cd "$(dirname "$0")"
for v in old new; do echo "$v: $(LD_LIBRARY_PATH=$v ./app 2>&1)"; done
