//! `handrail keep`

use anyhow::Result;
use clap::Args;

use super::global::Global;
use super::json;
use super::output::Output;
use crate::core::pipeline::pending;
use crate::core::problem::{Exit, Problem};

/// Keep a change that was made with --revert-after
#[derive(Args)]
#[command(
    after_help = "Run it from a new connection, which proves that you can still get in.\n\nExample:\n  sudo handrail keep"
)]
pub struct Keep {
    /// The operation's id, or the start of it [default: the one that is pending]
    #[arg(add = super::completion::pending_operations())]
    id: Option<String>,
}

impl Keep {
    pub fn run(self, global: &Global, out: &Output) -> Result<Exit> {
        global.require_no_change_flags("keep")?;
        let pipeline = global.pipeline(out)?;
        out.mention_roots_journal(&pipeline.state);
        let found = pending::find(self.id.as_deref(), &pipeline.state).map_err(|error| {
            match pipeline.state.unreadable_root_folder() {
                Some(_) => Problem::from(&error)
                    .hint("if the change was made with sudo, run this with sudo too")
                    .into(),
                None => error,
            }
        })?;
        if pipeline.dry_run {
            let operation = &found.operation;
            out.result(
                || json::change(operation),
                || {
                    format!(
                        "[DRY-RUN] Would keep operation {}. It is still pending.",
                        operation.short_id()
                    )
                },
            );
            return Ok(Exit::Done);
        }
        let kept = found.keep(&pipeline.user)?;
        out.result(
            || json::change(&kept),
            || {
                format!(
                    "Kept operation {}: {}",
                    kept.short_id(),
                    super::history::gist(&kept)
                )
            },
        );
        Ok(Exit::Done)
    }
}
