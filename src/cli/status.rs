//! `handrail status`

use anyhow::Result;
use chrono::Utc;
use clap::Args;
use serde_json::{Value, json};

use super::global::Global;
use super::output::{self, Output};
use super::{history, json};
use crate::core::pipeline::pending::{self, Pending};
use crate::core::problem::Exit;

/// Show the changes that wait for `keep`
#[derive(Args)]
#[command(after_help = "Example:\n  sudo handrail status")]
pub struct Status;

impl Status {
    pub fn run(self, global: &Global, out: &Output) -> Result<Exit> {
        let folder = global.state_folder()?;
        out.mention_roots_journal(&folder);
        let all = pending::all(&folder)?;
        out.result(|| json!({ "pending": all.iter().map(|pending| json::change(&pending.operation)).collect::<Value>() }), || text(&all));
        Ok(Exit::Done)
    }
}

fn text(all: &[Pending]) -> String {
    let Some(first) = all.first() else {
        return "Nothing is pending.".into();
    };
    let rows = all.iter().map(
        |Pending {
             operation,
             has_timer,
             ..
         }| {
            let undone = match operation.attempt.revert_at {
                Some(at) if *has_timer && at > Utc::now() => output::time_ahead(at),
                _ if *has_timer => "overdue".into(),
                _ => "never: its timer is gone".into(),
            };
            [
                operation.short_id().into(),
                operation.attempt.user.clone(),
                undone,
                history::gist(operation),
            ]
        },
    );
    let handrail = first.state.command();
    format!(
        "Pending:\n{}\n\nTo keep one: {handrail} keep ID\nTo undo it now: {handrail} rollback operation ID",
        output::table(["ID", "USER", "WILL BE UNDONE", "CHANGE"], rows)
    )
}
