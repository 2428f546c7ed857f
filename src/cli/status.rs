//! `handrail status`

use anyhow::Result;
use chrono::Utc;
use clap::Args;
use serde_json::{Value, json};

use super::global::Global;
use super::output::{self, Output};
use super::{history, json};
use crate::core::pipeline::pending::{self, Pending};
use crate::core::pipeline::recovery;
use crate::core::problem::Exit;
use crate::core::store::{self, Journal};

/// Show the changes that wait for `keep` or for `recover`
#[derive(Args)]
#[command(after_help = "Exits 3 if something needs `recover`.\n\nExample:\n  sudo handrail status")]
pub struct Status;

impl Status {
    pub fn run(self, global: &Global, out: &Output) -> Result<Exit> {
        let folder = global.state_folder()?;
        out.mention_roots_journal(&folder);
        let mut all = pending::all(&folder)?;
        all.retain(|pending| pending.operation.status != store::Status::Interrupted);
        let stranded = recovery::wanted_for(&Journal::open_to_read(&folder)?, &folder)?;
        let interrupted: Vec<_> = stranded
            .iter()
            .filter(|operation| operation.status == store::Status::Interrupted)
            .collect();
        out.result(
|| json!({
"pending": all.iter().map(|pending| json::change(&pending.operation)).collect::<Value>(),
"interrupted": interrupted.iter().copied().map(json::change).collect::<Value>(),
"needs_recovery": !stranded.is_empty(),
            "state_dir": crate::core::text::of_path(folder.path()),
}),
|| {
let cut_off = (!interrupted.is_empty()).then(|| format!("Interrupted:\n{}", history::operations_table(interrupted.iter().copied())));
let pending = (interrupted.is_empty() || !all.is_empty()).then(|| text(&all));
let way_out = (!stranded.is_empty()).then(|| format!("To take back what was cut off or has lost its timer: {} recover", folder.command()));
[cut_off, pending, way_out].into_iter().flatten().collect::<Vec<_>>().join("\n\n")
});
        Ok(if stranded.is_empty() {
            Exit::Done
        } else {
            Exit::Blocked
        })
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
