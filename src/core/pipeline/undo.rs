//! Turns a recorded operation into the steps that take it back.

use std::collections::{HashMap, HashSet};

use super::Plan;
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::journal::{Journal, Operation, Outcome};
use crate::core::step::iptables::Edit;
use crate::core::step::{Assessment, Renames, Step};
use crate::core::view::Resource;

#[derive(Clone, Copy)]
enum Purpose<'j> {
    /// Nobody is there to look at a merge, so it goes back to the state that is known to have worked.
    Automatic,
    /// It keeps later changes, which are in this journal.
    Rollback(&'j Journal),
    Recovery,
}

impl Plan<'_> {
    pub(super) fn undo(&mut self, operation: &Operation, renames: &Renames) {
        self.undo_for(operation, renames, Purpose::Automatic);
    }

    /// Takes an operation back, and keeps what has been changed since.
    pub fn roll_back(&mut self, operation: &Operation, renames: &Renames, journal: &Journal) {
        self.undo_for(operation, renames, Purpose::Rollback(journal));
    }

    /// The same for some of its steps, which `part` has. The operation stays in effect.
    pub fn roll_back_part(&mut self, part: &Operation, renames: &Renames, journal: &Journal) {
        // Its other lines are among them.
        self.merges_others = true;
        self.push_for(part, part.inverse(), renames, Purpose::Rollback(journal));
        if self.has_steps() {
            self.undoes.push(part.id.clone());
            self.unfinished.push(part.id.clone());
        }
    }

    fn undo_for(&mut self, operation: &Operation, renames: &Renames, purpose: Purpose) {
        if operation.is_damaged {
            return self.refuse_damaged(operation);
        }
        if !self.push_for(operation, operation.inverse(), renames, purpose) {
            self.unfinished.push(operation.id.clone());
        }
        self.undoes.push(operation.id.clone());
    }

    /// Leaves out an operation whose record is damaged. Forcing only lets the others go ahead.
    pub(super) fn refuse_damaged(&mut self, stub: &Operation) {
        self.findings.block(
            ErrorCode::DamagedRecord,
            stub.attempt.notes.concat(),
            "see `handrail history verify`; restore the journal from a copy, or undo that \
             operation by hand; --force=damaged_record does the rest without it",
        );
        self.unfinished.push(stub.id.clone());
    }

    /// Like [`Self::undo`], but final even if forced past a step, since other changes wait for it.
    pub(super) fn recover(&mut self, operation: &Operation, renames: &Renames) {
        self.push_for(operation, operation.inverse(), renames, Purpose::Recovery);
        self.undoes.push(operation.id.clone());
    }

    /// Adds the steps that an interrupted undo didn't get to.
    pub(super) fn finish(&mut self, undo: &Operation, renames: &Renames) {
        let rest = undo
            .attempt
            .steps
            .iter()
            .filter(|record| !matches!(record.outcome, Outcome::Applied | Outcome::Skipped));
        self.push_for(
            undo,
            rest.map(|record| record.step.clone()).collect(),
            renames,
            Purpose::Recovery,
        );
        self.undoes.extend(undo.attempt.undoes.clone());
        self.finishes
            .extend(undo.attempt.finishes.iter().chain([&undo.id]).cloned());
    }

    /// Says whether all of the steps could be done.
    fn push_for(
        &mut self,
        operation: &Operation,
        steps: Vec<Step>,
        renames: &Renames,
        purpose: Purpose,
    ) -> bool {
        self.undoes_handiwork |= operation.attempt.is_under_checkpoint;
        let host = self.before.host.clone();
        let has_rebooted = operation.boot_id != host.boot_id();
        let is_of_the_network = operation
            .resources()
            .any(|resource| resource.is_per_namespace());
        if is_of_the_network && !has_rebooted && operation.attempt.namespace != host.namespace() {
            let message = format!(
                "operation {} was made in another network namespace",
                operation.short_id()
            );
            let hint =
                "roll it back from there, or use --force=other_namespace to do it to this one";
            self.findings
                .block(ErrorCode::OtherNamespace, message, hint);
        }
        let half_done = operation
            .step_in_doubt()
            .map(|step| self.take_in_doubt(step, operation, renames))
            .unwrap_or_default();
        let mut renames = renames.clone();
        renames.extend(self.lost_ids.iter().map(|&id| (id, None)));
        let has_lasting_part = steps.iter().any(|step| step.outlives_reboot());

        let steps = self.without_files_already_back(steps);
        let mut is_whole = true;
        for step in steps.into_iter().map(|step| step.following(&renames)) {
            if let Some(step) = step.as_checkpoint() {
                if let Err(problem) = self.go_back_to(&step.checkpoint) {
                    self.block_on(problem);
                    is_whole = false;
                }
                continue;
            }
            let assessment = step.assess(self.view());
            // Only a file of the same operation can have brought a live setting back since.
            let is_back = has_lasting_part
                && matches!(assessment, Assessment::Needed(_))
                && !matches!(step, Step::Service(_));
            let assessment = match assessment {
                _ if matches!(purpose, Purpose::Recovery)
                    && has_rebooted
                    && !step.outlives_reboot()
                    && !is_back =>
                {
                    Assessment::InEffect(format!(
                        "after the reboot there is no need to {}",
                        step.describe(self.view()).summary
                    ))
                }
                Assessment::Drifted(assessed, _)
                    if step
                        .resources()
                        .iter()
                        .all(|resource| half_done.contains(resource)) =>
                {
                    self.note(format!(
                        "{} may have been left half changed",
                        assessed.describe(self.view()).target
                    ));
                    Assessment::Needed(assessed)
                }
                Assessment::Drifted(whole, how) => match purpose {
                    Purpose::Rollback(journal) => {
                        self.merge(&step, (whole, how), operation, journal)
                    }
                    _ => Assessment::Drifted(whole, how),
                },
                Assessment::Gone(problem) => {
                    self.findings
                        .warnings
                        .push(format!("skipped, since it no longer exists: {problem}"));
                    continue;
                }
                assessment => assessment,
            };
            if let Err(conflict) = self.push_as(step, assessment) {
                self.block_on(conflict);
                is_whole = false;
            }
        }
        is_whole
    }

    /// A file that was written several times, and is as it was at first, needs none of the states
    /// between.
    fn without_files_already_back(&self, steps: Vec<Step>) -> Vec<Step> {
        let mut touching = HashMap::<_, Vec<_>>::new();
        for step in &steps {
            step.resources()
                .into_iter()
                .for_each(|resource| touching.entry(resource).or_default().push(step));
        }
        let is_back = |step: &Step| {
            let resources = step.resources();
            let writes_the_same = |other: &&Step| {
                matches!(other, Step::File(_) | Step::Reload(_)) && other.resources() == resources
            };
            !resources.is_empty()
                && resources
                    .iter()
                    .all(|resource| match &touching[resource][..] {
                        all @ [_, .., last] => {
                            all.iter().all(writes_the_same)
                                && matches!(last.assess(self.view()), Assessment::InEffect(_))
                        }
                        _ => false,
                    })
        };
        steps
            .iter()
            .filter(|step| !is_back(step))
            .cloned()
            .collect()
    }

    /// Notes what a step that was cut off may have left, and gives the resources that may be
    /// half changed.
    fn take_in_doubt(
        &mut self,
        step: &Step,
        operation: &Operation,
        renames: &Renames,
    ) -> HashSet<Resource> {
        if let Some(in_doubt) = step.clone().following(renames).as_iptables()
            && let Some(rule) = in_doubt.rule()
        {
            match rule.entry.id {
                Some(id) => self
                    .lost_ids
                    .extend(matches!(in_doubt.edit, Edit::Insert { .. }).then_some(id)),
                // Putting it back would give it an id that the steps before it don't know.
                None if matches!(in_doubt.edit, Edit::Delete { .. }) => {
                    let is_its_twin = |other: &Step| {
                        other.target() == step.target()
                            && other
                                .as_iptables()
                                .and_then(|other| other.rule())
                                .is_some_and(|other| other.entry.rule == rule.entry.rule)
                    };
                    self.lost_ids.extend(
                        operation
                            .steps_in_effect()
                            .into_iter()
                            .filter(is_its_twin)
                            .filter_map(|twin| twin.following(renames).rule_id()),
                    );
                }
                None => {}
            }
        }
        self.littered
            .extend(step.resources().into_iter().filter_map(Resource::into_file));
        if step.can_be_half_done() {
            step.resources().into_iter().collect()
        } else {
            HashSet::new()
        }
    }

    fn block_on(&mut self, conflict: Problem) {
        let hint = |code: ErrorCode| {
            format!(
                "put that right and try again, or use --force={} to do the rest without that step",
                code.name()
            )
        };
        if conflict.code == ErrorCode::DamagedBackup {
            self.findings.block(
                ErrorCode::DamagedBackup,
                conflict.message,
                hint(ErrorCode::DamagedBackup),
            )
        } else {
            self.block_on_drift(&conflict.message, &hint(ErrorCode::Drift))
        }
    }
}
