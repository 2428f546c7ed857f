//! Takes back what was cut off, and pending changes that have lost their timer.

use std::path::Path;

use anyhow::Result;

use super::timer::{self, TimerState};
use super::{Pipeline, Plan, Planner, Reach, WAIT_FOR_TURN};
use crate::core::base::text;
use crate::core::host::daemons::{boot, systemd};
use crate::core::host::system::signals::Stop;
use crate::core::host::system::user::User;
use crate::core::journal::{Journal, Operation, Status};
use crate::core::model::unit;
use crate::core::snapshot::Extent;
use crate::core::step::Step;
use crate::core::step::service::Verb;
use crate::core::store::{BACKUPS_VARIABLE, ChangeLock, StateFolder};
use crate::core::view::{Node, Shape, View};

/// The unit that recovers at every boot.
pub const UNIT: &str = "handrail-recover.service";

/// Newest first.
pub fn wanted_for(journal: &Journal, state: &StateFolder) -> Result<Vec<Operation>> {
    let mut wanted = Vec::new();
    for operation in journal.unsettled()? {
        // Read again, since a ticket also goes when its change is kept.
        let is_abandoned = operation.status == Status::Pending
            && TimerState::of(&operation, state).has_ended()
            && journal.operation_or_stub(&operation.id)?.status == Status::Pending;
        wanted
            .extend((is_abandoned || operation.status == Status::Interrupted).then_some(operation));
    }
    Ok(wanted)
}

/// The planner that undoes this state folder's interrupted changes, and pending ones that have lost
/// their timer.
pub struct Recover(pub StateFolder);

impl Recover {
    pub const NAME: &str = "recover";
}

impl Planner for Recover {
    fn name(&self) -> &'static str {
        Self::NAME
    }

    fn reach(&self) -> Reach {
        Reach::AsRecorded
    }

    fn plan(&self, plan: &mut Plan, journal: &Journal) -> Result<()> {
        let wanted = wanted_for(journal, &self.0)?;
        wanted
            .iter()
            .for_each(|operation| journal.wait_for_programs_of(operation));
        let Some(oldest) = wanted.last() else {
            plan.note("no operation was cut off, and no timer is lost");
            return Ok(());
        };
        let renames = journal.renames_since(&oldest.id)?;
        for operation in &wanted {
            if plan.undoes.contains(&operation.id) || plan.finishes.contains(&operation.id) {
                continue;
            }
            if operation.is_damaged {
                plan.refuse_damaged(operation);
                continue;
            }
            let id = operation.short_id();
            let name = &operation.attempt.name;
            if undoes_what_must_go(operation, journal)? {
                plan.note(format!(
                    "operation {id} ({name}) was cut off while undoing a change that can't stay, \
                     so it is finished"
                ));
                plan.finish(operation, &renames);
            } else {
                let fate = if operation.status == Status::Pending {
                    "was never kept"
                } else {
                    "was cut off"
                };
                plan.note(format!(
                    "operation {id} ({name}) {fate}, so it is taken back"
                ));
                plan.recover(operation, &renames);
            }
        }
        Ok(())
    }
}

/// Taking such an undo back would bring back a change that nobody kept.
fn undoes_what_must_go(operation: &Operation, journal: &Journal) -> Result<bool> {
    let targets = operation
        .attempt
        .undoes
        .iter()
        .map(|id| journal.operation_or_stub(id))
        .collect::<Result<Vec<_>>>()?;
    Ok(targets.iter().any(|target| {
        matches!(target.status, Status::Interrupted | Status::Pending)
            || target.rolled_back_by.is_some()
    }))
}

/// Recovers with nobody there to ask. `timer` is the operation whose own boot unit is running this.
pub fn at_boot(state: &StateFolder, timer: Option<&str>, stop: &Stop) -> Result<Option<Operation>> {
    stop.defer_signals();
    let pipeline = Pipeline::unattended(state, User::invoking(), "boot".parse()?, stop);
    let _turn = ChangeLock::take(state, WAIT_FOR_TURN, stop, || {});
    let mut journal = Journal::open_to_read(state)?;
    let content_store = state.content_store();
    let planner = Recover(state.clone());
    let mut plan = Plan::on(View::of(&pipeline.host, &content_store));
    plan.extent = Extent::AtBoot;
    planner.plan(&mut plan, &journal)?;

    let recovery = (!plan.undoes.is_empty())
        .then(|| pipeline.run_regardless(planner.name(), plan, &mut journal))
        .transpose()?;
    let records = recovery.iter().flat_map(|recovery| &recovery.attempt.steps);
    records
        .flat_map(|record| record.step.flattened())
        .for_each(replan_boot);
    if let Some(id) = timer
        && !journal
            .unsettled()?
            .iter()
            .any(|operation| operation.id == id)
    {
        timer::disarm(id, state);
    }
    Ok(recovery)
}

/// This boot was planned by the units that were enabled when it began.
fn replan_boot(step: &Step) {
    match step {
        Step::Service(step)
            if matches!(step.verb, Verb::Enable | Verb::Unmask)
                && systemd::is_enabled(&step.unit) =>
        {
            let _ = systemd::start_soon(&step.unit);
        }
        Step::Files(files) => {
            let is_a_link = |node: &Node| matches!(node.shape, Shape::Link { .. });
            let links = files.changes().iter().filter(|change| {
                change.path.starts_with(unit::file(""))
                    && change.from.iter().chain(&change.to).any(is_a_link)
            });
            for unit in links.filter_map(|change| change.path.file_name()?.to_str()) {
                let _ = match systemd::enablement(unit).as_deref() {
                    Ok("enabled") => systemd::start_soon(unit),
                    Ok("disabled" | "masked" | "") => systemd::stop_soon(unit),
                    _ => Ok(()),
                };
            }
        }
        _ => {}
    }
}

/// The unit that has `program` recover at boot, with `more` arguments.
pub fn unit_text(program: &Path, state: &StateFolder, more: &[&str]) -> String {
    let start = [
        text::of_path(program),
        "--state-dir".into(),
        text::of_path(state.path()),
    ];
    let command: Vec<_> = start
        .into_iter()
        .chain(
            ["recover", "--at-boot"]
                .iter()
                .chain(more)
                .map(|&word| word.into()),
        )
        .collect();
    let backups = state.backups();
    boot::unit_text(
        &command,
        (BACKUPS_VARIABLE, backups.folder()),
        &[program, state.path(), backups.folder()],
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_packaged_unit_is_the_one_that_handrail_writes() {
        let state = serde_json::json!({
            "path": "/var/lib/handrail",
            "is_default": true,
            "backups": "/var/lib/handrail/backups",
        });
        let written = unit_text(
            Path::new("/usr/bin/handrail"),
            &serde_json::from_value(state).unwrap(),
            &[],
        );
        assert_eq!(
            written,
            include_str!("../../../packaging/handrail-recover.service")
        );
    }
}
