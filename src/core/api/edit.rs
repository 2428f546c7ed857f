//! `edit` and `pam edit`: what the editor starts from. To put its text in place is a change.

use std::path::Path;

use anyhow::Result;

use super::Context;
use crate::core::host::system::lineage::Lineage;
use crate::core::host::system::user;
use crate::core::ops::edit::Edit;
use crate::core::settings::{self, Config};

/// The text of a file. Whatever would refuse the change outright shows here, before the work of
/// editing.
pub fn text_to_edit(context: &Context, path: &Path) -> Result<String> {
    if !context.dry_run(&Lineage::of_this_process())?.is_on {
        user::require_root("editing a file")?;
    }
    Config::readers()?;
    context.look_here("edit", |view| {
        Ok(Edit::present(path, view)?.unwrap_or_default())
    })
}

/// `$VISUAL` or `$EDITOR`. With `looks_through_sudo`, those of sudo's caller count too.
pub fn chosen_editor(looks_through_sudo: bool) -> Option<String> {
    let lineage = looks_through_sudo.then(Lineage::of_this_process);
    settings::variable(&["VISUAL", "EDITOR"], lineage.as_ref())
}
