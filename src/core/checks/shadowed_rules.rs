//! Warns of a new rule that has no effect: an earlier one takes its packets, or another table drops them.

use std::collections::HashSet;

use super::vantage::{self, Kind};
use super::{Check, Proposal};
use crate::core::base::findings::Findings;
use crate::core::base::problem::Problem;
use crate::core::model::netfilter::Family;
use crate::core::model::netfilter::numbers::{TCP, UDP};
use crate::core::model::netfilter::ruleset::{Field, Side};
use crate::core::model::netfilter::trace::{Hit, Tracer};
use crate::core::step::Step;
use crate::core::step::iptables::{Edit, Position};
use crate::core::view::View;

/// Of one table's new rules.
const MOST_TRACED: usize = 16;
/// For a rule that names none.
const ANY_PORT: u16 = 8080;

/// The check that warns of a new firewall rule whose packets an earlier rule or another table takes.
pub struct ShadowedRules;

impl Check for ShadowedRules {
    fn run(&self, proposal: &Proposal, findings: &mut Findings) {
        let stages = proposal.stages.iter();
        // An opening may be there only to outlast a wider rule.
        let seen =
            stages.filter(|_| proposal.obstacle.is_none() && proposal.name != "firewall open");
        let warnings = seen.filter_map(|stage| warning(&stage.step, &stage.after));
        findings.warnings.extend(warnings);
        for family in proposal.changed_families() {
            findings
                .warnings
                .extend(overridden(family, proposal).unwrap_or_default());
        }
    }
}

/// Each table has its own say, so an accept in one counts for nothing against a drop in another.
fn overridden(family: Family, proposal: &Proposal) -> Result<Vec<String>, Problem> {
    let after = proposal.after();
    let firewall = after.firewall(family)?;
    let filtering = firewall
        .iter()
        .filter(|table| table.sees(family) && table.input_chains().next().is_some());
    if filtering.count() < 2 || after.is_behind_exec() {
        return Ok(Vec::new());
    }
    let old = proposal.before.firewall(family)?;
    let old = HashSet::<_>::from_iter(
        old.iter()
            .flat_map(|table| table.rules().map(|it| (&table.label, it.fingerprint))),
    );
    let network = after.network();
    let mut warnings = Vec::new();
    for table in &firewall {
        let new = table
            .rules()
            .filter(|it| it.accepts() && !old.contains(&(&table.label, it.fingerprint)));
        for rule in new.take(MOST_TRACED) {
            let ports = rule.spans_of(Field::Port(Side::Destination), family);
            let port = ports.first().map_or(ANY_PORT, |span| span.0 as u16);
            let named = rule.sources(family).into_iter().flatten().collect();
            let vantages = vantage::all(family, &network, &named, 1, &[]);
            let outside = vantages.iter().filter(|it| it.kind != Kind::Loopback);
            let mut connections =
                outside.flat_map(|it| [TCP, UDP].map(|protocol| it.connection(protocol, port)));
            warnings.extend(connections.find_map(|connection| {
                let mut tracer = Tracer::new(&network);
                let alone = vec![table.clone()];
                let by_itself = tracer.trace(&alone, &connection);
                let is_accepted = by_itself.deciding_rules().any(|hit| hit.is_at(rule));
                let trace = tracer.trace(&firewall, &connection);
                let is_lost = is_accepted && tracer.is_working(&trace) == Some(false);
                let is_anothers = |loss: &Hit| loss.at.is_some_and(|at| at.table.label != table.label);
                let loss = trace.first_loss().filter(|loss| is_lost && is_anothers(loss))?.foreseen();
                Some(format!(
                    "another table overrides the new rule {rule}; handrail firewall open works in whichever runs \
                     the firewall\n  {loss}"
                ))
            }));
        }
    }
    Ok(warnings)
}

fn warning(step: &Step, after: &View) -> Option<String> {
    let Step::Iptables(step) = step else {
        return None;
    };
    let Edit::Insert { rule, position } = &step.edit else {
        return None;
    };
    let own_number = step.number()?;
    if *position == Position::Back || own_number == 1 {
        return None;
    }
    let compiler = after.compiler(step.at.tool.family);
    let own = compiler.rule(&rule.entry.rule);
    let chain = step.at.read(after).ok()??;
    let (number, earlier) = (1..own_number)
        .zip(&chain.entries)
        .find(|(_, earlier)| compiler.rule(&earlier.rule).shadows(&own))?;
    Some(format!(
        "the new rule can never match, since rule {number} takes its packets first; \
         --position {number} would put it ahead\n  {} rule {number}: {}",
        step.at.chain, earlier.rule
    ))
}
