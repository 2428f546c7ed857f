//! Whether starting or stopping a service takes away the way in.

mod tunnel;

use self::tunnel::Harm;
use super::{Check, IF_MEANT, Proposal, RiskPolicy};
use crate::core::base::findings::Findings;
use crate::core::base::problem::ErrorCode;
use crate::core::model::netfilter::trace::Tuple;
use crate::core::model::wireguard;
use crate::core::step::Step;
use crate::core::step::reload::ReloadStep;
use crate::core::step::reloader::Reloader;
use crate::core::step::service::Verb;
use crate::core::view::View;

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
        "networking network NetworkManager systemd-networkd ifup wicked wickedd dhcpcd dhclient \
         connman netctl wpa_supplicant iwd",
        Role::Network,
    ),
    (
        "wg-quick openvpn openvpn-client openvpn-server tailscaled zerotier-one strongswan \
         strongswan-starter ipsec",
        Role::Tunnel,
    ),
    (
        "nftables iptables ip6tables netfilter-persistent ufw firewalld ferm shorewall shorewall6",
        Role::Firewall,
    ),
];

/// The check that starting or stopping a service leaves the admin a way in.
pub struct Services;

impl Check for Services {
    fn run(&self, proposal: &Proposal, findings: &mut Findings) {
        proposal.for_each_line(findings, |line, findings| {
            for (before, stage) in line.transitions() {
                let mut judge = Judge {
                    before,
                    after: &stage.after,
                    risk: line.risk,
                    findings,
                };
                if !stage.is_known_safe {
                    stage
                        .step
                        .flattened()
                        .into_iter()
                        .for_each(|step| judge.step(step));
                }
            }
        });
    }
}

/// The states on either side of one step, and where its findings go.
struct Judge<'j, 'h> {
    before: &'j View<'h>,
    after: &'j View<'h>,
    risk: RiskPolicy<'j>,
    findings: &'j mut Findings,
}

pub fn is_ssh_server(unit: &str, view: &View) -> bool {
    role(unit, view) == Some(Role::SshServer)
}

fn role(unit: &str, view: &View) -> Option<Role> {
    let stem = unit.split(['@', '.']).next()?;
    let by_name = ROLES
        .iter()
        .find(|(names, _)| names.split(' ').any(|name| name == stem));
    by_name
        .map(|&(_, role)| role)
        .or_else(|| view.unit_runs_ssh_server(unit).then_some(Role::SshServer))
}

impl Judge<'_, '_> {
    fn step(&mut self, step: &Step) {
        match step {
            Step::Service(step) => step
                .units()
                .for_each(|unit| self.check_service(step.verb, unit)),
            Step::Reload(ReloadStep {
                reloader: Reloader::Script { name, verb },
                ..
            }) => {
                let known = Verb::ALL.into_iter().find(|known| known.name() == verb);
                self.check_service(known.unwrap_or(Verb::Restart), name);
            }
            Step::Reload(ReloadStep {
                reloader: Reloader::Service { unit, .. } | Reloader::Unit { unit, .. },
                ..
            }) if self.before.unit_is_active(unit) != Ok(false) => {
                self.check_service(Verb::Restart, unit);
            }
            _ => {}
        }
    }

    /// The admin's own SSH connections. `None` if they can't be listed.
    fn connections(&self) -> Option<Vec<Tuple>> {
        let logins = self.before.logins().ok()?;
        Some(logins.own().map(|(connection, _)| connection).collect())
    }

    fn is_remote(&self) -> bool {
        self.connections().is_none_or(|all| !all.is_empty())
    }

    fn block_as_unknown(&mut self, message: String) {
        if self.is_remote() {
            self.risk.doubt(message, self.findings)
        } else {
            self.findings.warnings.push(message)
        }
    }

    fn check_service(&mut self, action: Verb, unit: &str) {
        if let Some(interface) = wireguard::interface_of(unit)
            && let Some(connections) = self.connections()
        {
            return match tunnel::harm(action, interface, &connections, self.after) {
                Some(Harm::Cuts(message)) => self.findings.block(
                    ErrorCode::Lockout,
                    message,
                    "leave your own address out of the tunnel's networks, or connect another way \
                     first",
                ),
                Some(Harm::MayCut(message)) => self.block_as_unknown(message),
                None => {}
            };
        }
        let Some(role) = role(unit, self.before) else {
            return;
        };
        let verb = action.name();
        let is_in_use =
            || self.before.unit_is_enabled(unit) || self.before.unit_is_active(unit) != Ok(false);
        let takes_it_away =
            matches!(action, Verb::Stop | Verb::Disable | Verb::Mask) && is_in_use();
        let when = if action == Verb::Stop {
            ""
        } else {
            " after the next reboot"
        };
        let mut block = |what: &str| {
            let message = format!("to {verb} {unit} would lock you out{when}: {what}");
            self.findings.block(ErrorCode::Lockout, message, IF_MEANT);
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
                    "to restart {unit} might cut your SSH connection, and no timer can take a \
                     restart back"
                );
                self.findings.block(
                    ErrorCode::LockoutUnknown,
                    message,
                    "if you have checked its configuration, use --force=lockout_unknown",
                );
            }
            (Role::Network | Role::Tunnel, Verb::Start | Verb::Restart) => {
                self.block_as_unknown(format!(
                    "to {verb} {unit} might cut SSH connections: it sets up the network, in ways \
                     that handrail can't foresee"
                ));
            }
            (Role::Tunnel, _) if takes_it_away => self.block_as_unknown(format!(
                "to {verb} {unit} would cut any SSH connection that comes through its tunnel"
            )),
            (Role::Firewall, Verb::Start | Verb::Restart | Verb::Stop | Verb::Enable) => {
                self.block_as_unknown(format!(
                    "to {verb} {unit} might cut SSH connections: it changes the firewall, and \
                     handrail can't check how"
                ));
            }
            _ => {}
        }
    }

    fn check_sshd_config(&mut self, unit: &str) {
        let config = self.after.sshd_config();
        match config.and_then(|config| self.after.sshd_settings(&config, None)) {
            Ok(_) => {}
            Err(refusal) if refusal.code == ErrorCode::SshdRefuses => self.findings.block(
                ErrorCode::Lockout,
                format!("{unit} would not come back, and that would lock you out: {refusal}"),
                "correct sshd's configuration first",
            ),
            Err(_) => {
                let unknown = "whether sshd's configuration is valid";
                self.findings.unchecked.push(unknown.into());
            }
        }
    }
}
