//! How each distribution loads firewall rules at boot.

use std::path::Path;

use super::process::Process;
use crate::core::netfilter::Family;

pub struct Mechanism {
    /// A file that is there exactly when the mechanism is installed.
    installed_if: &'static str,
    pub rules: &'static str,
    pub unit: &'static str,
}

const fn mechanism(
    installed_if: &'static str,
    rules: &'static str,
    unit: &'static str,
) -> Mechanism {
    Mechanism {
        installed_if,
        rules,
        unit,
    }
}

/// Debian's, Red Hat's and Arch's.
const FOR_IPV4: &[Mechanism] = &[
    mechanism(
        "/usr/share/netfilter-persistent/plugins.d/15-ip4tables",
        "/etc/iptables/rules.v4",
        "netfilter-persistent.service",
    ),
    mechanism(
        "/usr/libexec/iptables/iptables.init",
        "/etc/sysconfig/iptables",
        "iptables.service",
    ),
    mechanism(
        "/etc/iptables/empty.rules",
        "/etc/iptables/iptables.rules",
        "iptables.service",
    ),
];
const FOR_IPV6: &[Mechanism] = &[
    mechanism(
        "/usr/share/netfilter-persistent/plugins.d/25-ip6tables",
        "/etc/iptables/rules.v6",
        "netfilter-persistent.service",
    ),
    mechanism(
        "/usr/libexec/iptables/ip6tables.init",
        "/etc/sysconfig/ip6tables",
        "ip6tables.service",
    ),
    mechanism(
        "/etc/iptables/empty.rules",
        "/etc/iptables/ip6tables.rules",
        "ip6tables.service",
    ),
];
const FOR_NFTABLES: &[Mechanism] = &[
    mechanism(
        "/etc/sysconfig/nftables.conf",
        "/etc/sysconfig/nftables.conf",
        "nftables.service",
    ),
    mechanism(
        "/etc/nftables.conf",
        "/etc/nftables.conf",
        "nftables.service",
    ),
];
const FOR_IPSETS: &[Mechanism] = &[mechanism(
    "/usr/share/netfilter-persistent/plugins.d/10-ipset",
    "/etc/iptables/ipsets",
    "netfilter-persistent.service",
)];

fn installed(candidates: &'static [Mechanism]) -> Option<&'static Mechanism> {
    candidates
        .iter()
        .find(|candidate| Path::new(candidate.installed_if).exists())
}

fn candidates(family: Family) -> &'static [Mechanism] {
    if family == Family::V4 {
        FOR_IPV4
    } else {
        FOR_IPV6
    }
}

pub fn for_iptables(family: Family) -> Option<&'static Mechanism> {
    installed(candidates(family))
}

pub fn for_nftables() -> Option<&'static Mechanism> {
    installed(FOR_NFTABLES)
}

pub fn for_ipsets() -> Option<&'static Mechanism> {
    installed(FOR_IPSETS)
}

/// Where rules of iptables' have been saved for the next boot, if anywhere.
pub fn saved_rules(family: Family) -> Option<&'static Path> {
    candidates(family)
        .iter()
        .map(|candidate| Path::new(candidate.rules))
        .find(|rules| rules.exists())
}

pub fn firewalld_runs() -> bool {
    let is_installed = Path::new("/etc/firewalld").exists();
    is_installed
        && Process::all_by_name()
            .is_ok_and(|all| all.iter().any(|process| process.name == "firewalld"))
}
