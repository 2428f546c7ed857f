//! `handrail pam edit`

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueHint};

use crate::cli::commands::edit::Editing;
use crate::cli::request::Request;
use crate::core::ops::pam;

/// Edit a copy of a PAM file, and put it in place only if it passes the checks
#[derive(Args)]
#[command(after_help = "The editor is $VISUAL or $EDITOR.\n\nExamples:\n  \
        sudo handrail pam edit common-auth\n  sudo handrail pam edit sshd --from sshd.new")]
pub struct Edit {
    /// A service, or a file in /etc/pam.d or /etc/security
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
    /// Take the new text from this file
    #[arg(long, value_name = "NEW", value_hint = ValueHint::FilePath)]
    from: Option<PathBuf>,
}

impl Edit {
    pub fn request(self) -> Result<Request> {
        let editing = Editing {
            path: pam::locate(&self.file)?,
            is_pam_edit: true,
        };
        Ok(editing.request(self.from))
    }
}
