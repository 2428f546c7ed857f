//! `handrail keep`

use clap::Args;

use crate::cli::completion;
use crate::cli::request::Request;
use crate::cli::ui::Render;
use crate::core::api::pending::{self, Kept};

/// Keep a change that was made with --revert-after
#[derive(Args)]
#[command(
    after_help = "Best run from a new connection. It refuses if a trial shows that one would fail.\n\n\
        Example:\n  sudo handrail keep"
)]
pub struct Keep {
    /// The operation's id, or the start of it [default: the one that is pending]
    #[arg(add = completion::pending_operations())]
    id: Option<String>,
}

impl Keep {
    pub fn request(self) -> Request {
        Request::call(move |context| pending::keep(context, self.id.as_deref()))
    }
}

impl Render for Kept {
    fn text(&self) -> String {
        let id = self.change.short_id();
        if self.is_dry_run {
            format!("[DRY-RUN] Would keep operation {id}. It is still pending.")
        } else if self.changed_since.is_empty() {
            format!("Kept operation {id}: {}", self.change.gist())
        } else {
            format!(
                "The timer of operation {id} is stopped, but something else has changed or \
                 removed what these steps did:\n  {}",
                self.changed_since.join("\n  ")
            )
        }
    }
}
