//! Records checkpoints, goes back to them, and deletes them.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Result, bail};
use chrono::Utc;

use super::contents;
use crate::core::base::name::Name;
use crate::core::base::problem::Problem;
use crate::core::base::text;
use crate::core::journal::Journal;
use crate::core::pipeline::{Plan, Planner, Reach, Task, TaskSummary};
use crate::core::snapshot::{Scope, Snapshot};
use crate::core::store::{Checkpoint, ContentStore, StateFolder};

/// A request to record a checkpoint. As a planner it has a timer, and as a task it has none.
pub struct Create {
    pub name: Name,
    pub scope: Scope,
    pub user: String,
    /// What the task has taken, with the store that has its contents at hand.
    pub taken: Option<(Snapshot, Checkpoint, ContentStore)>,
}

impl Create {
    const NAME: &str = "checkpoint create";

    fn require_free_name(&self, content_store: &ContentStore) -> Result<()> {
        let name = &self.name;
        if content_store.checkpoints().has(name.as_str()) {
            bail!(
                Problem::invalid(format!("there already is a checkpoint {name}")).hint(format!(
                    "choose another name, or first: handrail checkpoint delete {name}"
                ))
            );
        }
        Ok(())
    }
}

impl Planner for Create {
    fn name(&self) -> &'static str {
        Self::NAME
    }

    fn reach(&self) -> Reach {
        Reach::ItsOwnTargets
    }

    fn plan(&self, plan: &mut Plan, _: &Journal) -> Result<()> {
        self.require_free_name(plan.view().content_store)?;
        plan.only_adds = true;
        Ok(plan.push_checkpoint(self.name.as_str(), &self.scope, None)?)
    }
}

impl Task for Create {
    fn name(&self) -> &'static str {
        Self::NAME
    }

    fn look(&mut self, _: &Journal, state: &StateFolder) -> Result<TaskSummary> {
        let content_store = state.content_store();
        self.require_free_name(&content_store)?;
        let snapshot = Snapshot::take(&self.scope, &content_store)?;
        let checkpoint = snapshot.as_checkpoint(self.name.as_str(), &self.user, &content_store)?;
        let summary = TaskSummary {
            has_work: true,
            summary: format!(
                "record the checkpoint {} of {}",
                self.name,
                text::few(checkpoint.targets.iter().cloned(), 4)
            ),
            warnings: snapshot.warnings.clone(),
        };
        self.taken = Some((snapshot, checkpoint, content_store));
        Ok(summary)
    }

    fn work(&mut self, _: &mut Journal, _: &StateFolder) -> Result<()> {
        for (snapshot, checkpoint, content_store) in self.taken.iter() {
            snapshot.save(checkpoint, content_store)?;
            content_store.checkpoints().add(checkpoint)?;
        }
        Ok(())
    }

    fn has_own_targets(&self) -> bool {
        true
    }
}

/// A request to make the host, or a lab, as the checkpoint of this name has it.
pub struct Restore(pub Name);

impl Planner for Restore {
    fn name(&self) -> &'static str {
        "checkpoint restore"
    }

    fn reach(&self) -> Reach {
        Reach::AsRecorded
    }

    fn plan(&self, plan: &mut Plan, _: &Journal) -> Result<()> {
        plan.view().require_root("a checkpoint")?;
        let checkpoint = plan
            .view()
            .content_store
            .checkpoints()
            .find(self.0.as_str())?;
        plan.is_beyond_models = true;
        if plan.go_back_to(&checkpoint)? && !plan.has_steps() {
            plan.note(format!("all is as the checkpoint {} has it", self.0));
        }
        Ok(())
    }
}

/// The task that deletes a checkpoint, and the stored contents that only it needs.
pub struct Delete {
    pub name: Name,
    pub contents: Vec<PathBuf>,
}

impl Task for Delete {
    fn name(&self) -> &'static str {
        "checkpoint delete"
    }

    fn look(&mut self, journal: &Journal, state: &StateFolder) -> Result<TaskSummary> {
        let content_store = state.content_store();
        let name = self.name.as_str();
        content_store.checkpoints().require(name)?;
        let own = content_store.checkpoints().find(name).into_iter();
        let own = own.flat_map(|it| it.packs.into_iter().chain([it.snapshot]));
        let own = HashSet::<_>::from_iter(own.map(|content| content_store.path(&content)));
        let mut warnings = Vec::new();
        let going = HashSet::from([name.to_owned()]);
        self.contents = contents::unneeded(journal, state, Utc::now(), &going, &mut warnings)?;
        self.contents.retain(|path| own.contains(path));
        Ok(TaskSummary {
            has_work: true,
            summary: format!("delete the checkpoint {name}, for good"),
            warnings,
        })
    }

    fn work(&mut self, _: &mut Journal, state: &StateFolder) -> Result<()> {
        state
            .content_store()
            .checkpoints()
            .remove(self.name.as_str())?;
        contents::remove(&self.contents)
    }

    fn asks(&self) -> bool {
        true
    }

    fn frees_space(&self) -> bool {
        true
    }
}
