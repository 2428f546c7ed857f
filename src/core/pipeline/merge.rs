//! Undoes an older change to a file or to the firewall, and keeps the later ones.

use std::collections::HashSet;

use super::Plan;
use crate::core::base::problem::{ErrorCode, Exit, Problem};
use crate::core::base::text;
use crate::core::journal::{Journal, Operation};
use crate::core::model::merge::{Merged, Versions};
use crate::core::model::netfilter::snapshot::{Snapshot, TableKey, TableState};
use crate::core::model::netfilter::statement::{self, Statement};
use crate::core::step::ruleset::RulesetStep;
use crate::core::step::{Assessment, Step};
use crate::core::store::ContentStore;
use crate::core::view::{Resource, View};

impl Plan<'_> {
    /// For an `undo` that finds other changes in its way. `whole` is the step that would overwrite those,
    /// and `how` describes them.
    pub(super) fn merge(
        &mut self,
        undo: &Step,
        (whole, how): (Step, String),
        of: &Operation,
        journal: &Journal,
    ) -> Assessment {
        let view = self.view().clone();
        of.recall(view.content_store);
        // What it expected can be shown now.
        let how = match undo.assess(&view) {
            Assessment::Drifted(_, shown) => shown,
            _ => how,
        };
        let resources = HashSet::from_iter(undo.resources());
        let merged = merged(undo, &view);
        if let Some(Merged {
            result,
            is_clean: true,
        }) = &merged
        {
            let target = undo.describe(&view).target;
            if !self.merges_others && !self.has_later_change_to(&resources, of, journal) {
                self.note(format!(
                    "to undo this and keep what has since been changed in {target}, add --merge"
                ));
                return Assessment::Drifted(whole, how);
            }
            self.note(format!("what has since been changed in {target} stays"));
            return result.assess(&view);
        }
        let mut later = journal.changes_after(&of.id).unwrap_or_default();
        later.retain(|other| {
            !self.undoes.contains(&other.id) && other.resources().any(|it| resources.contains(&it))
        });
        let Some(other) = in_the_way(undo, &later, &view) else {
            let ids = Vec::from_iter(later.iter().map(|other| other.short_id().to_owned()));
            let loss = || {
                format!(
                    "forcing this would also undo what operation {} did there",
                    text::few(ids.into_iter(), 4)
                )
            };
            self.findings
                .warnings
                .extend((!later.is_empty()).then(loss));
            return Assessment::Drifted(whole, how);
        };
        let id = other.short_id();
        let target = whole.describe(&view).target;
        let message = format!(
            "operation {id} ({}) has since changed the same part of {target}",
            text::printable(other.asked())
        );
        let blocker = Problem::new(Exit::Blocked, ErrorCode::Drift, message);
        self.findings.blockers.push(Problem {
            diff: how.split_once('\n').map(|(_, diff)| diff.into()),
            ..blocker.hint(format!(
                "undo that one first: handrail rollback operation {id}"
            ))
        });
        merged.map_or(Assessment::Needed(whole), |merged| {
            merged.result.assess(&view)
        })
    }

    /// One that this plan leaves in place. A rollback counts too, since it may have been merged.
    fn has_later_change_to(
        &self,
        resources: &HashSet<Resource>,
        since: &Operation,
        journal: &Journal,
    ) -> bool {
        let ids = journal.that_left_changes().unwrap_or_default();
        let later = ids
            .iter()
            .take_while(|id| **id != since.id)
            .filter(|id| !self.undoes.contains(id));
        let mut later = later.filter_map(|id| journal.operation(id).ok());
        later.any(|it| it.resources().any(|it| resources.contains(&it)))
    }
}

impl Operation {
    /// Has at hand what it found in files, and what it wrote.
    fn recall(&self, content_store: &ContentStore) {
        let steps = self.steps_in_effect();
        steps
            .iter()
            .flat_map(Step::flattened)
            .for_each(|step| step.recall(content_store));
    }
}

/// The one of the `later` operations, which are newest first, whose undo would clear the way.
fn in_the_way<'o>(undo: &Step, later: &'o [Operation], view: &View) -> Option<&'o Operation> {
    let mut view = view.clone();
    for operation in later {
        operation.recall(view.content_store);
        for step in operation.inverse() {
            // If it can't be undone either, the hand that is in its way may be in ours.
            if let Some(step) = cleanly(&step, &view) {
                step.predict(&mut view);
            }
        }
        if cleanly(undo, &view).is_some() {
            return Some(operation);
        }
    }
    None
}

/// The step as it can be done in `view` with nothing lost.
fn cleanly(step: &Step, view: &View) -> Option<Step> {
    match step.assess(view) {
        Assessment::Needed(step) => Some(step),
        Assessment::InEffect(_) => Some(step.clone()),
        Assessment::Drifted(..) => merged(step, view)
            .filter(|it| it.is_clean)
            .map(|it| it.result),
        _ => None,
    }
}

/// The same change, made to the host as `view` has it. `None` for what has no parts to merge.
fn merged(step: &Step, view: &View) -> Option<Merged<Step>> {
    match step {
        Step::File(file) => file.merged(view),
        Step::Files(files) => files.merged(view),
        Step::Ruleset(tables) => merged_tables(tables, view),
        Step::Reload(reload) => {
            let mut is_clean = true;
            let mut files = reload.files.clone();
            for file in files
                .iter_mut()
                .filter(|it| matches!(it.assess(view), Assessment::Drifted(..)))
            {
                let merged = merged(file, view)?;
                is_clean &= merged.is_clean;
                *file = merged.result;
            }
            Some(Merged {
                result: reload.with(files),
                is_clean,
            })
        }
        Step::Elsewhere(outer) => {
            let there = view.elsewhere(&outer.target).ok()?;
            let inner = there.within(|| merged(&outer.step, &there)).ok()??;
            Some(Merged {
                result: inner.result.at(&outer.target),
                ..inner
            })
        }
        _ => None,
    }
}

fn merged_tables(step: &RulesetStep, view: &View) -> Option<Merged<Step>> {
    let [from, mut to] = step.states(view.content_store).ok()?;
    let now = view.snapshot().ok()?;
    let mut is_clean = true;
    for (key, wanted) in &mut to.0 {
        let states = Versions {
            base: from.get(key),
            wanted: &*wanted,
            now: now.get(key),
        };
        if states.now.is_like(states.base) || states.now.is_like(states.wanted) {
            continue;
        }
        let all = [states.base, states.wanted, states.now];
        let has_iptables = all
            .iter()
            .any(|state| matches!(state, TableState::Iptables(_)));
        let merged = states.merge_rules(key)?;
        is_clean &= merged.is_clean;
        *wanted = match key.as_iptables() {
            Some((_, table)) if !all.iter().any(|it| it.is_native()) => {
                statement::as_iptables(&merged.result, table)?
            }
            _ if has_iptables => return None,
            _ => as_nft_lists(&merged.result, key, &now, view)?,
        };
    }
    Some(Merged {
        result: RulesetStep::of_tables(&now, &to, view),
        is_clean,
    })
}

fn as_nft_lists(
    statements: &[Statement],
    key: &TableKey,
    now: &Snapshot,
    view: &View,
) -> Option<TableState> {
    let loaded = view
        .rehearse_nft_script(&statement::nft_script(statements, key))
        .ok()?;
    let mut state = loaded.tables.0.get(key).unwrap_or(now.get(key)).clone();
    state.keep_passing_sets_of(now.get(key));
    Some(state)
}
