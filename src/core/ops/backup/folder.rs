//! Plans putting a whole backed-up folder back.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::inspect::sound_version;
use crate::core::base::problem::Problem;
use crate::core::base::text;
use crate::core::ops::readers;
use crate::core::pipeline::Plan;
use crate::core::step::Step;
use crate::core::step::files::{Change, FilesStep};
use crate::core::step::folder::FolderStep;
use crate::core::store::{Backup, Loan, id};
use crate::core::view::{Attributes, Node, Shape, View};

const MOST_COMPARED: usize = 100_000;

/// The backups of the files in one folder.
pub struct Folder {
    path: PathBuf,
    backups: Vec<Backup>,
    /// Why they may not be the folder as it once was.
    caveat: Option<String>,
}

impl Folder {
    /// By the start of its set's id, or the newest by its path.
    pub fn find(name: &str, view: &View) -> Result<Option<Self>> {
        let (mut all, _) = view.content_store.backups.all()?;
        all.retain(|backup| backup.attributes.is_some());
        let sets = all.iter().filter_map(|backup| backup.set.as_ref());
        let (path, set) = if name.contains('/') {
            let path = view.resolve("read", name.as_ref())?;
            let set = sets.clone().find(|set| path.starts_with(&set.folder));
            (path, set.cloned())
        } else {
            let by_id = BTreeMap::from_iter(sets.map(|set| (set.id.clone(), set)));
            let ids = by_id.keys().cloned().collect();
            let Ok(id) = id::complete(&name.trim().to_ascii_lowercase(), ids, "backup", "") else {
                return Ok(None);
            };
            (by_id[&id].folder.clone(), Some(by_id[&id].clone()))
        };
        all.retain(|backup| set.is_none() || backup.set == set);
        let caveat = match &set {
            None => Some(
                "no backup is known to be of the whole folder, so each file's newest is taken"
                    .into(),
            ),
            Some(set) => (all.len() < set.files).then(|| {
                format!(
                    "of its {} files' backups, only {} are left",
                    set.files,
                    all.len()
                )
            }),
        };
        // The newest of each file, sorted by path.
        let inside = all
            .into_iter()
            .rev()
            .filter(|backup| backup.slot.original.starts_with(&path));
        let by_path =
            BTreeMap::from_iter(inside.map(|backup| (backup.slot.original.clone(), backup)));
        if by_path.is_empty() || by_path.contains_key(&path) {
            let message = format!(
                "{} is not a folder that has backups",
                text::shown_path(&path)
            );
            bail!(
                Problem::invalid(message)
                    .hint("for one file, give its backup's id from: handrail backup list")
            );
        }
        Ok(Some(Self {
            path,
            backups: by_path.into_values().collect(),
            caveat,
        }))
    }

    /// In one step, so that no check judges a mixture of old files and new.
    pub fn restore(&self, to: Option<&Path>, plan: &mut Plan) -> Result<()> {
        let view = plan.view().clone();
        let top = view.resolve("write", to.unwrap_or(&self.path))?;
        let own = Attributes::for_new_file(0);
        let mut changes = BTreeMap::new();
        for backup in &self.backups {
            let within = backup.slot.original.strip_prefix(&self.path)?;
            let path = view.resolve_again("write", &top.join(within))?;
            let version = sound_version(backup, None, view.content_store)?;
            let state = version.file_state;
            let loan = Loan::Packed(version.copy.into(), 0);
            view.content_store
                .lend(state.content.clone(), state.size, loan);
            if state.attributes.uid != own.uid {
                plan.require_root("restoring another user's file");
            }
            let depth = to.map_or(usize::MAX, |_| within.iter().count());
            let parents = &backup.parents[..backup.parents.len().min(depth)];
            for step in FolderStep::above(&path, parents, plan.view()) {
                plan.push(step)?;
            }
            let shape = Shape::File {
                content: state.content,
                size: state.size,
            };
            let to = Some(Node::new(shape, state.attributes));
            changes.insert(path.clone(), Change::in_view(path, to, &view)?);
        }
        let found = view.descendants(&top, MOST_COMPARED)?.unwrap_or_default();
        let newer = found
            .inside
            .iter()
            .filter(|path| !changes.contains_key(*path) && !view.has_folder(path));
        let newer = Vec::from_iter(newer.map(|path| text::shown_path(path)));
        if !newer.is_empty() {
            let names = text::few(newer.into_iter(), 4);
            plan.findings
                .warnings
                .push(format!("what the backup doesn't have stays: {names}"));
        }
        plan.findings.warnings.extend(self.caveat.clone());
        plan.push(Step::Files(FilesStep::new(
            changes.into_values().collect(),
            Vec::new(),
        )))?;
        readers::note_reloads(plan)
    }
}
