#!/busybox sh
# shellcheck shell=sh
# The first process of a guest of scripts/test-kernels. It makes a system of the host's files and the guest's disk.
set -e
/busybox mkdir -p /bin /dev /proc /host
/busybox mount -t proc proc /proc
/busybox --install -s /bin
mount -t devtmpfs dev /dev
for module in /modules/*; do
    insmod "$module"
done

mount -t 9p -o ro,trans=virtio,version=9p2000.L,cache=loose,msize=512000 host /host
mount -t ext4 /dev/vda /host/mnt
mkdir /host/mnt/home /host/mnt/var-tmp /host/mnt/tmp /dev/pts /dev/shm
chmod 1777 /host/mnt/var-tmp /host/mnt/tmp
mount --bind /host/mnt/tmp /host/tmp
mount --bind /host/mnt/var-tmp /host/var/tmp
mount -t devpts -o gid=5,mode=620,ptmxmode=666 devpts /dev/pts
mount -t tmpfs shm /dev/shm
mount -t tmpfs -o mode=755 run /host/run
mount -t sysfs sys /host/sys
ln -s /proc/self/fd /dev/fd
ln -s fd/0 /dev/stdin
ln -s fd/1 /dev/stdout
ln -s fd/2 /dev/stderr
ip link set lo up
hostname localhost
mount --move /dev /host/dev
mount --move /proc /host/proc

# Not chroot, under which the tests could make no user namespace.
exec switch_root /host /bin/bash /mnt/tests/kernels/guest.sh
