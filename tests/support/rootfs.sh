#!/bin/bash
# Prints the path of the root file system that throwaway hosts boot from, building it if needed.
# Daemons live here so that none is ever installed on the contributor's own machine.
set -euo pipefail

packages=(
    acl attr busybox-static dbus docker.io fail2ban firewalld fish iproute2 ipset iptables netbase
    nftables nginx-light openssh-client openssh-server procps redis-server screen socat strace sudo
    tmux ufw zsh
)

suite=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
cache=${HANDRAIL_TEST_CACHE:-/var/cache/handrail-tests}
rootfs=$cache/rootfs-$suite-$(sha256sum <"$0" | cut -c1-12)

mkdir -p "$cache"
exec 9>"$cache/lock"
flock 9
if [[ ! -d $rootfs ]]; then
    rm -rf --one-file-system "$cache"/rootfs-*
    # iptables-persistent conflicts with ufw, so it waits in /opt for the tests that want it.
    # shellcheck disable=SC2016 # mmdebstrap expands $1 in its hooks
    "$(dirname "$0")/bootstrap.sh" "$rootfs.part" --include="${packages[*]}" \
        --customize-hook='cd "$1/opt" && APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get -qq download iptables-persistent netfilter-persistent'
    mv "$rootfs.part" "$rootfs"
fi
echo "$rootfs"
