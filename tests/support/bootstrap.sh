#!/bin/bash
# Installs the machine's own Debian release in a folder, so that a binary built here runs there.
#
#     bootstrap.sh FOLDER [MMDEBSTRAP-OPTION…]
set -euo pipefail
shopt -s nullglob

suite=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
echo "Building $1; this takes a few minutes, once." >&2
# Packages' install scripts must not reach this machine's processes, firewall, clock or kernel.
exec unshare --mount --pid --ipc --uts --fork --kill-child --mount-proc \
    setpriv --bounding-set=-net_admin,-sys_boot,-sys_module,-sys_time,-sys_rawio \
    mmdebstrap --quiet --variant=apt "${@:2}" \
    "$suite" "$1" /etc/apt/sources.lis[t] /etc/apt/sources.list.d/{debian,ubuntu}* >&2
