//! Warns of a new limit on SSH connections. A person stays under it, and a script doesn't.

use super::{at_sshds_ports, next_connections};
use crate::core::base::findings::Findings;
use crate::core::checks::{Check, Proposal, vantage};
use crate::core::model::netfilter::numbers::TCP;
use crate::core::model::netfilter::ruleset::{Rule, Statement, Test};
use crate::core::model::netfilter::trace::{Connection, Tracer};
use crate::core::view::View;

const USUAL_PORT: u16 = 22;

/// The check that warns when a change starts to count a client's new SSH connections.
pub struct RateLimit;

impl Check for RateLimit {
    fn run(&self, proposal: &Proposal, findings: &mut Findings) {
        let before = proposal.before;
        let after = proposal.after();
        for family in proposal.changed_families() {
            let Ok(firewall) = after.firewall(family) else {
                continue;
            };
            if before.is_behind_exec() || !firewall.iter().flat_map(|it| it.rules()).any(is_a_limit)
            {
                continue;
            }
            let mut clients = next_connections(before);
            if clients.is_empty() {
                let stranger = vantage::far_away(family, &before.network(), &[]);
                clients.extend(stranger.map(|it| it.connection(TCP, USUAL_PORT)));
            }
            for connection in clients.iter().filter(|it| it.family() == family) {
                let limit_in = |view: &View| {
                    at_sshds_ports(connection, before, view)
                        .iter()
                        .find_map(|it| limit_on(it, view))
                };
                if let Some((port, rule)) = limit_in(after).filter(|_| limit_in(before).is_none()) {
                    findings.warnings.push(format!(
                        "this limits new connections to port {port}: Ansible, or scp in a loop, makes them fast \
                         enough to be shut out, unless it shares one (ControlMaster)\n  {rule}"
                    ));
                }
            }
        }
    }
}

fn is_a_limit(rule: &Rule) -> bool {
    fn counts(test: &Test) -> bool {
        match test {
            Test::Seen { times, .. } => *times > 1,
            Test::Not(inner) => matches!(**inner, Test::UnderRate) || counts(inner),
            Test::All(tests) | Test::Any(tests) => tests.iter().any(counts),
            _ => false,
        }
    }
    let is_counting = |statement: &Statement| match statement {
        Statement::Test(Test::UnderRate) => rule.accepts(),
        Statement::Test(test) => counts(test),
        _ => false,
    };
    rule.has_effect() && rule.statements.iter().any(is_counting)
}

fn limit_on(connection: &Connection, view: &View) -> Option<(u16, String)> {
    let firewall = view.firewall(connection.family()).ok()?;
    let network = view.network();
    let trace = Tracer::new(&network).trace(&firewall, connection);
    let mut first = trace.path.iter().filter(|hit| hit.packet == "request");
    let limit = first.find(|hit| hit.rule().is_some_and(is_a_limit))?;
    Some((connection.tuple.destination.port(), limit.to_string()))
}
