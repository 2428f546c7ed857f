//! `drift`: which kept changes no longer hold.

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::Serialize;

use super::{Context, Response, exit_of_check};
use crate::core::base::problem::Exit;
use crate::core::inspect::drift;
use crate::core::journal::Journal;

/// The kept changes, as far as the host still has them.
#[derive(Serialize)]
pub struct Drift {
    /// How many kept changes were looked at.
    pub checked: usize,
    /// Newest first.
    pub drifted: Vec<Drifted>,
    /// What could not be read, and so may or may not hold.
    pub unchecked: Vec<String>,
    #[serde(skip)]
    is_strict: bool,
}

/// A kept change of which something no longer holds.
#[derive(Serialize)]
pub struct Drifted {
    pub operation_id: String,
    pub timestamp: DateTime<Utc>,
    pub user: String,
    pub asked: String,
    /// Each thing that is no longer as it left it.
    pub lost: Vec<String>,
    /// Whether the host has been rebooted since.
    pub rebooted: bool,
}

impl Response for Drift {
    fn exit(&self) -> Exit {
        exit_of_check(!self.drifted.is_empty() || self.is_strict && !self.unchecked.is_empty())
    }
}

/// Compares every kept change with the host, and with the other targets that it was made on.
pub fn find(context: &Context) -> Result<Drift> {
    let state = context.state_folder_to_search()?;
    let journal = Journal::open_to_read(&state)?;
    context.look_here("drift", |view| {
        let report = drift::Report::of(&journal, &state, view)?;
        let drifted = report.drifted.into_iter().map(|(operation, lost)| Drifted {
            asked: operation.asked().into(),
            rebooted: operation.boot_id != view.boot_id(),
            operation_id: operation.id,
            timestamp: operation.time,
            user: operation.attempt.user,
            lost,
        });
        Ok(Drift {
            checked: report.checked,
            drifted: drifted.collect(),
            unchecked: report.unchecked,
            is_strict: context.options.strict,
        })
    })
}
