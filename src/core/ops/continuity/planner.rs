//! Plans lifting the bans on the hosts that have some. Each ban is a group of its own.

use std::cell::RefCell;
use std::net::IpAddr;
use std::ops::Range;

use anyhow::Result;

use super::survey::{Passage, Survey};
use super::{NAME, Whitelist, blankets, owners};
use crate::core::base::problem::Problem;
use crate::core::checks::Unsettled;
use crate::core::journal::Journal;
use crate::core::ops::firewall;
use crate::core::pipeline::{Host, Pipeline, Plan, Planner, Reach};
use crate::core::step::Step;
use crate::core::view::TargetName;

/// A host that has bans to lift.
pub struct Site {
    pub place: Host,
    /// A gateway that nobody has named loses only the bans that stand on the way to a target.
    pub is_a_target: bool,
    /// Those that have a wedge.
    pub passages: Vec<Passage>,
}

/// One ban, and the steps of the plan that lift it.
pub struct Lift {
    pub target: TargetName,
    pub source: IpAddr,
    pub rule_text: String,
    /// The indexes of its steps, or why it has none.
    pub steps: Result<Range<usize>, Problem>,
    /// Whether it is left to a daemon, whose word is all that the step reads back.
    pub is_entrusted: bool,
}

/// What the latest plan came to.
#[derive(Default)]
pub struct Planned {
    pub lifts: Vec<Lift>,
    /// For each passage of each site, the barriers that would stay.
    pub remaining: Vec<(TargetName, Passage, Vec<String>)>,
    pub unreadable: Vec<(TargetName, Problem)>,
}

/// The planner that lifts the bans on whitelisted addresses, and notes which steps lift which.
pub struct LiftBans<'l> {
    pub pipeline: &'l Pipeline,
    pub sites: &'l [Site],
    pub whitelist: &'l Whitelist,
    pub deep: bool,
    pub planned: RefCell<Planned>,
}

impl Planner for LiftBans<'_> {
    fn name(&self) -> &'static str {
        NAME
    }

    fn reach(&self) -> Reach {
        Reach::ItsOwnTargets
    }

    fn plan(&self, plan: &mut Plan, journal: &Journal) -> Result<()> {
        let unsettled = self.pipeline.unsettled(plan, journal)?;
        let mut planned = self.plan_beside(&unsettled, plan);
        // If they hold up every ban, it is blocked as any change would be.
        if !plan.has_steps() && !unsettled.is_empty() {
            planned = self.plan_beside(&[], plan);
        }
        self.planned.replace(planned);
        Ok(())
    }
}

impl LiftBans<'_> {
    fn plan_beside(&self, unsettled: &[Unsettled], plan: &mut Plan) -> Planned {
        let mut planned = Planned::default();
        for site in self.sites {
            let mut part = Part {
                site,
                unsettled,
                // Another target's steps are counted from its own first.
                offset: site.place.target().map_or(0, |_| plan.step_count()),
                entrusted: Vec::new(),
                planned: &mut planned,
            };
            // What is planned before a failure stays in the plan, so it has to be reported too.
            let outcome = plan.at(&site.place, |plan| Ok(part.plan(self, plan)));
            if let Err(problem) = outcome.unwrap_or_else(|error| Err(Problem::from(&error))) {
                planned.unreadable.push((site.place.name(), problem));
            }
        }
        planned
    }
}

/// One site's part of the plan.
struct Part<'p> {
    site: &'p Site,
    unsettled: &'p [Unsettled],
    offset: usize,
    /// The steps that are left to a keeper, by their summaries. One may lift several bans.
    entrusted: Vec<(String, Range<usize>)>,
    planned: &'p mut Planned,
}

impl Part<'_> {
    fn plan(&mut self, request: &LiftBans, plan: &mut Plan) -> Result<(), Problem> {
        let blankets = self
            .site
            .is_a_target
            .then(|| blankets::blankets(plan.view(), request.whitelist));
        for ban in blankets.transpose()?.into_iter().flatten() {
            let steps = if request.deep {
                owners::lifting_blanket(&ban, plan.view())
            } else {
                Ok(vec![ban.at.deleting(&ban.entry, None)])
            };
            let text = format!("-A INPUT {}", ban.entry.rule.saved_text());
            self.add(ban.source, text, steps, plan);
        }
        if !request.deep && plan.has_steps() {
            firewall::warn_if_managed(plan);
        }
        for passage in &self.site.passages {
            let survey = Survey::of(plan.view(), passage)?;
            let mut remaining = Vec::new();
            // Last first: a lift moves no rule that stands before its own.
            for barrier in survey.barriers.iter().rev() {
                let text = survey.text(barrier);
                let is_lifted = request.deep && survey.is_liftable(barrier) && {
                    let steps = owners::lifting(barrier, &survey, plan.view());
                    self.add(passage.source, text.clone(), steps, plan)
                };
                remaining.splice(..0, (!is_lifted).then_some(text));
            }
            self.planned
                .remaining
                .push((plan.view().target_name(), passage.clone(), remaining));
            if let Some(Err(problem)) = request.deep.then(|| plan.view().jailed(passage.source)) {
                let warning = format!(
                    "fail2ban can't be asked, and may ban {} again: {problem}",
                    passage.source
                );
                plan.findings.warnings.push(warning);
            }
        }
        Ok(())
    }

    /// Says whether the ban will be lifted.
    fn add(
        &mut self,
        source: IpAddr,
        rule_text: String,
        steps: Result<Vec<Step>, Problem>,
        plan: &mut Plan,
    ) -> bool {
        if steps.as_ref().is_ok_and(Vec::is_empty) {
            return true;
        }
        let first = steps.iter().flatten().next();
        let entrusted = first
            .filter(|step| matches!(step, Step::Ban(_)))
            .map(|step| step.describe(plan.view()).summary);
        let earlier = self
            .entrusted
            .iter()
            .find(|(summary, _)| Some(summary) == entrusted.as_ref());
        let steps = match earlier {
            Some((_, range)) => Ok(range.clone()),
            None => steps.and_then(|steps| self.push(steps, plan)),
        };
        let is_lifted = steps.is_ok();
        // An earlier passage has had the same ban.
        if steps.as_ref().is_ok_and(Range::is_empty) {
            return true;
        }
        self.entrusted
            .extend(entrusted.clone().zip(steps.clone().ok()));
        let target = plan.view().target_name();
        let is_known = |lift: &Lift| {
            (&lift.target, lift.source, &lift.rule_text) == (&target, source, &rule_text)
        };
        if is_lifted && entrusted.is_none() || !self.planned.lifts.iter().any(is_known) {
            self.planned.lifts.push(Lift {
                target,
                source,
                rule_text,
                steps,
                is_entrusted: entrusted.is_some(),
            });
        }
        is_lifted
    }

    fn push(&self, steps: Vec<Step>, plan: &mut Plan) -> Result<Range<usize>, Problem> {
        let placed = |step: &Step| match self.site.place.target() {
            Some(target) if !matches!(step, Step::File(_)) => step.clone().at(target).resources(),
            _ => step.resources(),
        };
        let resources = Vec::from_iter(steps.iter().flat_map(placed));
        if let Some(blocker) = self
            .unsettled
            .iter()
            .find_map(|other| other.holding_up(&resources))
        {
            return Err(blocker);
        }
        let start = plan.start_group();
        for step in steps {
            plan.quietly(|plan| plan.push(step).map(drop))?;
        }
        Ok(self.offset + start..self.offset + plan.step_count())
    }
}
