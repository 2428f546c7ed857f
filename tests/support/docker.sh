#!/bin/sh
# Runs inside a throwaway host: starts its own Docker daemon, with a `busybox` image.
set -eu

mkdir -p /var/lib/docker
mount -t tmpfs tmpfs /var/lib/docker
mount -t cgroup2 cgroup2 /sys/fs/cgroup
setsid -f dockerd --storage-driver vfs --cgroup-parent /handrail-tests >/var/log/dockerd.log 2>&1

image=$(mktemp -d)
chmod 755 "$image"
mkdir "$image/bin"
cp /bin/busybox "$image/bin"
for program in sh sleep nc; do ln -s busybox "$image/bin/$program"; done
until docker info >/dev/null 2>&1; do
    pgrep dockerd >/dev/null || { cat /var/log/dockerd.log >&2 && exit 1; }
    sleep 0.1
done
tar -C "$image" -c . | docker import - busybox >/dev/null
