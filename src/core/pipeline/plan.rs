//! A plan: steps, each assessed against the host as the ones before it would leave it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::core::base::findings::Findings;
use crate::core::base::problem::{ErrorCode, Exit, Problem};
use crate::core::base::text;
use crate::core::base::tree::{self, Tree};
use crate::core::checks::Stage;
use crate::core::host::Host;
use crate::core::journal::Operation;
use crate::core::model::netfilter::iptables::RuleId;
use crate::core::snapshot::{Extent, Snapshot};
use crate::core::step::file::FileStep;
use crate::core::step::folder::FolderStep;
use crate::core::step::reload::ReloadStep;
use crate::core::step::reloader::Reloader;
use crate::core::step::{Assessment, Step};
use crate::core::store::Checkpoint;
use crate::core::twin::Streams;
use crate::core::view::{Resource, View};

/// What a planner fills in: steps, notes and findings of its own.
pub struct Plan<'h> {
    pub(super) before: View<'h>,
    pub(super) stages: Vec<Stage<'h>>,
    /// The index of each step that starts a group. A group that fails takes no other with it.
    pub(super) groups: Vec<usize>,
    pub(super) notes: Vec<String>,
    /// What the planner itself has to warn of, block, or leave unchecked.
    pub findings: Findings,
    /// What the plan depends on without changing it.
    pub relies_on: Vec<Resource>,
    /// Whether it only adds a file, and so needs no asking.
    pub only_adds: bool,
    /// Whether it goes ahead of pending and interrupted changes to the same resources.
    pub ignores_unsettled_changes: bool,
    /// The commands that it has rehearsed on a twin, as they may be shown.
    pub guarded: Vec<String>,
    /// Whether its steps could be anything, so that only a trial login can vouch for them.
    pub is_beyond_models: bool,
    /// What its steps come to, in an admin's terms. Each line goes on from "Would".
    pub meaning: Vec<String>,
    /// The commands of a plan file, by their lines.
    pub lines: BTreeMap<usize, String>,
    /// What a command that it runs gets of the user's surroundings.
    pub streams: Streams,
    /// Whether it is one line of a plan file.
    pub is_a_line: bool,
    /// The name of whoever runs handrail.
    pub(super) user: String,
    /// The preview that it has to come out as.
    pub(super) approved: Option<Rc<Operation>>,
    /// Whether another process would plan the same steps.
    pub(super) is_repeatable: bool,
    /// How much of a checkpoint it brings back.
    pub(super) extent: Extent,
    /// What is to be stored before its first step.
    pub(super) snapshot: Option<(Snapshot, Checkpoint)>,
    /// How it ends, if no blocker comes first.
    pub(super) failure: Option<Problem>,
    /// What keeps handrail from seeing the host. A dry run goes on in spite of it.
    pub(super) obstacle: Option<Problem>,
    /// Whether a rollback merges with changes that are not handrail's, rather than stop at them.
    pub merges_others: bool,
    /// Whether it undoes what was done by hand, which nobody may have another copy of.
    pub(super) undoes_handiwork: bool,
    pub(super) undoes: Vec<String>,
    pub(super) unfinished: Vec<String>,
    pub(super) finishes: Vec<String>,
    /// The files that an interrupted operation may have left drafts beside.
    pub(super) littered: Vec<PathBuf>,
    /// The rules that an interrupted operation may have put back, under ids that it never recorded.
    pub(super) lost_ids: Vec<RuleId>,
}

impl<'h> Plan<'h> {
    pub(super) fn on(before: View<'h>) -> Self {
        Self {
            before,
            stages: Vec::new(),
            groups: Vec::new(),
            notes: Vec::new(),
            ignores_unsettled_changes: false,
            findings: Findings::default(),
            relies_on: Vec::new(),
            only_adds: false,
            guarded: Vec::new(),
            is_beyond_models: false,
            user: String::new(),
            approved: None,
            is_repeatable: true,
            extent: Extent::Whole,
            snapshot: None,
            meaning: Vec::new(),
            lines: BTreeMap::new(),
            streams: Streams::Kept,
            is_a_line: false,
            failure: None,
            obstacle: None,
            merges_others: false,
            undoes_handiwork: false,
            undoes: Vec::new(),
            unfinished: Vec::new(),
            finishes: Vec::new(),
            littered: Vec::new(),
            lost_ids: Vec::new(),
        }
    }

    /// The host before any of the steps.
    pub fn start(&self) -> &View<'h> {
        &self.before
    }

    /// The host as it would be after the steps so far.
    pub fn view(&self) -> &View<'h> {
        self.stages
            .last()
            .map_or(&self.before, |stage| &stage.after)
    }

    pub fn has_steps(&self) -> bool {
        !self.stages.is_empty()
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.stages.iter().map(|stage| &stage.step)
    }

    pub fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    /// Has `work` plan a part whose notes are of no use to whoever asked for the whole.
    pub fn quietly<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let count = self.notes.len();
        let result = work(self);
        self.notes.truncate(count);
        result
    }

    /// Whether something has kept it from seeing the host, so that its view shows none of its steps.
    pub fn is_hindered(&self) -> bool {
        self.obstacle.is_some()
    }

    /// Puts `text` in a file, making the folders that it lacks. One that exists keeps its
    /// attributes.
    pub fn write(&mut self, path: &Path, text: &str) -> Result<(), Problem> {
        let path = &tree::own_copy(path);
        self.make_folders_for(path)?;
        self.push(Step::File(FileStep::writing(
            path,
            &text::encode(text),
            0o644,
            self.view(),
        )?))
        .map(drop)
    }

    /// Writes a file anew if `change` makes something else of it, or of the vendor's that stands for it.
    pub fn rewrite(
        &mut self,
        path: &Path,
        change: impl FnOnce(&str) -> String,
    ) -> Result<(), Problem> {
        let old = self.view().settings(path)?;
        let new = change(&old);
        if new == old {
            Ok(())
        } else {
            self.write(path, &new)
        }
    }

    /// Writes files, then has `reloader` read them. Says whether there was anything to do.
    pub fn write_for(
        &mut self,
        reloader: Reloader,
        mode_if_new: u32,
        files: &[(PathBuf, String)],
    ) -> Result<bool, Problem> {
        files
            .iter()
            .try_for_each(|(path, _)| self.make_folders_for(path))?;
        let files = files.iter().map(|(path, new)| {
            FileStep::writing(path, &text::encode(new), mode_if_new, self.view()).map(Step::File)
        });
        let files = files.collect::<Result<_, _>>()?;
        Ok(self
            .push(Step::Reload(ReloadStep { files, reloader }))?
            .is_some())
    }

    pub fn make_folders_for(&mut self, path: &Path) -> Result<(), Problem> {
        let resolved = self.view().resolve("write", path)?;
        FolderStep::above(&resolved, &[], self.view())
            .into_iter()
            .try_for_each(|step| self.push(step).map(drop))
    }

    /// Adds `step` unless it is already so, and returns it as assessed. Fails if it can't be done.
    pub fn push(&mut self, step: Step) -> Result<Option<&Step>, Problem> {
        let assessment = step.assess(self.view());
        self.push_as(step, assessment)
    }

    pub(super) fn push_as(
        &mut self,
        step: Step,
        assessment: Assessment,
    ) -> Result<Option<&Step>, Problem> {
        match assessment {
            Assessment::Conflict(problem) | Assessment::Gone(problem) => return Err(problem),
            Assessment::InEffect(note) => {
                self.note(note);
                return Ok(None);
            }
            Assessment::Needed(assessed) => self.push_assessed(assessed),
            Assessment::Drifted(assessed, how) => {
                self.block_on_drift(
                    &how,
                    if assessed.backups().is_empty() {
                        "to go on over that, use --force=drift"
                    } else {
                        "to go on over that, use --force=drift; what is there now is backed up \
                         first"
                    },
                );
                self.push_assessed(assessed);
            }
            Assessment::Unseen(problem) => self.push_unseen(step, problem),
        }
        Ok(self.steps().last())
    }

    /// Adds a step that can be shown, but not checked or run, because of `obstacle`.
    pub fn push_unseen(&mut self, step: Step, obstacle: Problem) {
        self.obstacle.get_or_insert(obstacle);
        self.add_stage(step, self.view().clone());
    }

    pub(super) fn push_assessed(&mut self, step: Step) {
        let mut after = self.view().clone();
        step.predict(&mut after);
        self.add_stage(step, after);
    }

    pub(super) fn add_stage(&mut self, step: Step, after: View<'h>) {
        self.stages.push(Stage {
            step,
            after,
            line: None,
            is_known_safe: false,
        });
    }

    /// Adds a step on a service whose effect the planner has itself made sure of.
    pub fn push_known_safe(&mut self, step: Step) -> Result<(), Problem> {
        let before = self.stages.len();
        self.push(step)?;
        for stage in &mut self.stages[before..] {
            stage.is_known_safe = true;
        }
        Ok(())
    }

    /// Returns the index that the group's first step will have.
    pub fn start_group(&mut self) -> usize {
        self.groups.push(self.stages.len());
        self.stages.len()
    }

    pub fn step_count(&self) -> usize {
        self.stages.len()
    }

    /// Has `work` plan for `host`, as if that were the local one. Files stay local.
    pub fn at<T>(
        &mut self,
        host: &Host,
        work: impl FnOnce(&mut Self) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        let Some(target) = host.target() else {
            return work(self);
        };
        let mut inner = Self::on(View::clone(&*self.view().elsewhere(target)?));
        let result = host.within(|| work(&mut inner))??;

        self.groups
            .extend(inner.groups.iter().map(|start| start + self.stages.len()));
        for Stage { step, .. } in inner.stages {
            let step = if matches!(step, Step::File(_)) {
                step
            } else {
                step.at(target)
            };
            match inner.obstacle.clone() {
                Some(obstacle) => self.push_unseen(step, obstacle),
                None => self.push_assessed(step),
            }
        }
        self.notes.extend(inner.notes);
        self.findings.add(inner.findings.on(&target.name));
        (self.only_adds, self.ignores_unsettled_changes) =
            (inner.only_adds, inner.ignores_unsettled_changes);
        Ok(result)
    }

    /// Has `work` plan one line of a file, as if the steps so far had been done.
    pub fn line(
        &mut self,
        number: usize,
        work: impl FnOnce(&mut Self) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        // No command runs after one that has failed.
        if self.failure.is_some() {
            return Ok(());
        }
        let mut inner = Self {
            streams: self.streams,
            is_a_line: true,
            approved: self.approved.clone(),
            ..Self::on(self.view().clone())
        };
        let line = line_name(number);
        work(&mut inner).map_err(|error| Problem::from(&error).within(&line))?;
        // Why a line has nothing to do is worth only one note.
        let notes = if inner.has_steps() {
            inner.notes
        } else {
            vec!["nothing to do".into()]
        };
        self.notes
            .extend(notes.iter().map(|note| format!("{line}: {note}")));
        self.findings
            .add(inner.findings.prefixed(&format!("{line}: ")));
        self.require(
            inner
                .obstacle
                .map_or(Ok(()), |obstacle| Err(obstacle.within(&line))),
        );
        self.relies_on.extend(inner.relies_on);
        self.guarded.extend(inner.guarded);
        self.is_beyond_models |= inner.is_beyond_models;
        self.is_repeatable &= inner.is_repeatable;
        self.meaning.extend(inner.meaning);
        self.failure = inner.failure.map(|failure| failure.within(&line));
        self.stages
            .extend(inner.stages.into_iter().map(|stage| Stage {
                line: Some(number),
                ..stage
            }));
        Ok(())
    }

    /// Ends it with nothing applied, in a dry run too.
    pub fn fail(&mut self, failure: Problem) {
        self.failure = Some(failure);
    }

    /// Lets a dry run go on without what a live change would need.
    pub fn require(&mut self, condition: Result<(), Problem>) {
        self.obstacle = self.obstacle.take().or(condition.err());
    }

    /// `doing` is what needs root, as in "changing a service". A dry run goes on without.
    pub fn require_root(&mut self, doing: &str) {
        self.require(self.view().require_root(doing));
    }

    pub fn block_on_drift(&mut self, how: &str, hint: &str) {
        let (what, diff) = how
            .split_once('\n')
            .map_or((how, None), |(what, diff)| (what, Some(diff.into())));
        let blocker = Problem::new(
            Exit::Blocked,
            ErrorCode::Drift,
            format!("something else has changed the host: {what}"),
        );
        self.findings.blockers.push(Problem {
            diff,
            ..blocker.hint(hint)
        });
    }
}

pub fn line_name(number: usize) -> String {
    format!("line {number}")
}
