//! Checks of what the firewall does with a stranger's connection.

use std::collections::BTreeSet;
use std::net::IpAddr;

use super::Control::Inbound;
use super::{Check, Facts, Finding};
use crate::core::host::sockets::Role;
use crate::core::host::{persistence, systemd, ufw};
use crate::core::netfilter::Family;
use crate::core::netfilter::numbers::{TCP, UDP};
use crate::core::netfilter::trace::{Connection, Tracer};
use crate::core::problem::Problem;
use crate::core::text;

/// Addresses that are kept for examples, so that no rule is meant for them.
const STRANGERS: [&str; 2] = ["203.0.113.77", "2001:db8:77::77"];

/// A low, a middling and a high port that no common service has.
const UNUSED_PORTS: [u16; 3] = [997, 9773, 47_777];

pub fn checks() -> Vec<Check> {
    vec![
        Check::new(
            "firewall.inbound",
            "A connection to a port that nothing opened is turned away",
            Inbound,
            inbound,
        ),
        Check::new(
            "firewall.at-boot",
            "Something loads firewall rules at boot",
            Inbound,
            at_boot,
        ),
    ]
}

fn inbound(facts: &Facts) -> Result<Finding, Problem> {
    let (network, mut open) = (facts.view.host.network(), Vec::new());
    for stranger in STRANGERS
        .iter()
        .flat_map(|address| address.parse::<IpAddr>())
    {
        let (family, own) = (Family::of(stranger), network.facing(stranger, None).own);
        if own.is_unspecified() {
            continue;
        }
        let (firewall, mut tracer) = (facts.view.firewall(family)?, Tracer::new(&network));
        let tries = [TCP, UDP].into_iter().flat_map(|protocol| {
            UNUSED_PORTS.map(|port| {
                Connection::new(
                    protocol,
                    (stranger, Connection::CLIENT_PORT).into(),
                    (own, port).into(),
                )
            })
        });
        let answers: Vec<_> = tries
            .map(|connection| {
                let trace = tracer.trace(&firewall, &connection);
                tracer.is_working(&trace)
            })
            .collect();
        if answers.contains(&Some(true)) {
            open.push(family);
        } else if answers.contains(&None) {
            return Err(Problem::failed(
                "failed",
                format!(
                    "the {family} rules leave it undecided; see: handrail firewall trace --src {stranger} --dport {}",
                    UNUSED_PORTS[0]
                ),
            ));
        }
    }
    if network
        .addresses()
        .iter()
        .all(|address| address.net.addr().is_loopback())
    {
        return Ok(Finding::absent("this host has no network"));
    } else if open.is_empty() {
        return Ok(Finding::judged(
            true,
            format!(
                "traced to the TCP and UDP ports {}",
                text::list(UNUSED_PORTS.map(|port| port.to_string()))
            ),
        ));
    }
    let finding = Finding::judged(
        false,
        format!(
            "it gets through over {}",
            text::list(open.iter().map(ToString::to_string))
        ),
    );
    if persistence::firewalld_runs() {
        return Ok(finding);
    } else if ufw::is_enabled() {
        return Ok(finding.fixed_by(["firewall ufw default deny incoming"]));
    }
    let mut fix = Vec::new();
    for family in open {
        fix.extend(closing(family, facts)?);
    }
    let can_persist = persistence::for_iptables(Family::V4).is_some();
    Ok(finding
        .fixed_by(fix.into_iter().chain(["firewall persist".into()]))
        .needing("iptables-persistent", can_persist))
}

/// Keeps open whatever listens now: closing a service is for its admin to choose.
fn closing(family: Family, facts: &Facts) -> Result<Vec<String>, Problem> {
    let (flag, icmp) = if family == Family::V4 {
        ("", "icmp")
    } else {
        (" -6", "icmpv6")
    };
    let mut rules = vec![
        "-i lo -j ACCEPT".into(),
        "-j ACCEPT -- -m conntrack --ctstate ESTABLISHED,RELATED".into(),
        format!("-p {icmp} -j ACCEPT"),
    ];
    for (protocol, name) in [(TCP, "tcp"), (UDP, "udp")] {
        let sockets = facts
            .view
            .host
            .sockets(protocol, Role::Listening)
            .map_err(|error| {
                Problem::failed("failed", format!("can't list the sockets: {error}"))
            })?;
        let offered = sockets.iter().filter(|socket| {
            !socket.local.ip().is_loopback()
                && (Family::of(socket.local.ip()) == family || socket.is_dual)
        });
        rules.extend(
            BTreeSet::from_iter(offered.map(|socket| socket.local.port()))
                .iter()
                .map(|port| format!("-p {name} --dport {port} -j ACCEPT")),
        );
    }
    let added = rules
        .iter()
        .map(|rule| format!("firewall add{flag} INPUT --append {rule}"));
    Ok(added
        .chain([format!("firewall policy{flag} INPUT DROP")])
        .collect())
}

fn at_boot(facts: &Facts) -> Result<Finding, Problem> {
    use crate::core::tree::Tree;
    if ufw::is_enabled() || systemd::is_enabled("firewalld.service") {
        return Ok(Finding::judged(
            true,
            if ufw::is_enabled() {
                "ufw does"
            } else {
                "firewalld does"
            },
        ));
    }
    systemd::require_running()?;
    let mechanisms: Vec<_> = [
        persistence::for_iptables(Family::V4),
        persistence::for_nftables(),
    ]
    .into_iter()
    .flatten()
    .collect();
    for mechanism in mechanisms
        .iter()
        .filter(|mechanism| systemd::is_enabled(mechanism.unit))
    {
        let saved = facts
            .view
            .text_or_empty(mechanism.rules.as_ref())?
            .to_ascii_lowercase();
        if ["drop", "reject", "include"]
            .iter()
            .any(|word| saved.contains(word))
        {
            return Ok(Finding::judged(
                true,
                format!("{} loads {}", mechanism.unit, mechanism.rules),
            ));
        }
    }
    Ok(
        Finding::judged(false, "no unit loads rules that drop anything")
            .fixed_by(["firewall persist"])
            .needing(
                "iptables-persistent",
                persistence::for_iptables(Family::V4).is_some(),
            ),
    )
}
