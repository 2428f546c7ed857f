//! `handrail edit`

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueHint};

use crate::cli::input;
use crate::cli::request::Request;
use crate::cli::ui::Output;
use crate::cli::ui::editor::Draft;
use crate::core::api::{self, ChangeResult, Context, Response};
use crate::core::base::problem::Exit;
use crate::core::base::{shell, text};
use crate::core::host::system::user::User;
use crate::core::journal::Status;
use crate::core::ops::edit;
use crate::core::view::{Input, LARGEST_IN_MEMORY};

/// Edit any file: test it, write it, and reload what reads it
#[derive(Args)]
#[command(
    after_help = "The editor is $VISUAL or $EDITOR, and runs as whoever ran sudo.\n\nExamples:\n  \
        sudo handrail edit /etc/nginx/nginx.conf\n  sudo handrail edit /etc/sudoers.d/ops --from ops.new"
)]
pub struct Edit {
    /// The file, which need not exist yet
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
    /// Take the new text from this file; - is standard input
    #[arg(long, value_name = "NEW", value_hint = ValueHint::FilePath)]
    from: Option<PathBuf>,
}

impl Edit {
    pub fn request(self) -> Result<Request> {
        let editing = Editing {
            path: std::path::absolute(&self.file)?,
            is_pam_edit: false,
        };
        Ok(editing.request(self.from))
    }
}

/// One file that is to get new text.
pub struct Editing {
    pub path: PathBuf,
    pub is_pam_edit: bool,
}

impl Editing {
    pub fn request(self, from: Option<PathBuf>) -> Request {
        match from {
            Some(new) => Request::change(self.planner(None, input::read(new, LARGEST_IN_MEMORY))),
            None => Request::custom(move |context, out| self.with_editor(context, out)),
        }
    }

    fn planner(&self, base: Option<String>, new: Input) -> edit::Edit {
        edit::Edit {
            path: self.path.clone(),
            base,
            new,
            is_pam_edit: self.is_pam_edit,
        }
    }

    fn with_editor(&self, context: &Context, out: &Output) -> Result<Exit> {
        let base = api::edit::text_to_edit(context, &self.path)?;
        let user = User::behind_sudo().filter(|_| !self.is_pam_edit);
        let owner = user.map(|user| user.account()).transpose()?;
        let mut draft = Draft::new(&self.path, &base, owner)?;
        let ending = self.until_taken(&base, &mut draft, context, out);
        let is_in_place = ending.as_ref().is_ok_and(|ending| {
            matches!(
                ending.change.status,
                Status::Applied | Status::Pending | Status::Unchanged
            )
        });
        if is_in_place || draft.read(LARGEST_IN_MEMORY) == Ok(text::encode(&base)) {
            draft.discard();
        } else {
            let name = if self.is_pam_edit { "pam edit" } else { "edit" };
            let words = shell::join([
                &text::of_path(&self.path),
                "--from",
                &text::of_path(&draft.path),
            ]);
            out.note(&format!(
                "your text is kept; to use it: sudo handrail {name} {words}"
            ));
        }
        let ending = ending?;
        out.json_if_asked(&ending);
        Ok(ending.exit())
    }

    /// Opens the editor again for as long as the text is refused, and the user wants to go on.
    fn until_taken(
        &self,
        base: &str,
        draft: &mut Draft,
        context: &Context,
        out: &Output,
    ) -> Result<ChangeResult> {
        // The caller's choice is only for an editor that runs with the caller's rights.
        let editor = api::edit::chosen_editor(!self.is_pam_edit && User::behind_sudo().is_some());
        loop {
            draft.edit(editor.as_deref())?;
            let new = Input::holding(draft.path.clone(), draft.read(LARGEST_IN_MEMORY)?);
            let ending = api::change(context, &self.planner(Some(base.into()), new))?;
            out.show_part(&ending);
            let is_refused = matches!(ending.change.status, Status::Blocked | Status::Failed);
            let question = format!(
                "Your text is in {}. Edit it again?",
                text::shown_path(&draft.path)
            );
            if !is_refused || context.caller().confirm(&question).is_err() {
                return Ok(ending);
            }
        }
    }
}
