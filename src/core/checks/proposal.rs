//! What a check is given: the steps of a change, and every state that they lead through.

use indexmap::IndexMap;

use super::{TrialPolicy, Unsettled};
use crate::core::base::findings::{Findings, Force};
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::model::netfilter::Family;
use crate::core::settings::Protected;
use crate::core::step::Step;
use crate::core::step::elsewhere::ElsewhereStep;
use crate::core::view::{Resource, View};

/// One step, and the host as it would leave it.
#[derive(Clone)]
pub struct Stage<'h> {
    pub step: Step,
    pub after: View<'h>,
    /// The line of a plan file that it comes from.
    pub line: Option<usize>,
    /// Whether its planner has made sure that what this service does locks nobody out.
    pub is_known_safe: bool,
}

/// A change that waits to be judged.
#[derive(Clone, Copy)]
pub struct Proposal<'p, 'h> {
    /// The operation's name, as in `firewall add`.
    pub name: &'p str,
    pub before: &'p View<'h>,
    pub stages: &'p [Stage<'h>],
    /// What it depends on without changing it.
    pub relies_on: &'p [Resource],
    /// What its planner has itself found.
    pub planners_findings: Option<&'p Findings>,
    /// What kept its planner from seeing the host.
    pub obstacle: Option<&'p Problem>,
    /// The other changes that it would have to wait for, if it shares a resource with them.
    pub unsettled: &'p [Unsettled],
    /// The name of whoever runs handrail.
    pub user: &'p str,
    pub protect: &'p [Protected],
    pub risk: RiskPolicy<'p>,
    pub trial: TrialPolicy,
}

/// What the user has said about taking risks.
#[derive(Clone, Copy)]
pub struct RiskPolicy<'f> {
    pub force: &'f Force,
    pub has_timer: bool,
}

impl RiskPolicy<'_> {
    pub(super) const IF_UNKNOWN: &'static str = "add --revert-after 90s, so that it undoes itself \
        unless you can still get in to keep it; or --force=lockout_unknown";

    /// For what might lock the admin out. A timer would undo that.
    pub(super) fn doubt(self, message: String, findings: &mut Findings) {
        if self.has_timer {
            findings.warnings.push(message);
        } else {
            findings.block(ErrorCode::LockoutUnknown, message, Self::IF_UNKNOWN);
        }
    }
}

impl<'p, 'h> Proposal<'p, 'h> {
    /// The host after the last step.
    pub fn after(&self) -> &'p View<'h> {
        self.stages.last().map_or(self.before, |stage| &stage.after)
    }

    /// Every step, with those that others are made of.
    pub fn steps(&self) -> impl Iterator<Item = &'p Step> {
        self.stages.iter().flat_map(|stage| stage.step.flattened())
    }

    /// Each stage, with the host just before it.
    pub fn transitions(&self) -> impl Iterator<Item = (&'p View<'h>, &'p Stage<'h>)> {
        let afters = self.stages.iter().map(|stage| &stage.after);
        [self.before].into_iter().chain(afters).zip(self.stages)
    }

    /// The IP versions whose rules it changes, if those can be seen.
    pub fn changed_families(&self) -> Vec<Family> {
        self.families_where(|stage, family| {
            let steps = stage.step.flattened();
            steps.iter().any(|step| step.touches_firewall(family))
        })
    }

    /// The IP versions that some stage `bears_on`. None, if the rules can't be seen.
    pub fn families_where(&self, bears_on: impl Fn(&Stage, Family) -> bool) -> Vec<Family> {
        let is_at_stake = |&family: &Family| {
            self.obstacle.is_none() && self.stages.iter().any(|stage| bears_on(stage, family))
        };
        Family::ALL.into_iter().filter(is_at_stake).collect()
    }

    /// Has `judge` see each line of a plan file as the command that it would be by itself, after
    /// the lines before it. Its blockers get the line's number. Any other change is one line.
    pub fn for_each_line(
        &self,
        findings: &mut Findings,
        mut judge: impl FnMut(&Self, &mut Findings),
    ) {
        let mut before = self.before;
        for stages in self.stages.chunk_by(|one, next| one.line == next.line) {
            let line = Self {
                before,
                stages,
                ..*self
            };
            let mut own = Findings::default();
            judge(&line, &mut own);
            if let Some(number) = stages[0].line {
                let named = |blocker: Problem| blocker.on_line(number);
                own.blockers = own.blockers.into_iter().map(named).collect();
            }
            findings.add(own);
            before = line.after();
        }
    }

    /// Has `judge` see the steps in each other target as a change of their own, made from there.
    pub(super) fn for_each_other_target(
        &self,
        mut judge: impl FnMut(&Proposal),
    ) -> Result<(), Problem> {
        let mut by_target = IndexMap::<_, Vec<_>>::new();
        for stage in self.stages.iter().filter(|_| self.obstacle.is_none()) {
            if let Step::Elsewhere(ElsewhereStep { target, step }) = &stage.step {
                by_target.entry(target).or_default().push(Stage {
                    step: Step::clone(step),
                    after: View::clone(&*stage.after.elsewhere(target)?),
                    ..*stage
                });
            }
        }
        for (target, stages) in by_target {
            let before = self.before.elsewhere(target)?;
            let there = Proposal {
                before: &before,
                stages: &stages,
                planners_findings: None,
                unsettled: &[],
                ..*self
            };
            before.within(|| judge(&there))?;
        }
        Ok(())
    }
}
