//! Whether a kernel setting takes away the way in, cuts containers off, or can't be undone.

use super::{Check, Proposal};
use crate::core::base::findings::Findings;
use crate::core::base::problem::ErrorCode;
use crate::core::model::sysctl::ONE_WAY;
use crate::core::step::Step;
use crate::core::view::App;

/// The check for sysctls that take away the way in, cut containers off, or can't be undone.
pub struct KernelSettings;

impl Check for KernelSettings {
    fn run(&self, proposal: &Proposal, findings: &mut Findings) {
        proposal.for_each_line(findings, |line, findings| {
            for step in line.steps() {
                if let Step::Sysctl(step) = step {
                    judge(step.assignment(), line, findings);
                }
            }
        });
    }
}

fn judge((key, value): (&str, &str), proposal: &Proposal, findings: &mut Findings) {
    let setting = format!("{key}={value}");
    if ONE_WAY.contains(&(key, value)) {
        findings.block(
            ErrorCode::InexactUndo,
            format!("only a reboot can undo {setting}"),
            "if that is what you want, use --force=inexact_undo",
        );
    }
    let parts: Vec<_> = key.split('.').collect();
    match (&parts[..], value) {
        (["net", "ipv4", "ip_forward"] | ["net", _, "conf", _, "forwarding"], "0")
            if proposal.before.application(App::Docker).signs.is_some() =>
        {
            findings.impacted_apps.push(App::Docker.name().into());
            findings.warnings.push(format!(
                "Docker needs forwarding: with {setting}, containers lose their network and \
                 their published ports"
            ));
        }
        (["net", "ipv6", "conf", interface, "disable_ipv6"], value) if value != "0" => {
            findings.warnings.push(format!(
                "{key} removes IPv6 addresses, and an undo brings back only those that \
                 configure themselves"
            ));
            block_if_over(interface, true, &setting, proposal, findings);
        }
        (["net", "ipv4", "conf", interface, "arp_ignore"], "8") => {
            block_if_over(interface, false, &setting, proposal, findings);
        }
        _ => {}
    }
}

/// For a setting that silences one IP version on an interface, or on `all`.
fn block_if_over(
    interface: &str,
    is_v6: bool,
    setting: &str,
    proposal: &Proposal,
    findings: &mut Findings,
) {
    let Ok(logins) = proposal.before.logins() else {
        let message = format!("{setting} might cut your SSH connection, which can't be found");
        return proposal.risk.doubt(message, findings);
    };
    let network = proposal.before.network();
    let is_on_it = |own| {
        interface == "all"
            || network.addresses().iter().any(|address| {
                address.net.addr() == own && address.interface == interface.replace('/', ".")
            })
    };
    let mut connections = logins.own().map(|(connection, _)| connection);
    if let Some(cut) =
        connections.find(|own| own.source.is_ipv6() == is_v6 && is_on_it(own.destination.ip()))
    {
        let client = cut.source.ip();
        findings.block(
            ErrorCode::Lockout,
            format!(
                "{setting} would cut your SSH connection ({client} → {})",
                cut.destination
            ),
            "connect over the other IP version first",
        );
    }
}
