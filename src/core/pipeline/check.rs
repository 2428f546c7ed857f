//! Has a planner plan, puts the result to the checks, and decides whether it may go on.

use std::rc::Rc;

use anyhow::{Result, bail};
use chrono::{SubsecRound, Utc};

use super::timer::TimerState;
use super::{Pipeline, Plan, Planner, Reach, only_local};
use crate::core::base::findings::Findings;
use crate::core::base::problem::{ErrorCode, Exit, Problem};
use crate::core::checks::{self, Proposal, RiskPolicy, TrialPolicy, Unsettled, UnsettledBecause};
use crate::core::host::daemons::applications::ApplicationProbes;
use crate::core::host::net::target::TargetName;
use crate::core::journal::{
    Attempt, Event, Journal, Operation, Origin, Outcome, Status, StepRecord, Tickets,
};
use crate::core::step::Step;
use crate::core::store::ContentStore;
use crate::core::view::{View, Whose};

/// A plan that has been through the checks.
pub(super) struct Checked<'h> {
    pub plan: Plan<'h>,
    pub operation: Operation,
    /// How it ends, if it ends without anything being applied.
    pub ending: Option<Event>,
}

impl Checked<'_> {
    /// Whether it has no step and no finding that `earlier` lacked.
    pub fn is_within(&self, earlier: &Operation) -> bool {
        let now = &self.operation.attempt;
        let then = &earlier.attempt;
        // Not by their commands, since rule numbers move.
        let is_like = |a: &StepRecord, b: &StepRecord| {
            let a = &a.description;
            let b = &b.description;
            (&a.target, &a.before, &a.after) == (&b.target, &b.before, &b.after)
        };
        now.safety.is_within(&then.safety)
            && now
                .steps
                .iter()
                .all(|step| then.steps.iter().any(|other| is_like(step, other)))
    }
}

/// The way out of a lockout that no step has caused.
pub(super) const BY_HAND: &str = "stay logged in, and mend it by hand";

impl Pipeline {
    pub(super) fn plan<'h>(
        &self,
        planner: &dyn Planner,
        journal: &Journal,
        view: View<'h>,
    ) -> Result<Plan<'h>> {
        let mut plan = Plan::on(view);
        plan.streams = self.streams.unwrap_or(plan.streams);
        plan.user.clone_from(&self.user.name);
        plan.approved = self.approved(journal)?.map(Rc::new);
        match planner.reach() {
            Reach::AnyTarget => plan.at(&self.host.reach(&self.on)?, |plan| {
                planner.plan(plan, journal)
            })?,
            Reach::ThisHost if self.on != TargetName::Local => bail!(only_local(planner.name())),
            Reach::ThisHost | Reach::ItsOwnTargets => plan.have_planned(planner, None, journal)?,
            Reach::AsRecorded => {
                planner.plan(&mut plan, journal)?;
                if self.on != TargetName::Local
                    && plan
                        .steps()
                        .any(|step| step.target().is_none_or(|target| target.name != self.on))
                {
                    bail!(
                        Problem::invalid(format!("what would be undone is not all on {}", self.on))
                            .hint("leave out --on: an undo finds its own targets")
                    );
                }
            }
        }
        plan.recall_rehearsals();
        Ok(plan)
    }

    pub(super) fn plan_and_check<'h>(
        &'h self,
        planner: &dyn Planner,
        journal: &Journal,
        content_store: &'h ContentStore,
        probes: ApplicationProbes,
    ) -> Result<Checked<'h>> {
        let view = View::of(&self.host, content_store).with_applications(probes);
        let plan = self
            .plan(planner, journal, view)
            .map_err(|error| self.blame_the_host(error))?;
        let unsettled = self.unsettled(&plan, journal)?;
        let mut findings = checks::run(&Proposal {
            unsettled: &unsettled,
            ..self.proposal(planner.name(), &plan)
        })?;
        if self.strict {
            findings.block_if_unchecked();
        }
        let mut operation = self.operation(planner.name(), &plan, findings);
        if let Some(approved) = &plan.approved {
            self.hold_to(approved, &mut operation);
        }
        Ok(Checked {
            ending: self.early_ending(&plan, &operation),
            plan,
            operation,
        })
    }

    pub(super) fn proposal<'p, 'h>(
        &'p self,
        name: &'p str,
        plan: &'p Plan<'h>,
    ) -> Proposal<'p, 'h> {
        Proposal {
            name,
            before: &plan.before,
            stages: &plan.stages,
            relies_on: &plan.relies_on,
            planners_findings: Some(&plan.findings),
            obstacle: plan.obstacle.as_ref(),
            unsettled: &[],
            user: &self.user.name,
            protect: &self.protect,
            risk: RiskPolicy {
                force: &self.force,
                has_timer: self.revert_after.is_some(),
            },
            trial: if self.streams.is_none() || plan.only_adds || plan.failure.is_some() {
                TrialPolicy::Never
            } else if plan.is_beyond_models {
                TrialPolicy::Required
            } else {
                TrialPolicy::BesideModels {
                    is_strict: self.strict,
                    is_undo: !plan.undoes.is_empty(),
                }
            },
        }
    }

    /// Why a new login would fail, after the steps of `operation` that are `done` and lead from `undone`
    /// to `live`.
    pub(super) fn new_login<'h>(
        &self,
        operation: &Operation,
        done: Vec<Step>,
        undone: View<'h>,
        live: &View<'h>,
    ) -> Option<Problem> {
        let mut made = Plan::on(undone);
        for step in done.into_iter().filter(|step| step.target().is_none()) {
            made.add_stage(step, live.clone());
        }
        let by_its_steps = made
            .has_steps()
            .then(|| checks::new_login(&self.proposal("keep", &made)));
        by_its_steps.flatten().or_else(|| {
            let attempt = &operation.attempt;
            let is_comparable = attempt.had_way_in && attempt.user == self.user.name;
            let words = is_comparable.then(|| checks::way_in(live, &attempt.user))??.err()?;
            let message = format!(
                "you can no longer log in and become root, and no undo will mend that, since the checkpoint \
                 doesn't cover the cause{words}"
            );
            Some(Problem::new(Exit::Blocked, ErrorCode::Lockout, message).hint(BY_HAND))
        })
    }

    /// An SSH login's name and address are those that its server knows.
    fn origin(&self, view: &View) -> Origin {
        let mut origin = self.origin.clone();
        let logins = origin.asked.as_ref().and_then(|_| view.logins().ok());
        if let Some(logins) = logins {
            let own = logins.all.iter().find(|login| login.whose == Whose::Yours);
            let connection = own.map(|login| login.socket.tuple()).or(logins.departed);
            origin.client = connection.map(|it| it.source.ip().to_canonical());
            origin.login = own.and_then(|login| login.user.clone()).or(origin.login);
        }
        origin
    }

    /// The pending and interrupted changes that `plan` doesn't itself settle.
    pub fn unsettled(&self, plan: &Plan, journal: &Journal) -> Result<Vec<Unsettled>> {
        if plan.ignores_unsettled_changes {
            return Ok(Vec::new());
        }
        let mut unsettled: Vec<_> = journal
            .unsettled()?
            .into_iter()
            .filter(|operation| operation.status != Status::Running && !operation.is_damaged)
            .map(|operation| (operation, self.state.clone()))
            .collect();
        for ticket in Tickets::of(&self.state).open() {
            if !unsettled
                .iter()
                .any(|(operation, _)| operation.id == ticket.operation.id)
            {
                unsettled.push((ticket.operation, ticket.state));
            }
        }
        let mut others = Vec::new();
        for (other, state) in unsettled {
            let id = other.short_id();
            if plan.undoes.contains(&other.id) || plan.finishes.contains(&other.id) {
                if self.revert_after.is_some() {
                    bail!(
                        Problem::invalid(format!(
                            "operation {id} was never kept, so a timer can't bring it back"
                        ))
                        .hint("leave out --revert-after")
                    );
                }
                continue;
            }
            let is_elsewhere = other.boot_id == self.host.boot_id()
                && other.attempt.namespace != self.host.namespace();
            let resources = other.resources();
            let because = match (other.status, TimerState::of(&other, &state)) {
                (Status::Interrupted, _) => UnsettledBecause::Interrupted,
                (_, TimerState::RanOut) => UnsettledBecause::TimerRanOut,
                _ => UnsettledBecause::Pending,
            };
            others.push(Unsettled {
                id: id.into(),
                because,
                resources: resources
                    .filter(|resource| !(is_elsewhere && resource.is_per_namespace()))
                    .collect(),
                undo: if is_elsewhere {
                    Vec::new()
                } else {
                    other.inverse()
                },
                command: state.command(),
            });
        }
        Ok(others)
    }

    pub(super) fn operation(&self, name: &str, plan: &Plan, mut findings: Findings) -> Operation {
        let steps = plan
            .steps()
            .map(|step| StepRecord::new(step.clone(), Outcome::NotRun, &plan.before))
            .enumerate()
            .map(|(index, record)| StepRecord {
                diff: record.diff.filter(|_| !plan.only_adds),
                starts_group: plan.groups.contains(&index),
                line: plan.stages[index].line,
                ..record
            })
            .collect();
        let now = Utc::now().trunc_subsecs(3);
        let attempt = Attempt {
            name: name.into(),
            session_id: self.session.to_string(),
            user: self.user.name.clone(),
            namespace: self.host.namespace(),
            dry_run: self.dry_run,
            steps,
            forced: findings
                .blocker_codes()
                .into_iter()
                .filter(|code| self.force.passes(*code))
                .map(|code| code.to_string())
                .collect(),
            notes: [plan.notes.clone(), std::mem::take(&mut findings.notes)].concat(),
            safety: findings,
            guarded: plan.guarded.clone(),
            meaning: plan.meaning.clone(),
            lines: plan.lines.clone(),
            is_under_checkpoint: plan.snapshot.is_some(),
            had_way_in: plan.snapshot.is_some()
                && self.streams.is_some()
                && !self.dry_run
                && checks::way_in(&plan.before, &self.user.name) == Some(Ok(())),
            origin: self.origin(&plan.before),
            undoes: plan.undoes.clone(),
            unfinished: plan.unfinished.clone(),
            finishes: plan.finishes.clone(),
            imported: None,
            commands: Vec::new(),
            configured: Vec::new(),
            revert_at: self.revert_after.map(|delay| now + delay),
        };
        Operation::new(
            uuid::Uuid::new_v4().to_string(),
            now,
            self.host.boot_id().into(),
            attempt,
        )
    }

    fn early_ending(&self, plan: &Plan, operation: &Operation) -> Option<Event> {
        let obstacle = plan.obstacle.as_ref().filter(|_| !self.dry_run);
        let blocker = operation
            .attempt
            .safety
            .blockers
            .iter()
            .find(|blocker| !self.force.passes(blocker.code));
        if blocker.is_none() && !plan.has_steps() && !plan.unfinished.is_empty() {
            let stuck = Problem::failed(ErrorCode::NothingUndone, "none of it could be undone")
                .hint("put right what is named above, and try again");
            return Some(Event::ended(Status::Failed, Some(stuck)));
        }
        let obstacle = obstacle.or(plan.failure.as_ref().filter(|_| blocker.is_none()));
        let status = match (obstacle, blocker) {
            (Some(_), _) => Status::Failed,
            (_, Some(_)) => Status::Blocked,
            _ if !plan.has_steps() => Status::Unchanged,
            _ if self.dry_run => Status::Previewed,
            _ => return None,
        };
        Some(Event::ended(status, obstacle.or(blocker).cloned()))
    }
}
