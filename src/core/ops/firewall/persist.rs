//! Plans making the live rules the ones that load at boot.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, bail};

use super::save::saved_text;
use crate::core::host::persistence::{self, Mechanism};
use crate::core::host::systemd;
use crate::core::netfilter::Family;
use crate::core::netfilter::iptables::{Table, transient};
use crate::core::netfilter::snapshot::{Snapshot, TableKey};
use crate::core::pipeline::{Plan, Planner};
use crate::core::problem::Problem;
use crate::core::step::file::FileStep;
use crate::core::step::service::Verb;
use crate::core::step::{Fit, Step, Thing};
use crate::core::store::Journal;
use crate::core::text;

pub struct Persist;

impl Planner for Persist {
    fn name(&self) -> &'static str {
        "firewall persist"
    }

    fn plan(&self, plan: &mut Plan, _: &Journal) -> Result<()> {
        plan.relies_on.push(Thing::Firewall);
        let tables = plan.view().snapshot()?;
        if let Some(manager) = super::manager() {
            let hint = format!(
                "make lasting changes through {manager}; a second copy of its rules would fight with it at boot"
            );
            bail!(
                Problem::failed(
                    "managed_firewall",
                    format!(
                        "{manager} manages this host's firewall, and loads its own rules at boot"
                    )
                )
                .hint(hint)
            );
        }
        let native = tables.admins_native_tables();
        let mut sets = HashSet::new();
        let mut is_saved = persist_nftables(plan, &native)?;
        for family in Family::ALL {
            is_saved |= persist_iptables(plan, family, &tables, &mut sets)?;
        }
        persist_ipsets(plan, &sets)?;
        if !is_saved {
            bail!(no_mechanism("iptables'", "iptables-persistent"));
        }
        Ok(())
    }
}

/// Whether there is a mechanism, which now has the rules. Adds the ipsets that they need to `sets`.
fn persist_iptables(
    plan: &mut Plan,
    family: Family,
    tables: &Snapshot,
    sets: &mut HashSet<String>,
) -> Result<bool> {
    let view = plan.view().clone();
    let tool = view.host.default_tool(family);
    for (key, _) in tables
        .0
        .iter()
        .filter(|(_, state)| !state.is_native() && !state.is_like(&Default::default()))
    {
        if key
            .as_iptables()
            .is_some_and(|(own, _)| own.family == family && own != tool)
        {
            plan.safety.warnings.push(format!(
                "the table {key} is on iptables' other back end, and won't be loaded at boot"
            ));
        }
    }
    if !view.host.has_iptables(tool) {
        return Ok(false);
    }
    let live = view.iptables(tool)?;
    let mut lasting = live.without_daemons_rules();
    if lasting != *live {
        plan.note(format!(
            "the {family} rules that Docker and fail2ban make when they start are left out"
        ));
    }
    lasting
        .tables
        .retain(|&table, _| !tables.get(&TableKey::of_iptables(tool, table)).is_native());
    sets.extend(lasting.rules().flat_map(|rule| rule.sets()).map(Into::into));
    match persistence::for_iptables(family) {
        Some(mechanism) => write(plan, mechanism, &saved_text(lasting, family)).map(|()| true),
        None if Table::ALL.into_iter().any(|table| lasting.is_used(table)) => {
            bail!(no_mechanism("iptables'", "iptables-persistent"))
        }
        None => Ok(false),
    }
}

/// A rule that names a missing set fails to load, and takes its whole table with it.
fn persist_ipsets(plan: &mut Plan, names: &HashSet<String>) -> Result<()> {
    if names.is_empty() {
        return Ok(());
    }
    let mechanism =
        persistence::for_ipsets().ok_or_else(|| no_mechanism("ipset's", "ipset-persistent"))?;
    let saved = plan.view().host.read_ipsets()?;
    let lasting = saved
        .lines()
        .filter(|line| line.split(' ').nth(1).and_then(transient::owner_of) != Some("fail2ban"));
    write(
        plan,
        mechanism,
        &lasting.map(|line| format!("{line}\n")).collect::<String>(),
    )
}

fn persist_nftables(plan: &mut Plan, native: &Snapshot) -> Result<bool> {
    let mechanism = match persistence::for_nftables() {
        Some(mechanism) if !native.0.is_empty() || systemd::is_enabled(mechanism.unit) => mechanism,
        None if !native.0.is_empty() => bail!(no_mechanism("nftables'", "nftables")),
        _ => return Ok(false),
    };
    // A hand-written file that already says the same is worth more than a listing.
    if plan
        .view()
        .tables_from_nft_file(Path::new(mechanism.rules))
        .is_ok_and(|saved| saved.differences(native).is_empty())
    {
        plan.note(format!(
            "{} already makes the live nftables tables",
            mechanism.rules
        ));
        enable(plan, mechanism)?;
    } else {
        let script: String = native
            .scripts(&Snapshot::default(), true)
            .into_values()
            .collect();
        write(
            plan,
            mechanism,
            &format!("#!/usr/sbin/nft -f\n# Generated by nft, through handrail\n{script}"),
        )?;
    }
    Ok(true)
}

fn write(plan: &mut Plan, mechanism: &Mechanism, rules: &str) -> Result<()> {
    let step = FileStep::writing(
        Path::new(mechanism.rules),
        &text::encode(rules),
        0o640,
        plan.view(),
    )?;
    plan.push(Step::File(step))?;
    enable(plan, mechanism)
}

fn enable(plan: &mut Plan, mechanism: &Mechanism) -> Result<()> {
    let step = Verb::Enable.on(mechanism.unit);
    if !systemd::is_installed() {
        plan.safety.unchecked.push(format!(
            "whether {} runs at boot: this host has no systemd",
            mechanism.unit.trim_end_matches(".service")
        ));
    } else if !matches!(step.fit(plan.view()), Fit::InEffect(_)) {
        // The unit will load the very rules that are live now.
        let fitted = plan.push(step)?.cloned();
        plan.vouched_for.extend(fitted);
    }
    Ok(())
}

fn no_mechanism(whose: &str, package: &str) -> Problem {
    Problem::missing_package(
        format!("nothing on this host loads {whose} rules at boot"),
        package,
    )
}
