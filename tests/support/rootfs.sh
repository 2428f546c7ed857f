#!/bin/bash
# Prints the path of the root file system that throwaway hosts boot from, building it if needed.
# Daemons live here so that none is ever installed on the contributor's own machine.
set -euo pipefail

packages=(
    acl ansible-core apache2-bin apache2-data apache2-utils at attr busybox-static cracklib-runtime cron
    curl dbus docker.io fail2ban firewalld fish frr iproute2 lintian media-types openssl
    ipset iptables iputils-ping less libmagic1 libpam-pwquality netbase nftables nginx-light openssh-client
    openssh-server pamtester passt procps python3 redis-server screen socat sshpass strace sudo tmux
    traceroute ufw vpcs wamerican zsh
)

suite=${SUITE:-$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)}
cache=${HANDRAIL_TEST_CACHE:-/var/cache/handrail-tests}
rootfs=$cache/rootfs-$suite-$(sha256sum <"$0" | cut -c1-12)

mkdir -p "$cache"
exec 9>"$cache/lock"
flock 9
if [[ ! -d $rootfs ]]; then
    rm -rf --one-file-system "$cache/rootfs-$suite"-*
    # iptables-persistent conflicts with ufw, and apache2 wants nginx's port. They wait in /opt for the
    # tests that want them.
    # shellcheck disable=SC2016 # mmdebstrap expands $1 in its hooks
    "$(dirname "$0")/bootstrap.sh" "$suite" "$rootfs.part" --include="${packages[*]}" \
        --customize-hook='cd "$1/opt" && APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get -qq download apache2 iptables-persistent netfilter-persistent' \
        --customize-hook="'$(dirname "$0")/download.sh' \"\$1\" ifupdown netavark netplan.io network-manager"
    # It would be taken to load its rules at the next boot. The tests that start it say so.
    find "$rootfs.part/etc/systemd" -lname '*/firewalld.service' -delete
    # Debian has no GNS3 server and no MCP client. Node tags came with GNS3 3.1.
    python=$(readlink "$rootfs.part/usr/bin/python3")
    for wanted in gns3-v2:gns3-server==2.2.61 gns3-v3:gns3-server==3.1.0a7 mcp:mcp==2.4.1; do
        /usr/bin/python3 -m pip install --quiet --root-user-action=ignore --only-binary :all: --python-version "${python#python}" \
            --target "$rootfs.part/opt/${wanted%%:*}" "${wanted#*:}" >&2
    done
    mv "$rootfs.part" "$rootfs"
fi
echo "$rootfs"
