//! Which changes bear on the next boot, and what is said of one that spoils it.

use std::path::Path;

use super::outlook::Outlook;
use super::{at_sshds_ports, next_connections};
use crate::core::base::findings::Findings;
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::base::text;
use crate::core::base::tree::Tree;
use crate::core::checks::{Proposal, TrialPolicy};
use crate::core::model::netfilter::nft::Script;
use crate::core::model::netfilter::trace::{Connection, Tracer};
use crate::core::step::Step;
use crate::core::step::service::Verb;
use crate::core::view::{FirewallManager, View};

/// How the paths start that a boot reads, as far as a login goes.
const READ_AT_BOOT: &str = "/etc/ssh/sshd /usr/etc/ssh/sshd /etc/default/ssh /etc/default/ufw /etc/default/net \
    /etc/sysconfig/ /etc/conf.d/ /etc/iptables/ /etc/nftables /etc/ufw/ /etc/firewalld/ /etc/sysctl. \
    /usr/lib/sysctl.d/ /etc/systemd/system/ /etc/systemd/network/ /etc/netplan/ /etc/network/ \
    /etc/NetworkManager/ /etc/fstab /etc/runlevels/ /etc/rc.local";

/// Blocks a change that spoils the next boot. Where that is spoilt already, it warns.
pub fn run(proposal: &Proposal, findings: &mut Findings) {
    // Whoever forces a lockout now has meant one at boot too.
    let is_moot = |it: &Problem| {
        matches!(
            it.code,
            ErrorCode::Lockout | ErrorCode::Syntax | ErrorCode::Pending
        )
    };
    let is_called_for = proposal.trial != TrialPolicy::Never
        && proposal.obstacle.is_none()
        && !findings.blockers.iter().any(is_moot)
        && (changes_the_boot(proposal) || lets_the_admin_in_anew(proposal))
        && proposal.before.has_known_init();
    if is_called_for && let Err(problem) = judge(proposal, findings) {
        let why = problem.message.lines().next().unwrap_or_default();
        // As with the trial login, a host that can have no twin at all goes by the models.
        if matches!(
            problem.code,
            ErrorCode::NoScratchNamespace | ErrorCode::MissingRights
        ) {
            findings
                .notes
                .push(format!("the next boot can't be foreseen: {why}"));
        } else {
            findings.unchecked.push(format!("the next boot: {why}"));
        }
    }
}

fn judge(proposal: &Proposal, findings: &mut Findings) -> Result<(), Problem> {
    let live = proposal.before;
    let outlook = |state| Outlook::of(state, live, proposal.user);
    let after = outlook(proposal.after())?;
    findings.warnings.extend(after.boot.failures.clone());
    let Some((message, hint)) = after.comeback(true)?.lockout() else {
        findings.unchecked.extend(after.unchecked());
        return Ok(());
    };
    let is_remote = !next_connections(live).is_empty();
    let is_strict = !matches!(
        proposal.trial,
        TrialPolicy::BesideModels {
            is_strict: false,
            ..
        }
    );
    let is_old = || Ok::<_, Problem>(outlook(live)?.comeback(true)?.lockout().is_some());
    if !changes_the_boot(proposal) || is_old()? {
        findings
            .warnings
            .push(format!("with or without this change, {message}\n  {hint}"));
    } else if is_remote || is_strict {
        findings.block(ErrorCode::LockoutAtBoot, message, hint);
    } else {
        findings.warnings.push(message);
    }
    Ok(())
}

fn changes_the_boot(proposal: &Proposal) -> bool {
    let view = proposal.after();
    let lasting = [Verb::Enable, Verb::Disable, Verb::Mask, Verb::Unmask];
    let enables = |step: &Step| matches!(step, Step::Service(it) if lasting.contains(&it.verb));
    let resources = proposal.steps().flat_map(|step| step.resources());
    let files = Vec::from_iter(resources.filter_map(|it| it.into_file()));
    let is_read = |path: &Path| {
        READ_AT_BOOT
            .split(' ')
            .any(|start| text::of_path(path).starts_with(start))
    };
    let is_included = || {
        let main = Path::new(view.file_loaded_at_boot(FirewallManager::Nftables)?.rules);
        let script = Script::read(main, view.text_or_empty(main).ok()?, view).ok()?;
        Some(
            files
                .iter()
                .any(|path| script.files.contains_key(path) || script.unmatched.contains(path)),
        )
    };
    proposal.steps().any(enables)
        || files.iter().any(|it| is_read(it))
        || !files.is_empty() && is_included() == Some(true)
}

/// Whether a new live rule accepts the admin. They may think that it has put their access right.
fn lets_the_admin_in_anew(proposal: &Proposal) -> bool {
    let families = proposal.changed_families();
    let admitting = |connection: &Connection, view: &View| {
        let firewall = view.firewall(connection.family()).unwrap_or_default();
        let network = view.network();
        let each = at_sshds_ports(connection, proposal.before, view)
            .into_iter()
            .flat_map(|attempt| {
                let trace = Tracer::new(&network).trace(&firewall, &attempt);
                Vec::from_iter(
                    trace
                        .deciding_rules()
                        .filter_map(|hit| Some(hit.rule()?.fingerprint)),
                )
            });
        Vec::from_iter(each)
    };
    let has_saved_rules = || {
        let tools = [FirewallManager::Nftables]
            .into_iter()
            .chain(families.iter().map(|&it| FirewallManager::Iptables(it)));
        proposal.before.firewall_manager().is_some()
            || tools
                .into_iter()
                .any(|it| proposal.before.file_loaded_at_boot(it).is_some())
    };
    !families.is_empty()
        && has_saved_rules()
        && next_connections(proposal.before)
            .iter()
            .filter(|it| families.contains(&it.family()))
            .any(|connection| {
                let old = admitting(connection, proposal.before);
                admitting(connection, proposal.after())
                    .iter()
                    .any(|rule| !old.contains(rule))
            })
}
