//! What an audit did, what it could not do, and who can reach what afterwards.

use super::planner::Lift;
use super::targets::Seen;
use super::way::{Stop, Way};
use super::{Absence, Action, Audit, Event, NAME, Reachability, Wedge};
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::base::text;
use crate::core::host::net::target::TargetName;
use crate::core::journal::{Operation, Outcome, Status};
use crate::core::model::netfilter::numbers::TCP;
use crate::core::model::netfilter::wedge::Reach;
use crate::core::pipeline::Pipeline;

/// The result of one audit.
pub struct Report {
    /// On record only if `has_planned`.
    pub operation: Operation,
    pub has_planned: bool,
    pub events: Vec<Event>,
    /// What is still wrong. The events file has these too.
    pub standing: Vec<Event>,
    /// Those that remain.
    pub wedges: Vec<Wedge>,
    /// In a dry run, as it is now.
    pub reachability: Vec<Reachability>,
    pub errors: Vec<Problem>,
    /// Why a source may be shut out, though no wedge is known.
    pub doubts: Vec<String>,
}

impl Report {
    pub fn empty(pipeline: &Pipeline) -> Self {
        Self {
            operation: pipeline.unrecorded(NAME),
            has_planned: false,
            events: Vec::new(),
            standing: Vec::new(),
            wedges: Vec::new(),
            reachability: Vec::new(),
            errors: Vec::new(),
            doubts: Vec::new(),
        }
    }

    /// The operation's own status knows nothing of the targets that never got into its plan.
    pub fn status(&self) -> Status {
        match self.operation.status {
            Status::Unchanged if !self.errors.is_empty() => Status::Failed,
            Status::Applied if !self.errors.is_empty() => Status::Partial,
            status => status,
        }
    }

    pub(super) fn unreadable(&mut self, target: &TargetName, problem: Problem) {
        let cause = Some(problem.message.clone());
        self.events
            .push(Event::now(target, None, Action::AuditFailed, cause));
        self.errors.push(problem.within(target));
    }

    /// `all` is what was seen afterwards.
    pub(super) fn lifted(&mut self, lift: Lift, all: &[Seen]) {
        let Operation {
            attempt,
            status,
            error,
            ..
        } = &self.operation;
        let failure = match (&lift.steps, status) {
            (_, Status::Blocked | Status::Declined) => return,
            (Err(problem), _) => Some(problem.message.clone()),
            (_, Status::Previewed) => None,
            (Ok(steps), _) => {
                let records = attempt.steps.get(steps.clone()).unwrap_or_default();
                let holds = records
                    .iter()
                    .all(|record| matches!(record.outcome, Outcome::Applied | Outcome::Skipped));
                let cause = records.iter().find_map(|record| record.error.clone());
                if !holds {
                    Some(
                        cause
                            .or(error.as_ref().map(|error| error.message.clone()))
                            .unwrap_or_default(),
                    )
                } else {
                    let is_back = lift.is_entrusted && still_stands(&lift, all);
                    is_back.then(|| "its owner has let it go, yet it is still there".into())
                }
            }
        };
        let action = match failure {
            Some(_) => Action::RevertFailed,
            None if attempt.dry_run => Action::WouldRevert,
            None => Action::Reverted,
        };
        self.errors.extend(failure.iter().map(|cause| Problem {
            hint: lift.steps.clone().err().and_then(|problem| problem.hint),
            ..Problem::failed(
                ErrorCode::RevertFailed,
                format!("{}: can't lift {}: {cause}", lift.target, lift.rule_text),
            )
        }));
        self.events.push(Event::now(
            &lift.target,
            Some((lift.source, lift.rule_text)),
            action,
            failure,
        ));
    }

    /// Takes in how things stand in the end.
    pub(super) fn conclude(&mut self, all: &[Seen], audit: &Audit) {
        for seen in all {
            seen.ways
                .iter()
                .for_each(|way| self.take_in(way, &seen.host.name()));
        }
        for (target, absence) in &audit.absent {
            let (action, how) = match absence {
                Absence::Stopped => (Action::TargetStopped, "it is not running"),
                Absence::Disconnected => (
                    Action::TargetDisconnected,
                    "it is disconnected from its network",
                ),
            };
            self.standing
                .push(Event::now(target, None, action, Some(how.into())));
            self.doubts
                .push(format!("whether {target} should be in reach: {how}"));
        }
        let idle = audit.whitelist.without_address.iter();
        self.doubts.extend(
            idle.map(|name| format!("the whitelist's container {name}, which has no address now")),
        );
        let behind_exec = Vec::from_iter(all.iter().filter(|seen| seen.host.is_behind_exec()));
        if !behind_exec.is_empty() {
            let names = text::few(
                behind_exec.iter().map(|seen| seen.host.name().to_string()),
                3,
            );
            self.doubts.push(format!(
                "all but the firewall of {names}: the rest needs root on the Docker host"
            ));
        }
    }

    fn take_in(&mut self, way: &Way, target: &TargetName) {
        let source = way.source;
        let gather = |texts: fn(&Stop) -> &[String]| {
            let stops = way.stops.iter();
            Vec::from_iter(stops.flat_map(|stop| texts(stop).iter().map(|text| stop.placed(text))))
        };
        let rules = gather(|stop| &stop.barriers);
        if !rules.is_empty() {
            let ban = Some((source, rules.join("; ")));
            self.standing
                .push(Event::now(target, ban, Action::WedgeRemains, None));
            self.wedges.push(Wedge {
                target: target.to_string(),
                source_ip: source,
                rules,
            });
        }
        let doubts = gather(|stop| &stop.doubts).into_iter();
        self.doubts.extend(doubts.map(|it| {
            format!("whether {source} is shut out of {target}, which depends on\n  {it}")
        }));
        self.reachability
            .extend(way.services.iter().map(|(&(protocol, service), reach)| {
                let (reachable, why) = match reach.clone() {
                    Reach::Yes => (Some(true), None),
                    Reach::Unknown(why) => (None, Some(why)),
                    Reach::No(why) => (Some(false), Some(why)),
                };
                Reachability {
                    source_ip: source,
                    target: target.to_string(),
                    protocol: if protocol == TCP { "tcp" } else { "udp" },
                    address: service.ip(),
                    port: service.port(),
                    reachable,
                    why,
                }
            }));
    }
}

/// By what it is, since rule numbers move.
fn still_stands(lift: &Lift, all: &[Seen]) -> bool {
    let gist = lift.rule_text.split_once(": ").map_or(
        lift.rule_text.trim_start_matches("-A INPUT "),
        |(_, gist)| gist,
    );
    let ways = all
        .iter()
        .flat_map(|seen| &seen.ways)
        .filter(|way| way.source == lift.source);
    let stops = ways
        .flat_map(|way| &way.stops)
        .filter(|stop| stop.host.name() == lift.target);
    stops
        .flat_map(|stop| &stop.barriers)
        .any(|text| text.ends_with(gist))
}
