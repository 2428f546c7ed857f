//! Plans a command that rewrites the firewall, from what it did in a rehearsal.

use anyhow::Result;
use indexmap::{IndexMap, IndexSet};

use crate::core::base::problem::{ErrorCode, Exit, Problem};
use crate::core::base::text;
use crate::core::model::netfilter::snapshot::{Snapshot, TableKey};
use crate::core::pipeline::Plan;
use crate::core::step::Step;
use crate::core::step::command::CommandStep;
use crate::core::step::ruleset::RulesetStep;
use crate::core::twin::Rehearsal;

/// Adds `command`, whose effects are the rehearsal's result and then its tables.
pub fn push(
    plan: &mut Plan,
    mut command: CommandStep,
    rehearsal: Result<Rehearsal<Vec<Step>>, Problem>,
) -> Result<()> {
    let rehearsal = match rehearsal {
        Ok(rehearsal) => rehearsal,
        Err(refusal) if refusal.exit == Exit::BadInput => return Err(refusal.into()),
        Err(obstacle) => {
            plan.push_unseen(Step::Command(command), obstacle);
            return Ok(());
        }
    };
    let present = plan.view().snapshot()?;
    let tables = tables_step(plan, &present, &rehearsal);
    command.effects = rehearsal.result.into_iter().chain(tables).collect();
    plan.push(Step::Command(command))?;
    Ok(())
}

/// The step from the `present` tables to those of a rehearsal. `plan` gets the findings.
pub fn tables_step<T>(
    plan: &mut Plan,
    present: &Snapshot,
    rehearsal: &Rehearsal<T>,
) -> Option<Step> {
    let Rehearsal {
        tables,
        inexact,
        spared,
        ..
    } = rehearsal;
    plan.findings
        .warnings
        .extend(daemons_losses(present, tables));
    plan.findings.warnings.extend(spared.iter().map(|key| {
        format!(
            "the table {key} stays in force, since {}",
            key.name.owners_claim()
        )
    }));
    if !inexact.is_empty() {
        let names = text::list(inexact.iter().map(TableKey::to_string));
        let message = format!(
            "the table {names} doesn't load back from its own listing, so neither the preview \
             nor an undo would be exact"
        );
        plan.findings.block(
            ErrorCode::InexactUndo,
            message,
            "that happens when iptables and nft share a table; to go on anyway, use \
             --force=inexact_undo",
        );
    }
    let is_guess = rehearsal.is_guess || !inexact.is_empty();
    RulesetStep::changing(present, tables, is_guess, plan.view())
}

fn daemons_losses(present: &Snapshot, changed: &Snapshot) -> Vec<String> {
    let mut lost = IndexMap::<_, IndexSet<String>>::new();
    for (key, state) in &changed.0 {
        let old = present.get(key);
        let chains = old
            .dump()
            .zip(state.dump())
            .map(|(old, new)| old.daemons_chains_lost_in(&new))
            .unwrap_or_default();
        let whole = key
            .name
            .daemon()
            .filter(|_| old.is_native())
            .map(|daemon| (daemon, format!("table {key}")));
        chains
            .into_iter()
            .chain(whole)
            .for_each(|(daemon, what)| _ = lost.entry(daemon).or_default().insert(what));
    }
    let warn = |(daemon, names)| {
        format!(
            "{daemon}'s live chains would be lost or changed ({}); restart {daemon} afterwards \
             to get them back",
            text::list::<String>(names)
        )
    };
    lost.into_iter().map(warn).collect()
}
