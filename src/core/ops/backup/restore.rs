//! Plans putting a backup back.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::folder::Folder;
use super::inspect::sound_version;
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::base::text;
use crate::core::journal::Journal;
use crate::core::ops::readers;
use crate::core::pipeline::{Plan, Planner};
use crate::core::step::Step;
use crate::core::step::file::FileStep;
use crate::core::step::folder::FolderStep;
use crate::core::view::Attributes;

/// A request to write a backup to where it came from, or to another path.
pub struct Restore {
    /// The id of a backup or of a folder's backups, the start of one, or a folder's path.
    pub id: String,
    pub to: Option<PathBuf>,
}

impl Restore {
    pub const NAME: &str = "backup restore";
}

impl Planner for Restore {
    fn name(&self) -> &'static str {
        Self::NAME
    }

    fn plan(&self, plan: &mut Plan, _: &Journal) -> Result<()> {
        let view = plan.view().clone();
        let backup = match view.content_store.backups.find(&self.id) {
            Err(error) if Problem::from(&error).code == ErrorCode::NotFound => {
                let folder = Folder::find(&self.id, &view)?.ok_or(error)?;
                return folder.restore(self.to.as_deref(), plan);
            }
            found => found?,
        };
        let original = &backup.slot.original;
        let is_folder = |path| {
            view.resolve("write", path)
                .is_ok_and(|path| view.has_folder(&path))
        };
        let (path, parents) = match &self.to {
            Some(to) if to.as_os_str().as_encoded_bytes().ends_with(b"/") || is_folder(to) => {
                bail!(
                    Problem::invalid(format!("{} is a folder", to.display()))
                        .hint("give --to the file's whole path")
                )
            }
            Some(to) => (view.resolve("write", to)?, &[][..]),
            None if backup.attributes.is_some() => {
                (view.resolve_again("write", original)?, &backup.parents[..])
            }
            None => {
                let message = format!(
                    "backup {} was imported, so its claim to be of {} is not trusted",
                    backup.slot.short_id(),
                    text::quoted(&text::of_path(original))
                );
                bail!(Problem::invalid(message).hint("say where to restore it, with --to PATH"))
            }
        };
        let present = view.file(&path)?;
        let mut version = sound_version(&backup, Option::as_ref(&present), view.content_store)?;
        if self.to.is_none() && path != *original {
            plan.findings.warnings.push(format!(
                "{} has become a link since the backup, so this writes {}",
                original.display(),
                path.display()
            ));
        }
        // Only root can give a file away, or give one back after an undo.
        let own = Attributes::for_new_file(0);
        let wanted = &mut version.file_state.attributes;
        let suits =
            |mode: &u32| Option::as_ref(&present).is_none_or(|it| it.attributes.mode == *mode);
        if let Some(mode) =
            readers::mode_for(&path)?.filter(|mode| self.to.is_some() && suits(mode))
        {
            *wanted = Attributes::for_new_file(mode);
        }
        if !plan.view().is_root() && self.to.is_some() {
            (wanted.uid, wanted.gid) = (own.uid, own.gid);
        }
        if wanted.uid != own.uid
            || Option::as_ref(&present)
                .is_some_and(|file_state| file_state.attributes.uid != own.uid)
        {
            plan.require_root("restoring another user's file");
        }

        for step in FolderStep::above(&path, parents, &view) {
            plan.push(step)?;
        }
        plan.push(Step::File(FileStep::placing(&path, version, &view)?))?;
        readers::note_reloads(plan)
    }
}
