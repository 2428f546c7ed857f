//! Whether a change to a service or a kernel setting takes away the way in.

use super::lockout::IF_MEANT;
use super::tunnel::{self, Harm};
use super::{App, Leeway, Survey};
use crate::core::host::lineage::SSH_SERVERS;
use crate::core::host::process::Process;
use crate::core::host::program::Program;
use crate::core::host::{Host, systemd, user};
use crate::core::netfilter::trace::Tuple;
use crate::core::safety::{BlockerCode, Safety};
use crate::core::step::reader::Reader;
use crate::core::step::reload::ReloadStep;
use crate::core::step::service::Verb;
use crate::core::step::{Step, View};
use crate::core::wireguard;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    SshServer,
    /// While it is not running, /run/nologin keeps all but root out.
    LoginGate,
    Network,
    Tunnel,
    Firewall,
}

/// By the unit's name, without its instance and its suffix.
const ROLES: &[(&str, Role)] = &[
    ("ssh sshd dropbear", Role::SshServer),
    ("systemd-user-sessions", Role::LoginGate),
    (
        "networking network NetworkManager systemd-networkd ifup wicked wickedd dhcpcd dhclient connman netctl wpa_supplicant iwd",
        Role::Network,
    ),
    (
        "wg-quick openvpn openvpn-client openvpn-server tailscaled zerotier-one strongswan strongswan-starter ipsec",
        Role::Tunnel,
    ),
    (
        "nftables iptables ip6tables netfilter-persistent ufw firewalld ferm shorewall shorewall6",
        Role::Firewall,
    ),
];

/// The settings, and the value of each, that the kernel keeps until it reboots.
const ONE_WAY: &[(&str, &str)] = &[
    ("kernel.modules_disabled", "1"),
    ("kernel.kexec_load_disabled", "1"),
    ("kernel.unprivileged_bpf_disabled", "1"),
    ("kernel.yama.ptrace_scope", "3"),
];

struct Access<'a> {
    host: &'a Host,
    leeway: Leeway<'a>,
    safety: &'a mut Safety,
}

pub fn check_access<'s, 'h: 's>(
    host: &Host,
    stages: impl Iterator<Item = &'s (Step, View<'h>)>,
    leeway: Leeway,
    survey: &mut Survey,
    safety: &mut Safety,
) {
    let mut access = Access {
        host,
        leeway,
        safety,
    };
    for (step, after) in stages {
        match step {
            Step::Service(step) => step
                .units()
                .for_each(|unit| access.check_service(step.verb, unit, after)),
            Step::Reload(ReloadStep {
                reader: Reader::Service { unit, .. },
                ..
            }) if systemd::is_active(unit) != Ok(false) => {
                access.check_service(Verb::Restart, unit, after)
            }
            Step::Sysctl(step) => access.check_sysctl(step.assignment(), survey),
            _ => {}
        }
    }
}

pub fn is_ssh_server(unit: &str) -> bool {
    role(unit) == Some(Role::SshServer)
}

fn role(unit: &str) -> Option<Role> {
    let stem = unit.split(['@', '.']).next()?;
    let by_name = ROLES
        .iter()
        .find(|(names, _)| names.split(' ').any(|name| name == stem));
    let runs_a_server = || {
        let processes = Process::all_by_name().unwrap_or_default();
        processes.iter().any(|process| {
            SSH_SERVERS.contains(&process.name.as_str())
                && systemd::service_of(process.pid).as_deref() == Some(unit)
        })
    };
    by_name
        .map(|&(_, role)| role)
        .or_else(|| runs_a_server().then_some(Role::SshServer))
}

impl Access<'_> {
    /// The admin's own SSH connections. `None` if they can't be listed.
    fn connections(&self) -> Option<Vec<Tuple>> {
        Some(
            self.host
                .logins()
                .ok()?
                .own()
                .map(|(connection, _)| connection)
                .collect(),
        )
    }

    fn is_remote(&self) -> bool {
        self.connections().is_none_or(|all| !all.is_empty())
    }

    fn block_as_unknown(&mut self, message: String) {
        match self.is_remote() {
            true => self.leeway.doubt(message, self.safety),
            false => self.safety.warnings.push(message),
        }
    }

    fn check_service(&mut self, action: Verb, unit: &str, after: &View) {
        if let Some(interface) = wireguard::interface_of(unit)
            && let Some(connections) = self.connections()
        {
            return match tunnel::harm(action, interface, &connections, after) {
                Some(Harm::Cuts(message)) => self.safety.block(BlockerCode::LOCKOUT, message, "leave your own address out of the tunnel's networks, or connect another way first"),
                Some(Harm::MayCut(message)) => self.block_as_unknown(message),
                None => {}
            };
        }
        let Some(role) = role(unit) else { return };
        let verb = action.name();
        let is_in_use = || systemd::is_enabled(unit) || systemd::is_active(unit) != Ok(false);
        let takes_it_away =
            matches!(action, Verb::Stop | Verb::Disable | Verb::Mask) && is_in_use();
        let when = if action == Verb::Stop {
            ""
        } else {
            " after the next reboot"
        };
        let mut block = |what: &str| {
            let message = format!("to {verb} {unit} would lock you out{when}: {what}");
            self.safety.block(BlockerCode::LOCKOUT, message, IF_MEANT);
        };
        match (role, action) {
            (Role::SshServer, _) if takes_it_away => block("SSH connections depend on it"),
            (Role::Network, _) if takes_it_away => {
                block("this host's networking, and so SSH, depends on it")
            }
            (Role::LoginGate, _) if takes_it_away || action == Verb::Mask => {
                block("without it, only root can log in")
            }
            (Role::SshServer, Verb::Restart) => self.check_sshd_config(unit),
            (Role::Network | Role::Tunnel | Role::Firewall, Verb::Restart) if self.is_remote() => {
                let message = format!(
                    "to restart {unit} might cut your SSH connection, and no timer can take a restart back"
                );
                self.safety.block(
                    BlockerCode::LOCKOUT_UNKNOWN,
                    message,
                    "if you have checked its configuration, use --force=lockout_unknown",
                );
            }
            (Role::Network | Role::Tunnel, Verb::Start | Verb::Restart) => {
                self.block_as_unknown(format!("to {verb} {unit} might cut SSH connections: it sets up the network, in ways that handrail can't foresee"));
            }
            (Role::Tunnel, _) if takes_it_away => self.block_as_unknown(format!(
                "to {verb} {unit} would cut any SSH connection that comes through its tunnel"
            )),
            (Role::Firewall, Verb::Start | Verb::Restart | Verb::Stop | Verb::Enable) => {
                self.block_as_unknown(format!("to {verb} {unit} might cut SSH connections: it changes the firewall, and handrail can't check how"));
            }
            _ => {}
        }
    }

    fn check_sshd_config(&mut self, unit: &str) {
        match Program::find("sshd").and_then(|sshd| sshd.run(["-t"])) {
            Ok(tested) if tested.status.success() => {}
            Ok(tested) if user::is_root() => {
                self.safety.block(
                    BlockerCode::LOCKOUT,
                    format!(
                        "{unit} would not come back, and that would lock you out: {}",
                        tested.complaint()
                    ),
                    "correct sshd's configuration first",
                );
            }
            _ => self
                .safety
                .unchecked
                .push("whether sshd's configuration is valid".into()),
        }
    }

    fn check_sysctl(&mut self, (key, value): (&str, &str), survey: &mut Survey) {
        if ONE_WAY.contains(&(key, value)) {
            self.safety.block(
                BlockerCode::INEXACT_UNDO,
                format!("only a reboot can undo {key}={value}"),
                "if that is what you want, use --force=inexact_undo",
            );
        }
        let parts: Vec<_> = key.split('.').collect();
        match (&parts[..], value) {
            (["net", "ipv4", "ip_forward"] | ["net", _, "conf", _, "forwarding"], "0")
                if survey.finding(App::Docker).signs.is_some() =>
            {
                self.safety.impacted_apps.push(App::Docker.name().into());
                self.safety.warnings.push(format!("Docker needs forwarding: with {key}=0, containers lose their network and their published ports"));
            }
            (["net", "ipv6", "conf", interface, "disable_ipv6"], value) if value != "0" => {
                self.safety.warnings.push(format!("{key} removes IPv6 addresses, and an undo brings back only those that configure themselves"));
                self.block_if_over(interface, true, &format!("{key}={value}"));
            }
            (["net", "ipv4", "conf", interface, "arp_ignore"], "8") => {
                self.block_if_over(interface, false, &format!("{key}={value}"))
            }
            _ => {}
        }
    }

    /// For a setting that silences one IP version on an interface, or on `all`.
    fn block_if_over(&mut self, interface: &str, is_v6: bool, setting: &str) {
        let Some(connections) = self.connections() else {
            return self.block_as_unknown(format!(
                "{setting} might cut your SSH connection, which can't be found"
            ));
        };
        let network = self.host.network();
        let is_on_it = |own| {
            interface == "all"
                || network.addresses().iter().any(|address| {
                    address.net.addr() == own && address.interface == interface.replace('/', ".")
                })
        };
        if let Some(cut) = connections
            .iter()
            .find(|tuple| tuple.source.is_ipv6() == is_v6 && is_on_it(tuple.destination.ip()))
        {
            let message = format!(
                "{setting} would cut your SSH connection ({} → {})",
                cut.source.ip(),
                cut.destination
            );
            self.safety.block(
                BlockerCode::LOCKOUT,
                message,
                "connect over the other IP version first",
            );
        }
    }
}
