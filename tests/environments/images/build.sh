#!/bin/bash
# Writes images.tar.xz: container images as umoci, skopeo and buildah write them. Run it as root.
# Each image is also run, under chroot with this machine's C library, and truth.txt has what it said.
set -eu
cd "$(dirname "$0")"
HERE=$PWD
T=$(mktemp -d); trap 'rm -rf "$T"' EXIT
cd "$T"; mkdir out
CC="gcc -s -O1 -fPIC -Wl,-z,noseparate-code,--no-as-needed"
echo 'int k_init(void) { return 0; }' > old.c
echo 'int k_init(void) { return 0; } int k_free(void) { return 0; }' > new.c
echo 'int k_init(void), k_free(void); int main(void) { return k_init() + k_free(); }' > serve.c
$CC -shared old.c -Wl,-soname,libk.so.1 -o old.so
$CC -shared new.c -Wl,-soname,libk.so.1 -o new.so
$CC serve.c new.so -Wl,-z,now -o serve
# A stand-in for the C library, with only what these need of it.
echo 'void __libc_start_main(void) {} void __cxa_finalize(void) {}' > c.c
echo 'GLIBC_2.2.5 { __cxa_finalize; }; GLIBC_2.34 { __libc_start_main; };' > c.map
$CC -shared -nostdlib c.c -Wl,-soname,libc.so.6,--version-script,c.map -o libc.so.6

umoci init --layout all; umoci new --image all:empty
# layer FROM TO SCRIPT: one more layer, with what the script does to the root file system.
layer() {
  rm -rf bundle; umoci unpack --image "all:$1" bundle
  (cd bundle/rootfs; eval "$3"); umoci repack --image "all:$2" bundle
}
layer empty system "mkdir -p usr/bin usr/lib etc; ln -s usr/lib lib; cp $T/libc.so.6 usr/lib; cp $T/serve usr/bin
  printf '/opt/k/lib\n' > etc/ld.so.conf; mkdir -p opt/k/lib; cp $T/old.so opt/k/lib/libk.so.1"
layer system upgraded "cp $T/new.so opt/k/lib/libk.so.1"
layer upgraded whiteout "rm opt/k/lib/libk.so.1"
layer upgraded folder-whiteout "rm -r opt/k"
layer upgraded stray "mkdir -p opt/old; cp $T/old.so opt/old/libk.so.1"
layer upgraded absolute-link "mv opt/k/lib/libk.so.1 opt/real.so; ln -s /opt/real.so opt/k/lib/libk.so.1"
layer upgraded hard-link "mkdir opt/a; mv opt/k/lib/libk.so.1 opt/a/a.so; ln opt/a/a.so opt/k/lib/libk.so.1"
layer upgraded link-outside "ln -sf ../../../../../../outside/libk.so.1 opt/k/lib/libk.so.1"
umoci config --image all:stray --tag library-path --config.env LD_LIBRARY_PATH=/opt/old
mkdir nothing; echo Empty. > nothing/README
umoci insert --image all:upgraded --tag opaque --opaque nothing /opt/k/lib

for tag in system upgraded whiteout folder-whiteout opaque stray library-path absolute-link hard-link link-outside; do
  skopeo copy -q "oci:all:$tag" "oci:out/$tag:latest"
  rm -rf bundle; umoci unpack --image "all:$tag" bundle
  cp /lib/x86_64-linux-gnu/libc.so.6 bundle/rootfs/usr/lib; mkdir bundle/rootfs/lib64
  cp /lib64/ld-linux-x86-64.so.2 bundle/rootfs/lib64; ldconfig -X -r bundle/rootfs 2>/dev/null
  setting=$(grep -o 'LD_LIBRARY_PATH=[^"]*' bundle/config.json || true)
  echo "$tag: $(env $setting chroot bundle/rootfs /usr/bin/serve 2>&1 && echo runs)"
done > "$HERE/truth.txt"

skopeo copy -q oci:all:library-path docker-archive:out/docker.tar:k:1
skopeo copy -q oci:all:library-path oci-archive:out/oci.tar:k
skopeo copy -q --dest-compress-format zstd --dest-compress oci:all:library-path oci:out/zstd:latest
for tag in system upgraded; do skopeo copy -q "oci:all:$tag" "oci:out/two-images:$tag"; done
BUILDAH="buildah --root $T/storage --runroot $T/run --storage-driver vfs"
container=$($BUILDAH from -q oci:all:stray)
$BUILDAH config --env LD_LIBRARY_PATH=/opt/old "$container"
$BUILDAH commit -q "$container" docker-archive:out/buildah.tar:k:1
tar -C out --sort=name -cJf "$HERE/images.tar.xz" .
