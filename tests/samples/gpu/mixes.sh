#!/bin/bash
# mixes.sh DIR [COUNT [SEED]]: builds fatbins of random mixes of images, and libraries with unusual device links.
# CUDA130 and CUDA135 are as in build.sh. On a GPU, `run.py DIR/* > results.json` says what each does,
# and `scripts/gpu_trials.py DIR results.json --gpu G --driver D` holds offscope's answers against that.
set -euo pipefail
mkdir -p "$1"; B=$(realpath "$1") COUNT=${2:-200} T=$(mktemp -d)
trap 'rm -r "$T"' EXIT
cd "$(dirname "$0")/src"
RANDOM=${3:-1}
nvcc() { "$CUDA130/bin/nvcc" "$@"; }

images=()
for arch in 75 80 89 90 90a 100; do
  nvcc -ptx -arch=compute_$arch probe.cu -o $T/$arch.ptx
  sed 's/^\.version .*/.version 9.5/' $T/$arch.ptx >$T/$arch-new.ptx
  sed 's/probe/other/g' $T/$arch.ptx >$T/$arch-absent.ptx
  for kind in "" -absent; do "$CUDA130/bin/ptxas" -arch=sm_$arch $T/$arch$kind.ptx -o $T/$arch$kind.cubin; done
  for file in $arch.ptx $arch.ptx $arch-new.ptx $arch-absent.ptx; do images+=("kind=ptx,sm=$arch,file=$T/$file"); done
  for file in $arch.cubin $arch.cubin $arch-absent.cubin; do images+=("kind=elf,sm=$arch,file=$T/$file"); done
done
modes=("" "" "-compress-all" "--concat -compress-all")
for n in $(seq $COUNT); do
  chosen=()
  for _ in $(seq $((RANDOM % 5 + 1))); do chosen+=("--image3=${images[RANDOM % ${#images[@]}]}"); done
  "$CUDA135/bin/fatbinary" -64 --create=$B/mix$n.fatbin ${modes[RANDOM % 4]} "${chosen[@]}" 2>/dev/null || rm -f $B/mix$n.fatbin
done

# Two images for one target. The name says which comes first: the kernel `probe`, or the `other`.
for arch in 80 90 90a; do
  p=--image3=kind=ptx,sm=$arch,file=$T/$arch.ptx o=--image3=kind=ptx,sm=$arch,file=$T/$arch-absent.ptx
  "$CUDA130/bin/fatbinary" -64 --create=$B/tie$arch-po.fatbin $p $o
  "$CUDA130/bin/fatbinary" -64 --create=$B/tie$arch-op.fatbin $o $p
done

SM80=-gencode=arch=compute_80,code=sm_80 SM90=-gencode=arch=compute_90,code=sm_90 PTX=-gencode=arch=compute_80,code=compute_80
nvcc -fatbin -rdc=true -DCALLS_HELPER $PTX probe.cu -o $B/ptx-unresolved.fatbin
obj() { nvcc -c -Xcompiler=-fPIC -rdc=true -o $T/$1.o "${@:2}"; }
so() {
  local objects=$(printf "$T/%s.o " "${@:2}")
  nvcc -dlink -Xcompiler=-fPIC $SM80 $objects -o $T/link.o
  g++ -shared -s -o $B/lib-rdc-$1.so $objects $T/link.o "$(find "$CUDA130/" -name 'libcudart.so.1?' | head -1)"
}
obj main-ptx library.cu -DCALLS_HELPER $SM80 $PTX; obj main-80 library.cu -DCALLS_HELPER $SM80
obj helper-ptx helper.cu $SM80 $PTX; obj helper-90 helper.cu $SM80 $SM90; obj helper-80 helper.cu $SM80
obj alone-ptx library.cu $SM80 $PTX; obj second-80 library.cu -DNAME=second $SM80
so ptx-and-cubin main-ptx helper-90
so only-helper-has-ptx main-80 helper-ptx
so nothing-usable main-80 helper-80
so unneeded-part alone-ptx helper-80
so other-kernel-lacks alone-ptx second-80
obj second-ptx library.cu -DNAME=second $SM80 $PTX; obj second-90 library.cu -DNAME=second $SM80 $SM90
so other-kernel-lacks-helper main-ptx helper-80 second-ptx
so two-kernels-mixed main-ptx helper-90 second-90
# nvlink records its -L options. Blank the toolkit's root, keeping every length.
sed -i "s|$CUDA130|${CUDA130//?//}|g" $B/lib-rdc-*.so
