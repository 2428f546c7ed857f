//! Warns of rules that won't do what they seem to: never matched, or gone after a reboot.

use std::collections::BTreeMap;
use std::path::Path;

use crate::core::host::files::{self, LARGEST_RULE_SET};
use crate::core::host::{persistence, systemd, ufw};
use crate::core::netfilter::Family;
use crate::core::netfilter::iptables::{Compiler, Dump, Table};
use crate::core::safety::Safety;
use crate::core::step::iptables::{Edit, Position};
use crate::core::step::{Step, View};

pub(super) fn check(
    before: &View,
    stages: &[(Step, View)],
    families: &[Family],
    safety: &mut Safety,
) {
    safety.warnings.extend(
        stages
            .iter()
            .filter_map(|(step, after)| shadowed(step, after)),
    );
    // ufw loads its own rules at boot.
    let Some((_, after)) = stages
        .last()
        .filter(|_| before.host.target().is_none() && !ufw::is_enabled())
    else {
        return;
    };
    safety.warnings.extend(
        families
            .iter()
            .filter_map(|&family| unsaved_iptables(before, after, family)),
    );
    if stages
        .iter()
        .any(|(step, _)| !matches!(step, Step::Iptables(_)))
    {
        safety.warnings.extend(unsaved_nftables(after));
    }
}

fn shadowed(step: &Step, after: &View) -> Option<String> {
    let Step::Iptables(step) = step else {
        return None;
    };
    let Edit::Insert {
        rule,
        position: Position::First | Position::Last | Position::Number(_),
    } = &step.edit
    else {
        return None;
    };
    let compiler = Compiler::bare(step.at.tool.family);
    let (ours, chain) = (compiler.rule(&rule.entry.rule), step.at.read(after).ok()??);
    let (number, earlier) = (1..step.number()?)
        .zip(&chain.entries)
        .find(|(_, earlier)| compiler.rule(&earlier.rule).shadows(&ours))?;
    Some(format!(
        "the new rule can never match, since rule {number} takes its packets first; --position {number} would put it ahead\n  {} rule {number}: {}",
        step.at.chain, earlier.rule
    ))
}

fn unsaved_iptables(before: &View, after: &View, family: Family) -> Option<String> {
    let path = persistence::saved_rules(family)?;
    let saved = files::read_text(path, LARGEST_RULE_SET)
        .map_err(|error| error.to_string())
        .and_then(|text| Dump::parse(&text.unwrap_or_default()).map_err(|problem| problem.message));
    let saved = match saved {
        Ok(saved) => meaning(&saved, family),
        Err(cause) => {
            return Some(format!(
                "the saved rules in {} can't be read, so a reboot may leave none: {cause}",
                path.display()
            ));
        }
    };
    let differs = |view: &View| {
        view.iptables(view.host.default_tool(family))
            .is_ok_and(|live| meaning(&live, family) != saved)
    };
    differs(after).then(|| differing(path, differs(before)))
}

/// What each chain does, however its rules are spelled.
fn meaning(dump: &Dump, family: Family) -> BTreeMap<(Table, String), (bool, Vec<u64>)> {
    let (dump, services) = (dump.without_daemons_rules(), files::services());
    let compiler = Compiler {
        services: Some(&services),
        ..Compiler::bare(family)
    };
    let chains = Table::ALL.into_iter().flat_map(|table| {
        dump.chains(table)
            .into_iter()
            .map(move |(name, chain)| (table, name, chain))
    });
    let described = chains.map(|(table, name, chain)| {
        let prints = chain
            .entries
            .iter()
            .map(|entry| compiler.rule(&entry.rule).fingerprint);
        (
            (table, name.into()),
            (
                chain.policy.unwrap_or_default() == Default::default(),
                prints.collect(),
            ),
        )
    });
    described.collect()
}

fn unsaved_nftables(after: &View) -> Option<String> {
    let mechanism =
        persistence::for_nftables().filter(|mechanism| systemd::is_enabled(mechanism.unit))?;
    let path = Path::new(mechanism.rules);
    let at_boot = after.tables_from_nft_file(path).ok()?;
    (!after
        .snapshot()
        .ok()?
        .admins_native_tables()
        .differences(&at_boot)
        .is_empty())
    .then(|| differing(path, false))
}

fn differing(path: &Path, did_already: bool) -> String {
    let verb = if did_already {
        "already differ"
    } else {
        "will differ"
    };
    format!(
        "the saved rules in {} {verb} from the live ones, so a reboot would change things; to save them: handrail firewall persist",
        path.display()
    )
}
