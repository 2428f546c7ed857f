#!/bin/bash
# Boots a throwaway host: its own files, network, firewall and processes.
#
#     host.sh ROOTFS HANDRAIL [COMMAND…]
#
# With a command, runs it there as root. Without one, prints "ready" and lives until stdin closes.
# The folder $DISK, if set, appears as /srv/disk.
# Only net.* sysctls can be written: the others belong to the whole machine.
#
#     this host   eth0  10.0.0.1  fd00::1
#     a client    eth0  10.0.0.2  fd00::2    ip netns exec client COMMAND
set -euo pipefail

if [[ $1 != --inside ]]; then
    exec unshare --mount --net --uts --ipc --pid --fork --kill-child "$0" --inside "$@"
fi
rootfs=$2 handrail=$3
shift 3

# Opened first, in case the checkout is under /mnt.
exec 8<"$handrail" 9<"${DISK:-/}"
mount -t tmpfs tmpfs /mnt
mkdir /mnt/{upper,work,root}
mount -t overlay overlay -o "lowerdir=$rootfs,upperdir=/mnt/upper,workdir=/mnt/work" /mnt/root
cd /mnt/root
cat <&8 >usr/local/bin/handrail
chmod 755 usr/local/bin/handrail
[[ -z ${DISK:-} ]] || mount --mkdir --no-canonicalize --bind /proc/self/fd/9 srv/disk
exec 8<&- 9<&-

mount -t proc proc proc
mount --bind proc/sys proc/sys
mount --bind proc/sys/net proc/sys/net
mount -o remount,bind,ro proc/sys
mount -t sysfs -o ro sysfs sys
mount -t tmpfs -o mode=755 tmpfs run
mount -t tmpfs -o mode=755 tmpfs dev
mkdir run/{sshd,lock} dev/{pts,shm}
cp -a /dev/{null,zero,full,random,urandom,tty} dev
mount -t devpts -o newinstance,ptmxmode=666,gid=5,mode=620 devpts dev/pts
ln -s pts/ptmx dev/ptmx
ln -s /proc/self/fd dev/fd
ln -s fd/0 dev/stdin
ln -s fd/1 dev/stdout
ln -s fd/2 dev/stderr

pivot_root . mnt
cd /
export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
hash -r
umount --lazy /mnt

hostname throwaway
echo "127.0.0.1 localhost throwaway" >/etc/hosts
: >/etc/resolv.conf
ip netns add client
ip link add eth0 type veth peer name eth0 netns client
ip -batch - <<END
addr add 10.0.0.1/24 dev eth0
addr add fd00::1/64 dev eth0 nodad
link set lo up
link set eth0 up
END
ip -n client -batch - <<END
addr add 10.0.0.2/24 dev eth0
addr add fd00::2/64 dev eth0 nodad
link set lo up
link set eth0 up
END

# Not exec: this shell stays as process 1 and reaps orphans.
if (($#)); then
    env -i PATH="$PATH" HOME=/root TERM="${TERM:-dumb}" LANG=C.UTF-8 "$@"
else
    echo ready
    cat >/dev/null
fi
