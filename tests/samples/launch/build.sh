#!/bin/sh
# Rebuilds the samples. Needs nvcc 13.0, and Debian's clang-14, lld-14, llvm-spirv-14 and
# intel-opencl-icd (ocloc). No GPU.
# On a GPU of sm_90, `python3 probe.py` then prints what h100.json holds.
set -eu
cd "$(dirname "$0")"
nvcc -arch=sm_90 -cubin -o limits.cubin limits.cu
nvcc -arch=sm_90 -ptx -o limits.ptx limits.cu
CL='clang-14 -cl-std=CL1.2 -O2'
$CL -target amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib kinds.cl -o kinds.hsaco
$CL -target spir64 -c -emit-llvm kinds.cl -o kinds.bc
llvm-spirv-14 kinds.bc -o kinds.spv
ocloc compile -q -file kinds.cl -output_no_suffix -output kinds.zebin -device skl --format zebin
rm kinds.bc kinds.zebin.spv
