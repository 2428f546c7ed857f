//! Finds out whether a firewall change cuts an SSH connection, or one that the user protects.

mod guarded;
mod words;

use std::collections::HashMap;

pub use self::guarded::Protected;
use self::guarded::{Guarded, Need};
use crate::core::host::network::LiveNetwork;
use crate::core::netfilter::Family;
use crate::core::netfilter::ruleset::Firewall;
use crate::core::netfilter::trace::{Hit, Impact, Tracer};
use crate::core::problem::Problem;
use crate::core::safety::{BlockerCode, Force, Safety};
use crate::core::step::{Step, View};

pub(super) const IF_MEANT: &str =
    "if you have another way in, use --force=lockout, best with --revert-after";
const IF_UNKNOWN: &str = "add --revert-after 90s, so that it undoes itself unless you can still get in to keep it; or --force=lockout_unknown";

/// What the user has said about taking risks.
#[derive(Clone, Copy)]
pub struct Leeway<'f> {
    pub force: &'f Force,
    pub has_timer: bool,
}

impl Leeway<'_> {
    /// For what might lock the admin out. A timer would undo that.
    pub(super) fn doubt(self, message: String, safety: &mut Safety) {
        match self.has_timer {
            true => safety.warnings.push(message),
            false => safety.block(BlockerCode::LOCKOUT_UNKNOWN, message, IF_UNKNOWN),
        }
    }
}

/// The connections that have to keep working, and the rules that they work under now.
#[derive(Default)]
pub struct Watch {
    guarded: Vec<Guarded>,
    network: LiveNetwork,
    before: HashMap<Family, Firewall>,
}

enum Harm<'f> {
    Cut(Need, Hit<'f>),
    Unknown(Vec<String>),
}

impl Watch {
    pub(super) fn check(
        before: &View,
        stages: &[(Step, View)],
        families: &[Family],
        protect: &[Protected],
        leeway: Leeway,
        safety: &mut Safety,
    ) -> Self {
        let mut watch = Self::default();
        let mut found = guarded::logins(&before.host, &watch.network).unwrap_or_else(|error| {
            could_not_run(
                &format!("the SSH connections can't be listed: {error}"),
                leeway,
                safety,
            );
            Vec::new()
        });
        found.extend(
            protect
                .iter()
                .flat_map(|protected| protected.guarded(&before.host, &watch.network)),
        );
        watch.guarded = found
            .into_iter()
            .filter(|guarded| families.contains(&guarded.family()))
            .collect();

        if let Err(problem) = watch.look_ahead(before, stages, leeway, safety) {
            could_not_run(&problem.message, leeway, safety);
        }
        watch
    }

    fn look_ahead(
        &mut self,
        before: &View,
        stages: &[(Step, View)],
        leeway: Leeway,
        safety: &mut Safety,
    ) -> Result<(), Problem> {
        for family in Family::ALL.into_iter().filter(|&family| {
            self.guarded
                .iter()
                .any(|guarded| guarded.family() == family)
        }) {
            self.before.insert(family, before.firewall(family)?);
            let states = stages
                .iter()
                .filter(|(step, _)| step.touches_firewall(family))
                .map(|(step, view)| Ok((step, view.firewall(family)?)));
            let states: Vec<_> = states.collect::<Result<_, Problem>>()?;
            for guarded in self
                .guarded
                .iter()
                .filter(|guarded| guarded.family() == family)
            {
                let harms = states
                    .iter()
                    .filter_map(|(step, after)| Some((*step, self.harm(guarded, after)?)));
                match harms.min_by_key(|(_, harm)| matches!(harm, Harm::Unknown(_))) {
                    Some((step, harm)) => report(guarded, step, &harm, leeway, safety),
                    None if guarded.code == Some(BlockerCode::PROTECTED) => {
                        self.warn_if_dead(guarded, states.last().map(|(_, last)| last), safety)
                    }
                    None => {}
                }
            }
        }
        Ok(())
    }

    /// Protecting what doesn't work anyway must not pass for an assurance that it does.
    fn warn_if_dead(&self, guarded: &Guarded, after: Option<&Firewall>, safety: &mut Safety) {
        let mut tracer = Tracer::new(&self.network);
        let Some(trace) = after
            .zip(guarded.connection(Need::Connect))
            .map(|(after, connection)| tracer.trace(after, connection))
        else {
            return;
        };
        if let (Some(false), Some(loss)) = (tracer.is_working(&trace), trace.first_loss()) {
            safety.warnings.push(format!(
                "{} can't be made now, nor after this change\n  {loss}",
                guarded.name
            ));
        }
    }

    /// The worst that `after` does to one connection.
    fn harm<'f>(&self, guarded: &Guarded, after: &'f Firewall) -> Option<Harm<'f>> {
        let before = self.before.get(&guarded.family())?;
        let harms = guarded.needs.iter().filter_map(|(need, connection)| {
            let mut tracer = Tracer::new(&self.network);
            let (old, new) = (
                tracer.trace(before, connection),
                tracer.trace(after, connection),
            );
            let is_right = |server| match guarded.server {
                Some(own) if *need != Need::FindNeighbour => server == own,
                _ => old.servers().any(|was| was == server),
            };
            match tracer.impact(&old, &new, is_right) {
                Impact::Harmless => None,
                Impact::Cut(hit) => Some(Harm::Cut(*need, hit)),
                Impact::MayCut(doubts) => Some(Harm::Unknown(doubts)),
            }
        });
        harms.min_by_key(|harm| matches!(harm, Harm::Unknown(_)))
    }

    /// Fails if the real rules, read back, cut a connection that the user didn't agree to risk.
    pub fn verify(&self, live: &View, leeway: Leeway) -> Result<(), Problem> {
        let takes_a_risk =
            leeway.has_timer || leeway.force.passes(BlockerCode::LOCKOUT_UNKNOWN.name());
        for &family in self.before.keys() {
            let is_at_stake = |guarded: &&Guarded| {
                guarded.family() == family
                    && guarded
                        .code
                        .is_some_and(|code| !leeway.force.passes(code.name()))
            };
            let at_stake: Vec<_> = self.guarded.iter().filter(is_at_stake).collect();
            if at_stake.is_empty() {
                continue;
            }
            let after = live.firewall(family)?;
            for guarded in at_stake {
                let (code, how, cause) = match self.harm(guarded, &after) {
                    Some(Harm::Cut(_, hit)) => (
                        guarded.code.unwrap_or(BlockerCode::LOCKOUT),
                        "cut",
                        hit.to_string(),
                    ),
                    Some(Harm::Unknown(doubts)) if !takes_a_risk => (
                        BlockerCode::LOCKOUT_UNKNOWN,
                        "might have cut",
                        doubts.join("\n  "),
                    ),
                    _ => continue,
                };
                let message = format!(
                    "the rules, read back after the change, {how} {}\n  {cause}",
                    guarded.name
                );
                return Err(Problem::failed(code.name(), message).hint("something else may have changed them too; look at them with: handrail firewall list"));
            }
        }
        Ok(())
    }
}

fn report(guarded: &Guarded, step: &Step, harm: &Harm, leeway: Leeway, safety: &mut Safety) {
    let message = match harm {
        Harm::Cut(need, hit) => words::cut(guarded, *need, hit),
        Harm::Unknown(doubts) => words::may_cut(guarded, doubts),
    };
    match (guarded.code, harm) {
        (Some(code), Harm::Cut(need, hit)) => {
            safety.block(code, message, words::way_out(guarded, *need, hit, step))
        }
        (Some(_), Harm::Unknown(_)) => leeway.doubt(message, safety),
        _ => safety.warnings.push(message),
    }
}

fn could_not_run(reason: &str, leeway: Leeway, safety: &mut Safety) {
    safety.unchecked.push(format!("lockout: {reason}"));
    if !leeway.has_timer {
        safety.block(
            BlockerCode::LOCKOUT_UNKNOWN,
            format!("handrail can't tell whether this would lock you out: {reason}"),
            IF_UNKNOWN,
        );
    }
}
