//! The one road for every change: plan, check, preview, confirm, record, apply, verify, undo.

mod apply;
mod plan;
mod record;

use anyhow::Result;
use chrono::{SubsecRound, Utc};

use self::apply::Applier;
pub use self::plan::Plan;
use self::record::Record;
use crate::core::host::user::User;
use crate::core::host::{Host, signals};
use crate::core::problem::{Exit, Problem};
use crate::core::safeguard::{self, Survey};
use crate::core::safety::Force;
use crate::core::settings::SessionId;
use crate::core::step::View;
use crate::core::store::{
    Attempt, Event, Journal, Operation, Outcome, StateFolder, Status, StepRecord, TargetLock,
};

/// What the user asked for. A planner reads the host and fills in a plan, and does nothing else.
pub trait Planner {
    /// The operation's name, as in `firewall add`.
    fn name(&self) -> &'static str;
    fn plan(&self, plan: &mut Plan, journal: &Journal) -> Result<()>;
}

/// The person or script at the other end.
pub trait Operator {
    /// Shows what is about to be done. Called again if that changes while the prompt is open.
    fn preview(&mut self, operation: &Operation);
    fn confirm(&mut self) -> Result<(), Problem>;
    fn tell(&mut self, message: &str);
}

pub struct Pipeline {
    pub host: Host,
    pub user: User,
    pub session: SessionId,
    pub state: StateFolder,
    pub dry_run: bool,
    pub yes: bool,
    pub strict: bool,
    pub force: Force,
}

impl Pipeline {
    /// Bad input is an error. Every other way of ending is in the operation, and on record.
    pub fn run(&self, planner: &dyn Planner, operator: &mut dyn Operator) -> Result<Operation> {
        let mut survey = Survey::start(&self.host, &self.user);
        let mut journal = self.open_journal(operator)?;
        // With no prompt to wait for, the lock comes first and the host is read only once.
        let mut lock = (self.yes && !self.dry_run)
            .then(|| self.lock(operator))
            .transpose()?;

        let mut plan = Plan::on(View::of(&self.host));
        planner.plan(&mut plan, &journal)?;
        let mut operation = self.check(planner.name(), &plan, &mut survey);
        let mut ending = self.early_ending(&plan, &operation);

        while ending.is_none() {
            signals::defer();
            operator.preview(&operation);
            if self.yes {
                break;
            }
            if let Err(refusal) = operator.confirm() {
                ending = Some(Event::ended(Status::Declined, Some(refusal)));
                break;
            }
            lock = Some(self.lock(operator)?);
            plan = plan.refitted();
            let confirmed = std::mem::replace(
                &mut operation,
                self.check(planner.name(), &plan, &mut survey),
            );
            ending = self
                .already_undone(&plan, &journal)?
                .or_else(|| self.early_ending(&plan, &operation));
            if ending.is_some() || operation.attempt.safety == confirmed.attempt.safety {
                break;
            }
            lock = None;
            operator.tell(
                "the host changed while the prompt was open, and so did what the checks found",
            );
        }

        let mut record = Record::new(&mut journal, operation);
        let ending = match ending {
            Some(ending) => ending,
            None => {
                record.save()?;
                Applier::new(&mut record, plan.before).run()
            }
        };
        // Not an error: the user must still learn what happened to the host.
        if let Err(error) = record.end(ending) {
            operator.tell(&format!("how this ended is not on record: {error:#}"));
        }
        drop(lock);
        Ok(record.operation)
    }

    fn open_journal(&self, operator: &mut dyn Operator) -> Result<Journal> {
        Journal::open(&self.state).or_else(|error| {
            if !self.dry_run || Problem::from(&error).code != Journal::UNWRITABLE {
                return Err(error);
            }
            operator.tell(&format!("this dry run is not recorded: {error:#}"));
            Journal::empty()
        })
    }

    fn lock(&self, operator: &mut dyn Operator) -> Result<TargetLock> {
        TargetLock::take(&self.host, &self.state, || {
            operator.tell("waiting for another handrail to finish")
        })
    }

    fn check(&self, name: &str, plan: &Plan, survey: &mut Survey) -> Operation {
        let mut safety = Default::default();
        if !plan.steps.is_empty() {
            let subjects: Vec<_> = plan
                .steps
                .iter()
                .map(|step| step.subject())
                .chain([name])
                .collect();
            safety = safeguard::check_operation(&subjects.join(" "), survey);
        }
        safety.add(plan.safety.clone());
        safety.unchecked.extend(
            plan.obstacle
                .iter()
                .map(|obstacle| format!("the present rules: {obstacle}")),
        );
        if self.strict {
            safety.block_if_unchecked();
        }
        let attempt = Attempt {
            name: name.into(),
            session_id: self.session.to_string(),
            user: self.user.name.clone(),
            namespace: self.host.namespace(),
            dry_run: self.dry_run,
            steps: plan
                .steps
                .iter()
                .map(|step| StepRecord::new(step.clone(), Outcome::NotRun, &self.host))
                .collect(),
            forced: safety
                .blocker_codes()
                .into_iter()
                .filter(|code| self.force.passes(code))
                .map(Into::into)
                .collect(),
            safety,
            notes: plan.notes.clone(),
            undoes: plan.undoes.clone(),
        };
        Operation::new(
            uuid::Uuid::new_v4().to_string(),
            Utc::now().trunc_subsecs(3),
            self.host.boot_id().into(),
            attempt,
        )
    }

    /// How the operation ends, if it ends without anything being applied.
    fn early_ending(&self, plan: &Plan, operation: &Operation) -> Option<Event> {
        let obstacle = plan.obstacle.as_ref().filter(|_| !self.dry_run);
        let blocker = operation
            .attempt
            .safety
            .blockers
            .iter()
            .find(|blocker| !self.force.passes(&blocker.code));
        let status = match (obstacle, blocker) {
            (Some(_), _) => Status::Failed,
            (_, Some(_)) => Status::Blocked,
            _ if plan.steps.is_empty() => Status::Unchanged,
            _ if self.dry_run => Status::Previewed,
            _ => return None,
        };
        Some(Event::ended(status, obstacle.or(blocker).cloned()))
    }

    /// Another handrail may have rolled the same operation back while the prompt was open.
    fn already_undone(&self, plan: &Plan, journal: &Journal) -> Result<Option<Event>> {
        for id in &plan.undoes {
            let operation = journal.operation(id)?;
            if !operation.can_be_rolled_back() {
                let message = format!(
                    "operation {} was rolled back while the prompt was open",
                    operation.short_id()
                );
                let problem = Problem::new(Exit::Blocked, "drift", message)
                    .hint("run the command again to see what is left");
                return Ok(Some(Event::ended(Status::Blocked, Some(problem))));
            }
        }
        Ok(None)
    }
}
