//! `import`: takes in another tool's history and backups.

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::change::task;
use super::{Context, TaskResult};
use crate::core::host::system::lineage::Lineage;
use crate::core::host::system::user::User;
use crate::core::ops::import::{BACKUPS_VARIABLE, CHANGELOG_VARIABLE, Import};
use crate::core::settings;

/// How much was new.
#[derive(Serialize)]
pub struct Imported {
    pub imported_operations: usize,
    pub imported_backups: usize,
    /// The same, in words.
    #[serde(skip)]
    pub amount: String,
}

/// Reads defense-mcp-server's changelog and backups, by default from where it keeps them.
pub fn defense_mcp(
    context: &Context,
    changelog: Option<PathBuf>,
    backups: Option<PathBuf>,
) -> Result<TaskResult<Imported>> {
    let import = Import::locate(changelog, backups, &User::invoking())?;
    task(context, import, |import, _| Imported {
        imported_operations: import.operations.len(),
        imported_backups: import.backups.len(),
        amount: import.amount(),
    })
}

/// Tells someone who has set defense-mcp-server's places that nothing is kept there.
pub fn note_its_variables(context: &Context) {
    let lineage = Lineage::of_this_process();
    for name in [BACKUPS_VARIABLE, CHANGELOG_VARIABLE] {
        if settings::variable(&[name], Some(&lineage)).is_some() {
            context.caller.note(&format!(
                "{name} is only read by `handrail import defense-mcp`; \
                 handrail keeps its own history and backups in its state folder"
            ));
        }
    }
}
